//! The formats that a file can have.

use std::fmt;

use serde_json::Value;

use crate::agents::LOGS;
use crate::{Agent, Error, Patch, Provider, View};

/// The format of a [`Log`](crate::Log).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Format {
    /// OpenAI Chat Completions messages.
    OpenAiChat,
    /// OpenAI Responses items.
    OpenAiResponses,
    /// Anthropic Messages.
    Anthropic,
    /// Gemini contents.
    Gemini,
    /// An agent's own log.
    Log(Agent),
    /// Bedrock Converse messages.
    Bedrock,
    /// The model messages of Vercel's AI SDK.
    AiSdk,
}

impl Format {
    /// Where a request body keeps its list.
    pub(super) fn list_key(self) -> &'static str {
        match self {
            Self::OpenAiResponses => "input",
            Self::Gemini => "contents",
            _ => "messages",
        }
    }

    pub(super) fn take_list(self, mut body: Value) -> Vec<Value> {
        match body.get_mut(self.list_key()).map(Value::take).unwrap_or(body) {
            Value::Array(list) => list,
            _ => Vec::new(),
        }
    }

    /// An agent's log is written out as Chat Completions.
    pub(super) fn provider(self) -> Provider {
        match self {
            Self::OpenAiResponses => Provider::OpenAiResponses,
            Self::Anthropic => Provider::Anthropic,
            Self::Gemini => Provider::Gemini,
            Self::Bedrock => Provider::Bedrock,
            Self::AiSdk => Provider::AiSdk,
            _ => Provider::OpenAiChat,
        }
    }

    pub(super) fn view(self, body: &Value) -> Result<View<'_>, Error> {
        self.provider().view(body)
    }

    pub(super) fn apply(self, body: &mut Value, patch: &impl AsRef<Patch>) -> Result<Vec<Value>, Error> {
        self.provider().apply(body, patch)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::OpenAiChat => "Chat Completions",
            Self::OpenAiResponses => "OpenAI Responses",
            Self::Anthropic => "Anthropic Messages",
            Self::Gemini => "Gemini contents",
            Self::Bedrock => "Bedrock Converse",
            Self::AiSdk => "AI SDK model messages",
            Self::Log(agent) => {
                LOGS.iter().find(|(each, _)| each == agent).map_or(agent.name(), |(_, log)| log.title)
            }
        })
    }
}
