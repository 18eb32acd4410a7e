use crate::{Estimate, Retention};

/// Tokenizers differ by no more than this: a ratio outside the range has another cause.
pub(crate) const PLAUSIBLE_SCALES: std::ops::RangeInclusive<u64> = 400..=3_000;

/// How a model's reports differ from the estimates. Keep it across a compaction, and drop it with the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Correction {
    scale_per_mille: u64,
    hidden_tokens: u64,
    pub(crate) retention: Retention,
}

impl Default for Correction {
    fn default() -> Self {
        Self { scale_per_mille: 1_000, hidden_tokens: 0, retention: Retention::default() }
    }
}

impl Correction {
    /// Sets the tokens reported for each thousand estimated. A value outside 400 to 3,000 is ignored.
    #[must_use]
    pub fn with_scale_per_mille(self, scale_per_mille: u64) -> Self {
        if PLAUSIBLE_SCALES.contains(&scale_per_mille) { Self { scale_per_mille, ..self } } else { self }
    }

    /// Sets what each request holds that is never estimated, such as a system prompt that a log leaves out.
    #[must_use]
    pub fn with_hidden_tokens(self, hidden_tokens: u64) -> Self {
        Self { hidden_tokens, ..self }
    }

    /// Sets how long reasoning is taken to stay in the context, until reports show otherwise.
    #[must_use]
    pub fn with_retention(self, retention: Retention) -> Self {
        Self { retention, ..self }
    }

    /// Caps the hidden tokens at half a threshold: they are inferred, so they must not be what leaves no room.
    #[must_use]
    pub fn within(self, threshold: u64) -> Self {
        self.with_hidden_tokens(self.hidden_tokens.min(threshold / 2))
    }

    /// The tokens reported for each thousand estimated.
    pub fn scale_per_mille(&self) -> u64 {
        self.scale_per_mille
    }

    /// What each request holds that is never estimated.
    pub fn hidden_tokens(&self) -> u64 {
        self.hidden_tokens
    }

    /// Scales an estimate. Its upper bound is only ever raised, since the next text may be unlike the last.
    pub fn apply(&self, size: Estimate) -> Estimate {
        let expected = size.expected().saturating_mul(self.scale_per_mille).saturating_add(500) / 1_000;
        Estimate::new(
            expected,
            size.at_most().saturating_mul(self.scale_per_mille.max(1_000)).div_ceil(1_000),
        )
    }
}
