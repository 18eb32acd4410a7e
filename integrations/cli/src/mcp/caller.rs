//! Finds the log of the conversation that calls the tool, from what the host says of the call. The model's
//! arguments play no part.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use std::{env, thread};

use serde_json::Value;

use crate::log_folders::{Agent, claude_code_logs_since, named};

const NOT_SAVED: &str =
    "This conversation has no log in the agent's log folder, so there is nothing to search.";
const UNKNOWN: &str = "The host did not say which conversation is calling.";

/// Claude Code writes its log a moment after it starts the call.
const WRITE_WAIT: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(50);
/// Only the results of parallel calls can follow an open call in its log.
const TAIL_BYTES: u64 = 16 << 20;

/// `meta` is the call's `_meta`. Logs that were last written before `since` are not looked at.
pub(super) fn log(meta: &Value, since: SystemTime) -> Result<PathBuf, &'static str> {
    if let Some(thread) = meta["threadId"].as_str() {
        // sessions/YEAR/MONTH/DAY/rollout-TIME-THREAD.jsonl
        return Agent::Codex.root().and_then(|root| named(root, 4, thread)).ok_or(NOT_SAVED);
    }
    // The session's id comes second: after /clear or --continue it names another conversation.
    let Some(call) = meta["claudecode/toolUseId"].as_str() else {
        let session = env::var("CLAUDE_CODE_SESSION_ID").map_err(|_| UNKNOWN)?;
        return Agent::ClaudeCode.root().and_then(|root| named(root, 2, &session)).ok_or(NOT_SAVED);
    };
    let deadline = Instant::now() + WRITE_WAIT;
    loop {
        let mut waiting = claude_code_logs_since(since).into_iter().filter(|log| awaits(log, call));
        match (waiting.next(), waiting.next()) {
            (Some(log), None) => return Ok(log),
            (Some(_), Some(_)) => return Err(UNKNOWN),
            _ if Instant::now() > deadline => return Err(NOT_SAVED),
            _ => thread::sleep(POLL),
        }
    }
}

/// Whether the log has this call of our tool, and no result for it.
fn awaits(log: &Path, call: &str) -> bool {
    let mut tail = Vec::new();
    let read = File::open(log).and_then(|mut file| {
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
        file.read_to_end(&mut tail)
    });
    let tail = String::from_utf8_lossy(&tail);
    let records = tail.lines().filter(|line| line.contains(call)).flat_map(serde_json::from_str::<Value>);
    let last = records
        .filter_map(|record| record["message"]["content"].as_array().cloned())
        .flatten()
        .rfind(|block| block["id"] == call || block["tool_use_id"] == call);
    read.is_ok() && last.is_some_and(|block| block["name"].as_str().is_some_and(is_our_tool))
}

/// Whether a host's name for a tool is that of our `recall`, and not of another server's.
pub(crate) fn is_our_tool(name: &str) -> bool {
    matches!(
        name.strip_prefix("mcp__").and_then(|name| name.strip_suffix("__recall")),
        Some("plugin_smart-compaction_smart-compaction" | "smart-compaction" | "smart_compaction")
    )
}
