use std::fmt;
use std::iter::Sum;
use std::ops::Add;
use std::sync::Arc;

use crate::features::feature;
use crate::weights::WEIGHTS;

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
#[derive(Clone, Default)]
pub struct Estimator(Rule);

#[derive(Clone, Default)]
enum Rule {
    #[default]
    Fitted,
    Kilo,
    Exact(Arc<dyn Fn(&str) -> u64 + Send + Sync>),
}

impl Estimator {
    /// Kilo Code's rule: four UTF-16 units a token, times 1.3, and next to nothing for an image.
    pub fn kilo() -> Self {
        Self(Rule::Kilo)
    }

    /// A host's own tokenizer.
    pub fn exact(count: impl Fn(&str) -> u64 + Send + Sync + 'static) -> Self {
        Self(Rule::Exact(Arc::new(count)))
    }

    /// Whether this is the default rule, which reports should correct. The others are taken at their word.
    pub fn is_fitted(&self) -> bool {
        matches!(self.0, Rule::Fitted)
    }

    /// The likeliest size of a text.
    pub fn tokens(&self, text: &str) -> u64 {
        self.estimate(text).expected
    }

    /// The likeliest size of a text, and an upper estimate.
    pub fn estimate(&self, text: &str) -> Estimate {
        match &self.0 {
            Rule::Fitted => {
                let sum: u64 = text.bytes().map(|byte| WEIGHTS[feature(byte)]).sum();
                Estimate::new(sum.div_ceil(1000), sum.div_ceil(830))
            }
            Rule::Kilo => Estimate::new(((text.encode_utf16().count() as u64 + 2) / 4 * 13).div_ceil(10), 0),
            Rule::Exact(count) => Estimate::new(count(text), 0),
        }
    }

    /// The size of an image of this width and height, whatever its size in bytes.
    pub fn image(&self, pixels: Option<(u32, u32)>) -> Estimate {
        match (&self.0, pixels) {
            (Rule::Kilo, _) => Estimate::new(5, 5),
            (_, None) => Estimate::new(1_600, 5_000),
            (_, Some((width, height))) => {
                let patches = u64::from(width.div_ceil(28)) * u64::from(height.div_ceil(28));
                // Most models scale down to about 1,568 patches and the newest to 4,784 or 10,000. Gemini charges
                // 1,120 however small the image.
                Estimate::new(patches.min(1_568), patches.clamp(1_120, 10_000))
            }
        }
    }
}

impl fmt::Debug for Estimator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            Rule::Fitted => "Estimator::default()",
            Rule::Kilo => "Estimator::kilo()",
            Rule::Exact(_) => "Estimator::exact(..)",
        })
    }
}
