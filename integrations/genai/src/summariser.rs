//! Makes a task's model calls through genai.

use std::time::Duration;

use genai::chat::{self, ChatMessage, ChatOptions, ChatRequest};
use genai::{Client, ModelSpec, ServiceTarget, webc};
use smart_compaction::{ModelChoice, ModelError, Reply, Request, Usage};

pub(crate) struct Summariser {
    pub(crate) client: Client,
    pub(crate) chosen: Option<ModelSpec>,
    /// The conversation's model, and its request as it would be sent.
    pub(crate) target: ServiceTarget,
    pub(crate) conversation: (ChatRequest, ChatOptions),
    pub(crate) timeout: Duration,
}

impl Summariser {
    pub(crate) async fn ask(&self, ask: Request) -> Result<Reply, ModelError> {
        tokio::time::sleep(ask.delay()).await;
        let (request, options) = match ask.follows_history() {
            true => self.conversation.clone(),
            false => (ChatRequest::from_system(ask.system()), ChatOptions::default()),
        };
        let request = request.append_message(ChatMessage::user(ask.prompt()));
        let options = options.with_max_tokens(ask.max_output_tokens().try_into().unwrap_or(u32::MAX));
        let chosen = self.chosen.clone().filter(|_| ask.model() != ModelChoice::Conversation);
        let call = self.client.exec_chat(
            chosen.unwrap_or_else(|| self.target.clone().into()),
            request,
            Some(&options),
        );
        let outcome = tokio::time::timeout(self.timeout, call).await.map_err(|_| ModelError::timeout())?;
        let response = outcome.map_err(|error| model_error(&error))?;

        let reply = Reply::new(response.texts().concat());
        let reply = match &response.stop_reason {
            _ if response.content.contains_tool_call() => reply.with_tool_call(),
            Some(reason) => reply.with_stop_reason(reason.raw()),
            None => reply,
        };
        Ok(usage(&response.usage).into_iter().fold(reply, Reply::with_usage))
    }
}

/// genai's prompt count already includes the cache, and its completion count the reasoning.
pub(crate) fn usage(usage: &chat::Usage) -> Option<Usage> {
    let count = |tokens: Option<i32>| tokens.and_then(|tokens| u64::try_from(tokens).ok());
    let cached = usage.prompt_tokens_details.as_ref().and_then(|details| count(details.cached_tokens));
    let reasoning =
        usage.completion_tokens_details.as_ref().and_then(|details| count(details.reasoning_tokens));
    let counted = Usage::new(count(usage.prompt_tokens)?, count(usage.completion_tokens).unwrap_or(0));
    Some(counted.with_cached(cached.unwrap_or(0)).with_reasoning(reasoning.unwrap_or(0)))
}

pub(crate) fn model_error(error: &genai::Error) -> ModelError {
    let body = match error {
        genai::Error::WebStream { error, .. } if let Some(inner) = error.downcast_ref() => {
            return model_error(inner);
        }
        genai::Error::HttpError { body, .. }
        | genai::Error::WebModelCall { webc_error: webc::Error::ResponseFailedStatus { body, .. }, .. } => {
            body.clone()
        }
        // This one quotes the whole request, whose words would mislead.
        genai::Error::ChatResponseGeneration { cause, .. } => cause.clone(),
        other => other.to_string(),
    };
    let seconds = error.headers().and_then(|headers| headers.get("retry-after")?.to_str().ok()?.parse().ok());
    let classified = ModelError::new(error.status().map(|status| status.as_u16()), &body);
    seconds.map(Duration::from_secs).into_iter().fold(classified, ModelError::with_retry_after)
}
