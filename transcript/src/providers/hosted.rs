//! Blocks that we pass on as they are: what the model reads in them, and which of them we know.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde_json::Value;

use super::fields::first;
use crate::{Message, Part};

/// Kinds that hold no call, no result and no media, and whose treatment has been decided.
const KNOWN: &str = "\
    advisor_tool_result browser_state compaction container_upload document fallback file mcp_tool_listing search_result \
    tool_addition tool_reference tool_removal \
    additional_tools compaction_summary compaction_trigger configuration_update current_time_reminder item_reference \
    encrypted_content mcp_list_tools output reasoning_deadline \
    audioTranscription audio_transcription codeExecutionResult code_execution_result executableCode executable_code \
    thought thoughtSignature thought_signature toolCall tool_call toolResponse tool_response \
    cachePoint citationsContent guardContent searchResult toolAddition toolRemoval \
    custom tool-approval-request tool-approval-response";
const MAX_NAMED_KINDS: usize = 8;

/// The strings in a block, one a line, less those that are there for the provider alone.
pub(crate) fn text(block: &Value) -> String {
    let mut lines = String::new();
    add_lines(block, &mut lines);
    lines.truncate(lines.trim_end().len());
    lines
}

fn add_lines(value: &Value, lines: &mut String) {
    match value {
        Value::String(text) if !text.is_empty() && !text.starts_with("data:") => lines.extend([text, "\n"]),
        Value::Array(items) => items.iter().for_each(|item| add_lines(item, lines)),
        Value::Object(fields) => {
            let is_encoded = value["type"] != "text"
                && ["media_type", "mimeType", "mediaType"].iter().any(|key| fields.contains_key(*key));
            for (key, value) in
                fields.iter().filter(|(key, _)| !(is_unread(key) || is_encoded && *key == "data"))
            {
                match value {
                    Value::Number(number) => lines.push_str(&format!("{key}: {number}\n")),
                    value => add_lines(value, lines),
                }
            }
        }
        _ => {}
    }
}

fn is_unread(key: &str) -> bool {
    const KEYS: &str = "type id role bytes media_type cache_control caller fingerprint providerOptions";
    KEYS.split(' ').any(|unread| unread == key)
        || key.starts_with("encrypted")
        || ["_id", "Id", "ignature"].iter().any(|end| key.ends_with(end))
}

pub(super) fn opaque<'a>(kind: &'a str, block: &Value) -> Part<'a> {
    Part::readable(kind, text(block))
}

pub(crate) fn call<'a>(
    kind: impl Into<Cow<'a, str>>,
    id: impl Into<Cow<'a, str>>,
    name: impl Into<Cow<'a, str>>,
    arguments: Cow<'a, str>,
) -> Part<'a> {
    Part::Hosted {
        kind: kind.into(),
        id: id.into(),
        name: name.into(),
        arguments,
        output: None,
        is_error: false,
    }
}

pub(crate) fn result<'a>(
    kind: impl Into<Cow<'a, str>>,
    id: impl Into<Cow<'a, str>>,
    output: &Value,
    is_error: bool,
) -> Part<'a> {
    let is_error = is_error
        || output["type"].as_str().is_some_and(|kind| kind.ends_with("_error"))
        || output["return_code"].as_i64().is_some_and(|code| code != 0);
    let (name, arguments) = (Cow::default(), Cow::default());
    Part::Hosted {
        kind: kind.into(),
        id: id.into(),
        name,
        arguments,
        output: Some(text(output).into()),
        is_error,
    }
}

/// A Responses item that holds both a call and its result.
pub(crate) fn item<'a>(kind: &str, item: &Value) -> Part<'a> {
    let input = first(item, &["arguments", "action", "queries", "code", "revised_prompt"]);
    Part::Hosted {
        kind: kind.to_owned().into(),
        id: Cow::default(),
        name: item["name"].as_str().unwrap_or(kind.trim_end_matches("_call")).to_owned().into(),
        arguments: super::blocks::arguments(input).into_owned().into(),
        output: Some(text(first(item, &["output", "outputs", "results", "error"])).into()),
        is_error: item["status"] == "failed" || !item["error"].is_null(),
    }
}

/// Names the kinds of block that no reader knows.
pub(crate) fn warning(messages: &[Message<'_>]) -> Option<String> {
    let kinds = messages.iter().flat_map(Message::parts).filter_map(|part| match part {
        Part::Opaque { kind, .. } => Some(kind.as_ref()),
        _ => None,
    });
    let unknown = kinds
        .collect::<BTreeSet<_>>()
        .into_iter()
        .filter(|kind| KNOWN.split(' ').all(|known| known != *kind));
    let named: Vec<_> = unknown
        .take(MAX_NAMED_KINDS)
        .map(|kind| format!("{:?}", &kind[..kind.floor_char_boundary(60)]))
        .collect();
    (!named.is_empty())
        .then(|| format!("blocks of unknown type are measured by their text: {}", named.join(", ")))
}
