//! The Vercel AI SDK's model messages: the settings of a call, or their bare `messages` list.

use std::borrow::Cow;

use serde_json::{Value, json};
use smart_compaction_overflow::Usage;

use super::dialect::{Dialect, text_message};
use super::fields::{self, Problem, first, string};
use super::parts::Parts;
use super::rules::Pending;
use super::{blocks, hosted, media};
use crate::{Binding, Error, Message, Part, Role, View};

pub(super) const DIALECT: Dialect = Dialect {
    keys: &["messages", "prompt"],
    takes_text: false,
    read,
    write: text_message,
    set_payload,
    settings,
    check,
    usage: Usage::ai_sdk,
};

fn settings<'a>(body: &'a Value, view: &mut View<'a>) {
    view.system = hosted::text(first(body, &["instructions", "system"])).into();
    view.tools = fields::definitions(&body["tools"]).into();
    view.max_output_tokens = fields::tokens(&body["maxOutputTokens"]);
}

/// The SDK itself demands only that each call has its result before the user speaks again.
fn check(_: &Value, _: &[Value], view: &View<'_>) -> Result<(), Error> {
    let mut pending = Pending::default();
    for (index, message) in view.messages().iter().enumerate() {
        if !matches!(message.role, Role::Tool | Role::Assistant) {
            pending.all_answered()?;
        }
        pending.read(index, message)?;
    }
    pending.none_running()
}

fn set_payload(output: &mut Value, text: String) {
    match output["value"].as_array().filter(|_| output["type"] == "content") {
        Some(blocks) => {
            let attached = blocks.iter().filter(|block| block["type"] != "text").cloned();
            output["value"] =
                std::iter::once(json!({"type": "text", "text": text})).chain(attached).collect();
        }
        None => {
            *output = json!({"type": if has_failed(output) { "error-text" } else { "text" }, "value": text})
        }
    }
}

fn read<'a>(item: &'a Value, _: Option<&Message<'a>>, parts: &mut Parts<'a>) -> Result<Message<'a>, Problem> {
    let role = match string(item, "role")? {
        "system" => Role::System,
        "user" => Role::User,
        "assistant" => Role::Assistant,
        "tool" => Role::Tool,
        other => return Err(fields::unknown_role(other)),
    };
    match item["content"].as_array() {
        Some(list) => list.iter().enumerate().try_for_each(|(index, part)| {
            read_part(part, index, role, parts).map_err(|problem| format!("part {index}: {problem}"))
        })?,
        None => blocks::content(item, parts)?,
    }
    Ok(parts.message(role))
}

fn read_part<'a>(part: &'a Value, index: usize, role: Role, parts: &mut Parts<'a>) -> Result<(), Problem> {
    let kind = string(part, "type")?;
    let read = match kind {
        "text" => Part::text(string(part, "text")?),
        "reasoning" => {
            let options = first(&part["providerOptions"], &["anthropic", "bedrock", "amazonBedrock"]);
            let is_signed = !first(options, &["signature", "redactedData"]).is_null();
            Part::reasoning(string(part, "text")?, if is_signed { Binding::Prefix } else { Binding::Free })
        }
        "tool-call" => {
            let (id, name) = (string(part, "toolCallId")?, string(part, "toolName")?);
            let input = blocks::arguments(first(part, &["input", "args"]));
            let is_hosted = part["providerExecuted"] == true;
            let call = if is_hosted {
                hosted::call(kind, id, name, input)
            } else {
                Part::tool_call(id, name, input)
            };
            parts.push(call, format_args!("/content/{index}/input"));
            return Ok(());
        }
        "tool-result" if role == Role::Assistant => {
            hosted::result(kind, string(part, "toolCallId")?, &part["output"], has_failed(&part["output"]))
        }
        "tool-result" => return result(part, &format!("/content/{index}/output"), parts),
        _ => attachment(part).unwrap_or_else(|| hosted::opaque(kind, part)),
    };
    parts.push(read, format_args!("/content/{index}"));
    Ok(())
}

fn result<'a>(part: &'a Value, pointer: &str, parts: &mut Parts<'a>) -> Result<(), Problem> {
    let output = part.get("output").ok_or("`output` is missing; messages of version 4 are not read")?;
    let list = output["value"].as_array().filter(|_| output["type"] == "content");
    let text = match (list, first(output, &["value", "reason"])) {
        (Some(list), _) => {
            let texts = list.iter().filter_map(|block| block["text"].as_str()).map(Cow::from);
            texts.reduce(|all, next| all + "\n" + next).unwrap_or_default()
        }
        (None, Value::Null) => Cow::default(),
        (None, value) => blocks::arguments(value),
    };
    parts.push(
        Part::tool_result(string(part, "toolCallId")?, text, has_failed(output)),
        format_args!("{pointer}"),
    );
    for (index, block) in list.into_iter().flatten().enumerate() {
        if let Some(media) = attachment(block) {
            parts.push(media, format_args!("{pointer}/value/{index}"));
        }
    }
    Ok(())
}

fn has_failed(output: &Value) -> bool {
    matches!(output["type"].as_str(), Some("error-text" | "error-json" | "execution-denied"))
}

fn attachment(part: &Value) -> Option<Part<'_>> {
    let kind = part["type"]
        .as_str()
        .filter(|kind| ["image", "file", "media"].iter().any(|word| kind.contains(word)))?;
    if let Some(text) = part["data"]["text"].as_str() {
        return Some(Part::readable("file", text));
    }
    let default_type = if kind.starts_with("image") { "image/*" } else { "application/octet-stream" };
    let data = [&part["image"], &part["data"], &part["data"]["data"], &part["url"]]
        .into_iter()
        .find_map(Value::as_str);
    Some(media::linked(part["mediaType"].as_str().unwrap_or(default_type), data.unwrap_or_default()))
}
