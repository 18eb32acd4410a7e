//! OpenAI Responses: a request body, or its bare `input` list.
//!
//! Each item is one message of the view, so a reply is often several assistant messages in a row.

use serde_json::{Value, json};
use smart_compaction_overflow::Usage;

use super::dialect::{Dialect, text_message};
use super::fields::{self, Problem, first, string};
use super::parts::Parts;
use super::rules::{Pending, invalid};
use super::{blocks, hosted, rewrite};
use crate::{Binding, Error, Message, Part, Role, View};

pub(super) const DIALECT: Dialect = Dialect {
    keys: &["input", "data", "items"],
    takes_text: true,
    read,
    write: text_message,
    set_payload,
    settings,
    check,
    usage: Usage::openai_responses,
};
/// The outputs whose payload may be replaced with text.
const TEXT_OUTPUTS: [&str; 7] =
    ["function", "custom_tool", "local_shell", "shell", "apply_patch", "computer", "mcp_tool"];

fn settings<'a>(body: &'a Value, view: &mut View<'a>) {
    view.system = blocks::text(&body["instructions"]);
    view.tools = fields::definitions(&body["tools"]).into();
    view.max_output_tokens = fields::tokens(&body["max_output_tokens"]);
    if let Some(key) = held_by_server(body, view) {
        view.warnings
            .push(format!("the server holds a part of the history (`{key}`), which is not seen and stays"));
    }
}

fn held_by_server(body: &Value, view: &View<'_>) -> Option<&'static str> {
    let is_reference = |message: &Message<'_>| matches!(message.parts(), [Part::Opaque { kind, .. }] if kind == "item_reference");
    let key = ["previous_response_id", "conversation"].into_iter().find(|key| !body[key].is_null());
    key.or_else(|| view.messages().iter().any(is_reference).then_some("item_reference"))
}

/// Checks the order rules of the Responses API: calls and outputs pair by `call_id`, and a reasoning item is followed
/// by the item that it belongs to.
///
/// Whether an item once had reasoning before it, and who issued encrypted content, is known only to the provider.
fn check(body: &Value, _: &[Value], view: &View<'_>) -> Result<(), Error> {
    let (messages, is_whole) = (view.messages(), held_by_server(body, view).is_none());
    let last_request = messages.iter().rposition(|message| message.role == Role::User);
    let mut pending = Pending::default();
    for (index, message) in messages.iter().enumerate() {
        // An output may answer a call that only the server holds.
        if let Err(error) = pending.read(index, message)
            && is_whole
        {
            return Err(error);
        }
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

fn read<'a>(
    item: &'a Value,
    before: Option<&Message<'a>>,
    parts: &mut Parts<'a>,
) -> Result<Message<'a>, Problem> {
    let is_reference = item["role"].is_null() && item["id"].is_string();
    let kind = item["type"].as_str().unwrap_or(if is_reference { "item_reference" } else { "message" });
    let call_id =
        item["call_id"].as_str().or(item["id"].as_str().filter(|_| kind == "local_shell_call_output"));
    let id = |key: &str| item[key].as_str().unwrap_or_default();
    let (part, role) = match (kind, call_id) {
        ("message", _) => return message(item, before, parts),
        ("reasoning", _) => {
            let full = blocks::text(&item["content"]);
            let text = if full.is_empty() { blocks::text(&item["summary"]) } else { full };
            (Part::reasoning(text, Binding::Next), Role::Assistant)
        }
        // Other calls and outputs stand between a program and its output.
        ("program", _) => {
            (hosted::call(kind, id("call_id"), kind, blocks::arguments(&item["code"])), Role::Assistant)
        }
        ("program_output", _) => (
            hosted::result(kind, id("call_id"), &item["result"], item["status"] == "failed"),
            Role::Assistant,
        ),
        ("mcp_approval_request", _) => {
            (hosted::call(kind, id("id"), "approval", blocks::arguments(&item["arguments"])), Role::Assistant)
        }
        ("mcp_approval_response", _) => (
            hosted::result(kind, id("approval_request_id"), &item["reason"], item["approve"] == false),
            Role::Injected,
        ),
        (_, Some(id)) if kind.ends_with("_output") => return Ok(output(kind, id, item, parts)),
        (_, Some(id)) => return Ok(call(kind, id, item, parts)),
        ("function_call" | "custom_tool_call", None) => {
            return Err("`call_id` is missing or not a string".to_owned());
        }
        ("tool_search_output", None) => (hosted::opaque("output", item), Role::Assistant),
        _ if kind.ends_with("_output") => (hosted::opaque("output", item), Role::Injected),
        _ if kind.ends_with("_call") => (hosted::item(kind, item), Role::Assistant),
        ("additional_tools" | "configuration_update", _) => {
            (Part::readable(kind, fields::definitions(&item["tools"])), Role::System)
        }
        ("compaction" | "compaction_summary" | "compaction_trigger" | "current_time_reminder", _) => {
            (hosted::opaque(kind, item), Role::Injected)
        }
        _ => (
            hosted::opaque(kind, item),
            if kind.ends_with("_response") { Role::Injected } else { Role::Assistant },
        ),
    };
    parts.push(part, format_args!(""));
    let mut message = parts.message(role);
    message.standing |= matches!(kind, "compaction" | "compaction_summary");
    Ok(message)
}

fn message<'a>(
    item: &'a Value,
    before: Option<&Message<'a>>,
    parts: &mut Parts<'a>,
) -> Result<Message<'a>, Problem> {
    blocks::content(item, parts)?;
    let mut message = parts.message(match string(item, "role")? {
        "system" | "developer" => Role::System,
        "user" => Role::User,
        "assistant" => Role::Assistant,
        other => return Err(fields::unknown_role(other)),
    });
    // The prompt that goes with added tools.
    let follows_tools = before
        .is_some_and(|before| before.standing && before.role == Role::System && before.texts().count() == 0);
    message.standing = message.role == Role::System && follows_tools;
    Ok(message)
}

