//! A fork's log lacks history that its parent's log has. Codex leaves out all that the two share, and Claude Code
//! what came before the last compaction.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::log_folders::{self, Agent};

/// Claude Code writes a few settings before the conversation's first record.
const MAX_OPENING_LINES: usize = 1_000;

/// The parent's log, if it can be found, and how many of its bytes the fork inherits. `None` for any other file.
pub(crate) fn base(path: &Path, text: &str) -> Option<(Option<PathBuf>, usize)> {
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let path = path.canonicalize().unwrap_or_default();
    codex_base(&path, text).or_else(|| claude_code_base(&path, text))
}

/// The inherited text, and then the fork's own records. Claude Code repeats those that the compaction kept.
pub(crate) fn join(inherited: String, fork: &str) -> String {
    let known: HashSet<String> =
        inherited.lines().filter_map(Record::read).map(|record| record.uuid).collect();
    let lines = fork.trim_start_matches('\u{feff}').split_inclusive('\n');
    let own = lines.filter(|line| Record::read(line).is_none_or(|record| !known.contains(&record.uuid)));
    own.fold(inherited, |text, line| text + line)
}

fn codex_base(path: &Path, text: &str) -> Option<(Option<PathBuf>, usize)> {
    let first = text.lines().next().filter(|line| line.contains("\"history_base\""))?;
    let record: Value = serde_json::from_str(first).ok()?;
    let base = record.pointer("/payload/history_base").filter(|_| record["type"] == "session_meta")?;
    let (thread, bytes) = (base["thread_id"].as_str()?, base["end_byte_offset"].as_u64()?);
    // Beside the fork, in its tree of dates, or in Codex's own.
    let places = [
        (path.parent().map(Path::to_owned), 1),
        (path.ancestors().nth(4).filter(|root| root.ends_with("sessions")).map(Path::to_owned), 4),
        (Agent::Codex.root(), 4),
    ];
    let parent = places.into_iter().find_map(|(root, depth)| log_folders::named(root?, depth, thread));
    Some((parent, usize::try_from(bytes).ok()?))
}

/// The fork does not name its parent. It opens with a compaction's boundary, whose UUID the parent's log has too.
fn claude_code_base(path: &Path, text: &str) -> Option<(Option<PathBuf>, usize)> {
    // One quick search spares another agent's log the walk by lines.
    let lines = text.contains("\"uuid\"").then(|| text.lines())?;
    let first = lines.take(MAX_OPENING_LINES).find_map(Record::read)?;
    if first.subtype.as_deref() != Some("compact_boundary") {
        return None;
    }
    let newest_first = |folder: PathBuf| {
        let mut logs = Vec::from_iter(log_folders::entries(folder).filter(|log| log_folders::is_log(log)));
        logs.sort_by_cached_key(|log| Reverse(log_folders::modified(log)));
        logs
    };
    // A conversation can be forked from another project's folder.
    let own = path.parent().map(Path::to_owned);
    let root = Agent::ClaudeCode
        .root()
        .and_then(|root| root.canonicalize().ok())
        .filter(|root| path.starts_with(root));
    let others =
        root.into_iter().flat_map(log_folders::entries).filter(|folder| Some(folder) != own.as_ref());
    let mut logs = own.clone().into_iter().chain(others).flat_map(newest_first);
    let found = logs.find_map(|log| bytes_before(&log, &first.uuid).map(|bytes| (Some(log), bytes)));
    Some(found.unwrap_or_default())
}

/// Where the record with this UUID starts. `None` if it is the log's first, as it is in another fork.
fn bytes_before(log: &Path, uuid: &str) -> Option<usize> {
    let (mut bytes, mut has_history) = (0, false);
    for line in BufReader::new(File::open(log).ok()?).split(b'\n').map_while(Result::ok) {
        let text = String::from_utf8_lossy(&line);
        if let Some(record) = (!has_history || text.contains(uuid)).then(|| Record::read(&text)).flatten() {
            if record.uuid == uuid {
                return has_history.then_some(bytes);
            }
            has_history = true;
        }
        bytes += line.len() + 1;
    }
    None
}

/// A record of Claude Code's that is part of the conversation.
#[derive(Deserialize)]
struct Record {
    uuid: String,
    subtype: Option<String>,
}

impl Record {
    fn read(line: &str) -> Option<Self> {
        line.contains("\"uuid\"").then(|| serde_json::from_str(line).ok()).flatten()
    }
}
