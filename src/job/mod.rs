//! The ask-and-answer loop.

mod ladder;
pub(crate) mod options;
mod prompt;
pub(crate) mod request;
pub(crate) mod writer;
pub(crate) mod written;

use crate::config::setup::Setup;
use crate::job::writer::Writer;
use crate::overflow::ModelError;
use crate::plan::outline::Outline;
use crate::plan::{Plan, clear, media};
use crate::transcript::View;
use crate::{Compaction, Error, JobOptions, Reply, Request};

/// One compaction in progress. It asks for model calls, and the host makes them.
///
/// Use [`run`](Self::run) or [`run_async`](Self::run_async), or drive it yourself: answer each
/// [`request`](Self::request), then [`finish`](Self::finish). Finishing at once compacts with no model.
/// Dropping a job changes nothing.
#[derive(Debug)]
#[must_use]
pub struct Job<'v>(pub(crate) Work<'v>);

#[derive(Debug)]
pub(crate) enum Work<'v> {
    /// Removing old output or media was enough.
    Cleared(Box<Compaction>),
    Summary(Box<Writer<'v>>),
}

impl<'v> Job<'v> {
    pub(crate) fn new(setup: &Setup, view: &View<'v>, options: JobOptions) -> Result<Self, Error> {
        let terms = &options.terms;
        let may_clear = terms.fixed_cut.is_none() && !terms.is_handoff;
        if may_clear
            && terms.refusal.as_ref().is_some_and(ModelError::blames_media)
            && let Some(cleared) = media::give_way(setup, view)
        {
            return Ok(Self(Work::Cleared(cleared.into())));
        }
        let outline = Outline::new(setup, view, terms)?;
        if may_clear
            && terms.refusal.is_none()
            && setup.config.clear_first
            && let Some(cleared) = clear::attempt(setup, &Plan::new(setup, view, &outline))
        {
            return Ok(Self(Work::Cleared(cleared.into())));
        }
        Ok(Self(Work::Summary(Writer::new(setup, view, outline, options).into())))
    }

    /// The same job with its own copy of the settings and the messages, to store or to send to another thread.
    pub fn into_owned(self) -> Job<'static> {
        Job(match self.0 {
            Work::Cleared(compaction) => Work::Cleared(compaction),
            Work::Summary(writer) => Work::Summary(writer.into_owned().into()),
        })
    }

    /// The call to make next, until it is answered; `None` when the job is ready to finish.
    pub fn request(&mut self) -> Option<Request> {
        if let Work::Summary(writer) = &mut self.0 { writer.request() } else { None }
    }

    /// Takes the outcome of the last request. Without an open request it does nothing.
    pub fn answer(&mut self, outcome: Result<Reply, ModelError>) {
        if let Work::Summary(writer) = &mut self.0 {
            writer.answer(outcome);
        }
    }

    /// Makes no more calls, and writes the checkpoint. What no model has summarised is summarised from the history
    /// itself.
    ///
    /// # Errors
    /// [`Error::Cancelled`] after a cancelled call, and [`Error::Failed`] under
    /// [`OnFailure::Error`](crate::OnFailure::Error).
    pub fn finish(self) -> Result<Compaction, Error> {
        match self.0 {
            Work::Cleared(compaction) => Ok(*compaction),
            Work::Summary(writer) => writer.finish(),
        }
    }

    /// Runs the job to its end. `ask` makes one model call, after [`Request::delay`] and under a deadline
    /// of its own.
    ///
    /// # Errors
    /// As [`finish`](Self::finish).
    pub fn run<R: Into<Reply>>(
        mut self,
        mut ask: impl FnMut(Request) -> Result<R, ModelError>,
    ) -> Result<Compaction, Error> {
        while let Some(request) = self.request() {
            self.answer(ask(request).map(Into::into));
        }
        self.finish()
    }

    /// As [`run`](Self::run), on any runtime. The future is `Send` when those of `ask` are.
    ///
    /// # Errors
    /// As [`finish`](Self::finish).
    pub async fn run_async<R: Into<Reply>, F: Future<Output = Result<R, ModelError>>>(
        mut self,
        mut ask: impl FnMut(Request) -> F,
    ) -> Result<Compaction, Error> {
        while let Some(request) = self.request() {
            let outcome = ask(request).await;
            self.answer(outcome.map(Into::into));
        }
        self.finish()
    }
}
