//! Which names the agent has been working with, and how much.

use std::collections::HashMap;

use super::paths;
use crate::identifiers::{self, Kind};
use crate::render::redactor::Redactor;
use crate::tools::{Action, Step, readable};
use crate::transcript::{Message, Part, Role};

/// How far back names are looked for. This bounds time and memory on any history.
const MAX_SCANNED_BYTES: usize = 1_500_000;
const MAX_TEXT_BYTES: usize = 100_000;
const MAX_NAME_BYTES: usize = 200;
/// A mention this far back counts half.
const HALF_WEIGHT_BYTES: f64 = 40_000.0;
const LONG_TEXT_BYTES: f64 = 20_000.0;
/// What a further mention in the same text counts for.
const REPEAT_WEIGHT: f64 = 0.2;
const DEFINING_WORDS: [&str; 11] = [
    "fn ",
    "func ",
    "function ",
    "def ",
    "class ",
    "struct ",
    "enum ",
    "type ",
    "interface ",
    "trait ",
    "export const ",
];

/// Where a name stood.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    Call,
    Conversation,
    Output,
}

impl Source {
    /// What the agent wrote itself it is likely to write again; most of what it was shown it never uses.
    fn weight(self) -> f64 {
        match self {
            Self::Call => 4.0,
            Self::Conversation => 3.0,
            Self::Output => 1.0,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Mention {
    /// The name; for a path, its latest spelling.
    pub(super) text: String,
    pub(super) kind: Kind,
    pub(super) weight: f64,
    /// Of its weightiest mention: the source, and the file that it stood in.
    pub(super) source: Source,
    pub(super) file: Option<usize>,
    /// The kept turns hold it.
    pub(super) is_kept: bool,
    /// Some text defines it, as a function or a type.
    pub(super) is_defined: bool,
    best_weight: f64,
    last_text: usize,
}

/// Collects mentions from the newest text to the oldest.
pub(super) struct Scanner<'r> {
    redactor: &'r Redactor,
    mentions: Vec<Mention>,
    index: HashMap<String, usize>,
    scanned_bytes: usize,
    texts: usize,
    in_kept: bool,
}

/// What two spellings of one name share.
pub(super) fn key(text: &str, kind: Kind) -> &str {
    if kind == Kind::Path { paths::tail(text.trim_end_matches('/')) } else { text }
}

impl<'r> Scanner<'r> {
    pub(super) fn new(redactor: &'r Redactor) -> Self {
        Self {
            redactor,
            mentions: Vec::new(),
            index: HashMap::new(),
            scanned_bytes: 0,
            texts: 0,
            in_kept: false,
        }
    }

    pub(super) fn finish(self) -> Vec<Mention> {
        self.mentions
    }

    pub(super) fn messages(&mut self, messages: &[Message], calls: &[(Step, Action)], are_kept: bool) {
        self.in_kept = are_kept;
        let mut calls = calls.iter().rev().peekable();
        for (index, message) in messages.iter().enumerate().rev() {
            while let Some((step, action)) = calls.next_if(|(step, _)| step.message == index) {
                if self.scanned_bytes < MAX_SCANNED_BYTES {
                    self.step(step, action);
                }
            }
            if self.scanned_bytes >= MAX_SCANNED_BYTES {
                break;
            }
            // The output of a fenced command is a user message, which its step has covered.
            if calls
                .peek()
                .and_then(|(step, _)| step.result)
                .is_some_and(|result| message.texts().eq([result]))
            {
                continue;
            }
            match message.role() {
                Role::User => message.typed().for_each(|text| self.text(text, Source::Conversation, None)),
                Role::Assistant => {
                    for part in message.parts() {
                        match part {
                            Part::Text { text, .. } => self.text(text, Source::Conversation, None),
                            Part::Reasoning { text, .. } if !are_kept => {
                                self.text(text, Source::Output, None)
                            }
                            _ => {}
                        }
                    }
                }
                Role::System => {}
                _ => message.texts().for_each(|text| self.text(text, Source::Output, None)),
            }
        }
        self.in_kept = false;
    }

    fn step(&mut self, step: &Step, action: &Action) {
        let file = match (action.changes.as_slice(), action.reads.as_slice()) {
            ([path], _) | ([], [path]) => self.file(path),
            _ => None,
        };
        self.text(&readable(step.result.unwrap_or_default()), Source::Output, file);
        self.text(&readable(step.arguments), Source::Call, file);
    }

    /// The place of a file among the mentions.
    pub(super) fn file(&mut self, path: &str) -> Option<usize> {
        self.place(&self.redactor.apply(path), Kind::Path)
    }

    pub(super) fn text(&mut self, text: &str, source: Source, file: Option<usize>) {
        // Only the redacted text is searched: out of its context, a password looks like any other name.
        let text = self.redactor.apply(&text[..text.floor_char_boundary(MAX_TEXT_BYTES)]);
        // A name in a long text gets less of the agent's attention than one in a short text.
        let weight = source.weight() * self.recency() / (1.0 + text.len() as f64 / LONG_TEXT_BYTES);
        self.scanned_bytes += text.len();
        self.texts += 1;
        // A search prints `path:line:text`, and so names the file of what follows on that line.
        let (mut line_file, mut line_end) = (None, 0);
        for found in identifiers::names(&text) {
            let range = found.range();
            let starts_line = range.start == 0 || text[..range.start].ends_with('\n');
            if starts_line && text[range.end..].starts_with(": \"") {
                // The key of an argument.
                continue;
            }
            let home = if range.start < line_end { line_file } else { file };
            let is_defined = DEFINING_WORDS.iter().any(|word| text[..range.start].ends_with(word));
            let weight = if is_defined { weight * 2.0 } else { weight };
            let place = self.add(found.text(), found.kind(), weight, source, home);
            if let Some(mention) = place.and_then(|place| self.mentions.get_mut(place)) {
                mention.is_defined |= is_defined;
            }
            if found.kind() == Kind::Path && starts_line && text[range.end..].starts_with(':') {
                line_file = place;
                line_end = text[range.end..].find('\n').map_or(text.len(), |length| range.end + length);
            }
        }
    }

    /// What a mention counts for at the point that the scan has reached.
    fn recency(&self) -> f64 {
        HALF_WEIGHT_BYTES / (HALF_WEIGHT_BYTES + self.scanned_bytes as f64)
    }

    fn add(
        &mut self,
        text: &str,
        kind: Kind,
        weight: f64,
        source: Source,
        file: Option<usize>,
    ) -> Option<usize> {
        let place = self.place(text, kind)?;
        let mention = self.mentions.get_mut(place)?;
        mention.is_kept |= self.in_kept;
        mention.weight += if mention.last_text == self.texts { weight * REPEAT_WEIGHT } else { weight };
        mention.last_text = self.texts;
        if (file.is_some(), weight) > (mention.file.is_some(), mention.best_weight) {
            (mention.file, mention.best_weight) = (file, weight);
        }
        mention.source = mention.source.min(source);
        Some(place)
    }

    fn place(&mut self, text: &str, kind: Kind) -> Option<usize> {
        let key = Some(key(text, kind)).filter(|key| (1..=MAX_NAME_BYTES).contains(&key.len()))?;
        if let Some(&place) = self.index.get(key) {
            return Some(place);
        }
        self.index.insert(key.to_owned(), self.mentions.len());
        self.mentions.push(Mention {
            text: text.to_owned(),
            kind,
            weight: 0.0,
            source: Source::Output,
            is_defined: false,
            file: None,
            is_kept: false,
            best_weight: 0.0,
            last_text: usize::MAX,
        });
        Some(self.mentions.len() - 1)
    }
}
