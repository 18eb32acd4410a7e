//! What the forecast has learnt, and how a checkpoint's header carries it to the next round.

use crate::checkpoint::Checkpoint;
use crate::overflow::{Estimate, Tokenizer};

/// A header names a tokenizer by its place here, so the order is fixed.
const TOKENIZERS: [Tokenizer; 4] =
    [Tokenizer::O200k, Tokenizer::Claude4, Tokenizer::Claude5, Tokenizer::Gemini];

/// Reported tokens for each thousand estimated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Scale(u64);

impl Scale {
    /// No two tokenizers differ by more than this range: a ratio outside it has another cause.
    pub(super) fn new(per_mille: u64) -> Option<Self> {
        (400..=3_000).contains(&per_mille).then_some(Self(per_mille))
    }

    /// The upper estimate is only ever raised: the next text may be unlike the last.
    pub(crate) fn apply(self, size: Estimate) -> Estimate {
        let expected = size.expected().saturating_mul(self.0).saturating_add(500) / 1_000;
        Estimate::new(expected, size.at_most().saturating_mul(self.0.max(1_000)).div_ceil(1_000))
    }
}

impl Default for Scale {
    fn default() -> Self {
        Self(1_000)
    }
}

/// Zero stands for unknown.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Learnt {
    pub(crate) scale: Scale,
    /// What each request holds beyond the view, such as the system prompt and tools that a log leaves out.
    pub(crate) hidden_tokens: u64,
    /// A limit that the provider named in an error.
    pub(super) limit_tokens: u64,
    pub(super) model: u64,
    pub(super) tokenizer: Option<Tokenizer>,
}

impl Learnt {
    pub(super) fn read(checkpoint: &str) -> Self {
        let number = |key| Checkpoint::peek_number(checkpoint, key);
        Self {
            scale: number("scale").and_then(Scale::new).unwrap_or_default(),
            hidden_tokens: number("hidden").unwrap_or(0),
            limit_tokens: number("limit").unwrap_or(0),
            model: number("model").unwrap_or(0),
            tokenizer: number("tokenizer")
                .and_then(|place| TOKENIZERS.get(usize::try_from(place).ok()?))
                .copied(),
        }
    }

    pub(crate) fn numbers(&self) -> Vec<(&'static str, u64)> {
        let tokenizer = TOKENIZERS.iter().position(|&each| Some(each) == self.tokenizer).unwrap_or(0);
        let numbers = [
            ("scale", if self.scale == Scale::default() { 0 } else { self.scale.0 }),
            ("hidden", self.hidden_tokens),
            ("limit", self.limit_tokens),
            ("model", self.model),
            ("tokenizer", tokenizer as u64),
        ];
        numbers.into_iter().filter(|&(_, value)| value > 0).collect()
    }

    /// Hidden overhead is an inference, so it must never be what leaves a compaction no room.
    pub(crate) fn within(self, threshold: u64) -> Self {
        Self { hidden_tokens: self.hidden_tokens.min(threshold / 2), ..self }
    }
}
