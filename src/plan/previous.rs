//! The checkpoint in force, and the turns that came with it.

use crate::checkpoint::{Block, Checkpoint, Entry, Number, ReadError, Sections, Summary};
use crate::transcript::{Message, Part, Role, View};

pub(crate) struct Previous {
    pub(crate) index: usize,
    pub(crate) checkpoint: Checkpoint,
    pub(crate) warning: Option<String>,
}

impl Previous {
    /// The last message that the host marks, or else the first one if it reads as a checkpoint.
    pub(crate) fn find(view: &View<'_>, sections: &Sections) -> Option<Self> {
        let marked = view.messages().iter().rposition(|message| message.role() == Role::Checkpoint);
        let index = marked.unwrap_or(view.start());
        let message = view.messages().get(index).filter(|message| message.role() != Role::Tool)?;
        let text = message.texts().next().unwrap_or_default();
        let warning = match Checkpoint::read(text) {
            Ok(checkpoint) => return Some(Self { index, checkpoint, warning: None }),
            Err(ReadError::NotACheckpoint) if marked.is_none() => return None,
            Err(ReadError::NotACheckpoint) if text.trim().is_empty() => {
                Some("the previous summary is encrypted, so it could not be carried".to_owned())
            }
            Err(ReadError::NotACheckpoint) => None,
            Err(cause) => Some(format!("the previous checkpoint is carried as prose: {cause}")),
        };
        Some(Self { index, checkpoint: Checkpoint::new(1, Summary::from_prose(sections, text)), warning })
    }

    /// The turns that the checkpoint held as text, and whatever a host merged into its message.
    pub(crate) fn turns(&self, view: &View<'_>) -> Vec<Message<'static>> {
        let held = self.checkpoint.entries(Block::Recent).iter().map(revive);
        let merged = view.messages().get(self.index).into_iter().flat_map(|message| message.texts().skip(1));
        held.chain(merged.map(|text| Message::text(Role::User, text.to_owned()))).collect()
    }

    /// How many of the messages after the checkpoint its prose already covers.
    pub(crate) fn covered(&self, following: &[Message<'_>]) -> usize {
        let header = self.checkpoint.header();
        let kept = header.get(Number::Kept).and_then(|kept| usize::try_from(kept).ok()).unwrap_or(0);
        let last = kept.checked_sub(1).and_then(|last| following.get(last));
        if last.is_some_and(|last| header.get(Number::Through) == Some(fingerprint(last))) { kept } else { 0 }
    }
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
