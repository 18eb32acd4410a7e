//! The last edit of each file that was changed lately.

use std::collections::HashSet;

use super::calls;
use crate::render::clip::Clipper;
use crate::render::notes::Note;
use crate::transcript::events::{Event, Replacement};

const MAX_FILES: usize = 6;
const MAX_LINES: usize = 40;
const SNIPPET_BYTES: usize = 160;

/// Newest first.
pub(super) fn notes(events: &[Event<'_>], clipper: Clipper<'_>) -> Vec<Note> {
    let mut seen = HashSet::new();
    let done = calls(events).rev().filter(|(_, call)| call.result.is_some() && !call.failed());
    let changes = done.flat_map(|(index, call)| call.changes.iter().map(move |change| (index, call, change)));
    let latest = changes.filter(|(.., change)| seen.insert(clipper.path(&change.path)));
    let notes = latest.take(4 * MAX_FILES).filter_map(|(index, call, change)| {
        let what = describe(&call.replacements(&change.path).pop()?, clipper)?;
        let doubt = if change.is_confirmed { "" } else { "(unconfirmed) " };
        Some(Note::about(index, &format!("- `{}`: ", clipper.path(&change.path)), &format!("{doubt}{what}")))
    });
    notes.take(MAX_FILES).collect()
}

fn describe(Replacement { old, new, .. }: &Replacement, clipper: Clipper<'_>) -> Option<String> {
    // The first lines of a file are seldom more than imports.
    let Some(old) = old else { return Some("written whole".to_owned()) };
    let put_in = difference(new, old).map(|lines| ("put in", lines));
    let (verb, lines) = put_in.or_else(|| Some(("took out", difference(old, new)?)))?;
    Some(format!("an edit {verb} `{}`", clipper.lines(&lines, SNIPPET_BYTES)))
}

/// The lines that `other` lacks. Those that both have were only the edit's context.
pub(in crate::assemble) fn difference(text: &str, other: &str) -> Option<String> {
    let other: HashSet<&str> = other.lines().map(str::trim).chain([""]).collect();
    let lines: Vec<_> =
        text.lines().map(str::trim).filter(|line| !other.contains(line)).take(MAX_LINES).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}
