//! `smart-compaction serve`: one JSON line in, one JSON line out, with the host making the model calls.

mod connection;
mod conversation;
mod failure;
mod protocol;

use std::io::{self, BufRead, Write};

use serde_json::Value;
use smart_compaction::worktree::Worktree;
use smart_compaction::{Compactor, Job, JobOptions};

use self::connection::Connection;
use self::conversation::Input;
use self::failure::{Code, Failure};
use self::protocol::{CompactParams, ForecastParams, Op, Outcome, TrimParams};
use crate::arguments::set;

/// Room for the largest requests that providers accept, several times over.
const MAX_LINE_BYTES: u64 = 256 << 20;

/// Answers every line of `input` until it ends.
pub(crate) fn run(mut input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    let mut connection = Connection::new(&mut input, &mut output, MAX_LINE_BYTES);
    while let Some((id, op)) = connection.receive() {
        let outcome = match op {
            Op::Compact(params) => compact(&mut connection, &id, *params),
            op => outside_a_job(op),
        };
        connection.send(&id, outcome.unwrap_or_else(Outcome::Error));
    }
    connection.close()
}

fn outside_a_job(op: Op) -> Result<Outcome, Failure> {
    match op {
        Op::Forecast(params) => forecast(*params),
        Op::Trim(params) => trim(*params),
        Op::Compact(_) => {
            Err(Failure::new(Code::BadRequest, "a job is still open; finish or cancel it first"))
        }
        Op::Answer(_) | Op::Finish | Op::Cancel => {
            Err(Failure::new(Code::UnknownId, "no job with this id is open"))
        }
    }
}

fn forecast(params: ForecastParams) -> Result<Outcome, Failure> {
    let compactor = Compactor::from_config(params.config)?;
    let input = Input::new(params.conversation, params.body.as_deref())?;
    Ok(Outcome::Forecast(compactor.forecast(&input.view())))
}

fn trim(params: TrimParams) -> Result<Outcome, Failure> {
    let compactor = Compactor::from_config(params.config)?;
    Ok(Outcome::Recent(compactor.trim_recent(&params.checkpoint, &params.recent).into_owned()))
}

/// Runs a whole job, and returns its last response.
fn compact(connection: &mut Connection<'_>, id: &Value, params: CompactParams) -> Result<Outcome, Failure> {
    let running = params.running.map(|running| running.into_iter().map(Into::into).collect());
    let mut options = set(JobOptions::new(), params.first_kept, JobOptions::with_fixed_cut);
    options = set(options, running, JobOptions::with_running);
    options = set(options, params.repo.map(Worktree::at), JobOptions::with_worktree);
    options = set(options, params.focus, JobOptions::with_focus);
    options = set(options, params.after_error, |options, error| options.after_error(&error.into()));
    if params.other_conversation_model {
        options = options.with_other_conversation_model();
    }
    let compactor = Compactor::from_config(params.config)?;
    let input = Input::new(params.conversation, params.body.as_deref())?;
    let view = input.view();
    let Some(job) = ask_host(connection, id, compactor.job_with(&view, options)?) else {
        return Ok(Outcome::Cancelled(true));
    };
    let compaction = job.finish()?;
    Ok(Outcome::Compaction {
        checkpoint: compaction.checkpoint().to_owned(),
        report: compaction.report().clone(),
        change: params.first_kept.is_none().then(|| input.change(&compaction)).transpose()?,
    })
}

/// Returns the job when it is ready to finish; `None` if the host cancels it or goes away.
fn ask_host<'v>(connection: &mut Connection<'_>, job_id: &Value, mut job: Job<'v>) -> Option<Job<'v>> {
    while let Some(request) = job.request() {
        connection.send(job_id, request.into());
        loop {
            match connection.receive()? {
                (id, Op::Answer(answer)) if id == *job_id => break job.answer(answer.into()),
                (id, Op::Finish) if id == *job_id => return Some(job),
                (id, Op::Cancel) if id == *job_id => return None,
                (id, op) => connection.send(&id, outside_a_job(op).unwrap_or_else(Outcome::Error)),
            }
        }
    }
    Some(job)
}
