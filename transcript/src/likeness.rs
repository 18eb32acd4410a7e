//! Recognises messages again after the edits that hosts make to their own past.
//!
//! A message is a turn if it holds the user's words, the model's text, a call or a result. Of a result only its id
//! counts, unless it is the user's answer. System messages, the host's own text, reasoning and media do not count.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::events::{Fact, Reader};
use crate::{Digest, Message, Part, Role};

/// A text up to this long, where there was media, is taken for the host's note that it was removed.
const MAX_PLACEHOLDER_BYTES: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Likeness {
    turns: usize,
    digest: Digest,
    /// The messages after the last turn.
    trailing: Vec<Digest>,
    /// For each turn that has the user's media in it or just before it, the texts that they typed.
    beside_media: BTreeMap<usize, Vec<Digest>>,
    /// By turn and then by its place among the turn's results, each answer to a question.
    answers: BTreeMap<usize, BTreeMap<usize, Digest>>,
}

impl Likeness {
    pub(crate) fn of(messages: &[Message<'_>], reader: &Reader) -> Self {
        let (mut likeness, answers, mut follows_media) = (Self::default(), answers(messages, reader), false);
        for (index, message) in messages.iter().enumerate() {
            follows_media |= has_attachment(message);
            let Some(turn) = turn(message, reader, None) else {
                likeness.trailing.push(Digest::of([message]));
                continue;
            };
            if std::mem::take(&mut follows_media) {
                likeness
                    .beside_media
                    .insert(likeness.turns, reader.typed(message).map(Digest::text).collect());
            }
            for &(_, part) in answers.range((index, 0)..(index + 1, 0)) {
                let place = results(&message.parts[..part]).count();
                let answer = words(message.parts[part].read_texts()[0]);
                likeness.answers.entry(likeness.turns).or_default().insert(place, answer);
            }
            likeness.trailing.clear();
            likeness.digest = likeness.digest.then(turn);
            likeness.turns += 1;
        }
        likeness
    }

    /// How many of the first of `messages` are these; `None` if they begin otherwise.
    pub(crate) fn len_in(&self, messages: &[Message<'_>], reader: &Reader) -> Option<usize> {
        let (mut len, mut turns, mut digest, mut last_output) = (0, 0, Digest::default(), None);
        while turns < self.turns {
            let message = messages.get(len)?;
            len += 1;
            let typed = self.beside_media.get(&turns).filter(|_| !has_attachment(message));
            let Some(turn) = turn(message, reader, typed.map(Vec::as_slice)) else { continue };
            for (place, text) in results(&message.parts).enumerate() {
                match self.answers.get(&turns).and_then(|answers| answers.get(&place)) {
                    None => last_output = Some(text),
                    // An answer that reads as the result before it was blanked along with that, not taken back.
                    Some(answer) if *answer == words(text) || last_output == Some(text) => {}
                    Some(_) => return None,
                }
            }
            (turns, digest) = (turns + 1, digest.then(turn));
        }
        let is_trailing = |message: &&Message<'_>| self.trailing.contains(&Digest::of([*message]));
        let trailing = messages[len..].iter().take(self.trailing.len()).take_while(is_trailing).count();
        (digest == self.digest).then_some(len + trailing)
    }
}

/// How many of `messages` reach up to the user's last word.
pub(crate) fn spoken_len(messages: &[Message<'_>], reader: &Reader) -> usize {
    let typed = messages.iter().rposition(|message| reader.typed(message).next().is_some());
    typed.max(answers(messages, reader).last().map(|(message, _)| *message)).map_or(0, |last| last + 1)
}

/// The message and the position of each result that holds the user's words.
fn answers(messages: &[Message<'_>], reader: &Reader) -> BTreeSet<(usize, usize)> {
    let (mut answers, mut result) = (BTreeSet::new(), None);
    for event in reader.events(messages) {
        match event.fact {
            Fact::Called(call) => result = call.result.map(|(_, message, part)| (message, part)),
            Fact::Refused("") => {}
            Fact::Answered(..) | Fact::Refused(_) => answers.extend(result),
            _ => {}
        }
    }
    answers
}

/// The fingerprint of a turn; `None` for any other message. Given the texts that were `typed` beside media, a short
/// one that is not among them is left out.
pub(crate) fn turn(message: &Message<'_>, reader: &Reader, typed: Option<&[Digest]>) -> Option<Digest> {
    let is_placeholder = |text: &&str| {
        text.len() <= MAX_PLACEHOLDER_BYTES && typed.is_some_and(|typed| !typed.contains(&Digest::text(text)))
    };
    let parts = message.parts.iter().filter_map(|part| match (part, message.role) {
        (Part::Text { text }, Role::Assistant | Role::Checkpoint) => Some(Digest::text(text).bytes(b"said")),
        (Part::Text { .. }, Role::Tool) => Some(Digest::default()),
        (Part::ToolCall { id, name, arguments }, _) => {
            Some(Digest::text(id).bytes(name.as_bytes()).bytes(arguments.as_bytes()))
        }
        (Part::ToolResult { id, .. }, _) => Some(Digest::text(id).bytes(b"result")),
        _ => None,
    });
    parts
        .chain(reader.typed(message).filter(|text| !is_placeholder(text)).map(Digest::text))
        .reduce(Digest::then)
}

/// The fingerprint of a text without the host's reminders in it.
pub(crate) fn words(text: &str) -> Digest {
    Message::text(Role::User, text)
        .typed()
        .map(Digest::text)
        .reduce(Digest::then)
        .unwrap_or(Digest::text(text))
}

fn has_attachment(message: &Message<'_>) -> bool {
    message.role == Role::User
        && message.parts.iter().any(|part| matches!(part, Part::Media { .. }))
        && results(&message.parts).next().is_none()
}

fn results<'m>(parts: &'m [Part<'_>]) -> impl Iterator<Item = &'m str> {
    parts
        .iter()
        .filter_map(|part| if let Part::ToolResult { text, .. } = part { Some(text.as_ref()) } else { None })
}
