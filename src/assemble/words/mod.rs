//! What the person typed, carried verbatim from round to round.

mod answers;
mod passage;
mod ration;
mod rules;

use std::collections::HashSet;

use crate::checkpoint::{Block, Checkpoint, Entry};
use crate::forecast::meter::Meter;
use crate::render::clip::Clipper;
use crate::render::redactor::Redactor;
use crate::tools::{Tools, ends_turn, steps};
use crate::transcript::{Message, Part, Role};

pub(crate) use rules::{has_firm_rule, sentence};

/// A message up to this long, such as "hi", "go on" or a slash command, says nothing of the goal.
pub(crate) const SMALL_TALK_BYTES: usize = 16;

const MAX_SETTING_BYTES: usize = 720;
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
        tools: &Tools,
        redactor: &Redactor,
    ) -> Self {
        let carried = |block| previous.map_or(&[][..], |previous| previous.entries(block));
        let answered = last_finished_reply(messages.iter().chain(kept));
        let entry = |is_open, setting: &str, text: &str| {
            Entry::new([if is_open { OPEN } else { EARLIER }, setting].concat(), redactor.apply(text))
        };
        let clipper = Clipper::new(redactor, 0);
        let answering =
            |question: &str| format!(", answering \"{}\"", clipper.line(question, MAX_SETTING_BYTES));

        let old = carried(Block::UserWords).iter();
        let mut said: Vec<Entry> =
            old.map(|old| entry(is_open(old) && answered.is_none(), setting(old), old.text())).collect();
        let mut pinned = carried(Block::Pinned).to_vec();
        let (mut steps, mut reply) = (steps(messages).into_iter().peekable(), None);
        for (index, message) in messages.iter().enumerate() {
            let is_open = answered < Some(index);
            if message.is_pinned() {
                pinned.push(Entry::new("", message.texts().collect::<Vec<_>>().join("\n")));
            } else if message.role() == Role::User {
                let typed = message.typed().collect::<Vec<_>>().join("\n");
                let speaker = message.speaker().map(|name| format!(", from {}", clipper.line(name, 80)));
                let question = reply.take().and_then(|reply| answers::question(reply, &typed)).map(answering);
                let attached = attachments(message)
                    .map(|types| format!(", with attached {}", clipper.line(&types, 120)));
                let text = if typed.is_empty() && attached.is_some() { "(no text)" } else { &typed };
                said.push(entry(
                    is_open,
                    &[speaker, attached, question].into_iter().flatten().collect::<String>(),
                    text,
                ));
            } else if message.role() == Role::Assistant {
                reply = message.texts().last().filter(|_| ends_turn(message, messages.get(index + 1)));
            }
            while let Some(step) = steps.next_if(|step| step.message == index) {
                for (question, answer) in answers::through_tool(&step, tools.kind(step.name)) {
                    said.push(entry(is_open, &answering(&question), &answer));
                }
                if let Some(words) = answers::with_refusal(&step) {
                    said.push(entry(
                        is_open,
                        &format!(", refusing {}", clipper.call(&step, tools, 80)),
                        words,
                    ));
                }
            }
        }
        Self {
            said: latest_of_each(said),
            pinned: latest_of_each(pinned),
            omitted_before: previous.map_or(0, |previous| previous.omitted(Block::UserWords)),
        }
    }

    pub(crate) fn omitted_before(&self) -> u64 {
        self.omitted_before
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

/// The types of what the person attached. Media after a result came from the tool.
fn attachments(message: &Message) -> Option<String> {
    let own = message.parts().iter().take_while(|part| !matches!(part, Part::ToolResult { .. }));
    let types = own.filter_map(|part| match part {
        Part::Media { media_type, .. } => Some(media_type.as_ref()),
        Part::Opaque { kind, text, .. } if !text.is_empty() => Some(kind.as_ref()),
        Part::Text { text, .. } if text.starts_with("<file_content path=") => text.split(['<', '>']).nth(1),
        _ => None,
    });
    Some(types.collect::<Vec<_>>().join(" and ")).filter(|types| !types.is_empty())
}

fn is_open(entry: &Entry) -> bool {
    entry.label().starts_with(OPEN)
}

/// What a label says after its first word.
fn setting(entry: &Entry) -> &str {
    entry.label().find(',').map_or("", |comma| &entry.label()[comma..])
}

fn latest_of_each(entries: Vec<Entry>) -> Vec<Entry> {
    let mut seen = HashSet::new();
    let is_latest: Vec<bool> = entries
        .iter()
        .rev()
        .map(|entry| !entry.text().is_empty() && seen.insert((setting(entry), entry.text())))
        .collect();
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
