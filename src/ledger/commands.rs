//! The latest run of each command. One that only looks is left out: doing it again is not redoing work.

use super::Ledger;
use crate::checkpoint::Entry;
use crate::render::clip::Clipper;
use crate::transcript::events::{Call, Outcome};

const MAX_ENTRIES: usize = 8;
/// Failures are counted apart: a list of later successes alone would mislead.
const MAX_FAILURES: usize = 3;
const MAX_COMMAND_BYTES: usize = 160;
const MAX_VERDICT_BYTES: usize = 110;
/// A program gives its verdict near the end of its output.
const VERDICT_LINES: usize = 30;
pub(super) const IN_BACKGROUND: &str = "started in the background";
const FAILED: &str = "failed";

impl Ledger {
    /// Two long commands may differ only in what the entry cuts off, so `whole` tells them apart.
    pub(super) fn add_command(&mut self, entry: Entry, whole: &str) {
        let line = entry.text().lines().next().unwrap_or_default();
        let key = [command_key(line), if line.ends_with('…') { command_key(whole) } else { String::new() }];
        self.commands.supersede(&key.concat(), entry);
    }

    pub(super) fn close_commands(&mut self) {
        self.commands.evict(MAX_ENTRIES, |entry| !entry.label().starts_with(FAILED));
        self.commands.evict(MAX_FAILURES, |entry| entry.label().starts_with(FAILED));
    }
}

/// The outcome as the label, then the command, and on a second line what it printed about itself.
pub(super) fn entry(call: &Call<'_>, clipper: Clipper<'_>) -> Option<Entry> {
    let command = call.command.as_ref().filter(|command| !command.only_looks)?;
    let label = match (call.outcome, call.exit_code) {
        _ if call.result.is_none() => "no result".to_owned(),
        (Outcome::Failed, Some(code)) if code != 0 => format!("{FAILED}, exit {code}"),
        (Outcome::Failed, _) => FAILED.to_owned(),
        _ if command.stays_running => IN_BACKGROUND.to_owned(),
        (Outcome::Succeeded, Some(_)) => "exit 0".to_owned(),
        (Outcome::Succeeded, None) => "ok".to_owned(),
        (Outcome::Unknown, _) => "returned".to_owned(),
    };
    let (line, output) = (clipper.command(command, MAX_COMMAND_BYTES), call.output());
    let verdict =
        latest_verdict(&output, call.outcome != Outcome::Succeeded).filter(|_| !command.stays_running);
    let verdict = verdict.map(|verdict| format!("\n=> {}", clipper.lines(verdict, MAX_VERDICT_BYTES)));
    Some(Entry::new(label, line + &verdict.unwrap_or_default()))
}

/// A command is the same however much of its output was asked for.
pub(crate) fn command_key(command: &str) -> String {
    let is_cut = |last: &str| {
        (last.starts_with("tail") || last.starts_with("head")) && !last.contains(['&', ';', '⏎'])
    };
    let piped = command.rsplit_once(" | ").filter(|(_, last)| is_cut(last));
    piped.map_or(command, |(command, _)| command).trim_end_matches(" 2>&1").to_owned()
}

/// The line that seems to say how it went. An exit code alone misleads: `make test | tail` succeeds when tests fail.
fn latest_verdict(output: &str, may_have_failed: bool) -> Option<&str> {
    let is_output = |line: &&str| {
        line.contains(char::is_alphanumeric)
            && !line.ends_with("(none)")
            && !line.starts_with(['<', '+', '-'])
            && !line.to_ascii_lowercase().contains("exit code")
            && !line.contains("exited with code")
    };
    let lines = || output.lines().rev().take(VERDICT_LINES).map(str::trim).filter(is_output);
    let saying = |line: &str, words: &[&str]| {
        line.split(|letter: char| !letter.is_alphanumeric())
            .any(|word| words.iter().any(|each| each.eq_ignore_ascii_case(word)))
    };
    let is_tally = |line: &&str| {
        saying(line, &["pass", "passed", "passing", "fail", "failed", "failing"])
            && (line.contains(|letter: char| letter.is_ascii_digit()) || line.starts_with(['F', 'P']))
    };
    let trouble =
        || lines().find(|line| saying(line, &["error", "errors", "fatal"])).or_else(|| lines().next());
    lines().find(is_tally).or_else(|| may_have_failed.then(trouble).flatten())
}
