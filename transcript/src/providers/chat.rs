//! OpenAI Chat Completions and the servers that imitate it: a request body, or its bare `messages` list.
//!
//! An assistant message may carry `usage` and `model` keys, as in a saved conversation.

use serde_json::Value;
use smart_compaction_overflow::Usage;

use super::dialect::{Dialect, text_message};
use super::fields::{self, Problem, each, first, string};
use super::parts::Parts;
use super::rules::{self, Pending, invalid};
use super::{blocks, rewrite};
use crate::patch::ACKNOWLEDGEMENT;
use crate::{Binding, Error, Message, Part, Role, View};

pub(super) const DIALECT: Dialect = Dialect {
    keys: &["messages", "history"],
    takes_text: false,
    read,
    write: text_message,
    set_payload: |payload, text| rewrite::set_content(payload, text, "text"),
    settings,
    check,
    usage: Usage::openai_chat,
};

/// How a host that has no tool role begins what it sends as the user: output, a time-out, a format error.
const OBSERVATIONS: [&str; 3] =
    ["<returncode>", "The last command <command>", "Please always provide EXACTLY ONE action"];
const MISTRAL_FAMILIES: [&str; 6] = ["mistral", "mixtral", "ministral", "magistral", "codestral", "devstral"];

fn settings<'a>(body: &'a Value, view: &mut View<'a>) {
    view.system = blocks::text(first(body, &["system_prompt", "system"]));
    view.tools = fields::definitions(first(body, &["tools", "functions"])).into();
    view.max_output_tokens = fields::tokens(first(body, &["max_completion_tokens", "max_tokens"]));
    // A saved run may end with the agent's own submission under the user role.
    let submission = body["info"]["submission"].as_str();
    if let Some(last) = view.messages.last().filter(|_| submission.is_some())
        && last.texts().eq(submission)
    {
        view.mark_injected(view.messages.len() - 1);
    }
}

/// Checks the order rules of Chat Completions: each call is answered before anything else, and each tool message
/// answers a call.
///
/// The body's `model` adds its maker's rules. Mistral needs [strict alternation](View::check_alternation) and a last
/// message from the user or a tool. DeepSeek, once it reasons, needs the reasoning back with every call.
fn check(_: &Value, items: &[Value], view: &View<'_>) -> Result<(), Error> {
    let messages = view.messages();
    let model = view.model().unwrap_or_default().to_lowercase();
    let needs_reasoning = model.contains("deepseek") && messages.iter().any(has_reasoning);
    let mut pending = Pending::default();
    for (index, (message, item)) in messages.iter().zip(items).enumerate() {
        if message.role != Role::Tool {
            pending.all_answered()?;
        }
        pending.read(index, message)?;
        if item["tool_calls"].as_array().is_some_and(Vec::is_empty) {
            return invalid(index, "`tool_calls` is an empty list");
        }
        if message.parts.is_empty() && !item["content"].is_string() && item["audio"].is_null() {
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

pub(super) fn is_observation(text: &str) -> bool {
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
            let [ids, content, is_error] = each(item, ["tool_call_ids", "content", "is_error"]);
            let id = ids[0].as_str().map_or_else(|| string(item, key), Ok)?;
            blocks::result(id, content, *is_error == true, "/content", parts);
            return Ok(parts.message(Role::Tool));
        }
        other => return Err(fields::unknown_role(other)),
    };
    blocks::content(item, parts)?;
    let mut message = parts.message(role);
    message.speaker = item["name"].as_str().map(Into::into);
    if role == Role::User && matches!(message.parts(), [Part::Text { text }] if is_observation(text)) {
        message.role = Role::Injected;
    }
    Ok(message)
}

fn reply<'a>(item: &'a Value, parts: &mut Parts<'a>) -> Result<Message<'a>, Problem> {
    let [refusal, calls, old_call, usage, extra, model] =
        each(item, ["refusal", "tool_calls", "function_call", "usage", "extra", "model"]);
    reasoning(item, parts);
    blocks::content(item, parts)?;
    if let Some(refusal) = refusal.as_str().filter(|refusal| !refusal.is_empty()) {
        parts.push(Part::text(refusal), format_args!("/refusal"));
    }
    let calls = match calls {
        Value::Null => &[][..],
        calls => calls.as_array().ok_or("`tool_calls` is not a list")?,
    };
    for (index, call) in calls.iter().enumerate() {
        let [custom, function] = each(call, ["custom", "function"]);
        let (kind, tool, key) = if custom.is_object() {
            ("custom", custom, "input")
        } else {
            ("function", function, "arguments")
        };
        let field = |value, name| string(value, name).map_err(|problem| format!("call {index}: {problem}"));
        let part = Part::tool_call(field(call, "id")?, field(tool, "name")?, blocks::arguments(&tool[key]));
        parts.push(part, format_args!("/tool_calls/{index}/{kind}/{key}"));
    }
    if let Some(name) = old_call["name"].as_str() {
        let part = Part::tool_call(name, name, blocks::arguments(&old_call["arguments"]));
        parts.push(part, format_args!("/function_call/arguments"));
    }
    let mut message = parts.message(Role::Assistant);
    let usage = if usage.is_object() { usage } else { &extra["response"]["usage"] };
    message.usage = usage.is_object().then(|| Usage::openai_chat(usage)).flatten();
    message.model = model.as_str().or(extra["response"]["model"].as_str()).map(Into::into);
    Ok(message)
}

/// Plain reasoning, then the signed blocks that LiteLLM and OpenRouter pass on from Anthropic, which repeat its text.
fn reasoning<'a>(item: &'a Value, parts: &mut Parts<'a>) {
    let keys = ["reasoning_content", "reasoning", "thinking_blocks", "reasoning_details"];
    let [first, second, thinking, details] = each(item, keys);
    let plain = keys.into_iter().zip([first, second]).find_map(|(key, text)| Some((key, text.as_str()?)));
    // The empty reasoning of our own inserted reply is no part of it.
    if let Some((key, text)) =
        plain.filter(|(_, text)| !text.is_empty() || item["content"] != ACKNOWLEDGEMENT)
    {
        parts.push(Part::reasoning(text, Binding::Free), format_args!("/{key}"));
    }
    for (key, blocks, text_key) in
        [("thinking_blocks", thinking, "thinking"), ("reasoning_details", details, "text")]
    {
        for (index, block) in blocks.as_array().into_iter().flatten().enumerate() {
            if key == "thinking_blocks" || Binding::of_block(block) == Binding::Prefix {
                let text = block[text_key].as_str().filter(|_| plain.is_none()).unwrap_or_default();
                parts.push(Part::reasoning(text, Binding::Prefix), format_args!("/{key}/{index}"));
            }
        }
    }
}