fn call<'a>(kind: &'a str, id: &'a str, item: &'a Value, parts: &mut Parts<'a>) -> Message<'a> {
    let keys = ["arguments", "input", "action", "actions", "operation"];
    let key = keys.into_iter().find(|key| !item[key].is_null()).unwrap_or("arguments");
    let name = item["name"].as_str().unwrap_or(kind.trim_end_matches("_call"));
    let arguments = blocks::arguments(first(item, &keys));
    // The model goes on while an async call runs, so its output may come many steps later.
    let call = if item["async"] == true {
        hosted::call(kind, id, name, arguments)
    } else {
        Part::tool_call(id, name, arguments)
    };
    parts.push(call, format_args!("/{key}"));
    parts.message(Role::Assistant)
}

fn output<'a>(kind: &str, id: &'a str, item: &'a Value, parts: &mut Parts<'a>) -> Message<'a> {
    let is_error = item["status"] == "failed"
        || item["output"].as_array().is_some_and(|runs| runs.iter().any(has_failed));
    if TEXT_OUTPUTS.contains(&kind.trim_end_matches("_call_output")) || item["output"].is_string() {
        blocks::result(id, &item["output"], is_error, "/output", parts);
    } else {
        parts.push(Part::tool_result(id, "", is_error), format_args!(""));
        parts.push(hosted::opaque("output", item), format_args!(""));
    }
    parts.message(Role::Tool)
}

/// Whether one command of a `shell_call` failed or timed out.
fn has_failed(run: &Value) -> bool {
    run["outcome"].is_object() && run["outcome"]["exit_code"] != 0
}

fn set_payload(payload: &mut Value, text: String) {
    let Some(runs) = payload.as_array().filter(|runs| runs.iter().any(|run| run["outcome"].is_object()))
    else {
        return rewrite::set_content(payload, text, "input_text");
    };
    let outcome = &runs.iter().find(|run| has_failed(run)).unwrap_or(&payload[0])["outcome"];
    *payload = json!([{"stdout": text, "stderr": "", "outcome": outcome}]);
}
