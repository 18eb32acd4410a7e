//! The lines of version 1, as `docs/serve.md` describes them.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use smart_compaction::overflow::{Forecast, ModelError, Usage};
use smart_compaction::transcript::without_lone_surrogates;
use smart_compaction::worktree::Worktree;
use smart_compaction::{Config, JobOptions, ModelChoice, Reply, Report, Request, RunningWork};

use super::conversation::{Change, Conversation};
use super::failure::{Code, Failure};
use super::sessions::{Prepared, Stored};
use crate::arguments::set;

const VERSION: u64 = 1;

pub(super) enum Op {
    Version,
    RecallTool,
    Prepare(Box<PrepareParams>),
    /// `end_turn`, or `idle`, which is the same with `idle_ms`.
    Rest(Box<PrepareParams>),
    Recall(Box<RecallParams>),
    Forecast(Box<ForecastParams>),
    Compact(Box<CompactParams>),
    Answer(Answer),
    Finish,
    Cancel,
    Trim(Box<TrimParams>),
}

/// A line's id, null if it has none that can be read, and what it asks for.
pub(super) fn read_request(line: &[u8]) -> (Value, Result<Op, Failure>) {
    let text = str::from_utf8(line).map(without_lone_surrogates);
    let envelope = match &text {
        Ok(text) => parse::<Envelope<'_>>("JSON request", text),
        Err(cause) => Err(Failure::new(Code::BadRequest, format_args!("the line is not UTF-8: {cause}"))),
    };
    match envelope {
        Ok(envelope) => (envelope.id.clone(), envelope.op()),
        Err(failure) => (Value::Null, Err(failure)),
    }
}

fn parse<'a, T: Deserialize<'a>>(name: &str, json: &'a str) -> Result<T, Failure> {
    serde_json::from_str(json)
        .map_err(|cause| Failure::new(Code::BadRequest, format_args!("bad {name}: {cause}")))
}

/// Loosely typed, so that a request with a wrong field is still answered under its id.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object with `v`, `id` and `op`")]
struct Envelope<'a> {
    v: Value,
    id: Value,
    op: Value,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

