use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What a provider reported for one request, with every token counted once.
///
/// Each provider's reader takes the usage object or the whole reply, and gives `None` where the prompt's size is
/// missing or zero, or is a sum over the passes of a tool that the server ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    prompt_tokens: u64,
    output_tokens: u64,
    reasoning_tokens: u64,
    cached_tokens: u64,
}

impl Usage {
    /// A report whose prompt includes cached tokens, and whose output includes reasoning.
    pub fn new(prompt_tokens: u64, output_tokens: u64) -> Self {
        Self { prompt_tokens, output_tokens, ..Self::default() }
    }

    /// Reads Anthropic Messages usage, where cached tokens are outside `input_tokens`.
    pub fn anthropic(value: &Value) -> Option<Self> {
        let usage = find(value, &["/usage", "/message/usage"]);
        // The top level sums a server-side loop; its last pass is what occupies the context.
        let passes = usage.get("iterations").and_then(Value::as_array);
        let is_summed =
            sum(usage, &["/server_tool_use/web_search_requests", "/server_tool_use/web_fetch_requests"]) > 0
                || has_type(&value["content"], &["server_tool_use", "mcp_tool_use"]);
        // Where another model stood in, its pass has a type of its own, after that of the model that declined.
        let is_reply = |pass: &&Value| pass["type"] == "message" || pass["type"] == "fallback_message";
        let last_pass = passes.and_then(|all| all.iter().rfind(is_reply));
        let usage = last_pass.or((!is_summed).then_some(usage))?;
        let prompt = ["/input_tokens", "/cache_creation_input_tokens", "/cache_read_input_tokens"];
        Self::new(sum(usage, &prompt), sum(usage, &["/output_tokens"]))
            .with_reasoning(sum(usage, &["/output_tokens_details/thinking_tokens"]))
            .with_cached(sum(usage, &["/cache_read_input_tokens"]))
            .known()
    }

    /// Reads Bedrock Converse usage, where cached tokens are outside `inputTokens`.
    pub fn bedrock(value: &Value) -> Option<Self> {
        let usage = find(value, &["/usage", "/metadata/usage"]);
        let prompt = ["/inputTokens", "/cacheReadInputTokens", "/cacheWriteInputTokens"];
        Self::new(sum(usage, &prompt), sum(usage, &["/outputTokens"]))
            .with_cached(sum(usage, &["/cacheReadInputTokens"]))
            .known()
    }

    /// Reads the usage of one step of Vercel's AI SDK, where cached tokens are inside `inputTokens`.
    pub fn ai_sdk(value: &Value) -> Option<Self> {
        let usage = find(value, &["/finalStep/usage", "/usage"]);
        let either = |new, old| sum(usage, &[new]).max(sum(usage, &[old]));
        Self::new(sum(usage, &["/inputTokens"]), sum(usage, &["/outputTokens"]))
            .with_reasoning(either("/outputTokenDetails/reasoningTokens", "/reasoningTokens"))
            .with_cached(either("/inputTokenDetails/cacheReadTokens", "/cachedInputTokens"))
            .known()
    }

    /// Reads Chat Completions usage, where cached tokens are inside `prompt_tokens`.
    pub fn openai_chat(value: &Value) -> Option<Self> {
        let usage = find(value, &["/usage"]);
        let [prompt, completion, total, reasoning] = [
            "/prompt_tokens",
            "/completion_tokens",
            "/total_tokens",
            "/completion_tokens_details/reasoning_tokens",
        ]
        .map(|path| sum(usage, &[path]));
        // Some servers (xAI) leave reasoning out of the completion; only the total shows it.
        let with_reasoning = completion.saturating_add(reasoning);
        let output = if prompt.saturating_add(with_reasoning) == total { with_reasoning } else { completion };
        let prompt = if prompt == 0 && output == 0 { total } else { prompt };
        let cached = sum(usage, &["/prompt_tokens_details/cached_tokens"]);
        Self::new(prompt, output)
            .with_reasoning(reasoning)
            .with_cached(cached.max(sum(usage, &["/prompt_cache_hit_tokens"])))
            .known()
    }

