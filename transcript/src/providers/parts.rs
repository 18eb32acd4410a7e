//! The parts of the message that is being read.

use std::fmt;

use crate::{Agent, Message, Part, Role};

/// A system message with one of these, or with no content at all, configures the request.
const TOOL_CHANGES: [&str; 6] = [
    "tool_addition",
    "tool_removal",
    "toolAddition",
    "toolRemoval",
    "additional_tools",
    "configuration_update",
];

/// Collects a message's parts. To edit one, it also collects the JSON pointer of each.
#[derive(Default)]
pub(super) struct Parts<'a> {
    parts: Vec<Part<'a>>,
    pub(super) pointers: Option<Vec<String>>,
}

impl<'a> Parts<'a> {
    pub(super) fn with_pointers() -> Self {
        Self { parts: Vec::new(), pointers: Some(Vec::new()) }
    }

    pub(super) fn push(&mut self, part: Part<'a>, pointer: fmt::Arguments<'_>) {
        // Most messages have one part, and a vector would start with room for four.
        self.parts.reserve_exact(usize::from(self.parts.is_empty()));
        self.parts.push(part);
        if let Some(pointers) = &mut self.pointers {
            pointers.push(pointer.to_string());
        }
    }

    /// The message of the parts so far. Under the user role, what they hold tells who is speaking.
    pub(super) fn message(&mut self, role: Role) -> Message<'a> {
        let mut message = Message::new(role, std::mem::take(&mut self.parts));
        if role == Role::User {
            let has_result = message.parts.iter().any(|part| matches!(part, Part::ToolResult { .. }));
            let only_text = message.parts.iter().all(|part| matches!(part, Part::Text { .. }));
            if has_result && message.texts().next().is_none() {
                message.role = Role::Tool;
            } else if only_text && !message.texts().any(|text| Agent::default().has_words(text)) {
                message.role = Role::Injected;
            }
        }
        let changes_tools = |part: &Part<'_>| matches!(part, Part::Opaque { kind, .. } if TOOL_CHANGES.contains(&kind.as_ref()));
        message.standing =
            role == Role::System && (message.parts.is_empty() || message.parts.iter().any(changes_tools));
        message
    }
}
