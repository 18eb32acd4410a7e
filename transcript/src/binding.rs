use serde_json::Value;

use crate::Binding;

impl Binding {
    /// What a provider ties this block of reasoning to, going by its JSON. It knows the blocks of Anthropic, Bedrock
    /// and OpenAI Responses, and OpenRouter's `reasoning_details`, as one entry or under that key.
    pub fn of_block(block: &Value) -> Self {
        let is_claudes =
            |detail: &Value| detail["format"].as_str().is_some_and(|name| name.starts_with("anthropic"));
        let details = block["reasoning_details"].as_array().into_iter().flatten();
        match block["type"].as_str() {
            Some("thinking" | "redacted_thinking") => Self::Prefix,
            _ if block.get("reasoningContent").is_some() || details.chain([block]).any(is_claudes) => {
                Self::Prefix
            }
            Some("reasoning") => Self::Next,
            _ => Self::Free,
        }
    }
}
