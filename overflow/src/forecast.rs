use std::fmt;

use serde::Serialize;

use crate::{Limit, Limits};

/// What a forecast rests on: a provider's report, or the reason why the whole request was estimated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Basis {
    /// A report, plus an estimate of what was added since.
    Reported,
    /// No recent reply has a report, or the reports are zero.
    NoReport,
    /// The only recent reports are from replies that were cancelled or failed.
    Aborted,
    /// The last report is from before a compaction.
    Compacted,
    /// The last report is from another model.
    OtherModel,
    /// The last report is far below the estimate, as when a server silently cuts the prompt.
    Truncated,
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Reported => "the last report, plus an estimate of what followed",
            Self::NoReport => "an estimate: there is no recent report",
            Self::Aborted => "an estimate: the last report is from an aborted reply",
            Self::Compacted => "an estimate: the last report is from before a compaction",
            Self::OtherModel => "an estimate: the last report is from another model",
            Self::Truncated => "an estimate: the server seems to have cut the last prompt",
        })
    }
}

/// The size of the next request, set against the limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Forecast {
    expected: u64,
    at_most: u64,
    threshold: u64,
    ceiling: u64,
    due: bool,
    limited_by: Limit,
    basis: Basis,
    #[serde(skip)]
    limits: Limits,
}

impl Forecast {
    /// Compares `expected` with the threshold and `at_most` with the ceiling.
    pub fn new(limits: &Limits, expected: u64, at_most: u64, basis: Basis) -> Self {
        Self::decide(limits, expected, at_most.max(expected), basis, false)
    }

    /// Says that the request continues a turn, so that a threshold set to wait for the user does so.
    #[must_use]
    pub fn mid_turn(self) -> Self {
        Self::decide(&self.limits, self.expected, self.at_most, self.basis, self.limits.waits_for_user())
    }

    fn decide(limits: &Limits, expected: u64, at_most: u64, basis: Basis, waits: bool) -> Self {
        let ((threshold, trigger), (ceiling, room)) = (limits.trigger(), limits.room());
        let is_on = trigger != Limit::None;
        let at_threshold = is_on && !waits && expected >= threshold;
        let at_ceiling = is_on && room != Limit::None && at_most >= ceiling;
        let limited_by = if at_ceiling && !at_threshold { room } else { trigger };
        let due = at_threshold || at_ceiling;
        Self { expected, at_most, threshold, ceiling, due, limited_by, basis, limits: *limits }
    }

    /// The likeliest size in tokens.
    pub fn expected(&self) -> u64 {
        self.expected
    }

    /// A size in tokens that the request seldom passes.
    pub fn at_most(&self) -> u64 {
        self.at_most
    }

    /// The size at which compaction is due.
    pub fn threshold(&self) -> u64 {
        self.threshold
    }

    /// The size that a request must stay below; `u64::MAX` where no limit is known.
    pub fn ceiling(&self) -> u64 {
        self.ceiling
    }

    /// Whether to compact before sending the request.
    pub fn is_due(&self) -> bool {
        self.due
    }

    /// The limit that made compaction due, or else the one that will.
    pub fn limited_by(&self) -> Limit {
        self.limited_by
    }

    /// What the sizes rest on.
    pub fn basis(&self) -> Basis {
        self.basis
    }
}
