//! A Codex fork's log starts with a pointer to the history that it shares with its parent.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::log_folders::{self, Agent};

/// The parent's log, if it can be found, and how many of its bytes the fork shares. `None` for any other file.
pub(crate) fn base(path: &Path, text: &str) -> Option<(Option<PathBuf>, usize)> {
    let first = text.trim_start_matches('\u{feff}').trim_start().lines().next();
    let record: Value = serde_json::from_str(first.filter(|line| line.contains("\"history_base\""))?).ok()?;
    let base = record.pointer("/payload/history_base").filter(|_| record["type"] == "session_meta")?;
    let (thread, bytes) = (base["thread_id"].as_str()?, base["end_byte_offset"].as_u64()?);
    let path = path.canonicalize().unwrap_or_default();
    // Beside the fork, in its tree of dates, or in Codex's own.
    let places = [
        (path.parent().map(Path::to_owned), 1),
        (path.ancestors().nth(4).filter(|root| root.ends_with("sessions")).map(Path::to_owned), 4),
        (Agent::Codex.root(), 4),
    ];
    let parent = places.into_iter().find_map(|(root, depth)| log_folders::named(root?, depth, thread));
    Some((parent, usize::try_from(bytes).ok()?))
}
