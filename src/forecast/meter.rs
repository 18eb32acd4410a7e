//! Upper estimates of what text and messages cost, corrected by what the history's reports have shown.

use std::cell::OnceCell;

use super::learnt::Learnt;
use super::size;
use crate::checkpoint::{Block, Entry, Header};
use crate::overflow::Estimator;
use crate::transcript::{Message, Part, View};

/// With no usable report, a forecast's `at_most` is never above `overhead` plus each `message`.
#[derive(Clone, Debug)]
pub(crate) struct Meter {
    estimator: Estimator,
    learnt: Learnt,
}

impl Meter {
    pub(super) fn new(estimator: Estimator, learnt: Learnt) -> Self {
        Self { estimator, learnt }
    }

    #[cfg(test)]
    pub(crate) fn uncorrected(estimator: &Estimator) -> Self {
        Self::new(estimator.clone(), Learnt::default())
    }

    /// Caps the hidden overhead as a forecast under this threshold does.
    pub(crate) fn within(self, threshold: u64) -> Self {
        Self {
            learnt: Learnt { correction: self.learnt.correction.within(threshold), ..self.learnt },
            ..self
        }
    }

    pub(crate) fn text(&self, text: &str) -> u64 {
        self.learnt.correction.apply(self.estimator.estimate(text)).at_most()
    }

    /// The likeliest size, for display. No budget may use it.
    pub(crate) fn expected(&self, text: &str) -> u64 {
        self.learnt.correction.apply(self.estimator.estimate(text)).expected()
    }

    pub(crate) fn part(&self, part: &Part<'_>) -> u64 {
        self.learnt.correction.apply(size::part(&self.estimator, part)).at_most()
    }

    /// What entries take as their block writes them.
    pub(crate) fn entries<'e>(&self, block: Block, entries: impl IntoIterator<Item = &'e Entry>) -> u64 {
        entries.into_iter().map(|entry| self.text(&block.render_entry(entry))).sum()
    }

    pub(crate) fn message(&self, message: &Message<'_>) -> u64 {
        self.learnt.correction.apply(size::message(&self.estimator, message)).at_most()
    }

    /// The system prompt, the tools, and what the host adds unseen.
    pub(crate) fn overhead(&self, view: &View<'_>) -> u64 {
        let seen = self.learnt.correction.apply(size::preamble(&self.estimator, view));
        seen.at_most().saturating_add(self.learnt.correction.hidden_tokens())
    }

    /// Writes what the forecast has learnt into a checkpoint's header, for the next round.
    pub(crate) fn write_learnt(&self, header: &mut Header) {
        self.learnt.write(header);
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
