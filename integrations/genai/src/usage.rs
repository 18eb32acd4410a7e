//! Reads genai's count of a reply's tokens.

use genai::ModelIden;
use genai::chat::{self, ChatRequest, ToolName};
use serde_json::json;
use smart_compaction::Usage;

pub(crate) fn counted(usage: &chat::Usage, model: &ModelIden) -> Option<Usage> {
    let count = |tokens: Option<i32>| tokens.and_then(|tokens| u64::try_from(tokens).ok()).unwrap_or(0);
    let (prompt, output) = (count(usage.prompt_tokens), count(usage.completion_tokens));
    let cache = usage.prompt_tokens_details.clone().unwrap_or_default();
    let cached = count(cache.cached_tokens);
    // Only for Bedrock does genai's prompt count leave out the cache.
    if model.adapter_kind.as_lower_str().starts_with("bedrock") {
        return Usage::bedrock(&json!({
            "inputTokens": prompt,
            "outputTokens": output,
            "cacheReadInputTokens": cached,
            "cacheWriteInputTokens": count(cache.cache_creation_tokens),
        }));
    }
    let reasoning =
        count(usage.completion_tokens_details.as_ref().and_then(|details| details.reasoning_tokens));
    (prompt > 0).then(|| Usage::new(prompt, output).with_cached(cached).with_reasoning(reasoning))
}

/// A stream does not show whether such a tool ran, and then its usage is a sum over the provider's passes.
pub(crate) fn offers_provider_tools(request: &ChatRequest) -> bool {
    request
        .tools
        .iter()
        .flatten()
        .any(|tool| !matches!(tool.name, ToolName::Custom(_)) || tool.config.is_some())
}

#[cfg(test)]
mod tests {
    use genai::adapter::AdapterKind;

    use super::*;

    #[test]
    fn the_cache_is_counted_once() {
        let cache = chat::PromptTokensDetails { cached_tokens: Some(400), ..Default::default() };
        let usage = chat::Usage {
            prompt_tokens: Some(409),
            prompt_tokens_details: Some(cache),
            ..Default::default()
        };
        let prompt = |kind| counted(&usage, &ModelIden::new(kind, "m")).map(|usage| usage.prompt_tokens());
        assert_eq!([AdapterKind::BedrockApi, AdapterKind::OpenAI].map(prompt), [Some(809), Some(409)]);
    }
}
