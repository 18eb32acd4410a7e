//! What failed, and what came of it.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::calls;
use crate::bounding::excerpt;
use crate::ledger::command_key;
use crate::pattern::pattern;
use crate::render::clip::Clipper;
use crate::render::notes::Note;
use crate::transcript::events::{Call, Event, Fact, Outcome};

const PASSED_LATER: &str = ", and passed later";
const MAX_FAILURES: usize = 4;
const OUTPUT_BYTES: usize = 4000;
/// A remark this many events after the call is taken to be about it.
const REMARK_REACH: usize = 4;

static DIAGNOSIS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u:(?:error|exception)(?: [a-z]+[0-9]+)?[:\[]|panicked)|^[×✖✗] "));
static CAUSE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)error\b|exception\b|\bfail|panic|fatal|denied|not found|no such|cannot|undefined|timed out|assert",
    )
});
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:</?[a-z_]+>(?:-?[0-9]+</[a-z_]+>)?$|(?:error: )?exit.code|(?:process|command) exited|traceback|.*: \((?:none|empty)\)$)",
    )
});

/// The latest failure of each command or file. Those that no success followed come first, newest first.
pub(super) fn notes(events: &[Event<'_>], clipper: Clipper<'_>) -> Vec<Note> {
    let (mut last_outcomes, mut noted, mut failures) = (HashMap::new(), HashSet::new(), Vec::new());
    for (place, event) in events.iter().enumerate().rev() {
        let Fact::Called(call) = &event.fact else { continue };
        if call.result.is_none() || call.command.as_ref().is_some_and(|command| command.only_looks) {
            continue;
        }
        let last = *last_outcomes.entry(target(call)).or_insert(call.outcome);
        // An edit that missed and then hit teaches nothing.
        let is_slip = last == Outcome::Succeeded && call.command.is_none();
        if call.failed() && !is_slip && failures.len() < 2 * MAX_FAILURES && noted.insert(target(call)) {
            failures.push((last, place, call));
        }
    }
    failures.sort_by_key(|(last, ..)| *last == Outcome::Succeeded);

    let last_request = events.iter().rposition(|event| matches!(event.fact, Fact::Said(_)));
    let mut seen = HashSet::new();
    let notes = failures.into_iter().filter_map(|(last, place, call)| {
        let mut rest = Some(clipper.line(&cause(&call.output()), 220))
            .filter(|cause| seen.insert(cause.clone()) && seen.insert(subject(call, clipper)))?;
        if let Some(remark) = remark(&events[place + 1..]) {
            rest.extend(["\n  The agent then said: ", &clipper.line(remark, 180)]);
        }
        let later = match last {
            Outcome::Succeeded => PASSED_LATER,
            Outcome::Unknown => ", and was tried again later",
            Outcome::Failed if last_request.is_some_and(|request| place < request) => {
                ", before the latest request"
            }
            Outcome::Failed => "",
        };
        Some(Note::about(
            events[place].message,
            &subject(call, clipper),
            &format!("{later}: its output has {rest}"),
        ))
    });
    notes.take(MAX_FAILURES).collect()
}

/// Brings the failures noted in earlier rounds up to date, where the last run of their command has passed since.
pub(super) fn mark_passed<'n>(
    notes: impl Iterator<Item = &'n mut String>,
    events: &[Event<'_>],
    clipper: Clipper<'_>,
) {
    let commands =
        calls(events).filter(|(_, call)| call.command.as_ref().is_some_and(|command| !command.only_looks));
    let outcomes = std::cell::LazyCell::new(|| {
        commands.map(|(_, call)| (subject(call, clipper), call.outcome)).collect::<HashMap<_, _>>()
    });
    for note in notes {
        let end =
            note.find("` failed").filter(|_| !note.contains(PASSED_LATER)).map(|at| at + "` failed".len());
        if let Some(end) = end.filter(|end| outcomes.get(&note[..*end]) == Some(&Outcome::Succeeded)) {
            note.insert_str(end, PASSED_LATER);
        }
    }
}

/// Two calls with one target are tries of the same thing.
fn target(call: &Call<'_>) -> String {
    match &call.command {
        Some(command) => format!("{:?} {}", command.folder, command_key(&command.line)),
        None if call.purpose.is_none() => [call.name, call.arguments.source()].concat(),
        None => [call.name, &call.subject().unwrap_or_default()].concat(),
    }
}

fn subject(call: &Call<'_>, clipper: Clipper<'_>) -> String {
    format!("- {} failed", clipper.call(call, 140))
}

/// The lines of an output that name the trouble, or else its last lines.
fn cause(output: &str) -> String {
    let output = excerpt(output, OUTPUT_BYTES);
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

fn remark<'m>(after: &[Event<'m>]) -> Option<&'m str> {
    let near = after
        .iter()
        .take(REMARK_REACH)
        .take_while(|event| !matches!(event.fact, Fact::Said(_) | Fact::Called(_)));
    near.into_iter().find_map(|event| if let Fact::Spoke(text, _) = event.fact { Some(text) } else { None })
}
