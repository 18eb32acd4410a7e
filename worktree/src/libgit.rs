//! Reads a repository through libgit2.

use std::path::Path;

use git2::{
    AttrCheckFlags, AttrValue, DiffFindOptions, DiffOptions, ErrorCode, Index, IndexEntryExtendedFlag, Patch,
    Repository, Status as Flags, StatusOptions,
};

use crate::reader::{self, DirtyFile, MAX_DIFFED_BYTES, Reader, Status};

pub(crate) struct Libgit(Repository);

impl Libgit {
    /// Fails where libgit2 cannot read the repository, and where its answer would be wrong.
    pub(crate) fn open(dir: &Path) -> Result<(Self, Status), git2::Error> {
        let reader = Self(Repository::discover(dir)?);
        let repository = &reader.0;
        let root =
            repository.workdir().ok_or_else(|| git2::Error::from_str("it has no worktree"))?.to_owned();
        let head = repository.find_reference("HEAD")?;
        let commit = match head.resolve() {
            Ok(head) => head.target().map(|id| id.to_string()),
            Err(error) if error.code() == ErrorCode::NotFound => None,
            Err(error) => return Err(error),
        };
        let branch =
            head.symbolic_target_bytes().map(|name| name.strip_prefix(b"refs/heads/").unwrap_or(name));
        let status = Status {
            branch: branch.map(|name| String::from_utf8_lossy(name).into_owned()),
            operation: reader::operation(repository.path(), |_| false),
            files: reader.dirty_files()?,
            root,
            commit,
        };
        drop(head);
        Ok((reader, status))
    }

    fn dirty_files(&self) -> Result<Vec<DirtyFile>, git2::Error> {
        let index = self.0.index()?;
        let mut options = StatusOptions::new();
        options.include_untracked(true).recurse_untracked_dirs(true).renames_head_to_index(true);
        let mut files = Vec::new();
        for entry in self.0.statuses(Some(&mut options))?.iter() {
            let flags = entry.status();
            let staged = entry.head_to_index();
            let path =
                staged.as_ref().and_then(|delta| delta.new_file().path_bytes()).unwrap_or(entry.path_bytes());
            let path = reader::path(path);
            let renamed_from = flags.is_index_renamed().then(|| reader::path(entry.path_bytes()));
            if flags.is_wt_new() {
                files.push(DirtyFile { code: *b"??", path: path.clone(), renamed_from: None });
                if staged.is_none() {
                    continue;
                }
            }
            let extended = index.get_path(&path, 0).map_or(0, |entry| entry.flags_extended);
            let extended = IndexEntryExtendedFlag::from_bits_truncate(extended);
            if extended.is_skip_worktree() {
                return Err(git2::Error::from_str("it is a sparse checkout"));
            }
            if matches!(self.attribute(&path, "filter"), AttrValue::String(_)) {
                return Err(git2::Error::from_str("a changed file has a clean filter"));
            }
            let code = match letters(flags) {
                _ if flags.is_conflicted() => conflict_letters(&index, &path),
                [_, worktree] if extended.is_intent_to_add() && worktree != b'D' => *b" A",
                code => code,
            };
            files.push(DirtyFile { code, path, renamed_from });
        }
        Ok(files)
    }

    fn attribute(&self, path: &Path, name: &str) -> AttrValue<'_> {
        AttrValue::from_bytes(self.0.get_attr_bytes(path, name, AttrCheckFlags::default()).ok().flatten())
    }
}

impl Reader for Libgit {
    fn diff(&self, file: &DirtyFile) -> Option<Vec<u8>> {
        let tree = self.0.head().ok()?.peel_to_tree().ok()?;
        let mut options = DiffOptions::new();
        options.disable_pathspec_match(true).context_lines(2).max_size(MAX_DIFFED_BYTES.into());
        // Without the index, which is slow to load again, the new name of a rename looks untracked.
        options.include_untracked(true).recurse_untracked_dirs(true).show_untracked_content(true);
        for path in file.paths() {
            options.pathspec(path);
        }
        let mut diff = self.0.diff_tree_to_workdir(Some(&tree), Some(&mut options)).ok()?;
        if file.renamed_from.is_some() {
            let mut renames = DiffFindOptions::new();
            diff.find_similar(Some(renames.renames(true).for_untracked(true).rename_threshold(1))).ok()?;
        }
        // A file that became a folder matches all that is in the folder, which is not this file's change.
        let is_own = |path: Option<&Path>| file.paths().any(|own| Some(own) == path);
        let position = diff.deltas().position(|delta| is_own(delta.new_file().path()))?;
        Some(Patch::from_diff(&diff, position).ok()??.to_buf().ok()?.to_vec())
    }

    fn marked_generated(&self, paths: &[&Path]) -> Vec<bool> {
        let is_set = |value| matches!(value, AttrValue::True | AttrValue::String("true"));
        paths.iter().map(|path| is_set(self.attribute(path, "linguist-generated"))).collect()
    }
}

fn letters(flags: Flags) -> [u8; 2] {
    let first = |letters: &[(Flags, u8)]| {
        letters.iter().find(|(flag, _)| flags.contains(*flag)).map_or(b' ', |found| found.1)
    };
    [
        first(&[
            (Flags::INDEX_RENAMED, b'R'),
            (Flags::INDEX_NEW, b'A'),
            (Flags::INDEX_DELETED, b'D'),
            (Flags::INDEX_TYPECHANGE, b'T'),
            (Flags::INDEX_MODIFIED, b'M'),
        ]),
        first(&[(Flags::WT_DELETED, b'D'), (Flags::WT_TYPECHANGE, b'T'), (Flags::WT_MODIFIED, b'M')]),
    ]
}

fn conflict_letters(index: &Index, path: &Path) -> [u8; 2] {
    // Whether the base, ours and theirs have the file.
    *match [1, 2, 3].map(|stage| index.get_path(path, stage).is_some()) {
        [true, false, false] => b"DD",
        [false, true, false] => b"AU",
        [true, true, false] => b"UD",
        [false, false, true] => b"UA",
        [true, false, true] => b"DU",
        [false, true, true] => b"AA",
        _ => b"UU",
    }
}
