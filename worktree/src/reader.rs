//! The plain data that both readers give.

use std::path::{Path, PathBuf};

/// Changes to larger files are not shown, so that they are never loaded.
pub(crate) const MAX_DIFFED_BYTES: u32 = 1 << 20;

pub(crate) struct Status {
    pub(crate) root: PathBuf,
    /// `None` for a detached HEAD.
    pub(crate) branch: Option<String>,
    /// `None` before the first commit.
    pub(crate) commit: Option<String>,
    pub(crate) operation: Option<&'static str>,
    pub(crate) files: Vec<DirtyFile>,
}

pub(crate) struct DirtyFile {
    /// The two letters of `git status --porcelain`.
    pub(crate) code: [u8; 2],
    pub(crate) path: PathBuf,
    pub(crate) renamed_from: Option<PathBuf>,
}

impl DirtyFile {
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.renamed_from.iter().chain([&self.path]).map(PathBuf::as_path)
    }

    pub(crate) fn is_untracked(&self) -> bool {
        self.code == *b"??"
    }

    pub(crate) fn is_conflict(&self) -> bool {
        self.code.contains(&b'U') || matches!(&self.code, b"AA" | b"DD")
    }

    /// Whether HEAD has nothing to compare it with.
    pub(crate) fn is_new(&self) -> bool {
        self.is_untracked() || self.code.contains(&b'A') && !self.is_conflict()
    }
}

pub(crate) trait Reader {
    /// The patch from HEAD to the file as it is on disk; `None` where it cannot be had.
    fn diff(&self, file: &DirtyFile) -> Option<Vec<u8>>;

    /// For each path, whether the `linguist-generated` attribute is set.
    fn marked_generated(&self, paths: &[&Path]) -> Vec<bool>;
}

/// The operation in progress. Reftable keeps some of the markers as references, not as files.
pub(crate) fn operation(git_dir: &Path, has_reference: impl Fn(&str) -> bool) -> Option<&'static str> {
    let files = [
        ("rebase-apply/applying", "git am"),
        ("rebase-merge", "rebase"),
        ("rebase-apply", "rebase"),
        ("MERGE_HEAD", "merge"),
    ];
    let references = [("CHERRY_PICK_HEAD", "cherry-pick"), ("REVERT_HEAD", "revert")];
    let exists = |name: &str| git_dir.join(name).exists();
    let found = files.into_iter().find(|(name, _)| exists(name));
    let found =
        found.or_else(|| references.into_iter().find(|(name, _)| exists(name) || has_reference(name)));
    found.map(|(_, operation)| operation).or_else(|| exists("BISECT_LOG").then_some("bisect"))
}

#[cfg(unix)]
pub(crate) fn path(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub(crate) fn path(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
