use std::sync::Weak;

use super::event::{Event, Listener};
use super::outgoing::patch_of;
use super::slot::{Ending, Slot};
use crate::job::writer::Writer;
use crate::overflow::{ErrorKind, ModelError};
use crate::transcript::{Edit, Patch};
use crate::{Compaction, Error, Reply, Request};

/// A summary to write for a [`Session`](crate::Session). It owns its input, so it can go to any thread or runtime.
///
/// Use [`run`](Self::run) or [`run_async`](Self::run_async), or step it as a [`Job`](crate::Job): answer each
/// [`request`](Self::request), then [`finish`](Self::finish). Its result reaches the session by itself, and its
/// failure the session's listener and the next report. Dropping it cancels it.
#[derive(Debug)]
#[must_use]
pub struct Task {
    writer: Writer<'static>,
    in_force: Option<Compaction>,
    slot: Weak<Slot>,
    listener: Listener,
    /// How many calls the listener has been told of.
    told_calls: usize,
    has_ended: bool,
}

impl Task {
    pub(super) fn new(
        writer: Writer<'_>,
        in_force: Option<Compaction>,
        slot: Weak<Slot>,
        listener: Listener,
    ) -> Self {
        listener.tell(Event::Started);
        Self { writer: writer.into_owned(), in_force, slot, listener, told_calls: 0, has_ended: false }
    }

    /// The call to make next, until it is answered; `None` when the task is ready to finish, or no session needs it.
    pub fn request(&mut self) -> Option<Request> {
        let request = self.is_wanted().then(|| self.writer.request())??;
        let number = self.writer.calls() + 1;
        if std::mem::replace(&mut self.told_calls, number) < number {
            self.listener.tell(Event::Call { number });
        }
        Some(request)
    }

    /// Takes the outcome of the last request. Without an open request it does nothing.
    pub fn answer(&mut self, outcome: Result<Reply, ModelError>) {
        self.writer.answer(outcome);
    }

    /// Makes no more calls, and hands the session what has been written. What no model has summarised is filled
    /// from the history itself, so finishing at once compacts with no model.
    pub fn finish(mut self) {
        let written = self.writer.written();
        let attempts = &written.attempts;
        let is_cancelled =
            !self.is_wanted() || attempts.iter().any(|call| call.error_kind == Some(ErrorKind::Cancelled));
        let has_failed = !written.is_whole() && attempts.iter().any(|call| call.failure.is_some());
        // The listener hears first, so that a waiting session's `Compacted` comes after it.
        self.has_ended = true;
        self.listener.tell(match (is_cancelled, has_failed) {
            (true, _) => Event::Failed(Error::Cancelled),
            (false, true) => Event::Failed(Error::Failed { attempts: attempts.clone() }),
            (false, false) => Event::Finished,
        });
        self.fill(if is_cancelled { Ending::Cancelled(written) } else { Ending::Ran(written) });
    }

    /// Writes the summary. `ask` makes one model call, after [`Request::delay`] and under a deadline of its own.
    pub fn run<R: Into<Reply>>(mut self, mut ask: impl FnMut(Request) -> Result<R, ModelError>) {
        while let Some(request) = self.request() {
            self.answer(ask(request).map(Into::into));
        }
        self.finish();
    }

    /// As [`run`](Self::run), on any runtime. The future is `Send` when those of `ask` are.
    pub async fn run_async<R: Into<Reply>, F: Future<Output = Result<R, ModelError>>>(
        mut self,
        mut ask: impl FnMut(Request) -> F,
    ) {
        while let Some(request) = self.request() {
            let outcome = ask(request).await;
            self.answer(outcome.map(Into::into));
        }
        self.finish();
    }

    /// For a request that [follows the history](Request::follows_history): the edits that turn a copy of the full
    /// history into the conversation's own request. A format's `project` takes the task itself.
    pub fn edits(&self) -> Vec<Edit> {
        self.writer.view.projected_edits()
    }

    fn is_wanted(&self) -> bool {
        self.slot.strong_count() > 0
    }

    fn fill(&self, ending: Ending) {
        if let Some(slot) = self.slot.upgrade() {
            slot.fill(ending);
        }
    }
}

impl AsRef<Patch> for Task {
    fn as_ref(&self) -> &Patch {
        patch_of(self.in_force.as_ref())
    }
}

/// Also wakes a waiting session where the listener has panicked in `finish`.
impl Drop for Task {
    fn drop(&mut self) {
        if !self.has_ended {
            self.listener.tell(Event::Failed(Error::Cancelled));
        }
        self.fill(Ending::Dropped);
    }
}
