//! A module of free functions for each format, for a host that speaks only one.

macro_rules! functions {
    ($provider:ident) => {
        use serde_json::Value;

        use crate::providers::Provider;
        use crate::{Error, Patch, UsageLog, View};

        /// A view of `body`: see [`Provider::view`].
        pub fn view(body: &Value) -> Result<View<'_>, Error> {
            Provider::$provider.view(body)
        }

        /// Applies a compaction to `body` and returns the messages that it removed: see [`Provider::apply`].
        pub fn apply(body: &mut Value, patch: &impl AsRef<Patch>) -> Result<Vec<Value>, Error> {
            Provider::$provider.apply(body, patch)
        }

        /// The body to send under a stored compaction: see [`Provider::project`].
        pub fn project(body: &Value, patch: &impl AsRef<Patch>) -> Result<Value, Error> {
            Provider::$provider.project(body, patch)
        }

        /// Checks the provider's order rules: see [`Provider::check`].
        pub fn check(body: &Value) -> Result<(), Error> {
            Provider::$provider.check(body)
        }

        /// Adds the usage in `reply`, if any, to `log`. `sent` is the body as it was sent, without the reply.
        ///
        /// # Errors
        /// As [`view`].
        pub fn record(log: &mut UsageLog, sent: &Value, reply: &Value) -> Result<(), Error> {
            let sent = view(sent)?;
            if let Some(usage) = Provider::$provider.usage(reply) {
                log.record(&sent, usage);
            }
            Ok(())
        }
    };
}

/// The model messages of Vercel's AI SDK: the settings of a call, or their bare `messages` list.
pub mod ai_sdk {
    functions!(AiSdk);
}

/// Bedrock Converse: a request body, or its bare `messages` list.
pub mod bedrock {
    functions!(Bedrock);
}

/// Anthropic Messages: a request body, or its bare `messages` list.
pub mod anthropic {
    functions!(Anthropic);
}

/// Gemini: a `generateContent` body, or its bare `contents` list, in camel case or snake case.
pub mod gemini {
    functions!(Gemini);
}

/// OpenAI Chat Completions and the servers that imitate it: a request body, or its bare `messages` list.
pub mod openai_chat {
    pub use crate::providers::chat_writer::write;
    functions!(OpenAiChat);
}

/// OpenAI Responses: a request body, or its bare `input` list.
pub mod openai_responses {
    functions!(OpenAiResponses);
}
