use std::path::{Path, PathBuf};
use std::time::Duration;

use git2::{ErrorCode, Pathspec, PathspecFlags};
use smart_compaction_bounding::cut;
use smart_compaction_identifiers::redact;

use crate::command::Git;
use crate::libgit::Libgit;
use crate::reader::{DirtyFile, MAX_DIFFED_BYTES, Reader, Status};
use crate::snapshot::Listed;
use crate::{Error, Snapshot, hidden, preview};

/// How many files are named and how many are read. No practical budget has room for more.
const MAX_LISTED: usize = 200;
const MAX_SHOWN: usize = 60;
const MAX_DIFF_BYTES: usize = 16_000;
const MAX_PREVIEW_BYTES: usize = 4_000;

/// A folder in a git worktree, and how to capture its state.
#[derive(Clone, Debug)]
pub struct Worktree {
    dir: PathBuf,
    generated: Vec<String>,
    deadline: Duration,
    redacts: bool,
}

impl Worktree {
    /// The worktree that holds `dir`. Nothing is read until [`capture`](Self::capture).
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into(), generated: Vec::new(), deadline: Duration::from_secs(10), redacts: true }
    }

    /// Names files that match this git pathspec, such as `*.snap` or `gen/`, without showing them.
    #[must_use]
    pub fn with_generated(mut self, pattern: impl Into<String>) -> Self {
        self.generated.push(pattern.into());
        self
    }

    /// Limits the time that the `git` command may take, over all its calls. Default: ten seconds.
    #[must_use]
    pub fn with_deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// Turns the redaction of shown text on or off. Files that usually hold secrets are never shown.
    #[must_use]
    pub fn with_redaction(self, redacts: bool) -> Self {
        Self { redacts, ..self }
    }

    /// Reads the state now. Conflicts come first, then the `touched` paths in their order, then the rest.
    ///
    /// It never fails: a snapshot can say that the state is [unavailable](Snapshot::unavailable), and why.
    pub fn capture(&self, touched: &[String]) -> Snapshot {
        if !self.dir.is_dir() {
            return Snapshot::failed(Error::NoFolder(self.dir.clone()));
        }
        let refusal = match Libgit::open(&self.dir) {
            Ok((reader, status)) => return self.snapshot(&reader, status, touched),
            Err(refusal) => refusal,
        };
        match Git::open(&self.dir, self.deadline) {
            Ok((reader, status)) => self.snapshot(&reader, status, touched),
            Err(_)
                if refusal.code() == ErrorCode::NotFound
                    && refusal.class() == git2::ErrorClass::Repository =>
            {
                Snapshot::failed(Error::NoRepository(self.dir.clone()))
            }
            Err(command) => {
                Snapshot::failed(Error::Unreadable { libgit2: refusal.message().to_owned(), command })
            }
        }
    }

    fn snapshot(&self, reader: &impl Reader, mut status: Status, touched: &[String]) -> Snapshot {
        let touched: Vec<&Path> =
            touched.iter().map(|path| Path::new(path.trim_start_matches("./"))).collect();
        status.files.sort_by(|first, second| first.path.as_os_str().cmp(second.path.as_os_str()));
        status.files.sort_by_cached_key(|file| {
            // Either path may be the longer one: absolute, or relative to a subfolder.
            let is_same = |path: &&Path| file.path.ends_with(path) || path.ends_with(&file.path);
            let place = touched.iter().position(is_same).unwrap_or(usize::MAX);
            (
                !file.is_conflict(),
                place,
                file.is_untracked(),
                hidden::is_generated(&file.path, file.is_untracked()),
            )
        });
        let first = &status.files[..status.files.len().min(MAX_LISTED)];
        let marked =
            reader.marked_generated(&first.iter().map(|file| file.path.as_path()).collect::<Vec<_>>());
        let patterns = Pathspec::new(&self.generated).ok().filter(|_| !self.generated.is_empty());
        let (mut listed, mut shown, mut redactions) = (Vec::new(), 0, 0);
        for (index, file) in first.iter().enumerate() {
            let is_generated = marked.get(index) == Some(&true)
                || hidden::is_generated(&file.path, file.is_untracked())
                || patterns
                    .as_ref()
                    .is_some_and(|patterns| patterns.matches_path(&file.path, PathspecFlags::DEFAULT));
            listed.push(if file.paths().any(hidden::is_secret) {
                Listed::Hidden("may hold secrets")
            } else if is_generated {
                Listed::Hidden("lockfile or generated")
            } else if shown == MAX_SHOWN {
                Listed::Unread
            } else if hidden::holds_private_key(&preview::read(&status.root, &file.path)) {
                Listed::Hidden("holds a private key")
            } else {
                shown += 1;
                let (text, max_bytes) = change(reader, &status.root, file);
                let redacted = self.redacts.then(|| redact(&text));
                redactions += redacted.as_ref().map_or(0, |redacted| redacted.count());
                Listed::Shown(
                    cut(redacted.as_ref().map_or(&text, |redacted| redacted.text()), max_bytes).into_owned(),
                )
            });
        }
        Snapshot::new(status, listed, redactions)
    }
}

/// What changed in a file, and how much of that is worth keeping.
fn change(reader: &impl Reader, root: &Path, file: &DirtyFile) -> (String, usize) {
    if file.is_new() {
        return (preview::read(root, &file.path), MAX_PREVIEW_BYTES);
    }
    let text = match preview::metadata(root, &file.path) {
        None => "(deleted)".to_owned(),
        Some(found) if found.is_dir() => "(a submodule or folder)".to_owned(),
        Some(found) if !found.is_file() => preview::read(root, &file.path),
        Some(found) if found.len() > MAX_DIFFED_BYTES.into() => {
            format!("(too large to compare, {} bytes)", found.len())
        }
        Some(found) => match reader.diff(file) {
            None => "(no difference from HEAD could be read)".to_owned(),
            Some(patch) => {
                let patch = String::from_utf8_lossy(&patch);
                match patch.find("\n@@ ") {
                    Some(start) => patch[start + 1..].to_owned(),
                    None if patch.contains("\nBinary files ") => format!("(binary, {} bytes)", found.len()),
                    None => "(same content as in HEAD)".to_owned(),
                }
            }
        },
    };
    (text, MAX_DIFF_BYTES)
}
