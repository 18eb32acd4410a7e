//! Makes a task's model calls through genai.

use std::time::Duration;

use genai::chat::{ChatMessage, ChatOptions, ChatRequest};
use genai::{Client, ModelSpec, ServiceTarget, webc};
use smart_compaction::{ModelChoice, ModelError, Reply, Request};

use crate::usage;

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
        Ok(usage::counted(&response.usage, &response.model_iden).into_iter().fold(reply, Reply::with_usage))
    }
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
    ModelError::new(error.status().map(|status| status.as_u16()), &body)
        .with_headers(|name| error.headers()?.get(name)?.to_str().ok())
}
