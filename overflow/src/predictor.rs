use crate::fit::Fit;
use crate::step::{self, Span};
use crate::{Basis, Correction, Estimate, Estimator, Forecast, Limits, Step, Usage};

/// A prompt is taken as cut when it is estimated at more than this share of its report.
const CUT_PERCENT: u64 = 170;
/// A smaller gap between the two proves nothing.
const MIN_CUT_TOKENS: u64 = 1_000;
/// No system prompt and tools are this large: a wider gap is a log that starts in mid-conversation.
const MAX_HIDDEN_TOKENS: u64 = 80_000;

/// Sizes that are costly to work out, so a [`Predictor`] asks only for those that it needs.
///
/// A closure that estimates the whole request is enough.
pub trait Measure {
    /// The coming request, with its system prompt and tools.
    fn whole(&self) -> Estimate;

    /// The prompt that the last trusted report measured. With it, a server that cut the prompt is noticed.
    fn last_prompt(&self) -> Option<Estimate> {
        None
    }

    /// The first report since the last compaction, and an estimate of its prompt. The gap is hidden overhead.
    fn first_report(&self) -> Option<(Usage, Estimate)> {
        None
    }

    /// The system prompt and the tools. Only Kilo Code's rule asks.
    fn preamble(&self) -> Estimate {
        Estimate::default()
    }
}

impl<F: Fn() -> Estimate> Measure for F {
    fn whole(&self) -> Estimate {
        self()
    }
}

/// Predicts a request's size: the last report that can be trusted, plus a corrected estimate of what followed.
#[derive(Clone, Debug)]
pub struct Predictor {
    fit: Fit,
    /// What follows the last trusted report, or why there is none.
    last: Result<Span, Basis>,
    is_kilo: bool,
}

impl Predictor {
    /// Learns from `steps`, oldest first, whose sizes `estimator` gave. The latest few dozen are enough.
    ///
    /// `prior` is the default, or the [`correction`](Self::correction) from before the last compaction.
    pub fn new(estimator: &Estimator, prior: Correction, steps: &[Step]) -> Self {
        let (spans, basis) = step::spans(steps, estimator);
        Self {
            fit: Fit::new(&spans, prior, estimator.tokenizer().is_some()),
            last: spans.last().copied().ok_or(basis),
            is_kilo: estimator.is_kilo(),
        }
    }

    /// The size of the request that follows the last step, set against `limits`.
    pub fn forecast(&self, limits: &Limits, measure: &impl Measure) -> Forecast {
        let (size, basis) = match self.last {
            Ok(span) if self.is_kilo => {
                let counted = span.counted.max(measure.preamble().expected());
                (Estimate::new(counted, 0) + span.estimated, Basis::Reported)
            }
            Ok(span) if !was_cut(span.usage, measure) => (self.fit.predict(&span), Basis::Reported),
            last => {
                let correction = self.correction(measure).within(limits.threshold());
                let hidden = Estimate::new(correction.hidden_tokens(), 0);
                (correction.apply(measure.whole()) + hidden, last.err().unwrap_or(Basis::Truncated))
            }
        };
        Forecast::new(limits, size.expected(), size.at_most(), basis)
    }

    /// What the reports have shown, to size other text by and to carry over a compaction.
    pub fn correction(&self, measure: &impl Measure) -> Correction {
        let correction = self.fit.correction;
        if self.is_kilo {
            return correction.with_hidden_tokens(0);
        }
        // Little comes before the first report, so little of its gap is an error of the estimate.
        let gap = |(usage, seen): (Usage, _)| {
            usage.prompt_tokens().saturating_sub(correction.apply(seen).expected())
        };
        let hidden = measure.first_report().map(gap).filter(|&tokens| tokens <= MAX_HIDDEN_TOKENS);
        hidden.map_or(correction, |tokens| correction.with_hidden_tokens(tokens))
    }
}

/// Some servers cut a prompt that is too long, answer as usual, and report the size of what was left.
fn was_cut(usage: Usage, measure: &impl Measure) -> bool {
    let reported = usage.prompt_tokens();
    let most = (reported.saturating_mul(CUT_PERCENT) / 100).max(reported.saturating_add(MIN_CUT_TOKENS));
    // A cut changes the start of the prompt, so that the cache misses.
    usage.cached_tokens() <= reported / 4 && measure.last_prompt().is_some_and(|size| size.expected() > most)
}
