//! The jobs that await an answer from the host.

use std::collections::VecDeque;

use serde_json::Value;
use smart_compaction::{Job, ModelError, Reply, Request, Task};

use super::conversation::Source;
use super::failure::{Code, Failure};
use super::protocol::Outcome;

/// Each open job holds a conversation in memory. One more closes the job that has waited longest for an answer.
pub(super) const MAX_JOBS: usize = 64;

pub(super) enum Work {
    /// Of `compact`, with the messages to edit where the host takes more than the checkpoint.
    Job(Job<'static>, Option<Source>),
    /// Of a session, which `owner` names.
    Task { task: Box<Task>, owner: String },
}

impl Work {
    fn request(&mut self) -> Option<Request> {
        match self {
            Self::Job(job, _) => job.request(),
            Self::Task { task, .. } => task.request(),
        }
    }

    fn answer(&mut self, outcome: Result<Reply, ModelError>) {
        match self {
            Self::Job(job, _) => job.answer(outcome),
            Self::Task { task, .. } => task.answer(outcome),
        }
    }

    pub(super) fn finish(self) -> Result<Outcome, Failure> {
        match self {
            Self::Job(job, source) => {
                let compaction = job.finish()?;
                Ok(Outcome::Compaction {
                    checkpoint: compaction.checkpoint().to_owned(),
                    report: compaction.report().clone(),
                    change: source.map(|source| source.read()?.change(&compaction)).transpose()?,
                })
            }
            Self::Task { task, .. } => {
                task.finish();
                Ok(Outcome::Finished(true))
            }
        }
    }
}

/// By id, in the order of their last request.
#[derive(Default)]
pub(super) struct Jobs(VecDeque<(Value, Work)>);

impl Jobs {
    /// The id of the job that is open for a session.
    pub(super) fn of_session(&self, session: &str) -> Option<Value> {
        let is_its = |work: &Work| matches!(work, Work::Task { owner, .. } if owner == session);
        self.0.iter().rfind(|(_, work)| is_its(work)).map(|(id, _)| id.clone())
    }

    /// Runs `work` up to its next request, or to its end.
    pub(super) fn run(&mut self, id: &Value, mut work: Work) -> Result<Outcome, Failure> {
        let Some(request) = work.request() else { return work.finish() };
        // Were the older job replaced, its answer would reach this one.
        if self.0.iter().any(|(open, _)| open == id) {
            let cause = "a job with this id is still open; finish or cancel it, or use another id";
            return Err(Failure::new(Code::BadRequest, cause));
        }
        self.0.push_back((id.clone(), work));
        self.0.drain(..self.0.len().saturating_sub(MAX_JOBS));
        Ok(Outcome::Request(request.into()))
    }

    pub(super) fn answer(
        &mut self,
        id: &Value,
        outcome: Result<Reply, ModelError>,
    ) -> Result<Outcome, Failure> {
        let mut work = self.take(id)?;
        work.answer(outcome);
        self.run(id, work)
    }

    pub(super) fn take(&mut self, id: &Value) -> Result<Work, Failure> {
        let found = self.0.iter().position(|(open, _)| open == id).and_then(|place| self.0.remove(place));
        found
            .map(|(_, work)| work)
            .ok_or_else(|| Failure::new(Code::UnknownId, "no job with this id is open"))
    }
}
