//! OpenAI Chat Completions and the servers that imitate it: a request body, or its bare `messages` list.
//!
//! An assistant message may carry `usage` and `model` keys, as in a saved conversation.

mod write;

use serde_json::Value;
use smart_compaction_overflow::Usage;

pub use self::write::write;
use super::blocks;
use super::list::{self, Format, Parts, Problem, first, string};
use super::rules::{self, Pending, invalid};
use crate::{Binding, Error, Message, Part, Patch, Role, UsageLog, View};

const FORMAT: Format = Format { keys: &["messages", "history"], read, write: list::text_message };

/// How mini-swe-agent, which has no tool role, begins what it sends as the user: output, a time-out, a format error.
const OBSERVATIONS: [&str; 3] =
    ["<returncode>", "The last command <command>", "Please always provide EXACTLY ONE action"];
const MISTRAL_FAMILIES: [&str; 6] = ["mistral", "mixtral", "ministral", "magistral", "codestral", "devstral"];

/// A view of `body`, with one message for each of its own.
///
/// # Errors
/// [`Error::NoMessages`] without a list, and [`Error::Malformed`] for a message of another shape.
pub fn view(body: &Value) -> Result<View<'_>, Error> {
    let mut view = View {
        system: blocks::text(first(body, &["system_prompt", "system"])),
        tools: list::definitions(first(body, &["tools", "functions"])).into(),
        max_output_tokens: list::tokens(first(body, &["max_completion_tokens", "max_tokens"])),
        ..FORMAT.view(body)?
    };
    // A mini-swe-agent run ends with its own submission under the user role.
    let submission = body["info"]["submission"].as_str();
    if let Some(last) = view.messages.last().filter(|_| submission.is_some())
        && last.texts().eq(submission)
    {
        view.mark_injected(view.messages.len() - 1);
    }
    Ok(view)
}

/// Applies a compaction to `body` and returns the messages that it removed, for the host to archive.
///
/// Every other message and field stays as it is, unless an edit names it.
///
/// # Errors
/// As [`view`] and [`Patch::edits`]. On an error `body` is unchanged.
pub fn apply(body: &mut Value, patch: &impl AsRef<Patch>) -> Result<Vec<Value>, Error> {
    FORMAT.apply(body, patch.as_ref())
}

/// The body to send under a stored compaction, for a host that keeps its full history in `body`.
///
/// # Errors
/// As [`view`] and [`Patch::projected_edits`].
pub fn project(body: &Value, patch: &impl AsRef<Patch>) -> Result<Value, Error> {
    FORMAT.project(body, patch.as_ref())
}

/// Adds the usage in `reply` to `log`. `sent` is the body as it was sent, before the reply is added to it.
///
/// A reply without usage adds nothing.
///
/// # Errors
/// As [`view`].
pub fn record(log: &mut UsageLog, sent: &Value, reply: &Value) -> Result<(), Error> {
    let sent = view(sent)?;
    if let Some(usage) = Usage::openai_chat(reply) {
        log.record(&sent, usage);
    }
    Ok(())
}

/// Checks the order rules of Chat Completions: each call is answered before anything else, and each tool message
/// answers a call.
///
/// The body's `model` adds its maker's rules. Mistral needs [strict alternation](View::check_alternation) and a last
/// message from the user or a tool. DeepSeek, once it reasons, needs the reasoning back with every call.
///
/// # Errors
/// As [`view`]; [`Error::Invalid`] for a broken rule; [`Error::Running`] if only the last results are missing.
pub fn check(body: &Value) -> Result<(), Error> {
    let view = view(body)?;
    let messages = view.messages();
    rules::not_empty(messages)?;
    let model = view.model().unwrap_or_default().to_lowercase();
    let needs_reasoning = model.contains("deepseek") && messages.iter().any(has_reasoning);
    let mut pending = Pending::default();
    for (index, (message, item)) in messages.iter().zip(FORMAT.items(body)?).enumerate() {
        if message.role != Role::Tool {
            pending.all_answered()?;
        }
        pending.read(index, message)?;
        if item["tool_calls"].as_array().is_some_and(Vec::is_empty) {
            return invalid(index, "`tool_calls` is an empty list");
        }
        if message.parts.is_empty() && !item["content"].is_string() {
            return invalid(index, "the message has neither content nor calls");
        }
        if needs_reasoning && rules::has_call(message) && !has_reasoning(message) {
            return invalid(index, "DeepSeek needs `reasoning_content` back with every call");
        }
    }
    let is_mistral = MISTRAL_FAMILIES.iter().any(|family| model.contains(family));
    if is_mistral {
        view.check_alternation()?;
    }
    pending.none_running()?;
    if is_mistral && messages.last().is_some_and(|last| last.role == Role::Assistant) {
        return invalid(messages.len() - 1, "Mistral needs the last message to be from the user or a tool");
    }
    Ok(())
}

