//! Shortens one message to its start, its end and its rules.

use std::borrow::Cow;
use std::ops::Range;

use super::rules::{self, FIRM, Rule};

const GAP: &str = "\n[…]\n";
/// Firm rules may take this many times the room of the start and the end together.
const RULE_FACTOR: usize = 3;

pub(super) struct Passage<'t> {
    text: &'t str,
    rules: Vec<Rule>,
}

impl<'t> Passage<'t> {
    pub(super) fn new(text: &'t str) -> Self {
        Self { text, rules: rules::find(text) }
    }

    /// The weight of its firmest rule, or 0.
    pub(super) fn weight(&self) -> u8 {
        self.rules.first().map_or(0, |rule| rule.weight)
    }

    /// Its firmest rule.
    pub(super) fn rule(&self) -> &'t str {
        self.rules.first().map_or("", |rule| &self.text[rule.range.clone()])
    }

    /// The rules, and `edge_bytes` of the start and the end. What this returns is not shortened again
    /// at the same size, so a message does not wear away over the rounds.
    pub(super) fn shortened(&self, edge_bytes: usize) -> Cow<'t, str> {
        let text = self.text;
        let mut kept = self.rules_within(edge_bytes);
        let rule_bytes: usize = kept.iter().map(|range| range.len() + GAP.len()).sum();
        if text.len() <= edge_bytes.saturating_add(rule_bytes + GAP.len()) {
            return Cow::Borrowed(text);
        }
        let head = head_end(text, edge_bytes - edge_bytes / 3);
        kept.extend([0..head, tail_start(text, edge_bytes / 3)..text.len()]);
        kept.sort_by_key(|range| range.start);

        let mut short = String::new();
        let mut written = 0;
        for range in kept {
            if range.start > written + GAP.len() {
                short.truncate(short.trim_end().trim_end_matches(GAP.trim()).trim_end().len());
                short.push_str(GAP);
                written = range.start;
            }
            short.push_str(&text[written..range.end.max(written)]);
            written = range.end.max(written);
        }
        Cow::Owned(short.trim().to_owned())
    }

    fn rules_within(&self, edge_bytes: usize) -> Vec<Range<usize>> {
        let mut spent = 0;
        let fitting = self.rules.iter().take_while(|rule| {
            let room = if rule.weight >= FIRM {
                edge_bytes.max(200).saturating_mul(RULE_FACTOR)
            } else {
                edge_bytes
            };
            spent += rule.range.len();
            spent <= room
        });
        fitting.map(|rule| rule.range.clone()).collect()
    }
}

/// Cuts fall on a line break where one is near, and never inside an identifier.
fn head_end(text: &str, room: usize) -> usize {
    let head = &text[..text.floor_char_boundary(room)];
    let near = |mark| head.rfind(mark).filter(|at| *at >= head.len() / 2);
    near('\n').unwrap_or_else(|| head.trim_end_matches(is_in_word).len())
}

fn tail_start(text: &str, room: usize) -> usize {
    let start = text.ceil_char_boundary(text.len().saturating_sub(room));
    let tail = &text[start..];
    let near = |mark| tail.find(mark).filter(|at| *at <= tail.len() * 2 / 3);
    near('\n').map_or_else(
        || text.len() - tail.trim_start_matches(is_in_word).trim_start().len(),
        |at| start + at + 1,
    )
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_graphic()
}