impl Envelope<'_> {
    fn op(&self) -> Result<Op, Failure> {
        if self.v != VERSION {
            return Err(Failure::new(Code::UnsupportedVersion, format_args!("`v` must be {VERSION}")));
        }
        if !self.id.is_string() && !self.id.is_number() {
            return Err(Failure::new(Code::BadRequest, "`id` must be a string or a number"));
        }
        let params = self.params.map_or("{}", RawValue::get);
        match self.op.as_str() {
            Some("version") => Ok(Op::Version),
            Some("recall_tool") => Ok(Op::RecallTool),
            Some("prepare") => parse("params", params).map(Op::Prepare),
            Some("end_turn" | "idle") => parse("params", params).map(Op::Rest),
            Some("recall") => parse("params", params).map(Op::Recall),
            Some("forecast") => parse("params", params).map(Op::Forecast),
            Some("compact") => parse("params", params).map(Op::Compact),
            Some("answer") => parse("params", params).map(Op::Answer),
            Some("finish") => Ok(Op::Finish),
            Some("cancel") => Ok(Op::Cancel),
            Some("trim") => parse("params", params).map(Op::Trim),
            _ => Err(Failure::new(
                Code::BadRequest,
                "`op` must be version, prepare, end_turn, idle, recall, recall_tool, forecast, compact, answer, finish, cancel or trim",
            )),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ForecastParams {
    #[serde(default)]
    pub(super) config: Config,
    pub(super) conversation: Option<Conversation>,
    pub(super) body: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CompactParams {
    #[serde(default)]
    pub(super) config: Config,
    pub(super) conversation: Option<Conversation>,
    pub(super) body: Option<Box<RawValue>>,
    pub(super) file: Option<PathBuf>,
    pub(super) first_kept: Option<usize>,
    #[serde(default)]
    pub(super) takes_edits: bool,
    pub(super) running: Option<Vec<Running>>,
    pub(super) repo: Option<PathBuf>,
    pub(super) focus: Option<String>,
    #[serde(default)]
    pub(super) other_conversation_model: bool,
    pub(super) after_error: Option<HostError>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PrepareParams {
    #[serde(default)]
    pub(super) config: Config,
    pub(super) conversation: Option<Conversation>,
    pub(super) body: Option<Box<RawValue>>,
    pub(super) session: Option<Stored>,
    pub(super) usage: Option<Usage>,
    pub(super) refused: Option<HostError>,
    pub(super) compact: Option<Demand>,
    pub(super) idle_ms: Option<u64>,
    #[serde(default)]
    pub(super) no_model: bool,
    pub(super) running: Option<Vec<Running>>,
    pub(super) repo: Option<PathBuf>,
    #[serde(default)]
    pub(super) other_conversation_model: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Demand {
    pub(super) focus: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RecallParams {
    pub(super) conversation: Option<Conversation>,
    pub(super) body: Option<Box<RawValue>>,
    pub(super) query: Option<Value>,
    pub(super) message: Option<Value>,
    pub(super) page: Option<Value>,
}

pub(super) fn job_options(
    running: Option<Vec<Running>>,
    repo: Option<PathBuf>,
    is_other_model: bool,
) -> JobOptions {
    let running = running.map(|running| running.into_iter().map(Into::into).collect());
    let options = set(JobOptions::new(), running, JobOptions::with_running);
    let options = set(options, repo.map(Worktree::at), JobOptions::with_worktree);
    if is_other_model { options.with_other_conversation_model() } else { options }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TrimParams {
    #[serde(default)]
    pub(super) config: Config,
    pub(super) checkpoint: String,
    pub(super) recent: String,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Running {
    Shell { id: String, command: String },
    Subagent { id: String, task: String },
}

impl From<Running> for RunningWork {
    fn from(running: Running) -> Self {
        match running {
            Running::Shell { id, command } => Self::shell(id, command),
            Running::Subagent { id, task } => Self::subagent(id, task),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Answer {
    Reply {
        text: String,
        stop_reason: Option<String>,
        usage: Option<Usage>,
        #[serde(default)]
        tool_call: bool,
    },
    Error(HostError),
    Timeout {},
}

impl From<Answer> for Result<Reply, ModelError> {
    fn from(answer: Answer) -> Self {
        match answer {
            Answer::Reply { text, stop_reason, usage, tool_call } => {
                let reply = set(Reply::new(text), stop_reason.as_deref(), Reply::with_stop_reason);
                let reply = set(reply, usage, Reply::with_usage);
                Ok(if tool_call { reply.with_tool_call() } else { reply })
            }
            Answer::Error(error) => Err(error.into()),
            Answer::Timeout {} => Err(ModelError::timeout()),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct HostError {
    message: String,
    status: Option<u16>,
    retry_after_ms: Option<u64>,
}

impl From<HostError> for ModelError {
    fn from(host: HostError) -> Self {
        let wait = host.retry_after_ms.map(Duration::from_millis);
        set(Self::new(host.status, &host.message), wait, Self::with_retry_after)
    }
}

#[derive(Serialize)]
pub(super) struct Response<'a> {
    pub(super) id: &'a Value,
    #[serde(flatten)]
    pub(super) outcome: Outcome,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcome {
    Forecast(Forecast),
    Version(&'static str),
    Prepared(Box<Prepared>),
    Finished(bool),
    Recall(String),
    RecallTool(Value),
    Request(ModelRequest),
    Compaction {
        checkpoint: String,
        report: Report,
        #[serde(flatten)]
        change: Option<Change>,
    },
    Recent(String),
    Cancelled(bool),
    Error(Failure),
}

#[derive(Serialize)]
pub(super) struct ModelRequest {
    system: String,
    prompt: String,
    max_output_tokens: u64,
    model: ModelChoice,
    delay_ms: u64,
    follows_history: bool,
}

impl From<Request> for ModelRequest {
    fn from(request: Request) -> Self {
        Self {
            system: request.system().to_owned(),
            prompt: request.prompt().to_owned(),
            max_output_tokens: request.max_output_tokens(),
            model: request.model(),
            delay_ms: request.delay().as_millis().try_into().unwrap_or(u64::MAX),
            follows_history: request.follows_history(),
        }
    }
}
