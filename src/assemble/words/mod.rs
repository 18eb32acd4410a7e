//! What the person typed, carried verbatim from round to round.

mod passage;
mod ration;
mod rules;

use std::collections::HashSet;

use crate::checkpoint::{Block, Checkpoint, Entry};
use crate::forecast::meter::Meter;
use crate::render::redactor::Redactor;
use crate::tools::ends_turn;
use crate::transcript::{Message, Role};

pub(crate) use rules::sentence;

/// A message up to this long, such as "hi", "go on" or a slash command, says nothing of the goal.
pub(crate) const SMALL_TALK_BYTES: usize = 16;

const EARLIER: &str = "earlier";
const OPEN: &str = "open";

/// The user's messages and the pinned texts of all rounds so far, oldest first.
#[derive(Clone, Debug)]
pub(crate) struct Words {
    said: Vec<Entry>,
    pinned: Vec<Entry>,
    omitted_before: u64,
}

impl Words {
    /// `kept` follows `messages`. Its words stay where they are, but a reply in it answers a request.
    pub(crate) fn gather(
        messages: &[Message],
        kept: &[Message],
        previous: Option<&Checkpoint>,
        redactor: &Redactor,
    ) -> Self {
        let carried = |block| previous.map_or(&[][..], |previous| previous.entries(block));
        let answered = last_finished_reply(messages.iter().chain(kept));
        let entry =
            |is_open, text: &str| Entry::new(if is_open { OPEN } else { EARLIER }, redactor.apply(text));

        let mut said: Vec<Entry> = carried(Block::UserWords)
            .iter()
            .map(|old| entry(old.label() == OPEN && answered.is_none(), old.text()))
            .collect();
        let mut pinned = carried(Block::Pinned).to_vec();
        for (index, message) in messages.iter().enumerate() {
            if message.is_pinned() {
                pinned.push(Entry::new("", message.texts().collect::<Vec<_>>().join("\n")));
            } else if message.role() == Role::User {
                said.push(entry(answered < Some(index), &message.typed().collect::<Vec<_>>().join("\n")));
            }
        }
        Self {
            said: latest_of_each(said),
            pinned: latest_of_each(pinned),
            omitted_before: previous.map_or(0, |previous| previous.omitted(Block::UserWords)),
        }
    }

    pub(crate) fn pinned(&self) -> Vec<Entry> {
        self.pinned.clone()
    }

    /// The entries that fit, and how many messages all rounds together have had to leave out.
    pub(crate) fn block(&self, budget_tokens: u64, meter: &Meter) -> (Vec<Entry>, u64) {
        let entries = ration::fit(&self.said, budget_tokens, meter);
        let omitted = self.omitted_before.saturating_add((self.said.len() - entries.len()) as u64);
        (entries, omitted)
    }
}

fn latest_of_each(entries: Vec<Entry>) -> Vec<Entry> {
    let mut seen = HashSet::new();
    let is_latest: Vec<bool> =
        entries.iter().rev().map(|entry| !entry.text().is_empty() && seen.insert(entry.text())).collect();
    entries
        .into_iter()
        .zip(is_latest.into_iter().rev())
        .filter_map(|(entry, keep)| keep.then_some(entry))
        .collect()
}

fn last_finished_reply<'m>(messages: impl Iterator<Item = &'m Message<'m>> + Clone) -> Option<usize> {
    let following = messages.clone().skip(1).map(Some).chain([None]);
    let replies =
        messages.zip(following).enumerate().filter(|(_, (message, next))| ends_turn(message, *next));
    replies.map(|(index, _)| index).last()
}

#[cfg(test)]
mod tests;
