//! Content blocks. Gateways mix the spellings of Chat Completions, Anthropic and Responses, so one reader knows all.

use std::borrow::Cow;

use serde_json::Value;

use super::fields::{Problem, string};
use super::parts::Parts;
use super::{hosted, media};
use crate::{Binding, Part};

/// Reads `item["content"]`: nothing, a string or a list of blocks.
pub(super) fn content<'a>(item: &'a Value, parts: &mut Parts<'a>) -> Result<(), Problem> {
    match &item["content"] {
        Value::Null => {}
        Value::String(text) if text.is_empty() => {}
        Value::String(text) => parts.push(Part::text(text), format_args!("/content")),
        Value::Array(blocks) => {
            for (index, block) in blocks.iter().enumerate() {
                read(block, index, parts).map_err(|problem| format!("block {index}: {problem}"))?;
            }
        }
        _ => return Err("`content` is neither a string nor a list".to_owned()),
    }
    Ok(())
}

fn read<'a>(block: &'a Value, index: usize, parts: &mut Parts<'a>) -> Result<(), Problem> {
    let kind = if block.is_string() || block["text"].is_string() { "text" } else { string(block, "type")? };
    let part = match kind {
        "text" | "input_text" | "output_text" => {
            Part::text(block.as_str().map_or_else(|| string(block, "text"), Ok)?)
        }
        "refusal" => Part::text(string(block, "refusal")?),
        "thinking" | "redacted_thinking" => thinking(block),
        "tool_use" => {
            let call =
                Part::tool_call(string(block, "id")?, string(block, "name")?, arguments(&block["input"]));
            parts.push(call, format_args!("/content/{index}/input"));
            return Ok(());
        }
        "tool_result" => {
            let pointer = format!("/content/{index}/content");
            result(
                string(block, "tool_use_id")?,
                &block["content"],
                block["is_error"] == true
                    || block["status"]
                        .as_str()
                        .is_some_and(|status| status != "completed" && status != "success"),
                &pointer,
                parts,
            );
            return Ok(());
        }
        _ if kind.ends_with("_tool_use") => {
            hosted::call(kind, string(block, "id")?, string(block, "name")?, arguments(&block["input"]))
        }
        _ if kind.ends_with("_tool_result") => {
            hosted::result(kind, string(block, "tool_use_id")?, &block["content"], block["is_error"] == true)
        }
        "compaction" => Part::readable(kind, text(&block["content"])),
        _ => attached_text(block)
            .map(Part::text)
            .or_else(|| media::of_block(block))
            .unwrap_or_else(|| hosted::opaque(kind, block)),
    };
    parts.push(part, format_args!("/content/{index}"));
    Ok(())
}

pub(super) fn thinking(block: &Value) -> Part<'_> {
    let signed = block["signature"].as_str().is_some_and(|signature| !signature.is_empty());
    let binding =
        if signed || block["type"] == "redacted_thinking" { Binding::Prefix } else { Binding::Free };
    Part::reasoning(text(&block["thinking"]), binding)
}

/// A result whose payload is at `pointer`, and then the media in it.
pub(super) fn result<'a>(
    id: &'a str,
    payload: &'a Value,
    is_error: bool,
    pointer: &str,
    parts: &mut Parts<'a>,
) {
    if let Some(screenshot) = media::of_block(payload) {
        parts.push(Part::tool_result(id, "", is_error), format_args!("{pointer}"));
        return parts.push(screenshot, format_args!("{pointer}"));
    }
    parts.push(Part::tool_result(id, text(payload), is_error), format_args!("{pointer}"));
    for (index, block) in payload.as_array().into_iter().flatten().enumerate() {
        if let Some(media) = media::of_block(block) {
            parts.push(media, format_args!("{pointer}/{index}"));
        }
    }
}

/// All that the model reads of a string or a list of blocks. Blocks of no known kind count as their JSON.
pub(super) fn text(value: &Value) -> Cow<'_, str> {
    let Some(blocks) = value.as_array() else { return block_text(value) };
    let mut texts = blocks.iter().filter(|block| !media::is_block(block)).map(block_text);
    let first = texts.next().unwrap_or_default();
    texts.fold(first, |all, next| all + "\n" + next)
}

fn block_text(block: &Value) -> Cow<'_, str> {
    match block.as_str().or(block["text"].as_str()) {
        Some(text) => text.into(),
        None if block.is_null() => "".into(),
        None => attached_text(block).unwrap_or_else(|| block.to_string()).into(),
    }
}

/// A call's arguments as text: a string is JSON text already, or the input of a free-form tool.
pub(super) fn arguments(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Null => "{}".into(),
        _ => value.to_string().into(),
    }
}

/// An attached text file costs what its text costs. The wrapper tells it from what was typed.
fn attached_text(block: &Value) -> Option<String> {
    let text = media::attached_text(block)?;
    let name = block["path"].as_str().or(block["title"].as_str()).unwrap_or_default();
    Some(format!("<file_content path={name:?}>\n{text}\n</file_content>"))
}
