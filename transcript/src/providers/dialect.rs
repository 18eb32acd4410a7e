//! A list of messages in a request body: finding it, viewing it and applying a patch to it.

use std::ops::Range;

use serde_json::{Value, json};
use smart_compaction_overflow::Usage;

use super::fields::Problem;
use super::parts::Parts;
use super::{hosted, rewrite, rules};
use crate::{Edit, Error, Message, Patch, Role, View};

/// How one provider writes its messages.
pub(super) struct Dialect {
    /// Where a body may hold the list; the first is the provider's own key.
    pub(super) keys: &'static [&'static str],
    /// Whether a string may stand in the place of the list, as one user message.
    pub(super) takes_text: bool,
    /// Reads an item, given the message before it.
    pub(super) read:
        for<'a> fn(&'a Value, Option<&Message<'a>>, &mut Parts<'a>) -> Result<Message<'a>, Problem>,
    /// Writes a message of plain text.
    pub(super) write: fn(Role, String) -> Value,
    /// Puts a text in the place of a result's payload, and keeps its media.
    pub(super) set_payload: fn(&mut Value, String),
    /// Adds what a body holds beside its list: the system prompt, the tools and the output limit.
    pub(super) settings: for<'a> fn(&'a Value, &mut View<'a>),
    /// Checks the order rules, given the body, its items and its view.
    pub(super) check: fn(&Value, &[Value], &View<'_>) -> Result<(), Error>,
    pub(super) usage: fn(&Value) -> Option<Usage>,
}

impl Dialect {
    pub(super) fn items<'a>(&self, body: &'a Value) -> Result<&'a [Value], Error> {
        let list = self.key(body).map_or(body, |key| &body[key]);
        list.as_array().map(Vec::as_slice).ok_or_else(|| self.no_messages())
    }

    pub(super) fn view<'a>(&self, body: &'a Value) -> Result<View<'a>, Error> {
        let mut view = match self.lone_text(body) {
            Some(text) => View::new([Message::text(Role::User, text)]),
            None => View::new(self.messages(self.items(body)?)?),
        };
        view.model = body["model"].as_str().map(Into::into);
        view.warnings.extend(hosted::warning(&view.messages));
        (self.settings)(body, &mut view);
        Ok(view)
    }

    fn messages<'a>(&self, items: &'a [Value]) -> Result<Vec<Message<'a>>, Error> {
        let mut messages = Vec::with_capacity(items.len());
        for (index, item) in items.iter().enumerate() {
            let message = if item.is_object() {
                (self.read)(item, messages.last(), &mut Parts::default())
            } else {
                Err("expected an object".to_owned())
            };
            messages.push(message.map_err(|problem| Error::Malformed { message: index, problem })?);
        }
        Ok(messages)
    }

    pub(super) fn apply(&self, body: &mut Value, patch: &Patch) -> Result<Vec<Value>, Error> {
        let view = self.view(body)?;
        let (edits, reasons) = (patch.edits(&view)?, self.has_reasoning_content(body));
        if view.messages.len() <= patch.seen {
            return self.edit(body, edits, reasons);
        }
        // Replies that came since lose their bound reasoning, which a tool turn in progress may need.
        let mut edited = body.clone();
        let removed = self.edit(&mut edited, edits, reasons)?;
        let is_invalid = |body| matches!(self.verify(body), Err(Error::Invalid { .. }));
        if is_invalid(&edited) && !is_invalid(body) {
            return Err(Error::Changed { message: patch.seen });
        }
        *body = edited;
        Ok(removed)
    }

    pub(super) fn verify(&self, body: &Value) -> Result<(), Error> {
        let view = self.view(body)?;
        if view.messages().is_empty() {
            return rules::invalid(0, "there is no message to send");
        }
        (self.check)(body, self.items(body).unwrap_or_default(), &view)
    }

    pub(super) fn project(&self, body: &Value, patch: &Patch) -> Result<Value, Error> {
        let view = self.view(body)?;
        let edits = patch.plan(view.messages())?.edits(view.messages());
        let ranges = edits
            .iter()
            .filter_map(|edit| if let Edit::Remove { range } = edit { Some(range) } else { None });
        let longest = ranges.max_by_key(|range| range.len()).cloned().unwrap_or_default();
        let mut projected = self.copy_without(body, longest);
        self.edit(&mut projected, edits, self.has_reasoning_content(body))?;
        Ok(projected)
    }

    /// A copy with nulls for the skipped items, so that its cost does not grow with the part that is replaced.
    fn copy_without(&self, body: &Value, skipped: Range<usize>) -> Value {
        let Ok(items) = self.items(body) else { return body.clone() };
        let copy = |(index, item): (usize, &Value)| {
            if skipped.contains(&index) { Value::Null } else { item.clone() }
        };
        let mut list: Value = items.iter().enumerate().map(copy).collect();
        let Some((fields, key)) = body.as_object().zip(self.key(body)) else { return list };
        fields
            .iter()
            .map(|(name, value)| (name, if name == key { list.take() } else { value.clone() }))
            .collect()
    }

    /// `edits` come from a patch that was checked against this body, so their indices are in range.
    fn edit(&self, body: &mut Value, edits: Vec<Edit>, reasons: bool) -> Result<Vec<Value>, Error> {
        if let Some(text) = self.lone_text(body) {
            body[self.own_key()] = vec![(self.write)(Role::User, text.to_owned())].into();
        }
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
                    let mut item = (self.write)(role, text);
                    // DeepSeek and Kimi refuse a reply without this key, once they reason.
                    if role == Role::Assistant && reasons {
                        item["reasoning_content"] = "".into();
                    }
                    items.insert(at, item);
                    continue;
                }
            };
            if located.0 != message {
                located = (message, self.locate(&items[message]));
            }
            match (located.1.get(part), text) {
                (Some((pointer, kind)), Some(text)) => {
                    rewrite::set_text(&mut items[message], pointer, *kind, text, self.set_payload)
                }
                (Some((pointer, _)), None) => rewrite::remove(&mut items[message], pointer),
                (None, _) => {}
            }
        }
        Ok(removed)
    }

    fn has_reasoning_content(&self, body: &Value) -> bool {
        self.items(body).unwrap_or_default().iter().rev().any(|item| item["reasoning_content"].is_string())
    }

    fn locate(&self, item: &Value) -> Vec<(String, rewrite::Target)> {
        let mut parts = Parts::with_pointers();
        let read = (self.read)(item, None, &mut parts).map(|message| message.parts).unwrap_or_default();
        parts.pointers.into_iter().flatten().zip(read.iter().map(rewrite::Target::of)).collect()
    }

    fn key(&self, body: &Value) -> Option<&'static str> {
        self.keys.iter().copied().find(|key| body[key].is_array())
    }

    fn no_messages(&self) -> Error {
        Error::NoMessages { key: self.own_key() }
    }

    pub(super) fn own_key(&self) -> &'static str {
        self.keys.first().copied().unwrap_or_default()
    }

    fn lone_text<'a>(&self, body: &'a Value) -> Option<&'a str> {
        body[self.own_key()].as_str().filter(|_| self.takes_text)
    }
}

/// The text message that Chat Completions, Anthropic and Responses all accept.
pub(super) fn text_message(role: Role, text: String) -> Value {
    json!({"role": if role == Role::Assistant { "assistant" } else { "user" }, "content": text})
}
