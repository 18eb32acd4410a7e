//! Gemini: a `generateContent` body, or its bare `contents` list, in camel case or snake case.
//!
//! A call without an id takes its function's name as the id, and so does its response.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde_json::{Value, json};
use smart_compaction_overflow::Usage;

use super::dialect::Dialect;
use super::fields::{self, Problem, first, string};
use super::parts::Parts;
use super::rules::{self, Pending, invalid};
use super::{blocks, hosted, media};
use crate::{Binding, Error, Message, Part, Role, View};

pub(super) const DIALECT: Dialect = Dialect {
    keys: &["contents", "history"],
    takes_text: false,
    read,
    write,
    set_payload: |response, text| {
        *response =
            if fields::has_error(response) { json!({"error": text}) } else { json!({"output": text}) };
    },
    settings,
    check,
    usage: Usage::gemini,
};
const CALL: [&str; 2] = ["functionCall", "function_call"];
const RESPONSE: [&str; 2] = ["functionResponse", "function_response"];

fn settings<'a>(body: &'a Value, view: &mut View<'a>) {
    // The REST API has these settings in the body, and the SDKs under `config`.
    let setting = |keys| {
        Some(first(body, keys)).filter(|found| !found.is_null()).unwrap_or(first(&body["config"], keys))
    };
    let system = setting(&["systemInstruction", "system_instruction"]);
    let generation = first(body, &["generationConfig", "generation_config", "config"]);
    view.system = blocks::text(system.get("parts").unwrap_or(system));
    view.tools = fields::definitions(setting(&["tools"])).into();
    if !setting(&["cachedContent", "cached_content"]).is_null() {
        view.warnings.push(
            "the server holds the start of the request (`cachedContent`), which is not seen".to_owned(),
        );
    }
    view.max_output_tokens = fields::tokens(first(generation, &["maxOutputTokens", "max_output_tokens"]));
}

/// Checks Gemini's order rules: no content is empty, a call follows a user turn or a response, and the next content
/// has as many responses as there were calls.
///
/// Where `model` names Gemini 3 or later, the first call of each step since the user last spoke has its signature.
fn check(_: &Value, items: &[Value], view: &View<'_>) -> Result<(), Error> {
    let messages = view.messages();
    let version = view.model().and_then(|model| model.split_once("gemini-")?.1.split(['.', '-']).next());
    let is_signed = version.and_then(|major| major.parse::<u32>().ok()).is_some_and(|major| major >= 3);
    let turn = messages.iter().rposition(|message| matches!(message.role, Role::User | Role::Injected));
    let mut pending = Pending::default();
    for (index, (message, item)) in messages.iter().zip(items).enumerate() {
        if message.parts.is_empty() {
            return invalid(index, "`parts` is empty");
        }
        let follows_user =
            index.checked_sub(1).is_some_and(|before| messages[before].role != Role::Assistant);
        if rules::has_call(message) && !follows_user {
            return invalid(index, "a function call must follow a user turn or a function response");
        }
        if message.role == Role::Assistant {
            pending.all_answered()?;
        }
        pending.read(index, message)?;
        if message.role != Role::Assistant {
            pending.all_answered()?;
        }
        let call = item["parts"].as_array().into_iter().flatten().find(|part| !first(part, &CALL).is_null());
        let is_unsigned =
            call.is_some_and(|call| first(call, &["thoughtSignature", "thought_signature"]).is_null());
        if is_signed && is_unsigned && Some(index) > turn {
            return invalid(
                index,
                "the first function call of a step in the current turn lacks its signature",
            );
        }
    }
    pending.none_running()
}

fn write(role: Role, text: String) -> Value {
    json!({"role": if role == Role::Assistant { "model" } else { "user" }, "parts": [{"text": text}]})
}

