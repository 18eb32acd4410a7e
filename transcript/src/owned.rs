//! A view that borrows nothing, for work that outlives the host's borrow.

use std::borrow::Cow;

use crate::{Message, Part, View};

impl View<'_> {
    /// A copy that owns its text, for another thread. It forgets the history that it was projected from.
    #[must_use]
    pub fn into_owned(self) -> View<'static> {
        View {
            messages: self.messages.into_iter().map(message).collect(),
            system: own(self.system),
            tools: own(self.tools),
            model: self.model.map(own),
            max_output_tokens: self.max_output_tokens,
            numbers: Vec::new(),
            projection: None,
        }
    }
}

fn message(message: Message<'_>) -> Message<'static> {
    let Message { role, parts, usage, model, aborted, pinned } = message;
    Message {
        parts: parts.into_iter().map(part).collect(),
        model: model.map(own),
        role,
        usage,
        aborted,
        pinned,
    }
}

fn part(part: Part<'_>) -> Part<'static> {
    match part {
        Part::Text { text } => Part::Text { text: own(text) },
        Part::Reasoning { text, binding } => Part::Reasoning { text: own(text), binding },
        Part::ToolCall { id, name, arguments } => {
            Part::ToolCall { id: own(id), name: own(name), arguments: own(arguments) }
        }
        Part::ToolResult { id, text, is_error } => {
            Part::ToolResult { id: own(id), text: own(text), is_error }
        }
        Part::Media { media_type, pixels } => Part::Media { media_type: own(media_type), pixels },
        Part::Opaque { kind } => Part::Opaque { kind: own(kind) },
    }
}

fn own(text: Cow<'_, str>) -> Cow<'static, str> {
    text.into_owned().into()
}
