//! What the forecast has learnt, and how a checkpoint's header carries it to the next round.

use crate::checkpoint::{Header, Number};
use crate::overflow::{Correction, Tokenizer};

/// A header names a tokenizer by its place here, so the order is fixed.
const TOKENIZERS: [Tokenizer; 6] = [
    Tokenizer::O200k,
    Tokenizer::Claude4,
    Tokenizer::Claude5,
    Tokenizer::Gemini,
    Tokenizer::SmallVocabulary,
    Tokenizer::Llama3,
];

/// Zero stands for unknown.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Learnt {
    pub(super) correction: Correction,
    /// A limit that the provider named in an error.
    pub(super) limit_tokens: u64,
    /// The fingerprint of the model that all this was learnt on.
    pub(super) model: u64,
    pub(super) tokenizer: Option<Tokenizer>,
}

impl Learnt {
    pub(super) fn read(header: &Header) -> Self {
        let number = |number| header.get(number).unwrap_or(0);
        Self {
            correction: Correction::default()
                .with_scale_per_mille(number(Number::Scale))
                .with_hidden_tokens(number(Number::Hidden)),
            limit_tokens: number(Number::Limit),
            model: number(Number::Model),
            tokenizer: header
                .get(Number::Tokenizer)
                .and_then(|place| TOKENIZERS.get(usize::try_from(place).ok()?))
                .copied(),
        }
    }

    pub(super) fn write(&self, header: &mut Header) {
        let tokenizer = TOKENIZERS.iter().position(|&each| Some(each) == self.tokenizer).unwrap_or(0);
        let numbers = [
            (
                Number::Scale,
                Some(self.correction.scale_per_mille()).filter(|&scale| scale != 1_000).unwrap_or(0),
            ),
            (Number::Hidden, self.correction.hidden_tokens()),
            (Number::Limit, self.limit_tokens),
            (Number::Model, self.model),
            (Number::Tokenizer, tokenizer as u64),
        ];
        numbers
            .into_iter()
            .filter(|&(_, value)| value > 0)
            .for_each(|(number, value)| header.set(number, value));
    }
}
