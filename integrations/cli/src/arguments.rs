//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, ValueEnum};
use smart_compaction::{Compactor, Config};
use ureq::http::Uri;

use crate::failure::Failure;
use crate::input::Input;

/// Keeps a long LLM-agent conversation inside its model's window.
///
/// FILE is a provider's message list, bare or in a request body, or an agent's log; `-` is standard input.
/// It is only ever read.
#[derive(Debug, Parser)]
#[command(name = "smart-compaction", version)]
pub(crate) enum Command {
    /// Compact a conversation now, due or not
    #[command(override_usage = "smart-compaction compact <FILE> [OPTIONS]")]
    Compact(Box<Compact>),
    /// Predict the size of the next request, and whether a compaction is due
    Forecast(Measure),
    /// Set the forecast beside the reported size, for each reply in the file
    Replay(Measure),
    /// Search the whole file, earlier rounds included, or open one of its messages
    Recall {
        /// A message list or an agent's log; `-` is standard input
        file: PathBuf,
        /// The words, path or identifier to look for
        #[arg(allow_hyphen_values = true, value_parser = not_blank, required_unless_present = "message")]
        query: Option<String>,
        /// Open the message with this number instead
        #[arg(long, value_name = "N", conflicts_with = "query")]
        message: Option<usize>,
        /// The page of a long message
        #[arg(long, value_name = "N", requires = "message")]
        page: Option<usize>,
    },
    /// Answer JSON lines on standard input, for a host that makes the model calls itself
    Serve,
}

#[derive(Debug, Args)]
pub(crate) struct Measure {
    /// A message list or an agent's log; `-` is standard input
    pub(crate) file: PathBuf,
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

#[derive(Debug, Args)]
#[command(next_help_heading = "Limits")]
pub(crate) struct Limits {
    /// The context window of the conversation's model [default: 200000]
    #[arg(long, value_name = "TOKENS")]
    window: Option<u64>,
    /// The model's input limit, where that is below its window
    #[arg(long, value_name = "TOKENS")]
    input_limit: Option<u64>,
    /// The output that the conversation's requests ask for
    #[arg(long, value_name = "TOKENS")]
    max_output: Option<u64>,
    /// The share of the window at which a compaction is due [default: 95]
    #[arg(long, value_name = "N")]
    percent: Option<u32>,
    /// Settings as JSON; flags override them
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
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
    /// The new message list, in the input's provider format or, for a log, as Chat Completions
    History,
    /// The summary request, without sending it
    Prompt,
    /// An account of the compaction, as JSON
    Report,
}

impl Limits {
    /// A compactor with the file's settings, these flags over them, and then what `adjust` changes.
    pub(crate) fn compactor(&self, adjust: impl FnOnce(Config) -> Config) -> Result<Compactor, Failure> {
        let mut config = match &self.config {
            Some(path) => Input::read(path)?.config()?,
            None => Config::default(),
        };
        config = set(config, self.window, Config::with_window);
        config = set(config, self.input_limit, Config::with_input_limit);
        config = set(config, self.max_output, Config::with_max_output_tokens);
        config = set(config, self.percent, Config::with_percent);
        Compactor::from_config(adjust(config)).map_err(|cause| match self.config {
            Some(_) => Failure::Compaction(cause),
            None => Failure::Usage(cause.to_string()),
        })
    }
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

fn not_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("expected something to look for") } else { Ok(text.to_owned()) }
}
