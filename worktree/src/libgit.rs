//! Reads a repository through libgit2.

use std::path::Path;

use git2::{
    AttrCheckFlags, AttrValue, DiffFindOptions, DiffOptions, ErrorCode, FileMode, Index,
    IndexEntryExtendedFlag, Patch, Repository, Status as Flags, StatusOptions,
};

use crate::preview;
use crate::reader::{self, DirtyFile, MAX_DIFFED_BYTES, Reader, Status};

pub(crate) struct Libgit(Repository);

impl Libgit {
    /// Fails where libgit2 cannot read the repository, and where its answer would be wrong.
    pub(crate) fn open(dir: &Path) -> Result<(Self, Status), git2::Error> {
        let reader = Self(Repository::discover(dir)?);
        let repository = &reader.0;
        let root = reader.root()?.to_owned();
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

    fn root(&self) -> Result<&Path, git2::Error> {
        self.0.workdir().ok_or_else(|| git2::Error::from_str("it has no worktree"))
    }

    fn dirty_files(&self) -> Result<Vec<DirtyFile>, git2::Error> {
        let index = self.0.index()?;
        index.iter().try_for_each(|entry| self.check_ignore_rules(&entry.path))?;
        let mut options = StatusOptions::new();
        options.include_untracked(true).recurse_untracked_dirs(true).include_ignored(true);
        let mut files = Vec::new();
        for entry in self.0.statuses(Some(options.renames_head_to_index(true)))?.iter() {
            let flags = entry.status();
            let staged = entry.head_to_index();
            let name =
                staged.as_ref().and_then(|delta| delta.new_file().path_bytes()).unwrap_or(entry.path_bytes());
            let path = reader::path(name);
            if flags.intersects(Flags::WT_NEW | Flags::IGNORED) {
                self.check_ignore_rules(name)?;
                if flags.is_wt_new() || name.ends_with(b"/") && self.is_nested_repository(&path)? {
                    files.push(DirtyFile { code: *b"??", path: path.clone(), renamed_from: None });
                }
                if staged.is_none() {
                    continue;
                }
            }
            self.check_tracked(&index, &path)?;
            let code = if flags.is_conflicted() { conflict_letters(&index, &path) } else { letters(flags) };
            let renamed_from = flags.is_index_renamed().then(|| reader::path(entry.path_bytes()));
            let code = if code[1] != b'D' && extended_flags(&index, &path).is_intent_to_add() {
                *b" A"
            } else {
                code
            };
            files.push(DirtyFile { code, path, renamed_from });
        }
        if [b" A", b" D"].iter().all(|code| files.iter().any(|file| file.code == **code)) {
            return Err(git2::Error::from_str("a file added with intent may be a rename"));
        }
        Ok(files)
    }

    /// libgit2 calls a repository that holds no file ignored, where git lists it.
    fn is_nested_repository(&self, folder: &Path) -> Result<bool, git2::Error> {
        Ok(self.root()?.join(folder).join(".git/HEAD").exists() && !self.0.is_path_ignored(folder)?)
    }

    /// Fails where libgit2 may call a tracked file dirty that git calls clean.
    fn check_tracked(&self, index: &Index, path: &Path) -> Result<(), git2::Error> {
        if extended_flags(index, path).is_skip_worktree() {
            return Err(git2::Error::from_str("it is a sparse checkout"));
        }
        let has = |name| matches!(self.attribute(path, name), AttrValue::String(_));
        if has("filter") || has("working-tree-encoding") {
            return Err(git2::Error::from_str("a changed file has a clean filter or an encoding"));
        }
        let is_submodule =
            index.get_path(path, 0).is_some_and(|entry| entry.mode == u32::from(FileMode::Commit));
        if is_submodule && let Ok(submodule) = Repository::open(self.root()?.join(path)).map(Self) {
            // Enter only a submodule below this folder: its settings could point back up and loop for ever.
            if submodule
                .root()?
                .parent()
                .is_some_and(|parent| self.root().is_ok_and(|root| parent.starts_with(root)))
            {
                submodule.dirty_files()?;
            }
        }
        Ok(())
    }

    /// Fails where `name` is an ignore file with a `!name` rule that has no effect. libgit2 drops such a rule
    /// when what it undoes stands in another file.
    fn check_ignore_rules(&self, name: &[u8]) -> Result<(), git2::Error> {
        let Some(folder @ ([] | [.., b'/'])) = name.strip_suffix(b".gitignore") else { return Ok(()) };
        let rules = preview::read(self.root()?, &reader::path(name));
        for kept in rules.lines().filter_map(|rule| rule.trim_end().strip_prefix('!')) {
            let path = reader::path(&[folder, kept.trim_start_matches('/').as_bytes()].concat());
            if !kept.contains('*') && self.0.is_path_ignored(path)? {
                return Err(git2::Error::from_str("one ignore file undoes a rule of another"));
            }
        }
        Ok(())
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

fn extended_flags(index: &Index, path: &Path) -> IndexEntryExtendedFlag {
    IndexEntryExtendedFlag::from_bits_truncate(
        index.get_path(path, 0).map_or(0, |entry| entry.flags_extended),
    )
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
