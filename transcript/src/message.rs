use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use smart_compaction_overflow::Usage;

use crate::profile::{Agent, Meaning, spans};

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// The system prompt, or a developer message.
    System,
    /// The person. The message may hold tool results beside their text.
    User,
    /// Text that the host sent under the user role. It never counts as the user's word.
    Injected,
    /// The model.
    Assistant,
    /// Tool results.
    Tool,
    /// A summary of earlier turns, which the host or the log marks as such.
    Checkpoint,
}

/// What a provider ties a piece of reasoning to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Binding {
    /// Nothing: it is plain text.
    Free,
    /// The message after it, as with an encrypted Responses item.
    Next,
    /// Everything before it, as with signed Anthropic thinking. Any earlier edit makes it invalid.
    Prefix,
}

/// One piece of a message. Build parts with the functions below.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Part<'a> {
    /// Plain text.
    #[non_exhaustive]
    Text {
        /// The text.
        text: Cow<'a, str>,
    },
    /// The model's reasoning.
    #[non_exhaustive]
    Reasoning {
        /// What is readable of it; never a signature or encrypted content.
        text: Cow<'a, str>,
        /// What the provider ties it to.
        binding: Binding,
    },
    /// A call of a tool.
    #[non_exhaustive]
    ToolCall {
        /// The id that its result repeats.
        id: Cow<'a, str>,
        /// The tool's name.
        name: Cow<'a, str>,
        /// The arguments: JSON text, or raw text for a free-form tool.
        arguments: Cow<'a, str>,
    },
    /// The result of a call.
    #[non_exhaustive]
    ToolResult {
        /// The id of its call.
        id: Cow<'a, str>,
        /// The text of the result. Its images follow as [`Part::Media`].
        text: Cow<'a, str>,
        /// Whether the host flagged it as an error.
        is_error: bool,
        /// The exit code of a command that ran and failed, where a log holds it outside the text.
        exit_code: Option<i32>,
    },
    /// An image, a document or a recording.
    #[non_exhaustive]
    Media {
        /// The media type, such as `image/png`.
        media_type: Cow<'a, str>,
        /// Width and height, where they are known.
        pixels: Option<(u32, u32)>,
        /// The pages of a document; 1 where they are not known.
        pages: u32,
    },
    /// A call that the host does not answer, its result, or both: the provider ran it, or another tool did.
    #[non_exhaustive]
    Hosted {
        /// The provider's name for the block.
        kind: Cow<'a, str>,
        /// What ties a result to its call.
        id: Cow<'a, str>,
        /// The tool's name; empty in a result that stands apart from its call.
        name: Cow<'a, str>,
        /// The arguments.
        arguments: Cow<'a, str>,
        /// What is readable of the result; `None` in a call that stands apart from its result.
        output: Option<Cow<'a, str>>,
        /// Whether the call failed.
        is_error: bool,
    },
    /// Provider data that is never edited.
    #[non_exhaustive]
    Opaque {
        /// The provider's name for it.
        kind: Cow<'a, str>,
        /// What the model can read of it.
        text: Cow<'a, str>,
    },
}

/// The kind of a call that another tool made. The model never saw it.
const NESTED_CALL: &str = "nested_call";

impl<'a> Part<'a> {
    /// Plain text.
    pub fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self::Text { text: text.into() }
    }

    /// The readable text of the model's reasoning.
    pub fn reasoning(text: impl Into<Cow<'a, str>>, binding: Binding) -> Self {
        Self::Reasoning { text: text.into(), binding }
    }

    /// A call of a tool, with its arguments as JSON text.
    pub fn tool_call(
        id: impl Into<Cow<'a, str>>,
        name: impl Into<Cow<'a, str>>,
        arguments: impl Into<Cow<'a, str>>,
    ) -> Self {
        Self::ToolCall { id: id.into(), name: name.into(), arguments: arguments.into() }
    }

    /// The result of the call with this id.
    pub fn tool_result(id: impl Into<Cow<'a, str>>, text: impl Into<Cow<'a, str>>, is_error: bool) -> Self {
        Self::ToolResult { id: id.into(), text: text.into(), is_error, exit_code: None }
    }

    /// An image or other media, with its width and height where they are known.
    pub fn media(media_type: impl Into<Cow<'a, str>>, pixels: Option<(u32, u32)>) -> Self {
        Self::Media { media_type: media_type.into(), pixels, pages: 1 }
    }

    /// Provider data that must stay as it is.
    pub fn opaque(kind: impl Into<Cow<'a, str>>) -> Self {
        Self::readable(kind, "")
    }

    /// Provider data that must stay as it is, and whose `text` is measured, summarised and searched.
    pub fn readable(kind: impl Into<Cow<'a, str>>, text: impl Into<Cow<'a, str>>) -> Self {
        Self::Opaque { kind: kind.into(), text: text.into() }
    }

    /// A call that a tool made by itself, to follow that tool's result. It takes no room in the request.
    pub fn nested_call(
        name: impl Into<Cow<'a, str>>,
        arguments: impl Into<Cow<'a, str>>,
        is_error: bool,
    ) -> Self {
        let (kind, id, output) = (NESTED_CALL.into(), "".into(), Some("".into()));
        Self::Hosted { kind, id, name: name.into(), arguments: arguments.into(), output, is_error }
    }

    /// The texts that the model reads in this part.
    pub fn read_texts(&self) -> [&str; 2] {
        match self {
            Self::Text { text } | Self::Reasoning { text, .. } => [text, ""],
            Self::ToolResult { text, .. } | Self::Opaque { text, .. } => [text, ""],
            Self::ToolCall { name, arguments, .. } => [name, arguments],
            Self::Hosted { kind, arguments, output, .. } if kind != NESTED_CALL => {
                [arguments, output.as_deref().unwrap_or_default()]
            }
            Self::Hosted { .. } | Self::Media { .. } => ["", ""],
        }
    }
}

