//! A tool with which an agent searches and opens the messages that compaction took out of view.
//!
//! The host gives its agent [`tool_definition`], and answers each call with [`answer`] over the whole conversation.
//! Nothing is indexed or stored, and no model is needed.
//!
//! ```
//! use serde_json::json;
//! use smart_compaction::{Message, Role, View, recall};
//!
//! let history = View::new([
//!     Message::text(Role::User, "The staging database listens on port 6543."),
//!     Message::text(Role::Assistant, "Noted."),
//! ]);
//! let found = recall::answer(&history, &json!({"query": "database ports"}), recall::ANSWER_BYTES);
//! assert!(found.starts_with("Message 0 (user):\n  The staging database listens on port 6543."));
//! assert!(recall::answer(&history, &json!({"message": 1}), recall::ANSWER_BYTES).contains("Noted."));
//! ```

mod open;
mod rank;
mod search;
mod source;
#[cfg(test)]
mod tests;

use serde_json::{Value, json};

use self::source::Archive;
use crate::matching::Query;
use crate::plan::numbering::RECALL_OPENING;
use crate::transcript::View;
use crate::transcript::events::Reader;

/// The tool's name.
pub const TOOL_NAME: &str = "recall";
/// A size for answers that an agent can take in as one tool result: about 2,000 tokens.
pub const ANSWER_BYTES: usize = 8_000;

/// The tool's `name`, `description` and JSON Schema `parameters`.
pub fn tool_definition() -> Value {
    let property = |kind: &str, description: &str| json!({"type": kind, "description": description});
    json!({
        "name": TOOL_NAME,
        "description": format!(
            "{RECALL_OPENING}, or opens one of its messages. Use it for exact words, values, errors, output or code \
             that you no longer see, before you redo work or ask the user again. Files may have changed since."
        ),
        "parameters": {
            "type": "object",
            "properties": {
                "query": property("string", "To search: a few words, names or paths that stood in the text."),
                "message": property("integer", "To open a message instead: its number, from a search or a checkpoint."),
                "page": property("integer", "The page of a long message, from 1."),
            },
        }
    })
}

/// Answers a call of the tool in at most `max_bytes`. Bad arguments get an answer that says what to send.
///
/// A message's number is its index in `history`, unless the view [has numbers](View::with_numbers).
pub fn answer(history: &View<'_>, arguments: &Value, max_bytes: usize) -> String {
    answer_by(None, history, arguments, max_bytes)
}

/// As [`answer`], with a reader that knows the host's own tools and texts.
pub(crate) fn answer_by(
    reader: Option<Reader>,
    history: &View<'_>,
    arguments: &Value,
    max_bytes: usize,
) -> String {
    // Models send numbers as strings too.
    let number = |key: &str| {
        let number = arguments[key].as_f64().or_else(|| arguments[key].as_str()?.trim().parse().ok())?;
        (number >= 0.0).then_some(number as usize)
    };
    let query = arguments["query"].as_str();
    let events = reader.unwrap_or_else(|| Reader::of(history, None)).events(history.messages());
    // Some models fill in every parameter, with zero for those that they do not mean.
    let mut answer = match (
        query,
        number("message").filter(|&message| message > 0 || query.is_none_or(|query| query.trim().is_empty())),
    ) {
        (_, Some(message)) => open::page(
            &Archive::new(history, &events, |_| true),
            message,
            number("page").unwrap_or(1),
            max_bytes,
        ),
        (Some(query), None) => match Query::new(query) {
            Some(mut query) => search::passages(
                &Archive::new(history, &events, |json| query.may_match(json)),
                query,
                max_bytes,
            ),
            None => "The query has no words to search for.\n".into(),
        },
        (None, None) => "Give `query` to search, or `message` to open one by its number.\n".into(),
    };
    answer.truncate(answer.floor_char_boundary(max_bytes));
    answer
}

/// The passages that best match `query`, best first, each with its message's number, author and date.
///
/// Words [match](crate::matching) in any case, form or script. Rare words count more than common ones, words side by
/// side more than words apart, and a later passage more than an earlier one with the same words. Secrets are redacted.
/// The result is never longer than `max_bytes`, and says so when nothing matches.
pub fn search(view: &View, query: &str, max_bytes: usize) -> String {
    answer(view, &json!({"query": query}), max_bytes)
}
