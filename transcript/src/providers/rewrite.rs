//! Changing one part of a message in place, so that every field beside it stays as it was.

use serde_json::{Value, json};

use super::{fields, media};
use crate::Part;

/// What a pointer leads to.
#[derive(Clone, Copy)]
pub(super) enum Target {
    /// A string or a block.
    Text,
    /// The arguments of a call, which may be absent.
    Arguments,
    /// The payload of a result, which may be absent.
    Payload,
}

impl Target {
    pub(super) fn of(part: &Part<'_>) -> Self {
        match part {
            Part::ToolCall { .. } => Self::Arguments,
            Part::ToolResult { .. } => Self::Payload,
            _ => Self::Text,
        }
    }
}

pub(super) fn set_text(item: &mut Value, pointer: &str, target: Target, text: String) {
    let Some((parent, key)) = parent(item, pointer) else { return };
    let value = match parent {
        Value::Object(fields) => Some(fields.entry(key).or_insert(Value::Null)),
        _ => key.parse().ok().and_then(|index: usize| parent.get_mut(index)),
    };
    let Some(value) = value else { return };
    match target {
        Target::Payload if key == "response" => {
            *value = if fields::has_error(value) { json!({"error": text}) } else { json!({"output": text}) };
        }
        Target::Payload => set_payload(value, text),
        _ if value.is_string() => *value = text.into(),
        Target::Arguments if key == "arguments" && value.is_null() => *value = text.into(),
        Target::Arguments => {
            *value = serde_json::from_str(&text)
                .ok()
                .filter(Value::is_object)
                .unwrap_or_else(|| json!({"input": text}));
        }
        Target::Text => match ["text", "refusal"].into_iter().find(|key| value[key].is_string()) {
            Some(key) => value[key] = text.into(),
            None => *value = json!({"type": "text", "text": text}),
        },
    }
}

/// One text block takes the place of all that is not media, and keeps the other fields of the first.
fn set_payload(payload: &mut Value, text: String) {
    if media::is_block(payload) {
        return;
    }
    let Value::Array(blocks) = payload else { return *payload = text.into() };
    let template =
        blocks.iter().position(|block| block["text"].is_string()).map(|index| blocks.remove(index));
    blocks.retain(media::is_block);
    let mut block = match (template, blocks.first()) {
        (Some(block), _) => block,
        (None, Some(media)) if media["type"].as_str().is_some_and(|kind| kind.starts_with("input_")) => {
            json!({"type": "input_text"})
        }
        (None, Some(_)) => json!({"type": "text"}),
        (None, None) => return *payload = text.into(),
    };
    block["text"] = text.into();
    blocks.insert(0, block);
}

pub(super) fn remove(item: &mut Value, pointer: &str) {
    let Some((list, key)) = parent(item, pointer) else { return };
    match (list, key.parse::<usize>()) {
        (Value::Array(blocks), Ok(index)) if index < blocks.len() => {
            blocks.remove(index);
            if blocks.is_empty() {
                // Providers refuse an empty list where they accept an empty string or no key.
                remove(item, pointer.rsplit_once('/').map_or("", |(list, _)| list));
            }
        }
        (Value::Object(fields), _) => match fields.get_mut(key) {
            // A computer call's output must be a screenshot.
            Some(screenshot) if key == "output" && screenshot.is_object() => {}
            Some(required) if key == "content" || key == "output" => *required = "".into(),
            _ => fields.retain(|name, _| name != key),
        },
        _ => {}
    }
}

fn parent<'v, 'p>(item: &'v mut Value, pointer: &'p str) -> Option<(&'v mut Value, &'p str)> {
    let (parent, key) = pointer.rsplit_once('/')?;
    Some((item.pointer_mut(parent)?, key))
}
