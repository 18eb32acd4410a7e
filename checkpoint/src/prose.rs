//! Sorts a summary that someone else wrote into our sections, by the words of its headings.

use std::sync::LazyLock;

use regex::Regex;

use crate::checkpoint::{CLOSING, LEAD_IN, OPENING};
use crate::markdown::lines;
use crate::pattern::pattern;
use crate::{Block, Sections, Summary, wrapper};

const GOAL: usize = 0;
const PROGRESS: usize = 1;

/// Words of a heading, with the index of the default section that it belongs in. The first match wins.
const TOPICS: [(&[&str], usize); 6] = [
    (&["next", "resume", "current work"], 5),
    (&["goal", "request", "constraint", "preference", "objective", "instruction", "user messages"], GOAL),
    (&["error", "problem"], 3),
    (&["file", "code"], 2),
    (&["decision", "concept", "context", "discover"], 4),
    (&["progress", "accomplished", "done", "completed", "pending", "remaining"], PROGRESS),
];

// `## Goal`, `**Goal**`, or `1. Primary Request and Intent:`.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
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
        // A host may keep the model's draft above its summary.
        let draft = prose.strip_prefix("Analysis:").and_then(|rest| rest.split_once("\nSummary:"));
        Self::new(sections, sort(draft.map_or(prose, |(_, summary)| summary)))
    }
}

fn sort(prose: &str) -> Vec<String> {
    let mut bodies = vec![String::new(); TOPICS.len()];
    let mut section = PROGRESS;
    // Text that is indented under its heading must not read as one long list item.
    let mut indent = None;
    for (line, is_code) in lines(prose).filter(|(line, _)| !is_frame(line)) {
        let Some((title, topic)) = heading(line).filter(|_| !is_code) else {
            let text = line.trim_start_matches(' ');
            let own = line.len() - text.len();
            let common = if text.is_empty() { own } else { *indent.get_or_insert(own) };
            bodies[section].extend([&line[own.min(common)..], "\n"]);
            continue;
        };
        (section, indent) = (topic.unwrap_or(section), None);
        // The section's own title says as much for the first passage in it.
        if topic.is_none() || !bodies[section].trim().is_empty() {
            bodies[section].extend([title, ":\n"]);
        }
    }
    bodies
}

/// A line of a checkpoint that could not be read, which says nothing as prose.
fn is_frame(line: &str) -> bool {
    let closes = |tag| line.strip_prefix("</").and_then(|rest| rest.strip_suffix('>')) == Some(tag);
    let mut tags = Block::ALL.iter().filter_map(|block| block.tag());
    line.starts_with(OPENING) || line == CLOSING || line == LEAD_IN || tags.any(closes)
}

/// The title of a heading or of one of our blocks, and the section that it suggests.
fn heading(line: &str) -> Option<(&str, Option<usize>)> {
    let name = line.strip_prefix('<').and_then(|rest| rest.split([' ', '>']).next());
    if let Some(block) = Block::ALL.iter().find(|block| name.is_some() && block.tag() == name) {
        let is_the_users = matches!(block, Block::UserWords | Block::Pinned);
        return Some((name?, Some(if is_the_users { GOAL } else { PROGRESS })));
    }
    let title =
        HEADING.captures(line)?.iter().skip(1).flatten().next()?.as_str().trim_end_matches([':', ' ']);
    let lower = title.to_lowercase();
    let topic = TOPICS.iter().find(|(words, _)| words.iter().any(|word| lower.contains(word)));
    Some((title, topic.map(|(_, section)| *section)))
}
