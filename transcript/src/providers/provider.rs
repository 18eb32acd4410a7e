use serde::{Deserialize, Serialize};
use serde_json::Value;
use smart_compaction_overflow::Usage;

use super::dialect::Dialect;
use super::{ai_sdk, anthropic, bedrock, chat, gemini, responses};
use crate::{Error, Patch, View};

/// A provider's JSON format. Each method takes a request body, or its bare list of messages.
///
/// ```
/// use smart_compaction_transcript::Provider;
///
/// let body = serde_json::json!({"system": "Be brief.", "messages": [{"role": "user", "content": "Hello."}]});
/// assert_eq!(Provider::Anthropic.view(&body)?.system(), "Be brief.");
/// Provider::Anthropic.check(&body)?;
/// # Ok::<(), smart_compaction_transcript::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Provider {
    /// OpenAI Chat Completions and the servers that imitate it. A reply may carry `usage` and `model` keys.
    #[serde(rename = "openai_chat")]
    OpenAiChat,
    /// OpenAI Responses. Each item is a message, so a reply is often several assistant messages in a row.
    #[serde(rename = "openai_responses")]
    OpenAiResponses,
    /// Anthropic Messages.
    Anthropic,
    /// Gemini's `generateContent`, in camel case or snake case.
    Gemini,
    /// Amazon Bedrock's Converse, with bytes as base64.
    Bedrock,
    /// The model messages of Vercel's AI SDK, from version 5 on.
    AiSdk,
}

impl Provider {
    /// A view of `body`, with one message for each of its own.
    ///
    /// # Errors
    /// [`Error::NoMessages`] without a list, and [`Error::Malformed`] for a message of another shape.
    pub fn view(self, body: &Value) -> Result<View<'_>, Error> {
        self.dialect().view(body)
    }

    /// Applies a compaction to `body` and returns the messages that it removed, for the host to archive.
    ///
    /// Every other message and field stays as it is, unless an edit names it.
    ///
    /// # Errors
    /// As [`view`](Self::view) and [`View::edits`], and [`Error::Changed`] where replies that came since would
    /// then break a rule of the provider. On an error `body` is unchanged.
    pub fn apply(self, body: &mut Value, patch: &impl AsRef<Patch>) -> Result<Vec<Value>, Error> {
        self.dialect().apply(body, patch.as_ref())
    }

    /// The body to send under a stored compaction, for a host that keeps its full history in `body`.
    ///
    /// # Errors
    /// As [`view`](Self::view) and [`View::project`].
    pub fn project(self, body: &Value, patch: &impl AsRef<Patch>) -> Result<Value, Error> {
        self.dialect().project(body, patch.as_ref())
    }

    /// Checks the provider's rules for the order of messages, which `docs/formats.md` lists.
    ///
    /// # Errors
    /// As [`view`](Self::view); [`Error::Invalid`] for a broken rule; [`Error::Running`] if only the last results
    /// are missing.
    pub fn check(self, body: &Value) -> Result<(), Error> {
        self.dialect().verify(body)
    }

    /// The token counts in a reply, or in its usage object; `None` where it has none.
    pub fn usage(self, reply: &Value) -> Option<Usage> {
        (self.dialect().usage)(reply)
    }

    fn dialect(self) -> &'static Dialect {
        match self {
            Self::OpenAiChat => &chat::DIALECT,
            Self::OpenAiResponses => &responses::DIALECT,
            Self::Anthropic => &anthropic::DIALECT,
            Self::Gemini => &gemini::DIALECT,
            Self::Bedrock => &bedrock::DIALECT,
            Self::AiSdk => &ai_sdk::DIALECT,
        }
    }
}
