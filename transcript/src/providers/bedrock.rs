//! Bedrock Converse: a request body, or its bare `messages` list. Bytes are base64, as on the wire.

use std::borrow::Cow;

use serde_json::{Value, json};
use smart_compaction_overflow::Usage;

use super::dialect::Dialect;
use super::fields::{self, Problem, string};
use super::parts::Parts;
use super::{anthropic, blocks, hosted, media};
use crate::{Binding, Error, Message, Part, Role, View};

pub(super) const DIALECT: Dialect = Dialect {
    keys: &["messages"],
    takes_text: false,
    read,
    write,
    set_payload,
    settings,
    check,
    usage: Usage::bedrock,
};

fn settings<'a>(body: &'a Value, view: &mut View<'a>) {
    view.system = hosted::text(&body["system"]).into();
    view.tools = fields::definitions(&body["toolConfig"]["tools"]).into();
    view.model = body["modelId"].as_str().map(Into::into);
    view.max_output_tokens = fields::tokens(&body["inferenceConfig"]["maxTokens"]);
}

/// Converse has Anthropic's order rules, and keeps a model's own settings apart.
fn check(body: &Value, items: &[Value], view: &View<'_>) -> Result<(), Error> {
    anthropic::check(&body["additionalModelRequestFields"], items, view)
}

fn write(role: Role, text: String) -> Value {
    json!({"role": if role == Role::Assistant { "assistant" } else { "user" }, "content": [{"text": text}]})
}

fn set_payload(content: &mut Value, text: String) {
    let attached =
        content.as_array().into_iter().flatten().filter(|block| attachment(block).is_some()).cloned();
    *content = std::iter::once(json!({"text": text})).chain(attached).collect();
}

fn read<'a>(item: &'a Value, _: Option<&Message<'a>>, parts: &mut Parts<'a>) -> Result<Message<'a>, Problem> {
    let role = match string(item, "role")? {
        "user" => Role::User,
        "assistant" => Role::Assistant,
        "system" => Role::System,
        other => return Err(fields::unknown_role(other)),
    };
    for (index, block) in
        item["content"].as_array().ok_or("`content` is missing or not a list")?.iter().enumerate()
    {
        read_block(block, index, role, parts).map_err(|problem| format!("block {index}: {problem}"))?;
    }
    let mut message = parts.message(role);
    message.usage = Usage::bedrock(&item["usage"]);
    Ok(message)
}

fn read_block<'a>(block: &'a Value, index: usize, role: Role, parts: &mut Parts<'a>) -> Result<(), Problem> {
    let mut keys = block.as_object().into_iter().flatten();
    let (kind, inner) = keys.find(|(_, value)| !value.is_null()).ok_or("expected an object with one key")?;
    let part = match kind.as_str() {
        "text" => Part::text(string(block, "text")?),
        "reasoningContent" => {
            let is_signed =
                inner["reasoningText"]["signature"].is_string() || !inner["redactedContent"].is_null();
            let text = inner["reasoningText"]["text"].as_str().unwrap_or_default();
            Part::reasoning(text, if is_signed { Binding::Prefix } else { Binding::Free })
        }
        "toolUse" => {
            let (id, name, input) =
                (string(inner, "toolUseId")?, string(inner, "name")?, blocks::arguments(&inner["input"]));
            let is_hosted = inner["type"] == "server_tool_use";
            let call = if is_hosted {
                hosted::call(kind, id, name, input)
            } else {
                Part::tool_call(id, name, input)
            };
            parts.push(call, format_args!("/content/{index}/toolUse/input"));
            return Ok(());
        }
        "toolResult" if role == Role::Assistant => {
            hosted::result(kind, string(inner, "toolUseId")?, &inner["content"], inner["status"] == "error")
        }
        "toolResult" => return result(inner, &format!("/content/{index}/toolResult/content"), parts),
        _ => attachment(block).unwrap_or_else(|| hosted::opaque(kind, inner)),
    };
    parts.push(part, format_args!("/content/{index}"));
    Ok(())
}

fn result<'a>(result: &'a Value, pointer: &str, parts: &mut Parts<'a>) -> Result<(), Problem> {
    let (mut texts, mut attached) = (Vec::<Cow<'_, str>>::new(), Vec::new());
    for (index, block) in result["content"].as_array().into_iter().flatten().enumerate() {
        match (attachment(block), block["text"].as_str(), block.get("json")) {
            (Some(media), ..) => attached.push((index, media)),
            (_, Some(text), _) => texts.push(text.into()),
            (.., Some(json)) => texts.push(json.to_string().into()),
            _ => texts.push(hosted::text(block).into()),
        }
    }
    let text = texts.into_iter().reduce(|all, next| all + "\n" + next).unwrap_or_default();
    let part = Part::tool_result(string(result, "toolUseId")?, text, result["status"] == "error");
    parts.push(part, format_args!("{pointer}"));
    attached.into_iter().for_each(|(index, media)| parts.push(media, format_args!("{pointer}/{index}")));
    Ok(())
}

fn attachment(block: &Value) -> Option<Part<'static>> {
    let (kind, file) = ["image", "document", "video", "audio"]
        .into_iter()
        .find_map(|kind| Some((kind, block.get(kind)?)))?;
    let (source, format) = (&file["source"], file["format"].as_str().unwrap_or("*"));
    if source.get("text").or(source.get("content")).is_some() {
        return None;
    }
    let media_type = match (kind, format) {
        ("document", "txt" | "md" | "csv" | "html") => format!("text/{format}"),
        ("document", _) => format!("application/{format}"),
        _ => format!("{kind}/{format}"),
    };
    Some(media::inline(media_type, source["bytes"].as_str().unwrap_or_default()))
}
