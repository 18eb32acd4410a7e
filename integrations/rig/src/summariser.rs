//! Makes a job's model calls through rig.

use std::time::Duration;

use rig_core::completion::{CompletionRequest, CompletionResponse, FinishReason, Message};
use rig_core::error::ErrorReport;
use rig_core::operation::Completion;
use rig_core::{DynModel, wasm_compat};
use smart_compaction::{ModelError, Reply, Request, Usage};

#[derive(Clone, Debug)]
pub(crate) struct Summariser {
    pub(crate) model: DynModel<Completion>,
    pub(crate) timeout: Duration,
}

impl Summariser {
    pub(crate) async fn ask(
        &self,
        ask: Request,
        conversation: &CompletionRequest,
    ) -> Result<Reply, ModelError> {
        wasm_compat::sleep(ask.delay()).await;
        let request = if ask.follows_history() {
            let mut request = conversation.clone();
            request.chat_history.push(Message::user(ask.prompt()));
            request
        } else {
            CompletionRequest::new(ask.prompt()).preamble(ask.system())
        };
        let call = self.model.call(request.max_tokens(ask.max_output_tokens()));
        let outcome = wasm_compat::timeout(self.timeout, call).await.map_err(|_| ModelError::timeout())?;
        let response = outcome.map_err(|error| model_error(&error.report()))?;

        let reply = Reply::new(response.text());
        let reply = match response.finish_reason() {
            _ if response.tool_calls().next().is_some() => reply.with_tool_call(),
            None | Some(FinishReason::Stop) => reply,
            Some(FinishReason::Other(reason)) => reply.with_stop_reason(&reason),
            Some(reason) => reply.with_stop_reason(&format!("{reason:?}")),
        };
        Ok(usage(&response).into_iter().fold(reply, Reply::with_usage))
    }
}

/// rig's input count already includes the cache, and its output count the reasoning.
pub(crate) fn usage(response: &CompletionResponse) -> Option<Usage> {
    let usage = &response.usage;
    let counted = usage.input_tokens.map(|prompt| {
        Usage::new(prompt, usage.output_tokens.unwrap_or(0))
            .with_cached(usage.cached_input_tokens.unwrap_or(0))
            .with_reasoning(usage.reasoning_tokens.unwrap_or(0))
    });
    Usage::of_reply(&response.raw, counted)
}

fn model_error(report: &ErrorReport) -> ModelError {
    let status = report.provider_response_status().map(|status| status.as_u16());
    ModelError::new(status, report.provider_response_body().unwrap_or(&report.message))
        .with_headers(|name| report.provider_response_headers()?.get(name)?.to_str().ok())
}
