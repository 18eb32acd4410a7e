//! What the forecast has learnt, and how a checkpoint's header carries it to the next round.

use crate::checkpoint::Checkpoint;
use crate::overflow::{Correction, Tokenizer};

/// A header names a tokenizer by its place here, so the order is fixed.
const TOKENIZERS: [Tokenizer; 4] =
    [Tokenizer::O200k, Tokenizer::Claude4, Tokenizer::Claude5, Tokenizer::Gemini];

/// Zero stands for unknown.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Learnt {
    pub(super) correction: Correction,
    /// A limit that the provider named in an error.
    pub(super) limit_tokens: u64,
    pub(super) model: u64,
    pub(super) tokenizer: Option<Tokenizer>,
}

impl Learnt {
    pub(super) fn read(checkpoint: &str) -> Self {
        let number = |key| Checkpoint::peek_number(checkpoint, key);
        Self {
            correction: Correction::default()
                .with_scale_per_mille(number("scale").unwrap_or(0))
                .with_hidden_tokens(number("hidden").unwrap_or(0)),
            limit_tokens: number("limit").unwrap_or(0),
            model: number("model").unwrap_or(0),
            tokenizer: number("tokenizer")
                .and_then(|place| TOKENIZERS.get(usize::try_from(place).ok()?))
                .copied(),
        }
    }

    pub(super) fn numbers(&self) -> Vec<(&'static str, u64)> {
        let tokenizer = TOKENIZERS.iter().position(|&each| Some(each) == self.tokenizer).unwrap_or(0);
        let numbers = [
            ("scale", Some(self.correction.scale_per_mille()).filter(|&scale| scale != 1_000).unwrap_or(0)),
            ("hidden", self.correction.hidden_tokens()),
            ("limit", self.limit_tokens),
            ("model", self.model),
            ("tokenizer", tokenizer as u64),
        ];
        numbers.into_iter().filter(|&(_, value)| value > 0).collect()
    }
}
