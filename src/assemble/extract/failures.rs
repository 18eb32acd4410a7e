//! What failed, and what came of it.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use once_cell::sync::Lazy;
use regex::Regex;

use super::Call;
use super::statements::spoken;
use crate::bounding::excerpt;
use crate::pattern::pattern;
use crate::render::clip::Clipper;
use crate::render::notes::Note;
use crate::transcript::{Message, Role};

const PASSED_LATER: &str = ", and passed later";
const MAX_FAILURES: usize = 6;
const OUTPUT_BYTES: usize = 4000;
/// A remark this many messages after the call is taken to be about it.
const REMARK_REACH: usize = 4;

static DIAGNOSIS: Lazy<Regex> =
    Lazy::new(|| pattern(r"(?i-u:(?:error|exception)(?: [a-z]+[0-9]+)?[:\[]|panicked)|^[×✖✗] "));
static CAUSE: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"(?i-u)error\b|exception\b|\bfail|panic|fatal|denied|not found|no such|cannot|undefined|timed out|assert",
    )
});
static FRAME: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"(?i)^(?:</?[a-z_]+>(?:-?[0-9]+</[a-z_]+>)?$|(?:error: )?exit code|(?:process|command) exited|wall time|chunk id|original token|output:|command:|traceback|directory:|signal:|(?:background pids|process group)|.*: \((?:none|empty)\)$)",
    )
});

/// The latest failure of each command or file. Those that no success followed come first, newest first.
pub(super) fn notes(messages: &[Message], calls: &[Call], clipper: &Clipper) -> Vec<Note> {
    let mut passed: HashMap<&str, bool> = HashMap::new();
    let mut noted = HashSet::new();
    let mut failures = Vec::new();
    for call in calls.iter().rev().filter(|call| call.step.result.is_some() && !call.action.only_looks) {
        let path = call.action.changes.first().or(call.action.reads.first());
        let target = call.action.command.as_ref().or(path).map_or(call.step.name, String::as_str);
        let passed_later = *passed.entry(target).or_insert(!call.step.failed);
        // An edit that missed and then hit teaches nothing.
        let is_slip = passed_later && call.action.command.is_none();
        if call.step.failed && !is_slip && noted.insert(target) {
            failures.push((call, passed_later));
        }
    }
    failures.truncate(2 * MAX_FAILURES);
    failures.sort_by_key(|(call, passed_later)| (*passed_later, Reverse(call.step.message)));

    let mut causes = HashSet::new();
    let note = |(call, passed_later): (&Call, bool)| {
        let mut rest = clipper.line(&cause(call.step.result.unwrap_or_default()), 220);
        if !causes.insert(rest.clone()) {
            return None;
        }
        if let Some(remark) = remark_after(messages, call.step.message) {
            rest.extend(["\n  The agent then said: ", &clipper.line(remark, 180)]);
        }
        let outcome = if passed_later { PASSED_LATER } else { "" };
        Some(Note::about(call.step.message, &subject(call, clipper), &format!("{outcome}: {rest}")))
    };
    failures.into_iter().filter_map(note).take(MAX_FAILURES).collect()
}

/// Brings the failures noted in earlier rounds up to date, where their command has passed since.
pub(super) fn mark_passed<'n>(
    notes: impl Iterator<Item = &'n mut String>,
    calls: &[Call],
    clipper: &Clipper,
) {
    let successes = calls.iter().filter(|call| call.step.result.is_some() && !call.step.failed);
    let commands = successes.filter(|call| call.action.command.is_some() && !call.action.only_looks);
    let passed = LazyCell::new(|| commands.map(|call| subject(call, clipper)).collect::<HashSet<_>>());
    for note in notes {
        let end = note.find("` failed: ").map(|at| at + "` failed".len());
        if let Some(end) = end.filter(|end| passed.contains(&note[..*end])) {
            note.insert_str(end, PASSED_LATER);
        }
    }
}

fn subject(call: &Call, clipper: &Clipper) -> String {
    format!("- {} failed", call.describe(clipper))
}

/// The lines of an output that name the trouble, or else its last lines.
fn cause(output: &str) -> String {
    let wrapped: Option<serde_json::Value> =
        output.starts_with("{\"").then(|| serde_json::from_str(output).ok()).flatten();
    let output =
        excerpt(wrapped.as_ref().and_then(|json| json["output"].as_str()).unwrap_or(output), OUTPUT_BYTES);
    let is_rule = |mark: char| mark.is_whitespace() || matches!(mark, '=' | '─'..='╿');
    let lines = output.lines().map(|line| line.trim_matches(is_rule));
    let lines: Vec<&str> =
        lines.filter(|line| line.contains(char::is_alphanumeric) && !FRAME.is_match(line)).collect();
    let first_of = |words: &Regex| lines.iter().position(|line| words.is_match(line));
    match first_of(&DIAGNOSIS).or_else(|| first_of(&CAUSE)) {
        Some(first) => lines[first..lines.len().min(first + 3)].join(" | "),
        None if lines.is_empty() => "no output".to_owned(),
        None => lines[lines.len().saturating_sub(2)..].join(" | "),
    }
}

fn remark_after<'m>(messages: &'m [Message], call: usize) -> Option<&'m str> {
    let after =
        messages.iter().skip(call + 1).take(REMARK_REACH).skip_while(|next| next.role() == Role::Assistant);
    after.take_while(|next| next.typed().next().is_none()).find_map(spoken)
}
