//! The latest distinct commands, with their outcome.

use std::collections::HashSet;

use super::listing::{Listing, one_line};
use super::running::is_launch;
use crate::checkpoint::{Block, Checkpoint, Entry};
use crate::render::redactor::Redactor;
use crate::tools::{Action, Step, Tools, exit_code, is_script, readable};

const MAX_ENTRIES: usize = 20;
/// The newest commands whose last run failed outlast later successes: a list of those alone would mislead.
const LASTING_FAILURES: usize = 3;
const MAX_COMMAND_BYTES: usize = 160;
const MAX_VERDICT_BYTES: usize = 110;
/// A program gives its verdict near the end of its output.
const VERDICT_LINES: usize = 30;

/// The newest first. Commands that only look are left out: doing them again is not redoing work.
pub(super) fn gather(
    calls: &[(Step, Action)],
    previous: Option<&Checkpoint>,
    tools: &Tools,
    redactor: &Redactor,
) -> Listing {
    let mut commands = HashSet::new();
    let mut latest = calls.iter().rev().filter_map(|(step, action)| {
        let command = action.command.as_deref().filter(|_| !action.only_looks)?.trim();
        commands.insert(identity(command)).then_some((step, command))
    });
    let new = latest.by_ref().take(MAX_ENTRIES).map(|(step, command)| entry(step, command, tools, redactor));
    let mut entries: Vec<Entry> = new.collect();
    let mut older = 0;
    let failures = latest.inspect(|_| older += 1).filter(|(step, _)| step.failed).collect::<Vec<_>>();
    let failures = &failures[..failures.len().min(LASTING_FAILURES)];
    entries.extend(failures.iter().map(|(step, command)| entry(step, command, tools, redactor)));
    entries.extend(previous.iter().flat_map(|previous| previous.entries(Block::Commands)).cloned());

    // Long commands may differ only in what was cut off.
    let mut written = HashSet::new();
    entries
        .retain(|entry| written.insert(identity(entry.text().lines().next().unwrap_or_default()).to_owned()));
    let (distinct, mut place, mut failed) = (entries.len() + older - failures.len(), 0, 0);
    entries.retain(|entry| {
        let is_failure = entry.label().starts_with("failed");
        (place, failed) = (place + 1, failed + usize::from(is_failure));
        place <= MAX_ENTRIES || is_failure && failed <= LASTING_FAILURES
    });
    let omitted = distinct - entries.len();
    let before = previous.map_or(0, |previous| previous.omitted(Block::Commands));
    Listing::new(entries, before.saturating_add(omitted as u64))
}

/// A command is the same however much of its output was asked for.
fn identity(command: &str) -> &str {
    let is_cut = |last: &str| last.starts_with("tail") || last.starts_with("head");
    let piped =
        command.rsplit_once(" | ").filter(|(_, last)| is_cut(last) && !last.contains(['&', ';', '\n']));
    piped.map_or(command, |(command, _)| command).trim_end_matches(" 2>&1")
}

/// The outcome as the label, then the command, and on a second line the program's verdict.
fn entry(step: &Step, command: &str, tools: &Tools, redactor: &Redactor) -> Entry {
    let command = redactor.apply(command);
    let after_cd = command.strip_prefix("cd /").and_then(|rest| rest.split_once(" && "));
    let command = after_cd.filter(|_| command.len() > MAX_COMMAND_BYTES).map_or(&*command, |(_, rest)| rest);
    let command = one_line(command, MAX_COMMAND_BYTES);

    let Some(result) = step.result else { return Entry::new("no result", command) };
    if is_launch(step, tools) {
        return Entry::new("started in the background", command);
    }
    let output = readable(result);
    let verdict =
        verdict(&output, step.failed).map(|line| one_line(&redactor.apply(line), MAX_VERDICT_BYTES));
    let outcome = match exit_code(result) {
        Some(code) if code != 0 => format!("failed, exit {code}"),
        _ if step.failed => "failed".to_owned(),
        // A script need not print how its commands ended.
        None if is_script(step.name, &step.parsed()) => "ran".to_owned(),
        _ if verdict.is_some() => "exit 0".to_owned(),
        _ => "ok".to_owned(),
    };
    Entry::new(outcome, verdict.map_or_else(|| command.clone(), |verdict| format!("{command}\n=> {verdict}")))
}

/// The line that says how it went. An exit code alone misleads: `make test | tail` succeeds when the tests fail.
fn verdict(output: &str, failed: bool) -> Option<&str> {
    let is_output = |line: &&str| {
        !line.is_empty()
            && !line.ends_with("(none)")
            && !line.starts_with(['<', '+', '-'])
            && exit_code(line).is_none()
    };
    let lines = || output.lines().rev().take(VERDICT_LINES).map(str::trim).filter(is_output);
    let saying = |words: &[&str]| {
        lines().find(|line| {
            line.split(|letter: char| !letter.is_alphanumeric()).any(|word| words.contains(&word))
        })
    };
    saying(&["passed", "failed", "passing", "failing", "FAIL", "FAILED", "PASS"]).or_else(|| {
        saying(&["error", "Error", "ERROR", "errors", "fatal"]).or_else(|| lines().next()).filter(|_| failed)
    })
}
