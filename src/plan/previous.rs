//! The checkpoint in force, and the turns that came with it.

use crate::checkpoint::{Block, Checkpoint, Entry, Number, ReadError, Sections, Summary};
use crate::forecast::native;
use crate::transcript::{Agent, Message, Part, Role, View};

pub(crate) const ENCRYPTED: &str = "the previous summary is encrypted, so it could not be carried";

/// Who wrote a summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Ours,
    Agent,
    /// It stands inside a reply, and covers all before it.
    Provider,
}

pub(crate) struct Previous {
    pub(crate) index: usize,
    pub(crate) origin: Origin,
    pub(crate) checkpoint: Checkpoint,
    /// How many of the turns that it holds as text we put there. A host's wrapper may add its own.
    pub(crate) own_turns: usize,
    pub(crate) warning: Option<String>,
}

impl Previous {
    /// The last summary that the host marks or the provider wrote, or else the first message if it reads as one.
    pub(crate) fn find(view: &View<'_>, sections: &Sections) -> Option<Self> {
        let messages = view.messages();
        let marked = messages
            .iter()
            .rposition(|each| each.role() == Role::Checkpoint || native::replaces_earlier(each));
        let index = marked.unwrap_or(view.start());
        let message = messages.get(index).filter(|message| message.role() != Role::Tool)?;
        let from_prose = |text, origin, warning| {
            Some(Self {
                index,
                origin,
                own_turns: 0,
                checkpoint: Checkpoint::new(1, Summary::from_prose(sections, text)),
                warning,
            })
        };
        if native::replaces_earlier(message) {
            return from_prose(native::summary(message)?, Origin::Provider, None);
        }
        let text = summary_text(message).unwrap_or_default();
        let warning = match Checkpoint::read(text) {
            Ok(checkpoint) => {
                let is_ours = checkpoint.header().get(Number::Kept).is_some();
                let origin = if is_ours { Origin::Ours } else { Origin::Agent };
                let is_wrapped = text.trim_end().ends_with("</conversation-checkpoint>");
                let own_turns =
                    if is_ours && !is_wrapped { checkpoint.entries(Block::Recent).len() } else { 0 };
                return Some(Self { index, origin, checkpoint, own_turns, warning: None });
            }
            Err(ReadError::NotACheckpoint) if marked.is_none() && !Agent::opens_summary(text) => return None,
            Err(ReadError::NotACheckpoint) => text.trim().is_empty().then(|| ENCRYPTED.to_owned()),
            Err(cause) => Some(format!("the previous checkpoint is carried as prose: {cause}")),
        };
        from_prose(text, Origin::Agent, warning)
    }

    /// The index of the first message that the summary does not stand for.
    pub(crate) fn next_turn(&self) -> usize {
        self.index + usize::from(self.origin != Origin::Provider)
    }

    /// The turns that the checkpoint held as text, and whatever a host merged into its message.
    pub(crate) fn turns(&self, view: &View<'_>) -> Vec<Message<'static>> {
        let held = self.checkpoint.entries(Block::Recent).iter().map(revive);
        let message = view.messages().get(self.index).filter(|_| self.origin != Origin::Provider);
        let merged = message
            .into_iter()
            .flat_map(|message| message.texts().filter(|text| Some(*text) != summary_text(message)));
        held.chain(merged.map(|text| Message::text(Role::User, text.to_owned()))).collect()
    }

    pub(crate) fn held_turns(&self) -> usize {
        self.checkpoint.entries(Block::Recent).len()
    }

    /// Whether its blocks have taken in the kept messages too.
    pub(crate) fn is_covering(&self) -> bool {
        self.checkpoint.header().get(Number::Covered) == Some(1)
    }

    /// How many of the messages after the checkpoint its prose already covers.
    pub(crate) fn covered(&self, following: &[Message<'_>]) -> usize {
        let header = self.checkpoint.header();
        let kept = header.get(Number::Kept).and_then(|kept| usize::try_from(kept).ok()).unwrap_or(0);
        let last = kept.checked_sub(1).and_then(|last| following.get(last));
        if last.is_some_and(|last| header.get(Number::Through) == Some(fingerprint(last))) { kept } else { 0 }
    }
}

/// A host may put its reminders before the summary, in the same message.
fn summary_text<'m>(message: &'m Message<'_>) -> Option<&'m str> {
    message.texts().find(|text| Agent::opens_summary(text)).or(message.texts().next())
}

/// Detects that the last kept message was replaced, by an undo or by a host that does not keep messages.
pub(crate) fn fingerprint(message: &Message<'_>) -> u64 {
    let texts = message.parts().iter().filter_map(|part| match part {
        Part::Text { text, .. } => Some(text),
        Part::ToolCall { id, .. } | Part::ToolResult { id, .. } => Some(id),
        _ => None,
    });
    let hash = |hash: u32, byte| hash.wrapping_mul(16_777_619) ^ u32::from(byte);
    texts.flat_map(|text| text.bytes()).fold(1, hash).into()
}

/// Turns an entry back into a message. Held turns have no call ids, so calls and results pair by name and order.
fn revive(entry: &Entry) -> Message<'static> {
    let text = entry.text().to_owned();
    let (kind, tool) = entry.label().split_once(' ').unwrap_or((entry.label(), ""));
    let id = format!("held-{tool}");
    match kind {
        "User" => Message::text(Role::User, text),
        "Assistant" => Message::text(Role::Assistant, text),
        "Call" => Message::new(Role::Assistant, [Part::tool_call(id, tool.to_owned(), text)]),
        "Result" | "Failure" => Message::new(Role::Tool, [Part::tool_result(id, text, kind == "Failure")]),
        _ => Message::text(Role::Injected, text),
    }
}
