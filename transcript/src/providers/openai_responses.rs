//! OpenAI Responses: a request body, or its bare `input` list.
//!
//! Each item is one message of the view, so a reply is often several assistant messages in a row. The history must
//! be in the list: one that the server holds, behind `previous_response_id`, cannot be compacted from here.

use serde_json::Value;
use smart_compaction_overflow::Usage;

use super::blocks;
use super::list::{self, Format, Parts, Problem, first, string};
use super::rules::{self, Pending, invalid};
use crate::{Binding, Error, Message, Part, Patch, Role, UsageLog, View};

const FORMAT: Format = Format { keys: &["input", "data", "items"], read, write: list::text_message };

/// A view of `body`, with one message for each item. An `input` that is a string is one user message.
///
/// # Errors
/// [`Error::NoMessages`] without a list, and [`Error::Malformed`] for a message of another shape.
pub fn view(body: &Value) -> Result<View<'_>, Error> {
    let messages = match body["input"].as_str() {
        Some(text) => View::new([Message::text(Role::User, text)]),
        None => FORMAT.view(body)?,
    };
    Ok(View {
        system: blocks::text(&body["instructions"]),
        tools: list::definitions(&body["tools"]).into(),
        model: body["model"].as_str().map(Into::into),
        max_output_tokens: list::tokens(&body["max_output_tokens"]),
        ..messages
    })
}

/// Applies a compaction to `body` and returns the messages that it removed, for the host to archive.
///
/// Every other message and field stays as it is, unless an edit names it.
///
/// # Errors
/// As [`view`] and [`Patch::edits`]. On an error `body` is unchanged.
pub fn apply(body: &mut Value, patch: &impl AsRef<Patch>) -> Result<Vec<Value>, Error> {
    let Some(mut listed) = with_list(body) else { return FORMAT.apply(body, patch.as_ref()) };
    let removed = FORMAT.apply(&mut listed, patch.as_ref())?;
    *body = listed;
    Ok(removed)
}

/// The body to send under a stored compaction, for a host that keeps its full history in `body`.
///
/// # Errors
/// As [`view`] and [`Patch::projected_edits`].
pub fn project(body: &Value, patch: &impl AsRef<Patch>) -> Result<Value, Error> {
    FORMAT.project(with_list(body).as_ref().unwrap_or(body), patch.as_ref())
}

/// Adds the usage in `reply` to `log`. `sent` is the body as it was sent, before the reply is added to it.
///
/// A reply without usage adds nothing.
///
/// # Errors
/// As [`view`].
pub fn record(log: &mut UsageLog, sent: &Value, reply: &Value) -> Result<(), Error> {
    let sent = view(sent)?;
    if let Some(usage) = Usage::openai_responses(reply) {
        log.record(&sent, usage);
    }
    Ok(())
}

/// Checks the order rules of the Responses API: calls and outputs pair by `call_id`, and a reasoning item is followed
/// by the item that it belongs to.
///
/// Whether an item once had reasoning before it, and who issued encrypted content, is known only to the provider.
///
/// # Errors
/// As [`view`]; [`Error::Invalid`] for a broken rule; [`Error::Running`] if only the last results are missing.
pub fn check(body: &Value) -> Result<(), Error> {
    let view = view(body)?;
    let messages = view.messages();
    rules::not_empty(messages)?;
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

/// A copy of a body whose `input` is a string, with a list in its place.
fn with_list(body: &Value) -> Option<Value> {
    let message = list::text_message(Role::User, body["input"].as_str()?.to_owned());
    let mut listed = body.clone();
    listed["input"] = vec![message].into();
    Some(listed)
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
                other => return Err(list::unknown_role(other)),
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
