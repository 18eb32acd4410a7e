//! How long before the threshold a summary is started in the background.

use crate::config::setup::Setup;
use crate::forecast::{Forecaster, size};
use crate::overflow::{Forecast, Limit};
use crate::plan::budget::Target;
use crate::shares;
use crate::transcript::{Role, View};

const SUMMARY_STEPS: usize = 8;
const RECENT_MESSAGES: usize = 256;
const BYTES_PER_TOKEN: u64 = 3;

/// How much the request may still grow before a compaction is due.
pub(crate) fn distance(forecast: &Forecast) -> u64 {
    let to_threshold = forecast.threshold().saturating_sub(forecast.expected());
    to_threshold.min(forecast.ceiling().saturating_sub(forecast.at_most()))
}

/// Whether to start now, under a lead of at most `lead_tokens`. A calm conversation gets a shorter one, so that
/// its summary covers more.
pub(crate) fn is_near(setup: &Setup, view: &View<'_>, forecast: &Forecast, lead_tokens: u64) -> bool {
    let (threshold, distance) = (forecast.threshold(), distance(forecast));
    if forecast.limited_by() == Limit::None || distance >= lead_tokens {
        return false;
    }
    let overhead = Forecaster::new(&setup.estimator, view).meter().within(threshold).overhead(view);
    // Where there is no room, planning says so, and the host should hear of it early.
    let free = threshold.saturating_sub(overhead);
    distance < burst_tokens(view).clamp(shares::LEAST_LEAD.of(free), shares::MOST_LEAD.of(free))
        || Target::new(threshold, overhead, 0, 0, setup.config.target_tokens).is_err()
}

/// Roughly the most that the conversation has lately grown by in the steps that a summary takes.
fn burst_tokens(view: &View<'_>) -> u64 {
    let turns = view.messages().iter().skip(view.start() + 1);
    let recent: Vec<_> = view.earlier().iter().chain(turns).rev().take(RECENT_MESSAGES).collect();
    let steps = recent
        .chunk_by(|later, earlier| later.role() != Role::Assistant || earlier.role() == Role::Assistant);
    let bytes: Vec<usize> = steps.map(|step| step.iter().copied().map(size::bytes).sum()).collect();
    let most =
        bytes.windows(SUMMARY_STEPS.min(bytes.len()).max(1)).map(|steps| steps.iter().sum::<usize>()).max();
    most.unwrap_or(0) as u64 / BYTES_PER_TOKEN
}