    /// Reads OpenAI Responses usage, where cached tokens are inside `input_tokens`.
    pub fn openai_responses(value: &Value) -> Option<Self> {
        let hosted = ["web_search_call", "file_search_call", "code_interpreter_call", "mcp_call"];
        let usage = Some(find(value, &["/usage", "/response/usage"]))
            .filter(|_| !has_type(find(value, &["/output", "/response/output"]), &hosted))?;
        Self::new(sum(usage, &["/input_tokens"]), sum(usage, &["/output_tokens"]))
            .with_reasoning(sum(usage, &["/output_tokens_details/reasoning_tokens"]))
            .with_cached(sum(usage, &["/input_tokens_details/cached_tokens"]))
            .known()
    }

    /// Reads Gemini's `usageMetadata`, where thoughts are outside `candidatesTokenCount`.
    pub fn gemini(value: &Value) -> Option<Self> {
        let usage = find(value, &["/usageMetadata", "/usage_metadata"]);
        // The REST API writes camel case, and the Python SDK snake case.
        let thoughts = sum(usage, &["/thoughtsTokenCount", "/thoughts_token_count"]);
        let output =
            sum(usage, &["/candidatesTokenCount", "/candidates_token_count"]).saturating_add(thoughts);
        Self::new(sum(usage, &["/promptTokenCount", "/prompt_token_count"]), output)
            .with_reasoning(thoughts)
            .with_cached(sum(usage, &["/cachedContentTokenCount", "/cached_content_token_count"]))
            .known()
    }

    /// For a client library that counts for itself and also shows the provider's reply. Anthropic's, Bedrock's and
    /// OpenAI Responses' are read here, since libraries miss their cache or their sums; any other gives `counted`.
    pub fn of_reply(reply: &Value, counted: Option<Self>) -> Option<Self> {
        let usage = find(reply, &["/usage", "/response/usage"]);
        if usage["inputTokens"].is_number() {
            Self::bedrock(reply)
        } else if !usage["input_tokens"].is_number() || usage["prompt_tokens"].is_number() {
            counted
        } else if find(reply, &["/output", "/response/output"]).is_array() {
            Self::openai_responses(reply)
        } else {
            Self::anthropic(reply)
        }
    }

    fn known(self) -> Option<Self> {
        (self.prompt_tokens > 0).then_some(self)
    }

    /// Says how much of the output was reasoning.
    #[must_use]
    pub fn with_reasoning(self, reasoning_tokens: u64) -> Self {
        Self { reasoning_tokens, ..self }
    }

    /// Says how much of the prompt was read from the cache.
    #[must_use]
    pub fn with_cached(self, cached_tokens: u64) -> Self {
        Self { cached_tokens, ..self }
    }

    /// The size of the request, cached tokens included.
    pub fn prompt_tokens(&self) -> u64 {
        self.prompt_tokens
    }

    /// The size of the reply, reasoning included.
    pub fn output_tokens(&self) -> u64 {
        self.output_tokens
    }

    /// The part of the output that was reasoning; zero where the provider does not say.
    pub fn reasoning_tokens(&self) -> u64 {
        self.reasoning_tokens
    }

    /// The part of the prompt that was read from the cache.
    pub fn cached_tokens(&self) -> u64 {
        self.cached_tokens
    }
}

/// The usage object inside a reply, or else the value itself.
fn find<'a>(value: &'a Value, paths: &[&str]) -> &'a Value {
    paths.iter().find_map(|path| at(value, path)).unwrap_or(value)
}

/// `Value::pointer` allocates for each key, which shows when every reply of a long history is read.
fn at<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('/').skip(1).try_fold(value, |value, key| value.get(key))
}

fn has_type(blocks: &Value, types: &[&str]) -> bool {
    blocks.as_array().into_iter().flatten().any(|block| types.iter().any(|kind| block["type"] == *kind))
}

fn sum(usage: &Value, paths: &[&str]) -> u64 {
    // A count that went through a data frame or a protobuf struct is `12.0` or `"12"`.
    let count = |value: &Value| value.as_f64().or_else(|| value.as_str()?.parse().ok());
    paths.iter().filter_map(|path| count(at(usage, path)?)).sum::<f64>() as u64
}
