//! How long before the threshold a summary is started in the background.

use crate::config::setup::Setup;
use crate::forecast::Forecaster;
use crate::overflow::{Forecast, Limit};
use crate::plan::budget::Target;
use crate::shares;
use crate::transcript::View;

/// How much the request may still grow before a compaction is due.
pub(crate) fn distance(forecast: &Forecast) -> u64 {
    let to_threshold = forecast.threshold().saturating_sub(forecast.expected());
    to_threshold.min(forecast.ceiling().saturating_sub(forecast.at_most()))
}

/// Whether to start now. The turns that come meanwhile are in no summary, so the lead is never more than a
/// compaction can keep.
pub(crate) fn is_near(setup: &Setup, view: &View<'_>, forecast: &Forecast) -> bool {
    let (config, distance) = (&setup.config, distance(forecast));
    if forecast.limited_by() == Limit::None || distance >= config.lead_tokens {
        return false;
    }
    let overhead =
        Forecaster::new(&setup.estimator, view).meter().within(forecast.threshold()).overhead(view);
    // Where there is no room, planning says so, and the host should hear of it early.
    let Ok(target) = Target::new(forecast.threshold(), overhead, 0, 0, config.target_tokens) else {
        return true;
    };
    distance < shares::LEAD.of(target.most_recent.min(config.max_recent_tokens))
}
