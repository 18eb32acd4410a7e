//! `smart-compaction serve`: one JSON line in, one JSON line out, with the host making the model calls.

mod connection;
mod conversation;
mod failure;
mod jobs;
mod protocol;
mod sessions;

use std::io::{self, BufRead, Write};

use serde_json::json;
use smart_compaction::{Compactor, JobOptions, recall};

use self::connection::Connection;
use self::conversation::Source;
use self::failure::{Code, Failure};
use self::jobs::{Jobs, Work};
use self::protocol::{CompactParams, ForecastParams, Op, Outcome, RecallParams, TrimParams, job_options};
use self::sessions::{Occasion, Sessions};
use crate::arguments::set;
use crate::input::Input;

/// Room for the largest requests that providers accept, several times over.
const MAX_LINE_BYTES: u64 = 256 << 20;

/// Answers every line of `input` until it ends.
pub(crate) fn run(mut input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    let mut connection = Connection::new(&mut input, &mut output, MAX_LINE_BYTES);
    let (mut jobs, mut sessions) = (Jobs::default(), Sessions::default());
    while let Some((id, op)) = connection.receive() {
        let outcome = match op {
            Op::Version => Ok(Outcome::Version(env!("CARGO_PKG_VERSION"))),
            Op::RecallTool => Ok(Outcome::RecallTool(recall::tool_definition())),
            Op::Forecast(params) => forecast(*params),
            Op::Trim(params) => trim(*params),
            Op::Recall(params) => search(*params),
            Op::Prepare(params) => sessions.call(&id, *params, Occasion::Request, &mut jobs),
            Op::Rest(params) => sessions.call(&id, *params, Occasion::Pause, &mut jobs),
            Op::Compact(params) => job(*params).and_then(|work| jobs.run(&id, work)),
            Op::Answer(answer) => jobs.answer(&id, answer.into()),
            Op::Finish => jobs.take(&id).and_then(Work::finish),
            Op::Cancel => jobs.take(&id).map(|_| Outcome::Cancelled(true)),
        };
        connection.send(&id, outcome.unwrap_or_else(Outcome::Error));
    }
    connection.close()
}

fn forecast(params: ForecastParams) -> Result<Outcome, Failure> {
    let compactor = Compactor::from_config(params.config)?;
    let source = Source::new(params.conversation, params.body)?;
    Ok(Outcome::Forecast(compactor.forecast(&source.read()?.view())))
}

fn trim(params: TrimParams) -> Result<Outcome, Failure> {
    let compactor = Compactor::from_config(params.config)?;
    Ok(Outcome::Recent(compactor.trim_recent(&params.checkpoint, &params.recent).into_owned()))
}

fn search(params: RecallParams) -> Result<Outcome, Failure> {
    let source = Source::new(params.conversation, params.body)?;
    let call = json!({"query": params.query, "message": params.message, "page": params.page});
    Ok(Outcome::Recall(recall::answer(&source.read()?.whole(), &call, recall::ANSWER_BYTES)))
}

fn job(params: CompactParams) -> Result<Work, Failure> {
    let mut options = job_options(params.running, params.repo, params.other_conversation_model);
    options = set(options, params.first_kept, JobOptions::with_fixed_cut);
    if params.takes_edits {
        options = options.with_edits();
    }
    options = set(options, params.focus, JobOptions::with_focus);
    options = set(options, params.after_error, |options, error| options.after_error(&error.into()));
    let compactor = Compactor::from_config(params.config)?;
    let source = match params.file {
        Some(file) if file.is_absolute() && params.conversation.is_none() && params.body.is_none() => {
            Source::File(Input::read(&file).map_err(|cause| Failure::new(Code::BadRequest, cause))?)
        }
        Some(_) => {
            return Err(Failure::new(Code::BadRequest, "`file` must be an absolute path, and stand alone"));
        }
        None => Source::new(params.conversation, params.body)?,
    };
    let job = compactor.job_with(&source.read()?.view(), options)?.into_owned();
    Ok(Work::Job(job, (params.first_kept.is_none() || params.takes_edits).then_some(source)))
}
