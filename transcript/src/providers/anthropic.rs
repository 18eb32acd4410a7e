//! Anthropic Messages: a request body, or its bare `messages` list.

use serde_json::Value;
use smart_compaction_overflow::Usage;

use super::dialect::{Dialect, text_message};
use super::fields::{self, Problem, first};
use super::parts::Parts;
use super::rules::{self, Pending, invalid};
use super::{blocks, rewrite};
use crate::{Error, Message, Part, Role, View};

pub(super) const DIALECT: Dialect = Dialect {
    keys: &["messages"],
    takes_text: false,
    read,
    write: text_message,
    set_payload: |payload, text| rewrite::set_content(payload, text, "text"),
    settings,
    check,
    usage: Usage::anthropic,
};

fn settings<'a>(body: &'a Value, view: &mut View<'a>) {
    view.system = blocks::text(first(body, &["system", "system_prompt"]));
    view.tools = fields::definitions(&body["tools"]).into();
    view.max_output_tokens = fields::tokens(&body["max_tokens"]);
}

/// Checks the order rules of the Messages API, for which neighbours of one role are one turn.
///
/// The history starts with a user turn or a native compaction block. Each call is answered in the next turn, where
/// results come first. No message or text is empty. With manual thinking on, a tool turn in progress starts with its
/// thinking. Whether a signature still matches its prefix is known only to the provider.
pub(super) fn check(body: &Value, _: &[Value], view: &View<'_>) -> Result<(), Error> {
    let messages = view.messages();
    if let Some(opening) = messages.get(view.start()).filter(|message| message.role == Role::Assistant)
        && !opening.parts.iter().any(|part| matches!(part, Part::Opaque { kind, .. } if kind == "compaction"))
    {
        return invalid(view.start(), "the history must start with a user message");
    }
    let mut pending = Pending::default();
    for (index, message) in messages.iter().enumerate() {
        let is_reply = message.role == Role::Assistant;
        let may_be_empty = is_reply && index + 1 == messages.len() || message.standing;
        if (message.parts.is_empty() && !may_be_empty) || message.texts().any(|text| text.trim().is_empty()) {
            return invalid(index, "a message or a text block is empty");
        }
        if is_reply && index.checked_sub(1).is_some_and(|before| messages[before].role != Role::Assistant) {
            pending.all_answered()?;
        }
        let text = message.parts.iter().position(|part| matches!(part, Part::Text { .. }));
        let last_result = message.parts.iter().rposition(|part| matches!(part, Part::ToolResult { .. }));
        if last_result.is_some_and(|result| is_reply || text.is_some_and(|text| text < result)) {
            return invalid(index, "tool results must come first, in a user message");
        }
        pending.read(index, message)?;
        if !is_reply && text.is_some() {
            pending.all_answered()?;
        }
    }
    if body["thinking"]["type"] == "enabled" {
        turn_starts_with_thinking(messages)?;
    }
    pending.none_running()
}

fn turn_starts_with_thinking(messages: &[Message<'_>]) -> Result<(), Error> {
    let has_result =
        |message: &Message<'_>| message.parts.iter().any(|part| matches!(part, Part::ToolResult { .. }));
    let request =
        messages.iter().rposition(|message| message.role != Role::Assistant && !has_result(message));
    let start = request.map_or(0, |request| request + 1);
    let thinks =
        messages.get(start).is_some_and(|reply| matches!(reply.parts.first(), Some(Part::Reasoning { .. })));
    if thinks || !messages[start..].iter().any(rules::has_call) {
        return Ok(());
    }
    invalid(start, "with thinking enabled, the tool turn in progress must start with a thinking block")
}

fn read<'a>(
    item: &'a Value,
    before: Option<&Message<'a>>,
    parts: &mut Parts<'a>,
) -> Result<Message<'a>, Problem> {
    let role = match fields::string(item, "role")? {
        "user" => Role::User,
        "assistant" => Role::Assistant,
        "system" => Role::System,
        other => return Err(fields::unknown_role(other)),
    };
    blocks::content(item, parts)?;
    let mut message = parts.message(role);
    if let Some(calls) = before.filter(|_| matches!(message.role, Role::User | Role::Injected)) {
        results_as_text(&mut message, calls);
    }
    if role == Role::Assistant {
        message.usage = item
            .get("usage")
            .and_then(|_| Usage::anthropic(item))
            .or_else(|| usage_in_metrics(&item["metrics"]));
        message.model = item["model"].as_str().or(item["modelInfo"]["id"].as_str()).map(Into::into);
    }
    Ok(message)
}

/// Some hosts send results back as text, each under a line that names a tool which was just called.
fn results_as_text<'a>(message: &mut Message<'a>, calls: &Message<'a>) {
    let mut calls = calls.parts.iter().filter_map(|part| match part {
        Part::ToolCall { id, name, .. } => Some((id, name)),
        _ => None,
    });
    let mut is_persons = false;
    for part in &mut message.parts {
        let Part::Text { text } = part else { continue };
        let result = text.strip_prefix('[').and_then(|rest| rest.split_once("] Result:"));
        // The user's reply to a call stays text.
        let output = result.map_or(&**text, |(_, output)| output.trim_start());
        if ["The user", "<answer>", "<user_message>", "<feedback>"]
            .iter()
            .any(|lead| output.starts_with(lead))
        {
            is_persons = true;
        } else if let Some((call, _)) = result
            && let Some((id, _)) = calls.find(|(_, name)| call.split(" for '").next() == Some(name))
        {
            let is_error = output.starts_with("The tool execution failed");
            (*part, message.role) =
                (Part::tool_result(id.clone(), std::mem::take(text), is_error), Role::Tool);
        }
    }
    if is_persons && message.role == Role::Tool {
        message.role = Role::User;
    }
}

/// `inputTokens` includes the cache, and `tokens.prompt` does not.
fn usage_in_metrics(metrics: &Value) -> Option<Usage> {
    if let Some(prompt) = fields::tokens(&metrics["tokens"]["prompt"]) {
        let count = |key: &str| fields::tokens(&metrics["tokens"][key]).unwrap_or(0);
        let cached = count("cached");
        return Some(Usage::new(prompt.saturating_add(cached), count("completion")).with_cached(cached));
    }
    let prompt = fields::tokens(&metrics["inputTokens"])?;
    let count = |key: &str| fields::tokens(&metrics[key]).unwrap_or(0);
    Some(Usage::new(prompt, count("outputTokens")).with_cached(count("cacheReadTokens")))
}
