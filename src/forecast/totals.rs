//! The sizes of long stretches of a history, which a predictor asks for only when it needs them.

use super::history::{self, History, RECENT_MESSAGES};
use super::{native, size, steps};
use crate::overflow::{Estimate, Measure, Tokenizer, Usage};
use crate::transcript::{Message, Role};

/// Ordinary text has fewer bytes to a token than this, so a prompt under it was not cut and need not be read.
const SUSPECT_BYTES_PER_TOKEN: u64 = 5;

pub(super) struct Totals<'v> {
    pub(super) history: History<'v>,
    /// The index of the last reply with a trusted report.
    pub(super) last_report: Option<usize>,
}

impl Measure for Totals<'_> {
    fn whole(&self) -> Estimate {
        let History { view, estimator, .. } = &self.history;
        self.preamble() + size::messages(estimator, &view.messages()[native::first_read(view)..])
    }

    fn last_prompt(&self) -> Option<Estimate> {
        let (History { view, estimator, .. }, index) = (&self.history, self.last_report?);
        let sent = &view.messages()[..self.history.reply_start(index)];
        let bytes = sampled_bytes(sent).saturating_add(view.system().len() + view.tools().len());
        let is_suspect =
            bytes as u64 / SUSPECT_BYTES_PER_TOKEN > view.messages()[index].usage()?.prompt_tokens();
        is_suspect.then(|| {
            let sent = sent.iter().rposition(native::replaces_earlier).map_or(sent, |first| &sent[first..]);
            estimator.estimate(view.system())
                + estimator.estimate(view.tools())
                + size::visible(estimator, sent)
        })
    }

    fn first_report(&self) -> Option<(Usage, Estimate)> {
        let History { view, estimator, first_fresh, .. } = &self.history;
        let (messages, first_read) = (view.messages(), native::first_read(view));
        let marked = messages.iter().rposition(|each| each.role() == Role::Checkpoint).unwrap_or(0);
        let mut early =
            messages.iter().enumerate().skip(marked.max(*first_fresh).max(first_read)).take(RECENT_MESSAGES);
        let (index, reply, usage) =
            early.find_map(|(index, each)| Some((index, each, steps::report(each)?)))?;
        let estimator = history::fitted_to(estimator, reply.model().map(Tokenizer::of_model));
        let sent = messages.get(first_read..self.history.reply_start(index))?;
        Some((usage, size::preamble(&estimator, view) + size::messages(&estimator, sent)))
    }

    fn preamble(&self) -> Estimate {
        size::preamble(&self.history.estimator, self.history.view)
    }
}

/// The length of these messages: exact at both ends, and from a sample in between.
fn sampled_bytes(messages: &[Message<'_>]) -> usize {
    let (older, recent) = messages.split_at(messages.len().saturating_sub(RECENT_MESSAGES));
    let (first, middle) = older.split_at(older.len().min(4));
    // An odd stride meets both calls and results.
    let stride = (middle.len() / RECENT_MESSAGES) | 1;
    let sampled: usize = middle.iter().step_by(stride).map(size::bytes).sum();
    sampled.saturating_mul(stride).saturating_add(first.iter().chain(recent).map(size::bytes).sum())
}
