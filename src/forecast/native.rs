//! A summary that the provider wrote into the history. The provider reads nothing that stands before it.

use crate::transcript::{Message, Part, Role, View};

/// Its text, which is empty where it is encrypted.
pub(crate) fn summary<'m>(message: &'m Message<'_>) -> Option<&'m str> {
    message.parts().iter().find_map(|part| match part {
        Part::Opaque { kind, text, .. } if kind == "compaction" || kind == "compaction_summary" => {
            Some(text.as_ref())
        }
        _ => None,
    })
}

/// Whether this is Anthropic's block, with a summary in it. OpenAI's item leaves the messages before it in view.
pub(crate) fn replaces_earlier(message: &Message<'_>) -> bool {
    message.role() == Role::Assistant && summary(message).is_some_and(|text| !text.is_empty())
}

/// The index of the first message that the provider reads, after the system prompt.
pub(crate) fn first_read(view: &View<'_>) -> usize {
    view.messages().iter().rposition(replaces_earlier).unwrap_or(view.start())
}
