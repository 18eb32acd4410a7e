//! The last edit of each file that was changed lately.

use std::collections::HashSet;

use serde_json::Value;

use super::Call;
use crate::render::clip::Clipper;
use crate::render::notes::Note;
use crate::tools::keys;

const MAX_FILES: usize = 10;
/// The newest edits get a snippet, and the others one line.
const SNIPPETS: usize = 3;
const SNIPPET_BYTES: usize = 360;
const WRITTEN: &str = "written whole";

/// Newest first.
pub(super) fn notes(calls: &[Call], clipper: &Clipper) -> Vec<Note> {
    let mut seen = HashSet::new();
    let done = calls.iter().rev().filter(|call| call.step.result.is_some() && !call.step.failed);
    let edits = done.flat_map(|call| call.action.changes.iter().map(move |path| (call, path)));
    let latest = edits.filter(|(_, path)| seen.insert(path.as_str())).take(MAX_FILES);
    let note = |(rank, (call, path)): (usize, (&Call, &String))| {
        let change = match Edit::of(call, path) {
            Some(edit) => edit.describe(rank < SNIPPETS, clipper),
            None if call.action.command.is_some() => format!("changed by {}", call.describe(clipper)),
            None => return None,
        };
        Some(Note::about(call.step.message, &format!("- `{}`: ", clipper.path(path)), &change))
    };
    latest.enumerate().filter_map(note).collect()
}

struct Edit {
    verb: &'static str,
    /// The lines that differ, less blank ones.
    lines: Vec<String>,
}

impl Edit {
    fn of(call: &Call, path: &str) -> Option<Self> {
        let arguments: Value = serde_json::from_str(call.step.arguments).unwrap_or_default();
        let edit = arguments["edits"].as_array().and_then(|edits| edits.last()).unwrap_or(&arguments);
        let text = |keys: &[&str]| keys.iter().find_map(|key| edit[key].as_str());
        let (old, new) = match text(keys::NEW_TEXT).or(text(keys::WHOLE_FILE)) {
            Some(new) => (text(keys::OLD_TEXT).unwrap_or_default().lines().collect(), new.lines().collect()),
            None => {
                let patch = call.action.command.as_deref().or(text(keys::PATCH));
                patch_lines(patch.unwrap_or(call.step.arguments), path)
            }
        };
        let is_whole_file = text(keys::WHOLE_FILE).is_some();
        let added = Self::difference(if is_whole_file { WRITTEN } else { "last edit put in" }, &new, &old);
        added.or_else(|| Self::difference("last edit took out", &old, &new))
    }

    fn difference(verb: &'static str, these: &[&str], those: &[&str]) -> Option<Self> {
        let those: HashSet<&str> = those.iter().map(|line| line.trim()).chain([""]).collect();
        let differs = |line: &&str| !those.contains(line.trim());
        // What lies between two changed lines stays, so that the snippet is code as it stands in the file.
        let span = &these[these.iter().position(differs)?..=these.iter().rposition(differs)?];
        let lines = span.iter().filter(|line| !line.trim().is_empty()).take(40);
        Some(Self { verb, lines: lines.map(|line| (*line).to_owned()).collect() })
    }

    fn describe(&self, as_snippet: bool, clipper: &Clipper) -> String {
        if as_snippet && self.lines.len() > 1 {
            let fence = if self.lines.iter().any(|line| line.contains("```")) { "`````" } else { "```" };
            clipper.passage(&format!("{}:\n{fence}\n{}\n{fence}", self.verb, self.dedented()), SNIPPET_BYTES)
        } else if self.verb == WRITTEN && self.lines.len() > 1 {
            // The first line of a file is seldom more than an import.
            WRITTEN.to_owned()
        } else {
            format!("{} `{}`", self.verb, clipper.line(&self.lines.join(" "), 100))
        }
    }

    fn dedented(&self) -> String {
        let indent = |line: &String| line.len() - line.trim_start_matches([' ', '\t']).len();
        let common = self.lines.iter().map(indent).min().unwrap_or(0);
        self.lines.iter().map(|line| &line[common..]).collect::<Vec<_>>().join("\n")
    }
}

/// The old and the new lines of one file in an `apply_patch` text.
fn patch_lines<'p>(patch: &'p str, path: &str) -> (Vec<&'p str>, Vec<&'p str>) {
    let names_file = |line: &str| {
        line.strip_prefix("*** ")
            .and_then(|line| line.split_once(": "))
            .is_some_and(|(_, name)| path.ends_with(name.trim()))
    };
    let hunks = patch
        .lines()
        .skip_while(|line| !names_file(line))
        .skip(1)
        .take_while(|line| !line.starts_with("*** "));
    let side = |sign| hunks.clone().filter_map(|line| line.strip_prefix([sign, ' '])).collect();
    (side('-'), side('+'))
}
