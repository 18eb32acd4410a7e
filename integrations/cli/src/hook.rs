//! `smart-compaction hook`: answers one hook event of Claude Code or Codex.

use std::io::{self, Read};
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};
use smart_compaction::transcript::Format;
use smart_compaction::worktree::Worktree;
use smart_compaction::{Compactor, Config, JobOptions};

use crate::console::{self, grouped};
use crate::failure::Failure;
use crate::input::Input;
use crate::mcp::is_our_tool;

/// Above this both hosts move the text to a file, and show the model only a part of it.
const MAX_CONTEXT_BYTES: usize = 10_000;
const MAX_EVENT_BYTES: u64 = 64 << 20;
const EVENT: &str = "the hook's event";

const FROM_WHOLE_LOG: &str = "Code copied the record below from its whole log. Where the summary differs from it, \
    trust this record. All that was said, read and run before can still be searched";
const FROM_PART: &str = "It is a fork whose earlier log is missing, so the record below, which code copied, covers only \
    its later part. For the rest, rely on the summary. The later part can still be searched";

#[derive(Deserialize)]
#[serde(expecting = "an object with `hook_event_name`")]
struct Event {
    hook_event_name: String,
    source: Option<String>,
    transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
    agent_id: Option<String>,
    tool_name: Option<String>,
    /// Set by our Claude Code mod when the summary is a checkpoint, which holds the record already.
    #[serde(default)]
    has_checkpoint: bool,
}

/// Never fails: to a host, a status other than 0 is an error to show, or an order to block the call.
pub(crate) fn run() -> String {
    match read_event().and_then(|event| event.answer()) {
        Ok(answer) => answer.map(|answer| answer.to_string()).unwrap_or_default(),
        Err(failure) => {
            console::note(format_args!("smart-compaction hook: {failure}"));
            String::new()
        }
    }
}

fn read_event() -> Result<Event, Failure> {
    let text = io::read_to_string(io::stdin().take(MAX_EVENT_BYTES + 1));
    let text = text.map_err(|cause| Failure::input(EVENT, cause))?;
    if text.len() as u64 > MAX_EVENT_BYTES {
        return Err(Failure::input(EVENT, format_args!("it is larger than {} MiB", MAX_EVENT_BYTES >> 20)));
    }
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| Failure::input(EVENT, cause))
}

impl Event {
    /// Codex drops an answer that has a key it does not know, so both answers use only keys of both hosts.
    fn answer(&self) -> Result<Option<Value>, Failure> {
        match self.hook_event_name.as_str() {
            "SessionStart" if self.source.as_deref() == Some("compact") && !self.has_checkpoint => {
                self.after_compaction().map(Some)
            }
            "PreToolUse" if self.tool_name.as_deref().is_some_and(is_our_tool) => Ok(Some(
                json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}),
            )),
            _ => Ok(None),
        }
    }

    fn after_compaction(&self) -> Result<Value, Failure> {
        let input = Input::read(&self.log_path()?)?;
        let log = input.log()?;
        let mut options = JobOptions::new();
        if let Some(folder) = &self.cwd {
            options = options.with_worktree(Worktree::at(folder));
        }
        let opening = format!(
            "The conversation has been compacted. {}: call {} with a `query` before you redo work or ask the user \
            again.\n\n",
            if input.lacks_start { FROM_PART } else { FROM_WHOLE_LOG },
            tool_name(log.format()),
        );
        // With a byte for a token, the target is the hosts' cap.
        let config =
            Config::default().with_window(0).with_target_tokens((MAX_CONTEXT_BYTES - opening.len()) as u64);
        let compactor = Compactor::from_config(config)?.with_counter(|text| text.len() as u64);
        let context = opening + &compactor.carried(&log.view(), options)?;

        let mut notice = format!(
            "smart-compaction: added {} bytes to the summary; recall can search {} messages",
            grouped(context.len() as u64),
            grouped(log.whole().messages().len() as u64),
        );
        if let Some(warning) = log.warnings().first() {
            notice += &format!("; warning: {warning}");
        }
        Ok(json!({
            "systemMessage": notice,
            "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": context},
        }))
    }

    fn log_path(&self) -> Result<PathBuf, Failure> {
        let path = self.transcript_path.clone();
        let path =
            path.ok_or_else(|| Failure::input(EVENT, "it names no log: this conversation is not saved"))?;
        // Claude Code gives a subagent's hooks the parent's log. Codex gives them their own.
        let is_codex = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"rollout-"));
        Ok(match &self.agent_id {
            Some(id) if !is_codex => path.with_extension("").join(format!("subagents/agent-{id}.jsonl")),
            _ => path,
        })
    }
}

/// Codex leaves MCP tools out of its requests, so there the model needs the exact name.
fn tool_name(format: Format) -> &'static str {
    match format {
        Format::Log(agent) if agent.name() == "codex" => {
            "`mcp__smart_compaction__recall` (in `exec`: `tools.mcp__smart_compaction__recall`)"
        }
        _ => "the `recall` tool of smart-compaction",
    }
}
