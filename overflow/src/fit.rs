//! What earlier steps show about the estimate. Every figure is a median, since hosts pad some steps with unseen text.

use crate::correction::PLAUSIBLE_SCALES;
use crate::step::Span;
use crate::{Correction, Estimate, Retention};

/// Smaller steps say more about framing than about the tokenizer, and larger ones the reverse.
const SMALL_STEP_TOKENS: u64 = 300;
/// The evidence, in tokens, that it takes to overrule the scale carried over, or the usual rule for reasoning.
const SCALE_PRIOR_TOKENS: u64 = 1_000;
const RETENTION_PRIOR_TOKENS: i128 = 200;
/// Room for the reminders and notices that hosts add without showing them.
const PADDING_TOKENS: u64 = 1_500;
/// A larger miss is an event, such as new tools, and no guide to the next step.
const MAX_PADDING_TOKENS: u64 = 8_000;

/// A span whose outcome is known, because another report follows it.
#[derive(Clone, Copy, Debug)]
struct Sample {
    span: Span,
    reported: u64,
}

impl Sample {
    /// What the estimated part turned out to cost.
    fn actual(&self, retention: Retention) -> i128 {
        i128::from(self.reported) + i128::from(self.span.dropped(retention)) - i128::from(self.span.counted)
    }

    fn miss(&self, correction: Correction) -> i128 {
        self.actual(correction.retention) - i128::from(correction.apply(self.span.estimated).expected())
    }
}

/// The correction that best explains a conversation's reports.
#[derive(Clone, Debug)]
pub(crate) struct Fit {
    pub(crate) correction: Correction,
    /// Whether reports have shown reasoning to be dropped. Until then the upper estimate includes it.
    has_seen_drop: bool,
    /// Whether sizes are estimates, rather than a host's counts.
    is_estimated: bool,
    samples: Vec<Sample>,
}

impl Fit {
    pub(crate) fn new(spans: &[Span], prior: Correction, is_estimated: bool) -> Self {
        let prior = if is_estimated { prior } else { prior.with_scale_per_mille(1_000) };
        let sample = |(&span, next): (&Span, &Span)| Sample { span, reported: next.usage.prompt_tokens() };
        let samples: Vec<Sample> = spans.iter().zip(spans.iter().skip(1)).map(sample).collect();

        let error =
            |rule| samples.iter().map(|each| each.miss(prior.with_retention(rule)).abs()).sum::<i128>();
        let penalty = |rule| if rule == prior.retention { 0 } else { RETENTION_PRIOR_TOKENS };
        let rules = [Retention::Always, Retention::UntilNextTurn, Retention::Never];
        let retention = rules.into_iter().min_by_key(|&rule| error(rule) + penalty(rule)).unwrap_or_default();
        let has_seen_drop = error(retention) + RETENTION_PRIOR_TOKENS < error(Retention::Always);

        let ratios = samples.iter().filter(|_| is_estimated).filter_map(|sample| {
            let estimated =
                Some(sample.span.estimated.expected()).filter(|&tokens| tokens >= SMALL_STEP_TOKENS / 3)?;
            let per_mille = u64::try_from(sample.actual(retention) * 1_000 / i128::from(estimated)).ok()?;
            PLAUSIBLE_SCALES.contains(&per_mille).then_some((per_mille, estimated))
        });
        let scale = median(ratios, (prior.scale_per_mille(), SCALE_PRIOR_TOKENS));
        let correction = prior.with_scale_per_mille(scale).with_retention(retention);
        Self { correction, has_seen_drop, is_estimated, samples }
    }

    /// The size of the request that ends `span`.
    pub(crate) fn predict(&self, span: &Span) -> Estimate {
        let miss = |sample: &Sample| sample.miss(self.correction);
        let within = |most: u64| move |miss: &i128| miss.abs() <= i128::from(most);
        let alike = self.samples.iter().filter(|sample| {
            sample.span.opens_turn == span.opens_turn && sample.span.estimated.expected() < SMALL_STEP_TOKENS
        });
        let offset = median(alike.map(miss).filter(within(PADDING_TOKENS)).map(|miss| (miss, 2)), (0, 3));
        let size = Estimate::new(span.counted, 0) + self.correction.apply(span.estimated);
        let dropped = span.dropped(self.correction.retention);

        let usual_padding = if self.is_estimated { PADDING_TOKENS } else { 0 };
        // One padded step says little about the next; two show a habit of the host.
        let mut misses: Vec<i128> =
            self.samples.iter().map(miss).filter(within(MAX_PADDING_TOKENS)).collect();
        misses.sort_unstable();
        let seen_padding = misses.into_iter().nth_back(1).map_or(0, tokens);
        let at_most = size.at_most().saturating_sub(if self.has_seen_drop { dropped } else { 0 });
        let expected = tokens(i128::from(size.expected()) + offset - i128::from(dropped));
        Estimate::new(expected, at_most.saturating_add(usual_padding.max(seen_padding).min(span.counted / 8)))
    }
}

/// The weighted median of the values and a prior.
fn median<T: Copy + Ord>(values: impl Iterator<Item = (T, u64)>, prior: (T, u64)) -> T {
    let mut values: Vec<_> = values.chain([prior]).collect();
    values.sort_unstable();
    let mut left = values.iter().map(|&(_, weight)| weight).sum::<u64>().div_ceil(2);
    let middle = values.into_iter().find(|&(_, weight)| {
        left = left.saturating_sub(weight);
        left == 0
    });
    middle.unwrap_or(prior).0
}

fn tokens(count: i128) -> u64 {
    u64::try_from(count.max(0)).unwrap_or(u64::MAX)
}
