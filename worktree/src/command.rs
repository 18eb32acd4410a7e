//! Reads a repository through the `git` command.

use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::reader::{self, DirtyFile, MAX_DIFFED_BYTES, Reader, Status};

/// About half a million dirty files.
const MAX_OUTPUT_BYTES: u64 = 32 << 20;
/// These would point git at another repository than the one that was asked for.
const REDIRECTS: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

pub(crate) struct Git {
    dir: PathBuf,
    started: Instant,
    /// For all calls together.
    deadline: Duration,
}

impl Git {
    pub(crate) fn open(dir: &Path, deadline: Duration) -> Result<(Self, Status), String> {
        let mut git = Self { dir: dir.to_owned(), started: Instant::now(), deadline };
        git.dir = reader::path(&git.line(&["rev-parse", "--show-toplevel"])?);
        let git_dir = reader::path(&git.line(&["rev-parse", "--absolute-git-dir"])?);
        let text =
            |arguments: &[&str]| Some(String::from_utf8_lossy(&git.line(arguments).ok()?).into_owned());
        let resolve = |name: &str| text(&["rev-parse", "--quiet", "--verify", name]);
        // `git status` runs last, so a timeout that the optional calls ignored still gives an error.
        let status = Status {
            root: git.dir.clone(),
            branch: text(&["symbolic-ref", "--quiet", "--short", "HEAD"]),
            commit: resolve("HEAD"),
            operation: reader::operation(&git_dir, |name| resolve(name).is_some()),
            files: dirty_files(
                &git.run(&["status", "--porcelain", "-z", "--untracked-files=all", "--renames"], [])?,
            ),
        };
        Ok((git, status))
    }

    fn line(&self, arguments: &[&str]) -> Result<Vec<u8>, String> {
        let mut output = self.run(arguments, [])?;
        output.pop_if(|last| *last == b'\n');
        Ok(output)
    }

    fn run<'p>(
        &self,
        arguments: &[&str],
        paths: impl IntoIterator<Item = &'p Path>,
    ) -> Result<Vec<u8>, String> {
        let late = || format!("no answer within {:?}", self.deadline);
        let left = self.deadline.checked_sub(self.started.elapsed()).ok_or_else(late)?;
        let mut command = Command::new("git");
        command.current_dir(&self.dir).args(["--no-optional-locks", "--literal-pathspecs"]);
        command.args([
            "-c",
            "core.fsmonitor=false",
            "-c",
            &format!("core.bigFileThreshold={MAX_DIFFED_BYTES}"),
        ]);
        command.args(arguments).args(paths.into_iter().map(OsStr::new));
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_TERMINAL_PROMPT", "0");
        for name in REDIRECTS {
            command.env_remove(name);
        }
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|cause| format!("it cannot be started: {cause}"))?;
        let (stdout, stderr) = (drain(child.stdout.take()), drain(child.stderr.take()));
        let output = stdout.recv_timeout(left).map_err(|_| late()).and_then(|output| {
            let is_whole = (output.len() as u64) < MAX_OUTPUT_BYTES;
            is_whole.then_some(output).ok_or_else(|| format!("its output is over {MAX_OUTPUT_BYTES} bytes"))
        });
        if output.is_err() {
            // It may have ended already.
            child.kill().ok();
        }
        if child.wait().is_ok_and(|status| status.success()) || output.is_err() {
            return output;
        }
        let complaint = stderr.recv_timeout(left).unwrap_or_default();
        Err(String::from_utf8_lossy(&complaint).lines().next().unwrap_or("it gave no reason").to_owned())
    }
}

impl Reader for Git {
    fn diff(&self, file: &DirtyFile) -> Option<Vec<u8>> {
        // Unlike `git diff`, `diff-index` never refreshes the index.
        let arguments =
            ["diff-index", "-p", "-U2", "-M1%", "--no-color", "--no-ext-diff", "--no-textconv", "HEAD", "--"];
        let mut patch = self.run(&arguments, file.paths()).ok()?;
        // A file that became a folder matches all that is in the folder, which is not this file's change.
        let second = patch.windows(12).position(|window| window == b"\ndiff --git ");
        patch.truncate(second.map_or(patch.len(), |end| end + 1));
        Some(patch)
    }

    fn marked_generated(&self, paths: &[&Path]) -> Vec<bool> {
        let output = self
            .run(&["check-attr", "-z", "linguist-generated", "--"], paths.iter().copied())
            .unwrap_or_default();
        output
            .split(|byte| *byte == 0)
            .skip(2)
            .step_by(3)
            .map(|value| matches!(value, b"set" | b"true"))
            .collect()
    }
}

/// Reads a pipe on a thread of its own, so that the wait for it can end.
fn drain(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    let read = move || {
        let mut output = Vec::new();
        pipe?.take(MAX_OUTPUT_BYTES).read_to_end(&mut output).ok()?;
        sender.send(output).ok()
    };
    // Without a thread the sender is dropped, and the caller sees that no answer came.
    std::thread::Builder::new().spawn(read).ok();
    receiver
}

fn dirty_files(porcelain: &[u8]) -> Vec<DirtyFile> {
    let mut fields = porcelain.split(|byte| *byte == 0);
    let mut files = Vec::new();
    while let Some([index, worktree, b' ', path @ ..]) = fields.next() {
        let code = [*index, *worktree];
        let has_origin = code.iter().any(|letter| matches!(letter, b'R' | b'C'));
        let renamed_from = has_origin.then(|| fields.next()).flatten().map(reader::path);
        files.push(DirtyFile { code, path: reader::path(path), renamed_from });
    }
    files
}
