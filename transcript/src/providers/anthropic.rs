//! Anthropic Messages: a request body, or its bare `messages` list.

use serde_json::Value;
use smart_compaction_overflow::Usage;

use super::blocks;
use super::list::{self, Format, Parts, Problem, first};
use super::rules::{self, Pending, invalid};
use crate::{Error, Message, Part, Patch, Role, UsageLog, View};

const FORMAT: Format = Format { keys: &["messages"], read, write: list::text_message };

/// A view of `body`, with one message for each of its own.
///
/// # Errors
/// [`Error::NoMessages`] without a list, and [`Error::Malformed`] for a message of another shape.
pub fn view(body: &Value) -> Result<View<'_>, Error> {
    Ok(View {
        system: blocks::text(first(body, &["system", "system_prompt"])),
        tools: list::definitions(&body["tools"]).into(),
        max_output_tokens: list::tokens(&body["max_tokens"]),
        ..FORMAT.view(body)?
    })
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
    if let Some(usage) = Usage::anthropic(reply) {
        log.record(&sent, usage);
    }
    Ok(())
}

/// Checks the order rules of the Messages API, for which neighbours of one role are one turn.
///
/// The history starts with a user turn or a native compaction block. Each call is answered in the next turn, where
/// results come first. No message or text is empty. With manual thinking on, a tool turn in progress starts with its
/// thinking. Whether a signature still matches its prefix is known only to the provider.
///
/// # Errors
/// As [`view`]; [`Error::Invalid`] for a broken rule; [`Error::Running`] if only the last results are missing.
pub fn check(body: &Value) -> Result<(), Error> {
    let view = view(body)?;
    let messages = view.messages();
    rules::not_empty(messages)?;
    if let Some(opening) = messages.get(view.start()).filter(|message| message.role == Role::Assistant)
        && !opening.parts.contains(&Part::opaque("compaction"))
    {
        return invalid(view.start(), "the history must start with a user message");
    }
    let mut pending = Pending::default();
    for (index, message) in messages.iter().enumerate() {
        let is_reply = message.role == Role::Assistant;
        let is_prefill = is_reply && index + 1 == messages.len();
        if (message.parts.is_empty() && !is_prefill) || message.texts().any(|text| text.trim().is_empty()) {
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

fn read<'a>(item: &'a Value, _: Option<&Message<'a>>, parts: &mut Parts<'a>) -> Result<Message<'a>, Problem> {
    let role = match list::string(item, "role")? {
        "user" => Role::User,
        "assistant" => Role::Assistant,
        "system" => Role::System,
        other => return Err(list::unknown_role(other)),
    };
    blocks::content(item, parts)?;
    let mut message = parts.message(role);
    if role == Role::Assistant {
        message.usage = Usage::anthropic(&item["usage"]).or_else(|| cline_usage(&item["metrics"]));
        message.model = item["model"].as_str().or(item["modelInfo"]["id"].as_str()).map(Into::into);
    }
    Ok(message)
}

/// Unlike Anthropic's own, Cline's input count includes the cache.
fn cline_usage(metrics: &Value) -> Option<Usage> {
    let prompt = list::tokens(&metrics["inputTokens"])?;
    let count = |key: &str| list::tokens(&metrics[key]).unwrap_or(0);
    Some(Usage::new(prompt, count("outputTokens")).with_cached(count("cacheReadTokens")))
}
