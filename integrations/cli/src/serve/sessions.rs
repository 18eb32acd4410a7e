//! The `prepare` op. The client holds each session; the server keeps one only to collect the summary that it awaits.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use smart_compaction::{Breakdown, Compactor, Event, ModelError, Session, Task};

use super::conversation::{Change, Input};
use super::failure::{Code, Failure};
use super::jobs::{Host, Jobs, MAX_JOBS, Order};
use super::protocol::{ModelRequest, Outcome, PrepareParams, job_options};

/// What the client stores, unread.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Stored {
    state: Session,
    /// The id of the job that was last opened for it.
    job: Option<Value>,
}

#[derive(Serialize)]
pub(super) struct Prepared {
    session: Stored,
    /// Absent where the request must wait for the job.
    #[serde(flatten)]
    change: Option<Change>,
    wait: bool,
    request: Option<ModelRequest>,
    meter: Breakdown,
    events: Vec<Value>,
}

struct Live {
    job: Value,
    session: Session,
    events: Receiver<Event>,
}

/// Oldest first.
#[derive(Default)]
pub(super) struct Sessions(VecDeque<Live>);

impl Sessions {
    pub(super) fn prepare(
        &mut self,
        id: &Value,
        params: PrepareParams,
        jobs: &mut Jobs,
    ) -> Result<Outcome, Failure> {
        jobs.has_room(id)?;
        let compactor = Compactor::from_config(params.config)?;
        let input = Input::new(params.conversation, params.body.as_deref())?;
        let history = input.view();
        let Live { mut job, mut session, events } = self.take(params.session.unwrap_or_default());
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

        let mut request = None;
        let outgoing = session.poll(&compactor, &history, |task| {
            if params.no_model {
                task.finish();
            } else if let Ok(Outcome::Request(first)) = jobs.open(id, |host| run(task, host)) {
                (request, job) = (Some(first), id.clone());
            }
        })?;
        let prepared = Prepared {
            change: outgoing.as_ref().map(|outgoing| input.projection(outgoing)).transpose()?,
            wait: outgoing.is_none(),
            meter: session.breakdown(&compactor, &history)?,
            events: events.try_iter().map(describe).collect(),
            session: Stored { state: session.clone(), job: jobs.is_open(&job).then(|| job.clone()) },
            request,
        };
        if jobs.is_open(&job) {
            self.0.retain(|live| live.job != job);
            self.0.push_back(Live { job, session, events });
            // A client that never comes back loses only its summary.
            self.0.drain(..self.0.len().saturating_sub(2 * MAX_JOBS));
        }
        Ok(Outcome::Prepared(Box::new(prepared)))
    }

    fn take(&mut self, stored: Stored) -> Live {
        let place = self.0.iter().position(|live| Some(&live.job) == stored.job.as_ref());
        let mut live = place.and_then(|place| self.0.remove(place)).unwrap_or_else(|| {
            let (sender, events) = mpsc::channel();
            Live {
                job: Value::Null,
                session: Session::new().with_listener(move |event| _ = sender.send(event)),
                events,
            }
        });
        live.session.restore(stored.state);
        live
    }
}

async fn run(task: Task, host: Host) -> Result<Outcome, Failure> {
    let ask = async |request| match host.ask(request).await {
        Order::Answer(answer) => answer,
        Order::Finish => Err(ModelError::cancelled()),
    };
    task.run_async(&ask).await;
    Ok(Outcome::Finished(true))
}

fn describe(event: Event) -> Value {
    let message = event.to_string();
    let kind = match event {
        Event::Compacted(report) => return json!({"type": "compacted", "message": message, "report": report}),
        Event::Started => "started",
        Event::Call { .. } => "call",
        Event::Finished => "finished",
        Event::Failed(_) => "failed",
        Event::Waiting => "waiting",
        _ => "other",
    };
    json!({"type": kind, "message": message})
}
