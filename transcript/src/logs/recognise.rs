//! Tells the formats apart by their content.

use serde_json::Value;

use super::Format;
use crate::Agent;
use crate::agents::LOGS;
use crate::agents::logs::LogReader;
use crate::agents::logs::json::{Keys, Text, shaped};

/// The keys under which files hold a request body.
const WRAPPERS: [&str; 4] = ["request", "body", "params", "kwargs"];

/// The keys under which bodies and saved runs hold their list.
const LISTS: [&str; 6] = ["messages", "contents", "input", "history", "data", "items"];

const ANTHROPIC_BLOCKS: [&str; 11] = [
    "tool_use",
    "tool_result",
    "thinking",
    "redacted_thinking",
    "image",
    "document",
    "search_result",
    "server_tool_use",
    "mcp_tool_use",
    "compaction",
    "tool_addition",
];

/// The offset of the first line that opens JSON. Tools print banners, such as `[info] exporting`, above it.
pub(super) fn start(text: &str) -> Option<usize> {
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let at = offset + line.len() - line.trim_start_matches(['\u{feff}', ' ', '\t']).len();
        let opens_list = || {
            text[at..].strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', '[', ']']))
        };
        if text[at..].starts_with('{') || opens_list() {
            return Some(at);
        }
        offset += line.len();
    }
    None
}

/// The log that a record can only belong to.
pub(super) fn log_of(record: &Keys<'_>) -> Option<(Agent, &'static LogReader)> {
    let kind: Text<'_> = shaped(record.get("type").copied()).unwrap_or_default();
    LOGS.iter().copied().find(|(_, reader)| (reader.writes)(&kind, record))
}

/// The log that a list's first record belongs to.
pub(super) fn log_of_list(list: &str) -> Option<(Agent, &'static LogReader)> {
    let records = list.strip_prefix('[')?;
    log_of(&serde_json::Deserializer::from_str(records).into_iter().next()?.ok()?)
}

/// Whether a record is one item of a provider's list.
pub(super) fn is_item(value: &Value) -> bool {
    value.get("role").is_some() || value.get("parts").is_some() || is_responses_item(value)
}

/// Finds the list in a saved request or run, and returns a body in the shape that its provider takes.
pub(super) fn provider_body(mut value: Value) -> Option<(Format, Value)> {
    let list_key = |value: &Value| LISTS.into_iter().find(|&key| value[key].is_array());
    while !value.is_array() && list_key(&value).is_none() {
        let wrapper = WRAPPERS.into_iter().find(|&key| value[key].is_object() || value[key].is_array())?;
        value = value.get_mut(wrapper)?.take();
    }
    let found = list_key(&value);
    let list = found.map_or(&value, |key| &value[key]).as_array()?;
    if !list.is_empty() && !list.iter().any(is_item) {
        return None;
    }
    let format = provider_of(&value, list, found);
    if let Some(body) = value.as_object_mut()
        && let Some(list) = found.and_then(|key| body.remove(key))
    {
        body.insert(format.list_key().into(), list);
    }
    Some((format, value))
}

/// Plain text under `user` and `assistant` suits three providers, and counts as Chat Completions.
fn provider_of(body: &Value, list: &[Value], key: Option<&str>) -> Format {
    let blocks = || list.iter().filter_map(|message| message["content"].as_array()).flatten();
    let has_block = |kinds: &[&str]| {
        blocks().any(|block| block["type"].as_str().is_some_and(|kind| kinds.contains(&kind)))
    };
    let is_ai_sdk = |block: &Value| match block["type"].as_str() {
        Some("tool-call" | "tool-result" | "reasoning") => true,
        Some("image") => block.get("image").is_some(),
        Some("file") => block.get("mediaType").is_some() && block.get("data").is_some(),
        _ => false,
    };
    let is_chat = |message: &Value| message["role"] == "tool" || message["tool_calls"].is_array();
    if key == Some("contents") || list.iter().any(|item| item["parts"].is_array()) {
        Format::Gemini
    } else if blocks().any(is_ai_sdk) || !body["maxOutputTokens"].is_null() {
        Format::AiSdk
    } else if list.iter().any(is_chat) {
        Format::OpenAiChat
    } else if blocks().next().is_some()
        && blocks().all(|block| block.is_object() && block.get("type").is_none())
    {
        Format::Bedrock
    } else if has_block(&ANTHROPIC_BLOCKS) {
        Format::Anthropic
    } else if key == Some("input")
        || has_block(&["input_text", "output_text"])
        || list.iter().any(is_responses_item)
    {
        Format::OpenAiResponses
    } else if !body["system"].is_null()
        || !body["system_prompt"].is_null()
        || !body["tools"][0]["input_schema"].is_null()
    {
        Format::Anthropic
    } else {
        Format::OpenAiChat
    }
}

fn is_responses_item(item: &Value) -> bool {
    item["type"].as_str().is_some_and(|kind| {
        matches!(kind, "reasoning" | "compaction" | "additional_tools")
            || kind.ends_with("_call")
            || kind.ends_with("_call_output")
    })
}
