//! What recent steps show about the estimate. Every figure is a median, since hosts pad some steps with unseen text.

use super::history::{History, STRETCH};
use super::learnt::Scale;
use super::reasoning::Retention;
use super::size;
use super::step::Step;
use crate::overflow::Estimate;

/// Learning stops after this much text, however few messages hold it.
const MAX_BYTES: usize = 256 * 1024;
/// Smaller steps say more about framing than about the tokenizer, and larger ones the reverse.
const SMALL_STEP_TOKENS: u64 = 300;
/// The evidence, in tokens, that it takes to overrule the scale carried over, or the usual rule for reasoning.
const SCALE_PRIOR_TOKENS: u64 = 1_000;
const RETENTION_PRIOR_TOKENS: u64 = 200;
/// Room for the reminders and notices that hosts add without showing them.
const PADDING_TOKENS: u64 = 1_500;
/// A larger miss is an event, such as new tools, and no guide to the next step.
const MAX_PADDING_TOKENS: u64 = 8_000;

/// A step whose outcome is known.
struct Sample {
    step: Step,
    reported: u64,
}

impl Sample {
    /// What the estimated part turned out to cost.
    fn actual(&self, retention: Retention) -> i128 {
        i128::from(self.reported) + i128::from(self.step.reasoning.dropped(retention))
            - i128::from(self.step.counted)
    }

    fn miss(&self, retention: Retention, scale: Scale) -> i128 {
        self.actual(retention) - i128::from(scale.apply(self.step.estimated).expected())
    }
}

pub(crate) struct Correction {
    pub(crate) scale: Scale,
    retention: Retention,
    /// Whether reports have shown reasoning to be dropped. Until then the upper estimate includes it.
    has_seen_drop: bool,
    is_fitted: bool,
    samples: Vec<Sample>,
}

impl Correction {
    pub(crate) fn learn(history: &History<'_>) -> Self {
        let messages = history.view.messages();
        let first = messages.len().saturating_sub(STRETCH);
        let samples = samples(history, first);
        let prior = history.carried.scale;

        let error = |retention| samples.iter().map(|each| each.miss(retention, prior).abs()).sum::<i128>();
        let assumed = Retention::assumed(history, &messages[first..]);
        let handicap = |retention| if retention == assumed { 0 } else { i128::from(RETENTION_PRIOR_TOKENS) };
        let retention =
            Retention::ALL.into_iter().min_by_key(|&each| error(each) + handicap(each)).unwrap_or(assumed);
        let has_seen_drop = error(retention) + i128::from(RETENTION_PRIOR_TOKENS) < error(Retention::Always);

        let is_fitted = history.estimator.tokenizer().is_some();
        let ratios = samples.iter().filter(|_| is_fitted).filter_map(|sample| {
            let estimated =
                Some(sample.step.estimated.expected()).filter(|&tokens| tokens >= SMALL_STEP_TOKENS / 3)?;
            let per_mille = u64::try_from(sample.actual(retention) * 1_000 / i128::from(estimated)).ok()?;
            Some((Scale::new(per_mille)?, estimated))
        });
        let scale = median(ratios, (prior, SCALE_PRIOR_TOKENS));
        Self { scale, retention, has_seen_drop, is_fitted, samples }
    }

    pub(super) fn predict(&self, step: &Step) -> Estimate {
        let miss = |sample: &Sample| sample.miss(self.retention, self.scale);
        let within = |most: u64| move |miss: &i128| miss.abs() <= i128::from(most);
        let alike = self.samples.iter().filter(|sample| {
            sample.step.opens_turn == step.opens_turn && sample.step.estimated.expected() < SMALL_STEP_TOKENS
        });
        let offset = median(alike.map(miss).filter(within(PADDING_TOKENS)).map(|miss| (miss, 2)), (0, 3));
        let size = Estimate::new(step.counted, 0) + self.scale.apply(step.estimated);
        let dropped = step.reasoning.dropped(self.retention);

        let usual = if self.is_fitted { PADDING_TOKENS.min(step.counted / 8) } else { 0 };
        // One padded step says little about the next; two show a habit of the host.
        let mut misses: Vec<i128> =
            self.samples.iter().map(miss).filter(within(MAX_PADDING_TOKENS)).collect();
        misses.sort_unstable();
        let seen = misses.into_iter().nth_back(1).map_or(0, tokens).min(step.counted / 8);
        let at_most = size.at_most().saturating_sub(if self.has_seen_drop { dropped } else { 0 });
        let expected = tokens(i128::from(size.expected()) + offset - i128::from(dropped));
        Estimate::new(expected, at_most.saturating_add(usual.max(seen)))
    }
}

/// The steps between trusted reports from the message at `first` on, newest first.
fn samples(history: &History<'_>, first: usize) -> Vec<Sample> {
    let messages = history.view.messages();
    let (mut samples, mut bytes) = (Vec::new(), 0);
    let Ok(mut later) = history.report_in(first, messages.len()) else { return samples };
    while let Ok(earlier) = history.report_in(first, later.index) {
        let end = history.reply_start(later.index);
        bytes += messages[earlier.index..end].iter().map(size::bytes).sum::<usize>();
        if bytes > MAX_BYTES {
            break;
        }
        samples
            .push(Sample { step: Step::new(history, earlier, end), reported: later.usage.prompt_tokens() });
        later = earlier;
    }
    samples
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
