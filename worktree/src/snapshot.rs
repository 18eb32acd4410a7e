use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use smart_compaction_bounding::{Claim, cut, share};

use crate::Error;
use crate::reader::{DirtyFile, Status};

/// A change is left out rather than cut to less than this, which would be too short to read.
const MIN_EXCERPT_BYTES: usize = 240;
/// Room for a line that counts what was left out.
const COUNT_BYTES: usize = 50;

/// What is known of a dirty file's content.
pub(crate) enum Listed {
    Shown(String),
    Hidden(&'static str),
    Unread,
}

/// The state of a worktree at one moment.
pub struct Snapshot {
    status: Result<Status, Error>,
    /// One entry for each dirty file, in order, up to the limit on listed files.
    listed: Vec<Listed>,
    redactions: usize,
}

impl Snapshot {
    pub(crate) fn new(status: Status, listed: Vec<Listed>, redactions: usize) -> Self {
        Self { status: Ok(status), listed, redactions }
    }

    pub(crate) fn failed(error: Error) -> Self {
        Self { status: Err(error), listed: Vec::new(), redactions: 0 }
    }

    /// Why there is no state, where there is none.
    pub fn unavailable(&self) -> Option<&Error> {
        self.status.as_ref().err()
    }

    /// Each dirty file: the two letters that `git status --porcelain` gives it, and its path from the root.
    pub fn dirty_files(&self) -> impl Iterator<Item = (&str, &Path)> {
        let files = self.status.iter().flat_map(|status| &status.files);
        files.map(|file| (code(file), file.path.as_path()))
    }

    /// How many secrets were redacted.
    pub fn redactions(&self) -> usize {
        self.redactions
    }

    /// The state as text of at most `max_bytes`: branch and commit, the dirty files, then their changes
    /// against HEAD, which share what is left. What does not fit is counted.
    pub fn render(&self, max_bytes: usize) -> String {
        let text = match &self.status {
            Err(error) => format!("The git state is unavailable: {error}"),
            Ok(status) => {
                let mut text = heading(status);
                let listed = self.write_list(&status.files, max_bytes, &mut text);
                self.write_changes(&status.files, listed, max_bytes, &mut text);
                text
            }
        };
        cut(text.trim_end(), max_bytes).into_owned()
    }

    /// Gives the number of files listed. Where the budget is large enough for changes, they keep half of it.
    fn write_list(&self, files: &[DirtyFile], max_bytes: usize, text: &mut String) -> usize {
        let has_changes = self.listed.iter().any(|listed| matches!(listed, Listed::Shown(_)));
        let room = if has_changes { (max_bytes / 2).max(max_bytes.min(1_000)) } else { max_bytes };
        let mut count = 0;
        for (file, listed) in files.iter().zip(&self.listed) {
            let from =
                file.renamed_from.as_deref().map(|from| format!("{} -> ", name(from))).unwrap_or_default();
            let note = match listed {
                Listed::Hidden(reason) => format!(" ({reason}; not shown)"),
                _ if file.is_conflict() => " (conflict)".to_owned(),
                _ => String::new(),
            };
            let line = format!("{} {from}{}{note}\n", code(file), name(&file.path));
            if text.len() + line.len() + 2 * COUNT_BYTES > room {
                break;
            }
            text.push_str(&line);
            count += 1;
        }
        if count < files.len() {
            text.push_str(&format!("({} more not listed)\n", files.len() - count));
        }
        count
    }

    fn write_changes(&self, files: &[DirtyFile], listed: usize, max_bytes: usize, text: &mut String) {
        let mut room = max_bytes.saturating_sub(text.len() + COUNT_BYTES);
        let mut excerpts = Vec::new();
        for (file, listed) in files.iter().zip(&self.listed).take(listed) {
            let Listed::Shown(change) = listed else { continue };
            let label = format!("\n=== {}{}\n", name(&file.path), if file.is_new() { " (new)" } else { "" });
            let (change, floor) = (change.trim_end(), change.trim_end().len().min(MIN_EXCERPT_BYTES));
            if let Some(rest) = room.checked_sub(label.len() + floor + 1) {
                room = rest;
                excerpts.push((label, change, floor));
            }
        }
        let claims: Vec<_> =
            excerpts.iter().map(|(_, change, floor)| Claim::new(change.len() - floor, 1)).collect();
        for ((label, change, floor), extra) in excerpts.iter().zip(share(room, &claims)) {
            text.push_str(&format!("{label}{}\n", cut(change, floor + extra)));
        }
        let hidden = self.listed.iter().filter(|listed| matches!(listed, Listed::Hidden(_))).count();
        let left_out = files.len() - hidden - excerpts.len();
        if left_out > 0 {
            text.push_str(&format!("(changes left out: {left_out} files)\n"));
        }
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Snapshot").field(&self.render(1_000)).finish()
    }
}

fn heading(status: &Status) -> String {
    let place =
        status.branch.as_ref().map_or("Detached HEAD".to_owned(), |branch| format!("Branch {branch}"));
    let commit =
        status.commit.as_ref().map_or(", no commit yet".to_owned(), |commit| format!(" at {commit}"));
    let operation = status.operation.map(|name| format!(", {name} in progress")).unwrap_or_default();
    let files = match status.files.len() {
        0 => "Nothing is uncommitted.".to_owned(),
        count => format!("Uncommitted ({count}), by path from the repository's root:"),
    };
    format!("{place}{commit}{operation}.\n{files}\n")
}

fn code(file: &DirtyFile) -> &str {
    str::from_utf8(&file.code).unwrap_or("??")
}

/// The path as it is, or quoted and escaped where it could break a line or is not text.
fn name(path: &Path) -> Cow<'_, str> {
    let plain = path.to_str().filter(|name| !name.contains(|mark: char| mark.is_control() || mark == '"'));
    plain.map_or_else(|| format!("{path:?}").into(), Cow::from)
}
