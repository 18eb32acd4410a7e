use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::SystemTime;

use smart_compaction_worktree::Worktree;
use tempfile::TempDir;

const PRELUDE: &str = "set -e; commit() { git add -A; git commit -qm change; }\n";

pub(crate) struct Repository(TempDir);

impl Repository {
    /// Three committed files. `None` where the installed git does not know the options of `init`.
    pub(crate) fn init(options: &str) -> Option<Self> {
        let repository = Self(tempfile::tempdir().unwrap());
        fs::create_dir(repository.root()).unwrap();
        if !repository.shell(&repository.root(), &format!("git init -q -b main {options}")).status.success() {
            eprintln!("skipped: this git cannot init with {options}");
            return None;
        }
        repository.run(
            "mkdir src docs; seq 1 30 >src/a.txt; seq 101 130 >src/b.txt; seq 201 230 >docs/c.txt; commit",
        );
        Some(repository)
    }

    /// One that libgit2 reads, and one that only the git command does.
    pub(crate) fn for_each_reader() -> [Self; 2] {
        let [plain, split] = [(); 2].map(|()| Self::init("").unwrap());
        split.run("git config core.splitIndex true; git update-index --split-index");
        [plain, split]
    }

    pub(crate) fn root(&self) -> PathBuf {
        self.0.path().join("repository")
    }

    pub(crate) fn run(&self, script: &str) {
        let output = self.shell(&self.root(), script);
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    }

    /// Captures from `dir`, checks that nothing changed and that git agrees, and gives the text.
    pub(crate) fn checked(&self, dir: &str) -> String {
        let dir = self.root().join(dir);
        let before = stamps(self.0.path());
        let snapshot = Worktree::at(&dir).capture(&[]);
        assert_eq!(snapshot.unavailable(), None);
        assert_eq!(stamps(self.0.path()), before);

        let line =
            |(code, path): (&str, &Path)| [code.as_bytes(), b" ", path.as_os_str().as_bytes()].concat();
        let mut ours: Vec<String> =
            snapshot.dirty_files().map(|file| line(file).escape_ascii().to_string()).collect();
        let status =
            "git --no-optional-locks -c core.fsmonitor=false status --porcelain -z --untracked-files=all";
        let output = self.shell(&dir, status).stdout;
        let mut fields = output.split(|byte| *byte == 0).filter(|field| !field.is_empty());
        let mut theirs = Vec::new();
        while let Some(field) = fields.next() {
            theirs.push(field.escape_ascii().to_string());
            if field[..2].contains(&b'R') {
                fields.next();
            }
        }
        ours.sort();
        theirs.sort();
        assert_eq!(ours, theirs);
        snapshot.render(20_000)
    }

    fn shell(&self, dir: &Path, script: &str) -> Output {
        let mut command = Command::new("sh");
        command.current_dir(dir).arg("-c").arg(format!("{PRELUDE}{script}"));
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        command.env(
            "GIT_CONFIG_PARAMETERS",
            "'user.name=test' 'user.email=test@example.org' 'maintenance.auto=false'",
        );
        command.output().unwrap()
    }
}

/// The size and time of every file below `dir`.
fn stamps(dir: &Path) -> BTreeMap<PathBuf, (u64, SystemTime)> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(dir).unwrap().map(Result::unwrap) {
        let metadata = entry.metadata().unwrap();
        if metadata.is_dir() {
            found.extend(stamps(&entry.path()));
        } else {
            // git itself touches the shared half of a split index whenever it reads it.
            let is_shared = entry.file_name().as_bytes().starts_with(b"sharedindex.");
            let time = if is_shared { SystemTime::UNIX_EPOCH } else { metadata.modified().unwrap() };
            found.insert(entry.path(), (metadata.len(), time));
        }
    }
    found
}
