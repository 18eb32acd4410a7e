//! Sorts a summary that someone else wrote into our sections, by the words of its headings.

use once_cell::sync::Lazy;
use regex::Regex;

use crate::markdown::lines;
use crate::pattern::pattern;
use crate::{Sections, Summary, wrapper};

const PROGRESS: usize = 1;

/// Words of a heading, with the index of the default section that it belongs in. The first match wins.
const TOPICS: [(&[&str], usize); 6] = [
    (&["next", "resume", "current work", "pending", "remaining", "left to do"], 5),
    (&["goal", "request", "constraint", "preference", "objective", "instruction"], 0),
    (&["error", "problem"], 3),
    (&["file", "code"], 2),
    (&["decision", "concept", "context", "discover"], 4),
    (&["progress", "accomplished", "done", "completed", "user messages"], PROGRESS),
];

// `## Goal`, `**Goal**`, or Claude Code's `1. Primary Request and Intent:`.
static HEADING: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"^(?:##? +(?:[0-9]+\. +)?(.{1,60})|(?:[0-9]+\. +)?\*\*([^*]{1,40})\*\*:?|[0-9]+\. +([A-Za-z ]{1,40}):)\s*$",
    )
});

impl Summary {
    /// Carries any text as a summary: another tool's, or a checkpoint that could not be read.
    ///
    /// A host's wrapper is left out. Passages go to the section that their heading suggests, and the
    /// rest to the second section.
    pub fn from_prose(sections: &Sections, text: &str) -> Self {
        let (wrapper, inner) = wrapper::open(text);
        let prose =
            wrapper.close(inner).filter(|(_, recent)| recent.is_empty()).map_or(inner, |(prose, _)| prose);
        // Claude Code drafts its summary first, and keeps the draft.
        let draft = prose.strip_prefix("Analysis:").and_then(|rest| rest.split_once("\nSummary:"));
        Self::new(sections, sort(draft.map_or(prose, |(_, summary)| summary)))
    }
}

fn sort(prose: &str) -> Vec<String> {
    let mut bodies = vec![String::new(); TOPICS.len()];
    let mut section = PROGRESS;
    for (line, is_code) in lines(prose) {
        let title = HEADING
            .captures(line)
            .filter(|_| !is_code)
            .and_then(|found| found.iter().skip(1).flatten().next());
        let Some(title) = title.map(|title| title.as_str().trim_end_matches([':', ' '])) else {
            bodies[section].extend([line, "\n"]);
            continue;
        };
        let lower = title.to_lowercase();
        let topic = TOPICS.iter().find(|(words, _)| words.iter().any(|word| lower.contains(word)));
        section = topic.map_or(section, |(_, index)| *index);
        // The section's own title says as much for the first passage in it.
        if topic.is_none() || !bodies[section].trim().is_empty() {
            bodies[section].extend([title, ":\n"]);
        }
    }
    bodies
}
