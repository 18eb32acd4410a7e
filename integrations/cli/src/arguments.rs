//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, ValueEnum};
use ureq::http::Uri;

use crate::limits::Limits;

/// Keeps a long LLM-agent conversation inside its model's window.
///
/// FILE is a provider's message list, bare or in a request body, or an agent's log; `-` is standard input.
/// It is only ever read.
#[derive(Debug, Parser)]
#[command(name = "smart-compaction", version)]
pub(crate) enum Command {
    /// Show what fills the context, and what compacting now would save
    Inspect(Measure),
    /// Compact a conversation now, due or not
    #[command(override_usage = "smart-compaction compact <FILE> [OPTIONS]")]
    Compact(Box<Compact>),
    /// Predict the size of the next request, and whether a compaction is due
    Forecast(Measure),
    /// Set the forecast beside the reported size, for each reply in the file
    Replay(Measure),
    /// Search the whole file, earlier rounds included, or open one of its messages
    Recall(Recall),
    /// Answer JSON lines on standard input, for a host that makes the model calls itself
    Serve,
    /// Answer one hook event of a coding assistant, given on standard input
    Hook,
    /// Serve recall to a coding assistant, as an MCP server on standard input and output
    Mcp,
}

#[derive(Debug, Args)]
pub(crate) struct Recall {
    /// A message list or an agent's log; `-` is standard input
    #[arg(allow_hyphen_values = true)]
    pub(crate) file: Option<PathBuf>,
    /// The words, path or identifier to look for
    #[arg(allow_hyphen_values = true)]
    pub(crate) query: Option<String>,
    /// In place of FILE: this folder's newest log of a coding assistant
    #[arg(long)]
    pub(crate) last: bool,
    /// Open the message with this number instead
    #[arg(long, value_name = "N", conflicts_with = "query")]
    pub(crate) message: Option<usize>,
    /// The page of a long message
    #[arg(long, value_name = "N", requires = "message")]
    pub(crate) page: Option<usize>,
}

#[derive(Debug, Args)]
pub(crate) struct Measure {
    /// A message list or an agent's log; `-` is standard input
    pub(crate) file: Option<PathBuf>,
    /// In place of FILE: this folder's newest log of a coding assistant
    #[arg(long, conflicts_with = "file")]
    pub(crate) last: bool,
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) limits: Limits,
}

#[derive(Debug, Args)]
pub(crate) struct Compact {
    /// A message list or an agent's log; `-` is standard input
    pub(crate) file: Option<PathBuf>,
    /// In place of FILE: this folder's newest log of a coding assistant
    #[arg(long, conflicts_with = "file")]
    pub(crate) last: bool,
    /// The size of the checkpoint and the kept turns together
    #[arg(long, value_name = "TOKENS")]
    pub(crate) target: Option<u64>,
    /// How much of the newest turns stays verbatim
    #[arg(long, value_name = "TOKENS")]
    pub(crate) keep: Option<u64>,
    /// End the checkpoint with the git state of this folder
    #[arg(long, value_name = "DIR")]
    pub(crate) repo: Option<PathBuf>,
    /// What the summary should dwell on
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) focus: Option<String>,
    /// What to do when no model writes a summary [default: extract]
    #[arg(long, value_enum)]
    pub(crate) on_failure: Option<OnFailure>,
    /// What to print
    #[arg(long, value_enum, default_value_t = Emit::Checkpoint)]
    pub(crate) emit: Emit,
    #[command(flatten)]
    pub(crate) model: Model,
    #[command(flatten)]
    pub(crate) limits: Limits,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Model")]
pub(crate) struct Model {
    /// The server's address, ending in /v1. The key comes from SMART_COMPACTION_API_KEY
    #[arg(long = "model-url", value_name = "URL", requires = "names", value_parser = url)]
    pub(crate) url: Option<Uri>,
    /// The model that writes the summary, then up to two to fall back on
    #[arg(long = "model", value_name = "NAME", requires = "url", num_args = 1..)]
    pub(crate) names: Vec<String>,
    /// The API that the server speaks
    #[arg(long = "model-api", value_enum, default_value_t = Api::Chat)]
    pub(crate) api: Api,
    /// The summariser's context window [default: the conversation's]
    #[arg(long, value_name = "TOKENS")]
    pub(crate) model_window: Option<u64>,
    /// The deadline for each attempt
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = seconds)]
    pub(crate) timeout: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Api {
    /// OpenAI Chat Completions
    Chat,
    /// Anthropic Messages
    Anthropic,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum OnFailure {
    /// Fill the sections from the history itself
    Extract,
    /// Exit with status 1
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Emit {
    /// The text that replaces the old turns
    Checkpoint,
    /// One text, with the newest turns, that a fresh agent of any make can start from
    Handoff,
    /// The new message list, in the input's provider format or, for a log, as Chat Completions
    History,
    /// The summary request, without sending it
    Prompt,
    /// An account of the compaction, as JSON
    Report,
}

/// Calls the builder method `with`, if the flag or option was given.
pub(crate) fn set<T, V>(target: T, flag: Option<V>, with: impl FnOnce(T, V) -> T) -> T {
    match flag {
        Some(value) => with(target, value),
        None => target,
    }
}

fn url(text: &str) -> Result<Uri, &'static str> {
    let is_http = |uri: &Uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.host().is_some();
    text.parse().ok().filter(is_http).ok_or("expected an address such as http://localhost:8080/v1")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    const YEAR: f64 = 365.0 * 86_400.0;
    let seconds = text.parse().ok().filter(|&seconds: &f64| seconds > 0.0);
    seconds.map(|seconds| Duration::from_secs_f64(seconds.min(YEAR))).ok_or("expected a number above 0")
}
