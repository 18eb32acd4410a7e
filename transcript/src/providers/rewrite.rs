//! Changing one part of a message in place, so that every field beside it stays as it was.

use serde_json::{Value, json};

use super::media;
use crate::Part;

const ONE_PIXEL: &str = "data:image/png;base64,\
    iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";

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

pub(super) fn set_text(
    item: &mut Value,
    pointer: &str,
    target: Target,
    text: String,
    set_payload: fn(&mut Value, String),
) {
    let Some((parent, key)) = parent(item, pointer) else { return };
    let value = match parent {
        Value::Object(fields) => Some(fields.entry(key).or_insert(Value::Null)),
        _ => key.parse().ok().and_then(|index: usize| parent.get_mut(index)),
    };
    let Some(value) = value else { return };
    match target {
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

/// For a string, or a list of typed blocks, in which one text block takes the place of all that can be shortened.
pub(super) fn set_content(payload: &mut Value, text: String, text_type: &str) {
    if media::is_block(payload) {
        return;
    }
    let Value::Array(blocks) = payload else { return *payload = text.into() };
    // The first text block's other fields stay.
    let template =
        blocks.iter().position(|block| block["text"].is_string()).map(|index| blocks.remove(index));
    let mut block = template.unwrap_or_else(|| json!({"type": text_type}));
    block["text"] = text.into();
    blocks.retain(|block| media::is_block(block) || block["type"] == "tool_reference");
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
            Some(screenshot) if key == "output" && screenshot.is_object() => {
                *screenshot = json!({"type": screenshot["type"], "image_url": ONE_PIXEL});
            }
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
