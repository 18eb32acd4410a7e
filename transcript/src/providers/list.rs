//! A list of messages in a request body: finding it, viewing it and applying a patch to it.

use std::fmt;

use serde_json::{Value, json};

use super::rewrite;
use crate::{Edit, Error, Message, Part, Patch, Role, View, injected};

/// What is wrong with a message, without its index.
pub(super) type Problem = String;

/// How one provider writes its messages.
pub(super) struct Format {
    /// Where a body may hold the list; the first is the provider's own key.
    pub(super) keys: &'static [&'static str],
    /// Reads an item, given the message before it.
    pub(super) read:
        for<'a> fn(&'a Value, Option<&Message<'a>>, &mut Parts<'a>) -> Result<Message<'a>, Problem>,
    /// Writes a message of plain text.
    pub(super) write: fn(Role, String) -> Value,
}

/// Collects a message's parts. To edit one, it also collects the JSON pointer of each.
#[derive(Default)]
pub(super) struct Parts<'a> {
    parts: Vec<Part<'a>>,
    pointers: Option<Vec<String>>,
}

impl<'a> Parts<'a> {
    pub(super) fn push(&mut self, part: Part<'a>, pointer: fmt::Arguments<'_>) {
        self.parts.push(part);
        if let Some(pointers) = &mut self.pointers {
            pointers.push(pointer.to_string());
        }
    }

    /// The message of the parts so far. Under the user role, what they hold tells who is speaking.
    pub(super) fn message(&mut self, role: Role) -> Message<'a> {
        let mut message = Message::new(role, std::mem::take(&mut self.parts));
        if role == Role::User {
            let has_result = message.parts.iter().any(|part| matches!(part, Part::ToolResult { .. }));
            let only_text = message.parts.iter().all(|part| matches!(part, Part::Text { .. }));
            if has_result && message.texts().next().is_none() {
                message.role = Role::Tool;
            } else if only_text && message.texts().all(|text| injected::typed(text).is_empty()) {
                message.role = Role::Injected;
            }
        }
        message
    }
}

impl Format {
    pub(super) fn items<'a>(&self, body: &'a Value) -> Result<&'a [Value], Error> {
        let list = self.key(body).map_or(body, |key| &body[key]);
        list.as_array().map(Vec::as_slice).ok_or_else(|| self.no_messages())
    }

    /// The messages and the model; the caller adds what its format keeps beside them.
    pub(super) fn view<'a>(&self, body: &'a Value) -> Result<View<'a>, Error> {
        let items = self.items(body)?;
        let mut messages = Vec::with_capacity(items.len());
        for (index, item) in items.iter().enumerate() {
            let message = if item.is_object() {
                (self.read)(item, messages.last(), &mut Parts::default())
            } else {
                Err("expected an object".to_owned())
            };
            messages.push(message.map_err(|problem| Error::Malformed { message: index, problem })?);
        }
        Ok(View { messages, model: body["model"].as_str().map(Into::into), ..View::default() })
    }

    pub(super) fn apply(&self, body: &mut Value, patch: &Patch) -> Result<Vec<Value>, Error> {
        let edits = patch.edits(&self.view(body)?)?;
        self.edit(body, edits)
    }

    pub(super) fn project(&self, body: &Value, patch: &Patch) -> Result<Value, Error> {
        let edits = patch.projected_edits(&self.view(body)?)?;
        let mut projected = body.clone();
        self.edit(&mut projected, edits)?;
        Ok(projected)
    }

    /// `edits` come from a patch that was checked against this body, so their indices are in range.
    fn edit(&self, body: &mut Value, edits: Vec<Edit>) -> Result<Vec<Value>, Error> {
        let list = match self.key(body) {
            Some(key) => &mut body[key],
            None => body,
        };
        let items = list.as_array_mut().ok_or_else(|| self.no_messages())?;
        let mut removed = Vec::new();
        // A message's edits run from its last part back, so one reading of it serves them all.
        let mut located = (usize::MAX, Vec::new());
        for edit in edits {
            let (message, part, text) = match edit {
                Edit::SetText { message, part, text } => (message, part, Some(text)),
                Edit::RemovePart { message, part } => (message, part, None),
                Edit::Remove { range } => {
                    removed.splice(..0, items.drain(range));
                    continue;
                }
                Edit::Insert { at, role, text } => {
                    items.insert(at, (self.write)(role, text));
                    continue;
                }
            };
            if located.0 != message {
                located = (message, self.locate(&items[message]));
            }
            match (located.1.get(part), text) {
                (Some((pointer, kind)), Some(text)) => {
                    rewrite::set_text(&mut items[message], pointer, *kind, text)
                }
                (Some((pointer, _)), None) => rewrite::remove(&mut items[message], pointer),
                (None, _) => {}
            }
        }
        Ok(removed)
    }

    fn locate(&self, item: &Value) -> Vec<(String, rewrite::Target)> {
        let mut parts = Parts { parts: Vec::new(), pointers: Some(Vec::new()) };
        let read = (self.read)(item, None, &mut parts).map(|message| message.parts).unwrap_or_default();
        parts.pointers.into_iter().flatten().zip(read.iter().map(rewrite::Target::of)).collect()
    }

    fn key(&self, body: &Value) -> Option<&'static str> {
        self.keys.iter().copied().find(|key| body[key].is_array())
    }

    fn no_messages(&self) -> Error {
        Error::NoMessages { key: self.keys.first().copied().unwrap_or_default() }
    }
}

/// The text message that Chat Completions, Anthropic and Responses all accept.
pub(super) fn text_message(role: Role, text: String) -> Value {
    json!({"role": if role == Role::Assistant { "assistant" } else { "user" }, "content": text})
}

/// The first of `keys` that has a value, for formats with two spellings.
pub(super) fn first<'a>(value: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().map(|key| &value[key]).find(|found| !found.is_null()).unwrap_or(&Value::Null)
}

/// A positive number of tokens, also where it was saved as `12.0` or `"12"`.
pub(super) fn tokens(value: &Value) -> Option<u64> {
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
    Some(number as u64).filter(|&tokens| tokens > 0)
}

pub(super) fn string<'a>(value: &'a Value, key: &str) -> Result<&'a str, Problem> {
    value[key].as_str().ok_or_else(|| format!("`{key}` is missing or not a string"))
}

pub(super) fn unknown_role(role: &str) -> Problem {
    format!("unknown role {:?}", role.chars().take(40).collect::<String>())
}

/// Tool definitions as the JSON text that a view holds.
pub(super) fn definitions(tools: &Value) -> String {
    if tools.is_null() || tools.as_array().is_some_and(Vec::is_empty) {
        String::new()
    } else {
        tools.to_string()
    }
}
