//! Shortens one message to its start, its end and its rules.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use super::{rule_score, sentences};

const GAP: &str = "\n[…]\n";
/// Rules may take this many times the room of the start and the end together.
const RULE_FACTOR: usize = 3;
/// More sentences of one shape than this are lines of a log, or a list that must not crowd out a single rule.
const FEW_ALIKE: usize = 2;
/// In a longer text, a shorter line is a title or a scrap of code.
const MIN_SENTENCE_BYTES: usize = 16;

/// A text whose sentences are ranked by [`rule_score`], so that it can be shortened without losing its rules.
#[derive(Clone, Debug)]
pub struct Passage<'t> {
    text: &'t str,
    /// Each sentence with its score as a rule, best first.
    sentences: Vec<(i32, Range<usize>)>,
    binds: bool,
}

impl<'t> Passage<'t> {
    /// `binds` says that the text is known to hold a rule, so that its best sentences stay whatever their score.
    pub fn new(text: &'t str, binds: bool) -> Self {
        let mut alike: HashMap<String, usize> = HashMap::new();
        let mut scored: Vec<_> = (sentences(text).filter(|range| {
            let count = alike.entry(shape(&text[range.clone()])).or_default();
            *count += 1;
            *count <= FEW_ALIKE && (range.len() >= MIN_SENTENCE_BYTES || text.len() < 4 * MIN_SENTENCE_BYTES)
        }))
        .map(|range| (rule_score(&text[range.clone()]), range))
        .collect();
        scored.sort_by_key(|(score, _)| Reverse(*score));
        Self { text, sentences: scored, binds }
    }

    /// The score of its best sentence. Above 0, that reads as a rule.
    pub fn score(&self) -> i32 {
        self.sentences.first().map_or(i32::MIN, |(score, _)| *score)
    }

    /// Its first letters, which are the same for texts that differ only in their numbers.
    pub fn shape(&self) -> String {
        shape(self.text)
    }

    /// Its best sentence.
    pub fn rule(&self) -> &'t str {
        self.sentences.first().map_or("", |(_, range)| &self.text[range.clone()])
    }

    /// The rules, and `edge_bytes` of the start and the end. What this returns is not shortened again
    /// at the same size, so a message does not wear away over the rounds.
    pub fn shortened(&self, edge_bytes: usize) -> Cow<'t, str> {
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
        let mut room = edge_bytes.max(200).saturating_mul(RULE_FACTOR);
        let rules = self.sentences.iter().take_while(|(score, _)| self.binds || *score > 0);
        let fitting =
            rules.filter(|(_, range)| room.checked_sub(range.len()).map(|left| room = left).is_some());
        fitting.map(|(_, range)| range.clone()).collect()
    }
}

fn shape(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphabetic()).take(200).collect()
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
