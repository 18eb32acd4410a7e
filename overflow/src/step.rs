//! A conversation as numbers, and which of its reports can be trusted.

use crate::{Basis, Estimate, Estimator, Usage};

/// One reply, with its usage report and the size of what the host added before the next request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Step {
    usage: Usage,
    tail: Estimate,
    /// The reply's estimated size, where its reported size cannot be used.
    reply: Option<Estimate>,
    is_aborted: bool,
    /// Why no earlier report describes the conversation any more.
    reset: Option<Basis>,
    opens_turn: bool,
    earlier_reasoning_tokens: u64,
}

impl Step {
    /// A reply that reported `usage`, followed by messages of the size `tail`. Zero usage means no report.
    pub fn new(usage: Usage, tail: Estimate) -> Self {
        Self { usage, tail, ..Self::default() }
    }

    /// The same for a reply that was cancelled or failed. Its counts are partial, so they are not trusted.
    pub fn aborted(usage: Usage, tail: Estimate) -> Self {
        Self { is_aborted: true, ..Self::new(usage, tail) }
    }

    /// Marks a compaction, or any other edit of earlier messages. No report before it is used.
    pub fn compacted() -> Self {
        Self { reset: Some(Basis::Compacted), ..Self::default() }
    }

    /// Marks a change of model. No report before it is used.
    pub fn model_changed() -> Self {
        Self { reset: Some(Basis::OtherModel), ..Self::default() }
    }

    /// Checks the reported output against `visible_tokens`, an estimate of the reply without its reasoning: some
    /// hosts keep the count from the start of the stream. `size` estimates the whole reply, and is called only
    /// where the report cannot be used.
    #[must_use]
    pub fn with_reply(self, visible_tokens: u64, size: impl FnOnce() -> Estimate) -> Self {
        let is_counted = self.has_report() && self.usage.output_tokens() >= visible_tokens / 2;
        Self { reply: (!is_counted).then(size), ..self }
    }

    /// Says that the tail holds a user message. Hosts pad those, and some providers then drop old reasoning.
    #[must_use]
    pub fn with_user_message(self) -> Self {
        Self { opens_turn: true, ..self }
    }

    /// For the first step of a list that starts inside a turn: the reasoning of that turn's earlier replies.
    #[must_use]
    pub fn with_earlier_reasoning(self, tokens: u64) -> Self {
        Self { earlier_reasoning_tokens: tokens, ..self }
    }

    /// Whether a forecast can start from this step: its report is neither zero nor from an aborted reply.
    pub fn has_report(&self) -> bool {
        self.usage.prompt_tokens() > 0 && !self.is_aborted
    }
}

/// How long a provider keeps a reply's reasoning in the context.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Retention {
    /// For the whole conversation.
    #[default]
    Always,
    /// Until the next user message.
    UntilNextTurn,
    /// It is not part of the next request.
    Never,
}

/// A trusted report, and all that was added up to the next trusted report or the coming request.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub(crate) usage: Usage,
    /// What the provider counted: the prompt and, where its count is credible, the reply.
    pub(crate) counted: u64,
    /// All the rest, uncorrected.
    pub(crate) estimated: Estimate,
    pub(crate) opens_turn: bool,
    reply_reasoning: u64,
    turn_reasoning: u64,
}

impl Span {
    /// The reasoning tokens that were counted, but are not in the request that ends the span.
    pub(crate) fn dropped(&self, retention: Retention) -> u64 {
        match retention {
            Retention::UntilNextTurn if self.opens_turn => self.turn_reasoning,
            Retention::Never => self.reply_reasoning,
            _ => 0,
        }
    }
}

/// The spans since the last reset, oldest first, and the basis of a forecast where there is none.
pub(crate) fn spans(steps: &[Step], estimator: &Estimator) -> (Vec<Span>, Basis) {
    let (mut spans, mut basis, mut turn_reasoning) = (Vec::<Span>::new(), Basis::NoReport, 0_u64);
    for step in steps {
        let Step { usage, tail, opens_turn, .. } = *step;
        let reply_reasoning = usage.reasoning_tokens().min(usage.output_tokens());
        turn_reasoning =
            turn_reasoning.saturating_add(step.earlier_reasoning_tokens).saturating_add(reply_reasoning);
        if let Some(reset) = step.reset {
            (spans, basis) = (Vec::new(), reset);
        } else if step.has_report() {
            // Kilo Code believes any output count.
            let reply = step.reply.filter(|_| !estimator.is_kilo());
            let output = if reply.is_some() { 0 } else { usage.output_tokens() };
            let (counted, estimated) =
                (usage.prompt_tokens().saturating_add(output), tail + reply.unwrap_or_default());
            spans.push(Span { usage, counted, estimated, opens_turn, reply_reasoning, turn_reasoning });
        } else if estimator.is_kilo() {
            // It reads only the last reply's report.
            (spans, basis) = (Vec::new(), if step.is_aborted { Basis::Aborted } else { Basis::NoReport });
        } else if let Some(span) = spans.last_mut() {
            let reply = step.reply.unwrap_or_default();
            // Most hosts leave an aborted reply out of the next request.
            let is_left_out = step.is_aborted && estimator.tokenizer().is_some();
            let reply = if is_left_out { Estimate::new(0, reply.at_most()) } else { reply };
            span.estimated = span.estimated + reply + tail;
            span.opens_turn |= opens_turn;
        } else if step.is_aborted && basis == Basis::NoReport {
            basis = Basis::Aborted;
        }
        if opens_turn {
            turn_reasoning = 0;
        }
    }
    (spans, basis)
}
