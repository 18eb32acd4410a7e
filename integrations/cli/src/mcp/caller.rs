//! Finds the log of the conversation that calls the tool. No file outside the agents' log folders is ever chosen.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;
use smart_compaction::transcript::Format;

use crate::log_folders::{Agent, is_log, named};

/// The argument that the hook adds to each call. It is not in the tool's schema, but a model could pass it too.
pub(crate) const LOG_ARGUMENT: &str = "transcript_path";

const NOT_SAVED: &str =
    "This conversation has no log in the agent's log folder, so there is nothing to search.";
const UNKNOWN: &str = "The host did not say which conversation is calling. In Claude Code, the hooks of the \
    smart-compaction plugin must be on.";
const STARTING_CONVERSATION: &str =
    "The plugin's hook did not run, so this is from the conversation that Claude Code started with.\n\n";

pub(super) struct Caller {
    pub(super) log: PathBuf,
    pub(super) format: Format,
    /// What the model should know before it trusts the answer; usually empty.
    pub(super) caveat: &'static str,
}

impl Caller {
    /// `meta` is the host's own, so it comes before `path`, which passes through the model's arguments.
    pub(super) fn find(meta: &Value, path: Option<&Value>) -> Result<Self, &'static str> {
        let (log, caveat) = if let Some(thread) = meta["threadId"].as_str() {
            // sessions/YEAR/MONTH/DAY/rollout-TIME-THREAD.jsonl
            (Agent::Codex.root().and_then(|root| named(root, 4, thread)), "")
        } else if let Some(path) = path {
            (path.as_str().map(PathBuf::from), "")
        } else {
            // projects/PROJECT/SESSION.jsonl. After /clear the variable still names the old conversation.
            let session = env::var("CLAUDE_CODE_SESSION_ID").map_err(|_| UNKNOWN)?;
            (Agent::ClaudeCode.root().and_then(|root| named(root, 2, &session)), STARTING_CONVERSATION)
        };
        let log = log.and_then(|log| log.canonicalize().ok()).ok_or(NOT_SAVED)?;
        let format = format_kept_at(&log).ok_or(NOT_SAVED)?;
        Ok(Self { log, format, caveat })
    }
}

/// The format of the agent in whose log folder this file lies. `path` has no link and no `..` left in it.
fn format_kept_at(path: &Path) -> Option<Format> {
    if !path.is_file() || !is_log(path) {
        return None;
    }
    let holds_it = |agent: Agent| {
        agent.root().and_then(|root| root.canonicalize().ok()).is_some_and(|root| path.starts_with(root))
    };
    [(Agent::ClaudeCode, Format::ClaudeCode), (Agent::Codex, Format::Codex)]
        .into_iter()
        .find_map(|(agent, format)| holds_it(agent).then_some(format))
}