fn read<'a>(
    item: &'a Value,
    before: Option<&Message<'a>>,
    parts: &mut Parts<'a>,
) -> Result<Message<'a>, Problem> {
    let role = match item["role"].as_str().unwrap_or("user") {
        "user" | "function" | "tool" => Role::User,
        "model" => Role::Assistant,
        "system" => Role::System,
        other => return Err(fields::unknown_role(other)),
    };
    let mut calls = Calls::of(before);
    for (index, part) in
        item["parts"].as_array().ok_or("`parts` is missing or not a list")?.iter().enumerate()
    {
        read_part(part, index, &mut calls, parts).map_err(|problem| format!("part {index}: {problem}"))?;
    }
    Ok(parts.message(role))
}

fn read_part<'a>(
    part: &'a Value,
    index: usize,
    calls: &mut Calls<'a>,
    parts: &mut Parts<'a>,
) -> Result<(), Problem> {
    let field = |keys: [&'static str; 2]| {
        keys.into_iter().map(|key| (key, &part[key])).find(|(_, value)| value.is_object())
    };
    if let Some((key, call)) = field(CALL) {
        let name = string(call, "name")?;
        let call =
            Part::tool_call(call["id"].as_str().unwrap_or(name), name, blocks::arguments(&call["args"]));
        parts.push(call, format_args!("/parts/{index}/{key}/args"));
    } else if let Some((key, result)) = field(RESPONSE) {
        let id = calls.answered_by(result["id"].as_str(), string(result, "name")?);
        let response = &result["response"];
        let only_field =
            response.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.values().next());
        let text = only_field.and_then(Value::as_str).map_or_else(|| blocks::arguments(response), Cow::from);
        parts.push(
            Part::tool_result(id, text, fields::has_error(response)),
            format_args!("/parts/{index}/{key}/response"),
        );
        for (inner, attached) in result["parts"].as_array().into_iter().flatten().enumerate() {
            if let Some(media) = read_media(attached) {
                parts.push(media, format_args!("/parts/{index}/{key}/parts/{inner}"));
            }
        }
    } else {
        let read = match part.as_str().or(part["text"].as_str()) {
            Some(text) if part["thought"] == true => Part::reasoning(text, Binding::Free),
            Some(text) => Part::text(text),
            None => {
                let names = part.as_object().ok_or("expected an object")?.iter();
                let kind = names.filter(|(_, value)| !value.is_null()).map(|(name, _)| name.as_str()).min();
                read_media(part).unwrap_or_else(|| hosted::opaque(kind.unwrap_or_default(), part))
            }
        };
        parts.push(read, format_args!("/parts/{index}"));
    }
    Ok(())
}

fn read_media(part: &Value) -> Option<Part<'_>> {
    let blob = Some(first(part, &["inlineData", "inline_data", "fileData", "file_data"]))
        .filter(|blob| blob.is_object())?;
    let media_type = first(blob, &["mimeType", "mime_type"]).as_str().unwrap_or("application/octet-stream");
    Some(media::inline(media_type, blob["data"].as_str().unwrap_or_default()))
}

/// The calls of the content before. Gemini pairs by name and position, and clients put ids on one side only.
#[derive(Default)]
struct Calls<'a> {
    ids: BTreeSet<Cow<'a, str>>,
    ids_by_name: BTreeMap<Cow<'a, str>, VecDeque<Cow<'a, str>>>,
}

impl<'a> Calls<'a> {
    fn of(message: Option<&Message<'a>>) -> Self {
        let mut calls = Self::default();
        for part in message.into_iter().flat_map(Message::parts) {
            if let Part::ToolCall { id, name, .. } = part {
                calls.ids.insert(id.clone());
                calls.ids_by_name.entry(name.clone()).or_default().push_back(id.clone());
            }
        }
        calls
    }

    fn answered_by(&mut self, id: Option<&'a str>, name: &'a str) -> Cow<'a, str> {
        match id.filter(|id| self.ids.contains(*id)) {
            Some(id) => id.into(),
            None => self
                .ids_by_name
                .get_mut(name)
                .and_then(VecDeque::pop_front)
                .unwrap_or(id.unwrap_or(name).into()),
        }
    }
}