fn has_reasoning(message: &Message<'_>) -> bool {
    message.parts.iter().any(|part| matches!(part, Part::Reasoning { .. }))
}

fn is_observation(text: &str) -> bool {
    OBSERVATIONS.iter().any(|start| text.starts_with(start))
}

fn read<'a>(item: &'a Value, _: Option<&Message<'a>>, parts: &mut Parts<'a>) -> Result<Message<'a>, Problem> {
    let role = match string(item, "role")? {
        "system" | "developer" => Role::System,
        "user" => Role::User,
        "exit" => Role::Injected,
        "assistant" => return reply(item, parts),
        role @ ("tool" | "function") => {
            let key = if role == "tool" { "tool_call_id" } else { "name" };
            let id = item["tool_call_ids"][0].as_str().map_or_else(|| string(item, key), Ok)?;
            blocks::result(id, &item["content"], item["is_error"] == true, "/content", parts);
            return Ok(parts.message(Role::Tool));
        }
        other => return Err(list::unknown_role(other)),
    };
    blocks::content(item, parts)?;
    let mut message = parts.message(role);
    if role == Role::User && matches!(message.parts(), [Part::Text { text }] if is_observation(text)) {
        message.role = Role::Injected;
    }
    Ok(message)
}

fn reply<'a>(item: &'a Value, parts: &mut Parts<'a>) -> Result<Message<'a>, Problem> {
    reasoning(item, parts);
    blocks::content(item, parts)?;
    if let Some(refusal) = item["refusal"].as_str().filter(|refusal| !refusal.is_empty()) {
        parts.push(Part::text(refusal), format_args!("/refusal"));
    }
    let calls = match &item["tool_calls"] {
        Value::Null => &[][..],
        calls => calls.as_array().ok_or("`tool_calls` is not a list")?,
    };
    for (index, call) in calls.iter().enumerate() {
        let (kind, key) =
            if call["custom"].is_object() { ("custom", "input") } else { ("function", "arguments") };
        let field = |value, name| string(value, name).map_err(|problem| format!("call {index}: {problem}"));
        let part = Part::tool_call(
            field(call, "id")?,
            field(&call[kind], "name")?,
            blocks::arguments(&call[kind][key]),
        );
        parts.push(part, format_args!("/tool_calls/{index}/{kind}/{key}"));
    }
    if let Some(name) = item["function_call"]["name"].as_str() {
        let part = Part::tool_call(name, name, blocks::arguments(&item["function_call"]["arguments"]));
        parts.push(part, format_args!("/function_call/arguments"));
    }
    let mut message = parts.message(Role::Assistant);
    let response = if item["usage"].is_object() { item } else { &item["extra"]["response"] };
    message.usage = Usage::openai_chat(&response["usage"]);
    message.model = item["model"].as_str().or(response["model"].as_str()).map(Into::into);
    Ok(message)
}

/// Plain reasoning, then the signed blocks that LiteLLM and OpenRouter pass on from Anthropic, which repeat its text.
fn reasoning<'a>(item: &'a Value, parts: &mut Parts<'a>) {
    let plain =
        ["reasoning_content", "reasoning"].into_iter().find_map(|key| Some((key, item[key].as_str()?)));
    if let Some((key, text)) = plain {
        parts.push(Part::reasoning(text, Binding::Free), format_args!("/{key}"));
    }
    for (key, text_key) in [("thinking_blocks", "thinking"), ("reasoning_details", "text")] {
        for (index, block) in item[key].as_array().into_iter().flatten().enumerate() {
            let format = block["format"].as_str().unwrap_or_default();
            if key == "thinking_blocks" || format.starts_with("anthropic") {
                let text = block[text_key].as_str().filter(|_| plain.is_none()).unwrap_or_default();
                parts.push(Part::reasoning(text, Binding::Prefix), format_args!("/{key}/{index}"));
            }
        }
    }
}