/// The first second of the year 10000.
const END_OF_TIME: i64 = 253_402_300_800;

/// A borrowed view of one of the host's messages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message<'a> {
    pub(crate) role: Role,
    pub(crate) parts: Vec<Part<'a>>,
    pub(crate) usage: Option<Usage>,
    pub(crate) model: Option<Cow<'a, str>>,
    pub(crate) speaker: Option<Cow<'a, str>>,
    pub(crate) time: Option<i64>,
    pub(crate) rewound: bool,
    /// On a message that is not a reply: the reply to it was stopped before its first word.
    pub(crate) aborted: bool,
    pub(crate) pinned: bool,
    pub(crate) standing: bool,
}

impl<'a> Message<'a> {
    /// A message of these parts. Edits name a part by its position here.
    pub fn new(role: Role, parts: impl IntoIterator<Item = Part<'a>>) -> Self {
        let parts = parts.into_iter().collect();
        Self {
            role,
            parts,
            usage: None,
            model: None,
            speaker: None,
            time: None,
            rewound: false,
            aborted: false,
            pinned: false,
            standing: false,
        }
    }

    /// A message of one text part.
    pub fn text(role: Role, text: impl Into<Cow<'a, str>>) -> Self {
        Self::new(role, [Part::text(text)])
    }

    /// Adds what the provider reported for the request that this reply answered.
    #[must_use]
    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage: Some(usage), ..self }
    }

    /// Names the model that wrote this reply.
    #[must_use]
    pub fn with_model(self, model: impl Into<Cow<'a, str>>) -> Self {
        Self { model: Some(model.into()), ..self }
    }

    /// Names the person who wrote this message, where several take part.
    #[must_use]
    pub fn with_speaker(self, name: impl Into<Cow<'a, str>>) -> Self {
        Self { speaker: Some(name.into()), ..self }
    }

    /// Says when the message was written. Zero, and a count so large that it must be of milliseconds, mean unknown.
    #[must_use]
    pub fn with_time(self, unix_seconds: i64) -> Self {
        Self { time: (1..END_OF_TIME).contains(&unix_seconds).then_some(unix_seconds), ..self }
    }

    /// Marks a turn that was taken back, or that stands on an abandoned branch. It belongs only in a history that
    /// recall searches.
    #[must_use]
    pub fn rewound(self) -> Self {
        Self { rewound: true, ..self }
    }

    /// Marks a reply that was cancelled or failed before its end.
    #[must_use]
    pub fn aborted(self) -> Self {
        Self { aborted: true, ..self }
    }

    /// Marks the text to be carried whole through every checkpoint.
    #[must_use]
    pub fn pinned(self) -> Self {
        Self { pinned: true, ..self }
    }

    /// Who the message is from.
    pub fn role(&self) -> Role {
        self.role
    }

    /// The parts, in order.
    pub fn parts(&self) -> &[Part<'a>] {
        &self.parts
    }

    /// What the provider reported for the request that this reply answered.
    pub fn usage(&self) -> Option<Usage> {
        self.usage
    }

    /// The model that wrote this reply.
    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// The person who wrote this message, where the host names them.
    pub fn speaker(&self) -> Option<&str> {
        self.speaker.as_deref()
    }

    /// When the message was written, in seconds since 1970, where its source says so.
    pub fn time(&self) -> Option<i64> {
        self.time
    }

    /// Whether the turn was taken back, or stands on an abandoned branch.
    pub fn is_rewound(&self) -> bool {
        self.rewound
    }

    /// Whether the message configures the request, as added tools do, or is an encrypted summary. A compaction
    /// leaves it standing, just after the checkpoint.
    pub fn is_standing(&self) -> bool {
        self.standing
    }

    /// Whether the reply was cancelled or failed before its end.
    pub fn is_aborted(&self) -> bool {
        self.aborted && self.role == Role::Assistant
    }

    /// Whether the text is carried whole through every checkpoint.
    pub fn is_pinned(&self) -> bool {
        self.pinned
    }

    /// The text parts, in order.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Text { text } => Some(text.as_ref()),
            _ => None,
        })
    }

    /// The text of a user message, less the wrappers that many hosts share. A [`Reader`](crate::events::Reader)
    /// knows each agent's own too.
    pub fn typed(&self) -> impl Iterator<Item = &str> {
        let texts = self.texts().filter(|_| self.role == Role::User);
        let spans = texts.flat_map(|text| spans(text, &Vec::from_iter(Agent::default().host_text())));
        spans.filter_map(|(meaning, text)| (meaning == Meaning::Words).then_some(text))
    }
}
