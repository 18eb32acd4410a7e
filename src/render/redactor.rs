use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Mutex;

use crate::identifiers::KnownSecrets;
use crate::transcript::{Part, Role, View};

/// A longer result is a program's output, not a person's answer.
const MAX_ANSWER_BYTES: usize = 2_000;

/// Redacts secrets from what one job writes, and counts the different ones for its report.
#[derive(Debug)]
pub(crate) struct Redactor {
    /// `None` where redaction is off.
    known: Option<KnownSecrets>,
    /// Hashes, behind a lock so that a job can be held across an await on any runtime.
    seen: Mutex<HashSet<u64>>,
}

impl Redactor {
    pub(crate) fn new(enabled: bool) -> Self {
        Self { known: enabled.then(KnownSecrets::default), seen: Mutex::default() }
    }

    /// Also removes each secret of this conversation where it stands bare.
    pub(crate) fn knowing(self, view: &View<'_>) -> Self {
        Self { known: self.known.map(|_| KnownSecrets::of_answers(answers(view))), ..self }
    }

    pub(crate) fn apply<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let Some(known) = &self.known else { return Cow::Borrowed(text) };
        let redacted = known.redact(text);
        if let Ok(mut seen) = self.seen.lock() {
            seen.extend(
                redacted.secrets().map(|secret| BuildHasherDefault::<DefaultHasher>::new().hash_one(secret)),
            );
        }
        redacted.into_text()
    }

    pub(crate) fn count(&self) -> u64 {
        self.seen.lock().map_or(0, |seen| seen.len() as u64)
    }
}

/// Each text of the conversation, after what it answers: the agent's last words, or its call's arguments.
fn answers<'v>(view: &'v View<'_>) -> Vec<(&'v str, &'v str)> {
    let (mut texts, mut calls, mut said) = (Vec::new(), HashMap::new(), "");
    for message in view.earlier().iter().chain(view.messages()) {
        for part in message.parts() {
            let mut question = "";
            match part {
                Part::Text { text, .. } if message.role() == Role::Assistant => said = text,
                Part::Text { .. } if message.role() == Role::User => question = said,
                Part::ToolCall { id, arguments, .. } => drop(calls.insert(id, arguments)),
                Part::ToolResult { id, text, .. } if text.len() <= MAX_ANSWER_BYTES => {
                    question = calls.remove(id).map_or("", |arguments| arguments);
                }
                _ => {}
            }
            texts.extend(
                part.read_texts().into_iter().filter(|text| !text.is_empty()).map(|text| (question, text)),
            );
        }
        if message.role() == Role::User && message.typed().next().is_some() {
            said = "";
        }
    }
    texts
}
