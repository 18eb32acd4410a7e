//! The ops of a session. The client holds each session; the server keeps one only to collect the summary that it awaits.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use smart_compaction::{Breakdown, Compactor, Event, Session, Task};

use super::conversation::{Change, Source};
use super::failure::{Code, Failure};
use super::jobs::{Jobs, MAX_JOBS, Work};
use super::protocol::{ModelRequest, Outcome, PrepareParams, job_options};

/// What the client stores, unread.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Stored {
    state: Session,
    /// The name under which a server awaits a summary for it.
    live: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Prepared {
    session: Stored,
    /// Absent where nothing is to be sent.
    #[serde(flatten)]
    change: Option<Change>,
    wait: bool,
    request: Option<ModelRequest>,
    /// The id of the session's open job.
    job: Option<Value>,
    meter: Breakdown,
    events: Vec<Event>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occasion {
    Request,
    /// Nothing is sent, so nothing waits.
    Pause,
}

struct Live {
    /// Random, since a client may use an id again, and may bring a session from another server.
    name: String,
    session: Session,
    events: Receiver<Event>,
}

/// Oldest first.
#[derive(Default)]
pub(super) struct Sessions(VecDeque<Live>);

impl Sessions {
    pub(super) fn call(
        &mut self,
        id: &Value,
        mut params: PrepareParams,
        occasion: Occasion,
        jobs: &mut Jobs,
    ) -> Result<Outcome, Failure> {
        let stored = params.session.take().unwrap_or_default();
        let place = self.0.iter().position(|live| Some(&live.name) == stored.live.as_ref());
        let mut live = place.and_then(|place| self.0.remove(place)).unwrap_or_else(Live::new);
        live.session.restore(stored.state);
        let outcome = live.call(id, params, occasion, jobs);
        // After an error the client still has its old session, which lacks a summary that has just come.
        if jobs.of_session(&live.name).is_some() || outcome.is_err() && place.is_some() {
            self.0.push_back(live);
            // A client that never comes back loses only its summary.
            self.0.drain(..self.0.len().saturating_sub(2 * MAX_JOBS));
        }
        outcome.map(|prepared| Outcome::Prepared(Box::new(prepared)))
    }
}

impl Live {
    fn new() -> Self {
        let (sender, events) = mpsc::channel();
        let session = Session::new().with_listener(move |event| _ = sender.send(event));
        Self { name: format!("{:016x}", RandomState::new().hash_one(())), session, events }
    }

    fn call(
        &mut self,
        id: &Value,
        params: PrepareParams,
        occasion: Occasion,
        jobs: &mut Jobs,
    ) -> Result<Prepared, Failure> {
        let Self { name, session, events } = self;
        let compactor = Compactor::from_config(params.config)?;
        let source = Source::new(params.conversation, params.body)?;
        let input = source.read()?;
        let history = input.view();
        session.set_options(job_options(params.running, params.repo, params.other_conversation_model));
        if params.usage.is_some() {
            session.record(params.usage);
        }
        if params.refused.is_some_and(|error| !session.refused(&error.into())) {
            return Err(Failure::new(Code::NotAnOverflow, "compacting would not help, or has been tried"));
        }
        if let Some(demand) = params.compact {
            session.compact(demand.focus.as_deref());
        }

        if let Some(open) = jobs.of_session(name).filter(|_| params.no_model) {
            jobs.take(&open)?.finish()?;
        }

        let (mut request, mut unopened) = (None, None);
        let mut spawn = |task: Task| {
            if params.no_model {
                return task.finish();
            }
            match jobs.run(id, Work::Task { task: task.into(), owner: name.clone() }) {
                Ok(Outcome::Request(first)) => request = Some(first),
                outcome => unopened = outcome.err(),
            }
        };
        if let Some(idle) = params.idle_ms.map(Duration::from_millis) {
            session.idle(&compactor, &history, idle, &mut spawn)?;
        }
        let outgoing = match occasion {
            Occasion::Request => session.poll(&compactor, &history, spawn)?,
            Occasion::Pause => session.end_turn(&compactor, &history, spawn).map(|()| None)?,
        };
        if let Some(failure) = unopened {
            return Err(failure);
        }
        let job = jobs.of_session(name);
        Ok(Prepared {
            change: outgoing.as_ref().map(|outgoing| input.projection(outgoing)).transpose()?,
            wait: occasion == Occasion::Request && outgoing.is_none(),
            meter: session.breakdown(&compactor, &history)?,
            events: events.try_iter().collect(),
            session: Stored { state: session.clone(), live: job.is_some().then(|| name.clone()) },
            request,
            job,
        })
    }
}
