//! Standard output for results, standard error for all else. Neither panics when it is closed.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

pub(crate) fn print(result: &str) -> io::Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(result.as_bytes())?;
    if !result.is_empty() && !result.ends_with('\n') {
        output.write_all(b"\n")?;
    }
    output.flush()
}

/// Prints a line on standard error. It may quote a server or a file, so control characters are left out.
pub(crate) fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{}", line.to_string().replace(char::is_control, " "));
}

pub(crate) fn warn(line: impl Display) {
    note(format_args!("warning: {line}"));
}

/// Runs `work`. A terminal shows `label` and the seconds passed meanwhile.
pub(crate) fn with_progress<T>(label: &str, work: impl FnOnce() -> T) -> T {
    const CLEAR_LINE: &str = "\r\x1b[2K";
    if !io::stderr().is_terminal() {
        return work();
    }
    thread::scope(|scope| {
        // Dropping the sender ends the display.
        let (_working, done) = mpsc::channel::<()>();
        scope.spawn(move || {
            let start = Instant::now();
            while done.recv_timeout(Duration::from_millis(250)) == Err(RecvTimeoutError::Timeout) {
                let _ = write!(io::stderr(), "{CLEAR_LINE}{label} ({} s)", start.elapsed().as_secs());
            }
            let _ = write!(io::stderr(), "{CLEAR_LINE}");
        });
        work()
    })
}

/// A count with its thousands set apart, as in `177,604`.
pub(crate) fn grouped(count: u64) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), count % 1000),
    }
}
