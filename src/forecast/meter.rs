//! Upper estimates of what text and messages cost, corrected by what the history's reports have shown.

use std::cell::OnceCell;

use crate::forecast::{Correction, History, Learnt, size};
use crate::overflow::Estimator;
use crate::transcript::{Message, Part, View};

/// With no usable report, a forecast's `at_most` is never above `overhead` plus each `message`.
#[derive(Clone, Debug)]
pub(crate) struct Meter {
    estimator: Estimator,
    learnt: Learnt,
}

impl Meter {
    pub(crate) fn new(history: History<'_>, correction: &Correction) -> Self {
        Self { learnt: history.learnt(correction.scale), estimator: history.estimator }
    }

    #[cfg(test)]
    pub(crate) fn uncorrected(estimator: &Estimator) -> Self {
        let view = View::new(Vec::new());
        let history = History::new(estimator, &view);
        let correction = Correction::learn(&history);
        Self::new(history, &correction)
    }

    /// Caps the hidden overhead as a forecast under this threshold does.
    pub(crate) fn within(self, threshold: u64) -> Self {
        Self { learnt: self.learnt.within(threshold), ..self }
    }

    pub(crate) fn text(&self, text: &str) -> u64 {
        self.learnt.scale.apply(self.estimator.estimate(text)).at_most()
    }

    pub(crate) fn part(&self, part: &Part<'_>) -> u64 {
        self.learnt.scale.apply(size::part(&self.estimator, part)).at_most()
    }

    pub(crate) fn message(&self, message: &Message<'_>) -> u64 {
        self.learnt.scale.apply(size::message(&self.estimator, message)).at_most()
    }

    /// The system prompt, the tools, and what the host adds unseen.
    pub(crate) fn overhead(&self, view: &View<'_>) -> u64 {
        let seen = self.learnt.scale.apply(size::preamble(&self.estimator, view));
        seen.at_most().saturating_add(self.learnt.hidden_tokens)
    }

    /// The numbers that a checkpoint's header carries to the next round.
    pub(crate) fn learnt(&self) -> Vec<(&'static str, u64)> {
        self.learnt.numbers()
    }
}

/// The sizes of a list's messages, each measured when it is first asked for.
pub(crate) struct Sizes<'s> {
    pub(crate) messages: &'s [Message<'s>],
    pub(crate) meter: &'s Meter,
    known: Vec<OnceCell<u64>>,
}

impl<'s> Sizes<'s> {
    pub(crate) fn new(messages: &'s [Message<'s>], meter: &'s Meter) -> Self {
        Self { messages, meter, known: vec![OnceCell::new(); messages.len()] }
    }

    pub(crate) fn of(&self, index: usize) -> u64 {
        *self.known[index].get_or_init(|| self.meter.message(&self.messages[index]))
    }
}
