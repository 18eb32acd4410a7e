//! The host's messages: in the protocol's own shape, or as a provider's request body.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use smart_compaction::overflow::Usage;
use smart_compaction::transcript::{Binding, Edit, Log, Message, Part, Role, View};
use smart_compaction::{Compaction, Outgoing};

use super::failure::{Code, Failure};
use crate::arguments::set;

/// How the host gets its new history.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Change {
    Edits(Vec<Edit>),
    History(Vec<Value>),
}

/// Where a request's messages come from.
pub(super) enum Source {
    Conversation(Conversation),
    Body(Box<RawValue>),
    File(crate::input::Input),
}

impl Source {
    pub(super) fn new(
        conversation: Option<Conversation>,
        body: Option<Box<RawValue>>,
    ) -> Result<Self, Failure> {
        match (conversation, body) {
            (Some(conversation), None) => Ok(Self::Conversation(conversation)),
            (None, Some(body)) => Ok(Self::Body(body)),
            _ => Err(Failure::new(Code::BadRequest, "params need either `conversation` or `body`")),
        }
    }

    pub(super) fn read(&self) -> Result<Input<'_>, Failure> {
        Ok(match self {
            Self::Conversation(conversation) => Input::Conversation(conversation),
            Self::Body(body) => Input::Body(Log::read(body.get())?),
            Self::File(file) => {
                Input::Body(file.log().map_err(|cause| Failure::new(Code::BadRequest, cause))?)
            }
        })
    }
}

pub(super) enum Input<'a> {
    Conversation(&'a Conversation),
    Body(Log<'a>),
}

impl Input<'_> {
    pub(super) fn view(&self) -> View<'_> {
        match self {
            Self::Conversation(conversation) => conversation.view(),
            Self::Body(log) => log.view(),
        }
    }

    /// With a log's earlier rounds.
    pub(super) fn whole(&self) -> View<'_> {
        match self {
            Self::Conversation(conversation) => conversation.view(),
            Self::Body(log) => log.whole(),
        }
    }

    pub(super) fn projection(&self, outgoing: &Outgoing) -> Result<Change, Failure> {
        Ok(match self {
            Self::Conversation(_) => Change::Edits(outgoing.edits().to_vec()),
            Self::Body(log) => Change::History(log.projected_history(outgoing)?),
        })
    }

    pub(super) fn change(&self, compaction: &Compaction) -> Result<Change, Failure> {
        Ok(match self {
            Self::Conversation(conversation) => Change::Edits(compaction.edits(&conversation.view())?),
            Self::Body(log) => Change::History(log.history_after(compaction)?),
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Conversation {
    messages: Vec<HostMessage>,
    system: Option<String>,
    tools: Option<Box<RawValue>>,
    model: Option<String>,
    numbers: Option<Vec<usize>>,
    #[serde(default)]
    earlier: Vec<HostMessage>,
}

impl Conversation {
    fn view(&self) -> View<'_> {
        let view = View::new(self.messages.iter().map(HostMessage::view))
            .with_earlier(self.earlier.iter().map(HostMessage::view))
            .with_system(self.system.as_deref().unwrap_or_default())
            .with_tools(self.tools.as_deref().map_or("", RawValue::get));
        let view = set(view, self.numbers.clone(), View::with_numbers);
        set(view, self.model.as_deref(), View::with_model)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HostMessage {
    role: Role,
    parts: Vec<HostPart>,
    usage: Option<Usage>,
    speaker: Option<String>,
    time: Option<f64>,
    #[serde(default)]
    rewound: bool,
    model: Option<String>,
    #[serde(default)]
    aborted: bool,
    #[serde(default)]
    pinned: bool,
}

impl HostMessage {
    fn view(&self) -> Message<'_> {
        let mut message = Message::new(self.role, self.parts.iter().map(HostPart::view));
        message = set(message, self.usage, Message::with_usage);
        message = set(message, self.model.as_deref(), Message::with_model);
        message = set(message, self.speaker.as_deref(), Message::with_speaker);
        message = set(message, self.time.map(|seconds| seconds as i64), Message::with_time);
        if self.rewound {
            message = message.rewound();
        }
        if self.aborted {
            message = message.aborted();
        }
        if self.pinned { message.pinned() } else { message }
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
enum HostPart {
    Text {
        text: String,
    },
    Reasoning {
        text: String,
        bound_to: Option<BoundTo>,
    },
    ToolCall {
        id: String,
        name: String,
        arguments: String,
    },
    ToolResult {
        id: String,
        text: String,
        #[serde(default)]
        is_error: bool,
    },
    Media {
        media_type: String,
        pixels: Option<(u32, u32)>,
    },
    Opaque {
        kind: String,
        #[serde(default)]
        text: String,
    },
    NestedCall {
        name: String,
        arguments: String,
        #[serde(default)]
        is_error: bool,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum BoundTo {
    Next,
    Prefix,
}

impl HostPart {
    fn view(&self) -> Part<'_> {
        match self {
            Self::Text { text } => Part::text(text),
            Self::Reasoning { text, bound_to: None } => Part::reasoning(text, Binding::Free),
            Self::Reasoning { text, bound_to: Some(BoundTo::Next) } => Part::reasoning(text, Binding::Next),
            Self::Reasoning { text, bound_to: Some(BoundTo::Prefix) } => {
                Part::reasoning(text, Binding::Prefix)
            }
            Self::ToolCall { id, name, arguments } => Part::tool_call(id, name, arguments),
            Self::ToolResult { id, text, is_error } => Part::tool_result(id, text, *is_error),
            Self::Media { media_type, pixels } => Part::media(media_type, *pixels),
            Self::Opaque { kind, text } => Part::readable(kind, text),
            Self::NestedCall { name, arguments, is_error } => Part::nested_call(name, arguments, *is_error),
        }
    }
}
