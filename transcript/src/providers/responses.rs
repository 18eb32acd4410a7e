//! OpenAI Responses: a request body, or its bare `input` list.
//!
//! Each item is one message of the view, so a reply is often several assistant messages in a row. The history must
//! be in the list: one that the server holds, behind `previous_response_id`, cannot be compacted from here.

use serde_json::Value;
use smart_compaction_overflow::Usage;

use super::blocks;
use super::dialect::{Dialect, text_message};
use super::fields::{self, Problem, first, string};
use super::parts::Parts;
use super::rules::{Pending, invalid};
use crate::{Binding, Error, Message, Part, Role, View};

pub(super) const DIALECT: Dialect = Dialect {
    keys: &["input", "data", "items"],
    takes_text: true,
    read,
    write: text_message,
    settings,
    check,
    usage: Usage::openai_responses,
};

fn settings<'a>(body: &'a Value, view: &mut View<'a>) {
    view.system = blocks::text(&body["instructions"]);
    view.tools = fields::definitions(&body["tools"]).into();
    view.max_output_tokens = fields::tokens(&body["max_output_tokens"]);
}

/// Checks the order rules of the Responses API: calls and outputs pair by `call_id`, and a reasoning item is followed
/// by the item that it belongs to.
///
/// Whether an item once had reasoning before it, and who issued encrypted content, is known only to the provider.
fn check(_: &Value, _: &[Value], view: &View<'_>) -> Result<(), Error> {
    let messages = view.messages();
    let last_request = messages.iter().rposition(|message| message.role == Role::User);
    let mut pending = Pending::default();
    for (index, message) in messages.iter().enumerate() {
        pending.read(index, message)?;
        if matches!(message.parts(), [Part::Reasoning { .. }])
            && messages.get(index + 1).is_none_or(|next| next.role != Role::Assistant)
        {
            return invalid(index, "a reasoning item lacks the item that followed it");
        }
    }
    match pending.none_running() {
        Err(Error::Running { message }) if Some(message) < last_request => pending.all_answered(),
        outcome => outcome,
    }
}

fn read<'a>(item: &'a Value, _: Option<&Message<'a>>, parts: &mut Parts<'a>) -> Result<Message<'a>, Problem> {
    let kind = item["type"].as_str().unwrap_or("message");
    let role = match (kind, item["call_id"].as_str()) {
        ("message", _) => {
            blocks::content(item, parts)?;
            match string(item, "role")? {
                "system" | "developer" => Role::System,
                "user" => Role::User,
                "assistant" => Role::Assistant,
                other => return Err(fields::unknown_role(other)),
            }
        }
        ("reasoning", _) => {
            let full = blocks::text(&item["content"]);
            let text = if full.is_empty() { blocks::text(&item["summary"]) } else { full };
            parts.push(Part::reasoning(text, Binding::Next), format_args!(""));
            Role::Assistant
        }
        (_, id) if kind.ends_with("_call_output") || (id.is_some() && kind.ends_with("_output")) => {
            let id = if kind == "local_shell_call_output" { id.or(item["id"].as_str()) } else { id };
            let id = id.map_or_else(|| string(item, "call_id"), Ok)?;
            blocks::result(id, &item["output"], item["status"] == "failed", "/output", parts);
            Role::Tool
        }
        ("function_call" | "custom_tool_call", _) | (_, Some(_)) => {
            let keys = ["arguments", "input", "action", "operation"];
            let key = keys.into_iter().find(|key| !item[key].is_null()).unwrap_or("arguments");
            let name = item["name"].as_str().unwrap_or(kind.trim_end_matches("_call"));
            let call = Part::tool_call(string(item, "call_id")?, name, blocks::arguments(first(item, &keys)));
            parts.push(call, format_args!("/{key}"));
            Role::Assistant
        }
        _ => {
            parts.push(Part::opaque(kind), format_args!(""));
            let from_host = kind.starts_with("compaction") || kind.ends_with("_response");
            if from_host { Role::Injected } else { Role::Assistant }
        }
    };
    Ok(parts.message(role))
}
