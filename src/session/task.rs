use std::sync::Weak;

use super::event::{Event, Listener};
use super::outgoing::patch_of;
use super::slot::{Ending, Slot};
use crate::config::setup::Setup;
use crate::job::written::Written;
use crate::overflow::{ErrorKind, ModelError};
use crate::transcript::{Patch, View};
use crate::{Compaction, Error, Job, JobOptions, Reply, Request};

/// A summary to write for a [`Session`](crate::Session). It owns its input, so it can go to any thread or runtime.
///
/// Its result reaches the session by itself, and its failure the session's listener and the next report.
/// Dropping it cancels it. Where a request [follows the history](Request::follows_history), hand the task to the
/// format's `project`, in `spawn`, for the conversation's own request.
#[must_use]
pub struct Task {
    pub(super) setup: Setup,
    pub(super) view: View<'static>,
    pub(super) options: JobOptions,
    pub(super) in_force: Option<Compaction>,
    pub(super) reporter: Reporter,
}

impl Task {
    /// Writes the summary. `ask` makes one model call, after [`Request::delay`] and under a deadline of its own.
    pub fn run<R: Into<Reply>>(self, mut ask: impl FnMut(Request) -> Result<R, ModelError>) {
        let Self { setup, view, options, mut reporter, .. } = self;
        let Ok(mut job) = Job::new(&setup, &view, options) else { return };
        while let Some(request) = reporter.next(&mut job) {
            job.answer(ask(request).map(Into::into));
        }
        reporter.ran(job.into_written());
    }

    /// As [`run`](Self::run), on any runtime. The future is `Send` when those of `ask` are.
    pub async fn run_async<R: Into<Reply>, F: Future<Output = Result<R, ModelError>>>(
        self,
        mut ask: impl FnMut(Request) -> F,
    ) {
        let Self { setup, view, options, mut reporter, .. } = self;
        let Ok(mut job) = Job::new(&setup, &view, options) else { return };
        while let Some(request) = reporter.next(&mut job) {
            let outcome = ask(request).await;
            job.answer(outcome.map(Into::into));
        }
        reporter.ran(job.into_written());
    }

    /// Asks no model: the sections are then filled from the history itself.
    pub fn finish(mut self) {
        self.reporter.end(Ending::Ran(Written::default()), Event::Finished);
    }
}

impl AsRef<Patch> for Task {
    fn as_ref(&self) -> &Patch {
        patch_of(self.in_force.as_ref())
    }
}

impl std::fmt::Debug for Task {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Task").finish_non_exhaustive()
    }
}

/// Tells the session and the listener how a task goes, and that it has ended however it does.
pub(super) struct Reporter {
    slot: Weak<Slot>,
    listener: Listener,
    calls: usize,
    has_ended: bool,
}

impl Reporter {
    pub(super) fn new(slot: Weak<Slot>, listener: Listener) -> Self {
        listener.tell(Event::Started);
        Self { slot, listener, calls: 0, has_ended: false }
    }

    /// The job's next call, unless no session wants the result any more.
    fn next(&mut self, job: &mut Job<'_>) -> Option<Request> {
        let request = self.is_wanted().then(|| job.request())??;
        self.calls += 1;
        self.listener.tell(Event::Call { number: self.calls });
        Some(request)
    }

    fn is_wanted(&self) -> bool {
        self.slot.strong_count() > 0
    }

    fn ran(&mut self, written: Written) {
        let was_cancelled =
            written.attempts.iter().any(|call| call.error_kind() == Some(ErrorKind::Cancelled));
        if was_cancelled || !self.is_wanted() {
            self.end(Ending::Cancelled(written), Event::Failed(Error::Cancelled));
        } else if written.is_whole() {
            self.end(Ending::Ran(written), Event::Finished);
        } else {
            let attempts = written.attempts.clone();
            self.end(Ending::Ran(written), Event::Failed(Error::Failed { attempts }));
        }
    }

    /// The listener hears first, so that a waiting session's `Compacted` comes after it. Should the listener
    /// panic, the slot is still filled on drop.
    fn end(&mut self, ending: Ending, event: Event) {
        self.has_ended = true;
        self.listener.tell(event);
        self.fill(ending);
    }

    fn fill(&self, ending: Ending) {
        if let Some(slot) = self.slot.upgrade() {
            slot.fill(ending);
        }
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        if !self.has_ended {
            self.listener.tell(Event::Failed(Error::Cancelled));
        }
        self.fill(Ending::Dropped);
    }
}
