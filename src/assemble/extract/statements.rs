//! What the agent said: its reports and its decisions.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::identifiers::sentences;
use crate::pattern::pattern;
use crate::render::clip::Clipper;
use crate::render::notes::Note;
use crate::transcript::events::{Event, Fact};

const MAX_REPORTS: usize = 2;
const MAX_DECISIONS: usize = 6;
const BRIEF_BYTES: usize = 260;
/// A shorter sentence only points at a decision.
const MIN_DECISION_BYTES: usize = 40;

static DECISION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)(?-u:\\b)(?:(?:i|we)(?:'ll|'ve| will| have)? (?:decided|chose|opted|go with|went with|ruled out)|\
         decided to|(?:i'll|we'll|i will|we will|let's) .{3,120}(?:instead|rather than)|\
         en lugar de|em vez de|au lieu de|stattdessen|invece di)(?-u:\\b)|вместо|决定|而不是|ことにし|代わりに|대신",
    )
});
// What was only considered may have been dropped since, and would read as settled.
static GUESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)\b(?:might|maybe|perhaps|likely|probably|could|if|wait)\b|\?$"));

/// The agent's texts, each with the index of its message and whether it ended a turn.
pub(super) fn spoken<'m>(events: &[Event<'m>]) -> impl DoubleEndedIterator<Item = (usize, &'m str, bool)> {
    events.iter().filter_map(|event| match event.fact {
        Fact::Spoke(text, ends_turn) => Some((event.message, text, ends_turn)),
        _ => None,
    })
}

/// How the latest replies open.
pub(super) fn reports(events: &[Event<'_>], clipper: Clipper<'_>) -> Vec<Note> {
    let replies = spoken(events).rev().filter(|(.., ends_turn)| *ends_turn).take(MAX_REPORTS);
    let note = |(index, text, _)| {
        Note::new(index, format!("- The agent reported: {}", clipper.line(text, BRIEF_BYTES)))
    };
    replies.map(note).collect()
}

/// The sentences in which the agent says what it chose, newest first.
pub(super) fn decisions(events: &[Event<'_>], clipper: Clipper<'_>) -> Vec<Note> {
    let mut seen = HashSet::new();
    let found =
        spoken(events).rev().filter(|(_, text, _)| DECISION.is_match(text)).filter_map(|(index, text, _)| {
            let is_decision = |sentence: &&str| {
                sentence.len() >= MIN_DECISION_BYTES
                    && DECISION.is_match(sentence)
                    && !GUESS.is_match(sentence)
            };
            let sentence = sentences(text).map(|range| &text[range]).find(is_decision)?;
            let quoted = clipper.line(sentence.trim_start_matches(['-', ' ']), BRIEF_BYTES);
            seen.insert(sentence).then(|| Note::new(index, format!("- The agent said: {quoted}")))
        });
    found.take(MAX_DECISIONS).collect()
}
