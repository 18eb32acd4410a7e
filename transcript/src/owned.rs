//! Copies of messages that own their text, or that borrow it from another copy.

use std::borrow::Cow;

use crate::{Message, Part, View};

impl View<'_> {
    /// A copy that owns its text, for another thread.
    #[must_use]
    pub fn to_owned_view(&self) -> View<'static> {
        let own = |text: &str| Cow::Owned(text.to_owned());
        let copy = |messages: &[Message<'_>]| -> Vec<_> {
            messages.iter().map(|message| message.copied(own)).collect()
        };
        View {
            messages: copy(&self.messages).into(),
            earlier: copy(&self.earlier).into(),
            earlier_numbers: self.earlier_numbers.clone(),
            agent: self.agent,
            system: own(&self.system),
            tools: own(&self.tools),
            model: self.model().map(own),
            max_output_tokens: self.max_output_tokens,
            warnings: self.warnings.clone(),
            numbers: self.numbers.clone(),
            projection: self.projection.as_ref().map(|projection| projection.copied(copy).into()),
        }
    }
}

impl Message<'_> {
    pub(crate) fn copied<'s, 't>(&'s self, copy: impl Fn(&'s str) -> Cow<'t, str> + Copy) -> Message<'t> {
        let parts = self.parts.iter().map(|part| match part {
            Part::Text { text } => Part::text(copy(text)),
            Part::Reasoning { text, binding } => Part::reasoning(copy(text), *binding),
            Part::ToolCall { id, name, arguments } => Part::tool_call(copy(id), copy(name), copy(arguments)),
            Part::ToolResult { id, text, is_error, exit_code } => Part::ToolResult {
                id: copy(id),
                text: copy(text),
                is_error: *is_error,
                exit_code: *exit_code,
            },
            Part::Media { media_type, pixels, pages } => {
                Part::Media { media_type: copy(media_type), pixels: *pixels, pages: *pages }
            }
            Part::Hosted { kind, id, name, arguments, output, is_error } => Part::Hosted {
                kind: copy(kind),
                id: copy(id),
                name: copy(name),
                arguments: copy(arguments),
                output: output.as_deref().map(copy),
                is_error: *is_error,
            },
            Part::Opaque { kind, text } => Part::readable(copy(kind), copy(text)),
        });
        let Self { role, usage, time, rewound, aborted, pinned, standing, .. } = *self;
        let (model, speaker) = (self.model().map(copy), self.speaker().map(copy));
        Message {
            parts: parts.collect(),
            model,
            speaker,
            role,
            usage,
            time,
            rewound,
            aborted,
            pinned,
            standing,
        }
    }
}
