use std::fmt;
use std::iter::Sum;
use std::ops::Add;
use std::sync::Arc;

use crate::Tokenizer;
use crate::features::{Feature, features};
use crate::local_weights::LOCAL_WEIGHTS;
use crate::weights::WEIGHTS;

/// For each tokenizer and feature, the expected and the upper cost in thousandths of a token.
static COSTS: [[[u32; 2]; 256]; 6] = {
    let mut costs = [[[1_000; 2]; 256]; 6];
    let mut at = 0;
    while at < WEIGHTS.len() * 4 {
        let (feature, weights) = WEIGHTS[at / 4];
        costs[at % 4][feature as usize] = weights[at % 4];
        at += 1;
    }
    at = 0;
    while at < LOCAL_WEIGHTS.len() * 2 {
        let (feature, weights) = LOCAL_WEIGHTS[at / 2];
        costs[4 + at % 2][feature as usize] = weights[at % 2];
        at += 1;
    }
    costs
};

/// Markup that a provider puts around a text, and counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Frame {
    /// Around a message.
    Message,
    /// Around a tool call's name and arguments.
    Call,
    /// Around a tool's result.
    Result,
}

/// The size of some content in tokens. Estimates add up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Estimate {
    expected: u64,
    at_most: u64,
}

impl Estimate {
    /// An estimate with these bounds; `at_most` is raised to `expected` where it is lower.
    pub fn new(expected: u64, at_most: u64) -> Self {
        Self { expected, at_most: at_most.max(expected) }
    }

    fn exactly(tokens: u64) -> Self {
        Self::new(tokens, tokens)
    }

    /// The likeliest size.
    pub fn expected(&self) -> u64 {
        self.expected
    }

    /// A size that the content seldom passes.
    pub fn at_most(&self) -> u64 {
        self.at_most
    }
}

impl Add for Estimate {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.expected.saturating_add(other.expected), self.at_most.saturating_add(other.at_most))
    }
}

impl Sum for Estimate {
    fn sum<I: Iterator<Item = Self>>(estimates: I) -> Self {
        estimates.fold(Self::default(), Add::add)
    }
}

/// Sizes text and images in tokens. The default looks at what a text is made of, in one pass and with no vocabulary.
#[derive(Clone)]
pub struct Estimator(Rule);

#[derive(Clone)]
enum Rule {
    Fitted(Tokenizer),
    Kilo,
    Exact(Arc<dyn Fn(&str) -> u64 + Send + Sync>),
}

impl Default for Estimator {
    fn default() -> Self {
        Self::fitted(Tokenizer::default())
    }
}

impl Estimator {
    /// The default rule, with the weights fitted for this tokenizer.
    pub fn fitted(tokenizer: Tokenizer) -> Self {
        Self(Rule::Fitted(tokenizer))
    }

    /// Kilo Code's rule: four UTF-16 units a token, times 1.3, and next to nothing for an image.
    pub fn kilo() -> Self {
        Self(Rule::Kilo)
    }

    /// A host's own tokenizer.
    pub fn exact(count: impl Fn(&str) -> u64 + Send + Sync + 'static) -> Self {
        Self(Rule::Exact(Arc::new(count)))
    }

    /// The tokenizer that a fitted rule imitates; `None` for the other rules.
    pub fn tokenizer(&self) -> Option<Tokenizer> {
        if let Rule::Fitted(tokenizer) = self.0 { Some(tokenizer) } else { None }
    }

    /// Whether this is Kilo Code's rule, under which a predictor also reads reports as Kilo does.
    pub(crate) fn is_kilo(&self) -> bool {
        matches!(self.0, Rule::Kilo)
    }

    /// The likeliest size of a text.
    pub fn tokens(&self, text: &str) -> u64 {
        self.estimate(text).expected
    }

    /// The likeliest size of a text, and an upper estimate.
    pub fn estimate(&self, text: &str) -> Estimate {
        match &self.0 {
            Rule::Fitted(tokenizer) => weigh(*tokenizer, features(text)),
            Rule::Kilo => Estimate::exactly(((text.encode_utf16().count() as u64 + 2) / 4 * 13).div_ceil(10)),
            Rule::Exact(count) => Estimate::exactly(count(text)),
        }
    }

    /// The size of a provider's markup.
    pub fn frame(&self, frame: Frame) -> Estimate {
        let (feature, as_json, as_tokens) = match frame {
            Frame::Message => (Feature::MessageFrame, 10, 4),
            Frame::Call => (Feature::CallFrame, 25, 12),
            Frame::Result => (Feature::ResultFrame, 25, 8),
        };
        match self.0 {
            Rule::Fitted(tokenizer) => weigh(tokenizer, [feature].into_iter()),
            Rule::Kilo => Estimate::exactly(as_json),
            Rule::Exact(_) => Estimate::exactly(as_tokens),
        }
    }

    /// The size of an image of this width and height, whatever its size in bytes.
    pub fn image(&self, pixels: Option<(u32, u32)>) -> Estimate {
        let (side, usual, most) = match self.0 {
            Rule::Kilo => return Estimate::exactly(5),
            Rule::Fitted(Tokenizer::Gemini) => return Estimate::new(1_120, 2_240),
            Rule::Fitted(Tokenizer::Claude4) => (28, 1_568, 1_650),
            Rule::Fitted(Tokenizer::Claude5) => (28, 4_784, 4_800),
            Rule::Fitted(_) | Rule::Exact(_) => (32, 1_536, 10_000),
        };
        let Some((width, height)) = pixels else { return Estimate::new(1_500, 5_000) };
        // Models scale an image down to their budget of patches. The upper estimate allows for smaller patches,
        // and for models that charge by the tile.
        let patches = |side| u64::from(width.div_ceil(side)) * u64::from(height.div_ceil(side));
        Estimate::new(patches(side).clamp(1, usual), (patches(28) + 300).min(most))
    }
}

impl fmt::Debug for Estimator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Rule::Fitted(tokenizer) => write!(f, "Estimator::fitted({tokenizer:?})"),
            Rule::Kilo => f.write_str("Estimator::kilo()"),
            Rule::Exact(_) => f.write_str("Estimator::exact(..)"),
        }
    }
}

fn weigh(tokenizer: Tokenizer, features: impl Iterator<Item = Feature>) -> Estimate {
    let costs = &COSTS[tokenizer as usize];
    let (expected, at_most) = features.fold((0, 0), |(expected, at_most), feature| {
        let [usual, upper] = costs[feature as usize];
        (expected + u64::from(usual), at_most + u64::from(upper))
    });
    Estimate::new((expected + 500) / 1_000, at_most.div_ceil(1_000))
}
