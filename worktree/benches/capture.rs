//! Times a capture beside `git status` and `git diff`, and measures its peak memory on Linux.

use std::error::Error;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use smart_compaction_worktree::Worktree;

const BUDGET_BYTES: usize = 16_000;

fn git(dir: &Path, arguments: &[&str]) -> Result<(), Box<dyn Error>> {
    let identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.org", "-c", "gc.auto=0"];
    let status = Command::new("git").current_dir(dir).args(identity).args(arguments).output()?.status;
    status.success().then_some(()).ok_or_else(|| format!("git {arguments:?} failed").into())
}

fn write_files(dir: &Path, count: usize, text: &str) -> std::io::Result<()> {
    for file in 0..count {
        let folder = dir.join(format!("part{}", file / 100));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("file{file}.rs")), text)?;
    }
    Ok(())
}

/// A child process captures, so that its peak is the capture's alone.
fn memory(case: &str, dir: &Path) -> Result<(), Box<dyn Error>> {
    let output = Command::new(std::env::current_exe()?).arg("--capture").arg(dir).output()?;
    print!("{case}: {}", String::from_utf8(output.stdout)?);
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    if let Some(dir) = std::env::args().skip_while(|argument| argument != "--capture").nth(1) {
        let bytes = Worktree::at(dir).capture(&[]).render(BUDGET_BYTES).len();
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown");
        println!("{bytes} of {BUDGET_BYTES} bytes, peak memory {}", peak.trim());
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    let dir = folder.path();
    write_files(dir, 50_000, "fn main() {}\n")?;
    // Files as new as the index are hashed again by every status.
    std::thread::sleep(std::time::Duration::from_secs(2));
    for arguments in [&["init"][..], &["add", "."], &["commit", "-m", "start"]] {
        git(dir, arguments)?;
    }
    write_files(dir, 20, "fn main() {\n    run();\n}\n")?;
    write_files(&dir.join("new"), 5, "fn new() {}\n")?;
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..11 {
        let start = Instant::now();
        std::hint::black_box(Worktree::at(dir).capture(&[]).render(BUDGET_BYTES));
        ours.push(start.elapsed());
        let start = Instant::now();
        git(dir, &["status", "--porcelain", "--untracked-files=all"])?;
        git(dir, &["diff", "HEAD"])?;
        theirs.push(start.elapsed());
    }
    ours.sort();
    theirs.sort();
    let ratio = ours[5].as_secs_f64() / theirs[5].as_secs_f64();
    println!(
        "50,000 files, 25 dirty: capture {:.0?}, git status + git diff {:.0?}, ratio {ratio:.2}",
        ours[5], theirs[5]
    );

    let mut huge = File::create(dir.join("huge.log"))?;
    std::io::Write::write_all(&mut huge, "a line of the log\n".repeat(10_000).as_bytes())?;
    huge.set_len(2 << 30)?;
    memory("and one 2 GB untracked file", dir)?;
    write_files(&dir.join("untracked"), 100_000, "")?;
    memory("and 100,000 untracked files", dir)
}
