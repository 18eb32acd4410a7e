//! The latest distinct commands, with their outcome.

use std::collections::HashSet;

use super::listing::{Listing, one_line};
use super::running::is_launch;
use crate::checkpoint::{Block, Checkpoint, Entry};
use crate::redactor::Redactor;
use crate::tools::{Action, Step, Tools, exit_code, readable};

const MAX_ENTRIES: usize = 20;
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
    let mut seen = HashSet::new();
    let mut latest = calls.iter().rev().filter_map(|(step, action)| {
        let command = action.command.as_deref().filter(|_| !action.only_looks)?.trim();
        seen.insert(command).then_some((step, command))
    });
    let mut entries: Vec<Entry> = (latest.by_ref().take(MAX_ENTRIES))
        .map(|(step, command)| {
            let command = one_line(&redactor.apply(command), MAX_COMMAND_BYTES);
            Entry::new(format!("`{command}`"), outcome(step, tools, redactor))
        })
        .collect();
    let mut omitted = latest.count() as u64;

    if let Some(previous) = previous {
        omitted = omitted.saturating_add(previous.omitted(Block::Commands));
        let new = entries.len();
        for entry in previous.entries(Block::Commands) {
            match entries[..new].iter().any(|newer| newer.label() == entry.label()) {
                true => {}
                false if entries.len() < MAX_ENTRIES => entries.push(entry.clone()),
                false => omitted = omitted.saturating_add(1),
            }
        }
    }
    Listing::new(entries, omitted)
}

fn outcome(step: &Step, tools: &Tools, redactor: &Redactor) -> String {
    let Some(result) = step.result else { return "no result".to_owned() };
    let status = match exit_code(result) {
        _ if is_launch(step, tools) => return "started in the background".to_owned(),
        Some(code) if code != 0 => format!("failed, exit {code}"),
        _ if step.failed => "failed".to_owned(),
        _ => "ok".to_owned(),
    };
    let output = readable(result);
    match verdict(&output, step.failed) {
        Some(line) => format!("{status} ({})", one_line(&redactor.apply(line), MAX_VERDICT_BYTES)),
        None => status,
    }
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
