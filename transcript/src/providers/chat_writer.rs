//! Writing any view as Chat Completions messages.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::chat::is_observation;
use crate::{Message, Part, Role, View};

const NO_RESULT: &str = "[No result was recorded for this call.]";

/// Any view as a list that Chat Completions accepts, such as the view of an agent's log.
///
/// Assistant messages in a row become one, and each result moves up behind its call. A call without a result gets
/// a note that says so; a result without a call becomes text. Media become notes of their type, and reasoning is left
/// out. Text that a host injected is wrapped in `<system-reminder>`, so that it is not read back as the user's.
pub fn write(view: &View<'_>) -> Vec<Value> {
    let mut list = List::default();
    if !view.system().is_empty() {
        list.turns.push(Turn { role: "system", texts: vec![view.system().into()], calls: Vec::new() });
    }
    for message in view.messages() {
        list.add(message);
    }
    list.turns.into_iter().flat_map(Turn::into_messages).collect()
}

#[derive(Default)]
struct List<'v> {
    turns: Vec<Turn<'v>>,
    /// By id, the latest turn with such calls, and the positions of those that still await a result.
    awaiting: BTreeMap<&'v str, (usize, VecDeque<usize>)>,
    /// Whether the last turn is a reply that the next assistant message continues.
    is_replying: bool,
}

struct Turn<'v> {
    role: &'static str,
    texts: Vec<Cow<'v, str>>,
    calls: Vec<Call<'v>>,
}

struct Call<'v> {
    id: &'v str,
    name: &'v str,
    arguments: &'v str,
    result: Option<Cow<'v, str>>,
}

impl<'v> List<'v> {
    fn add(&mut self, message: &'v Message<'_>) {
        let role = match message.role {
            Role::System => "system",
            Role::Assistant => "assistant",
            _ => "user",
        };
        let is_reply = role == "assistant";
        let continued = self.turns.pop_if(|_| is_reply && self.is_replying);
        let mut turn = continued.unwrap_or(Turn { role, texts: Vec::new(), calls: Vec::new() });
        let mut answered = None;
        for part in &message.parts {
            match part {
                Part::Text { text } if text.trim().is_empty() => {}
                Part::Text { text } if matches!(message.role, Role::Injected | Role::Tool) => {
                    turn.texts.push(from_host(text.as_ref().into()));
                }
                Part::Text { text } => turn.texts.push(text.as_ref().into()),
                Part::ToolCall { id, name, arguments } if is_reply => {
                    let awaiting = self.awaiting.entry(id).or_default();
                    if awaiting.0 != self.turns.len() {
                        *awaiting = (self.turns.len(), VecDeque::new());
                    }
                    awaiting.1.push_back(turn.calls.len());
                    turn.calls.push(Call { id, name, arguments, result: None });
                }
                Part::ToolCall { name, arguments, .. } => {
                    turn.texts.push(from_host(format!("The user ran {name}: {arguments}").into()));
                }
                Part::ToolResult { id, text, .. } => {
                    let awaiting = self.awaiting.get_mut(id.as_ref());
                    answered = awaiting.and_then(|(turn, calls)| Some((*turn, calls.pop_front()?)));
                    match self.call(&mut turn, answered) {
                        Some(call) => call.result = Some(text.as_ref().into()),
                        None => {
                            turn.texts.push(from_host(format!("Result of an earlier call:\n{text}").into()))
                        }
                    }
                }
                Part::Media { media_type, .. } => {
                    let note = format!("[{media_type} omitted]");
                    match self.call(&mut turn, answered).and_then(|call| call.result.as_mut()) {
                        Some(result) => result.to_mut().extend(["\n", &note]),
                        None => turn.texts.push(if is_reply { note.into() } else { from_host(note.into()) }),
                    }
                }
                Part::Hosted { .. } | Part::Opaque { .. } if part.read_texts() != ["", ""] => {
                    let text = part.read_texts().join("\n").trim().to_owned().into();
                    turn.texts.push(if is_reply { text } else { from_host(text) });
                }
                _ => {}
            }
        }
        let says_something = !turn.texts.is_empty() || !turn.calls.is_empty();
        self.is_replying = is_reply && says_something;
        self.turns.extend(says_something.then_some(turn));
    }

    /// The call at a turn and position, where `open` is the turn that is not yet in the list.
    fn call<'t>(
        &'t mut self,
        open: &'t mut Turn<'v>,
        at: Option<(usize, usize)>,
    ) -> Option<&'t mut Call<'v>> {
        let (turn, position) = at?;
        self.turns.get_mut(turn).unwrap_or(open).calls.get_mut(position)
    }
}

impl Turn<'_> {
    fn into_messages(self) -> Vec<Value> {
        let content = match self.texts.as_slice() {
            [] => Value::Null,
            [_, _, ..] if self.role == "user" => {
                self.texts.iter().map(|text| json!({"type": "text", "text": text})).collect()
            }
            texts => texts.join("\n\n").into(),
        };
        let mut messages = vec![json!({"role": self.role, "content": content})];
        let mut calls = Vec::new();
        let mut ids = BTreeSet::new();
        for (position, call) in self.calls.into_iter().enumerate() {
            let mut id = call.id.to_owned();
            while id.is_empty() || !ids.insert(id.clone()) {
                id = format!("{id}_{position}");
            }
            let is_json = serde_json::from_str::<IgnoredAny>(call.arguments).is_ok();
            let arguments = if is_json {
                call.arguments.to_owned()
            } else {
                json!({"input": call.arguments}).to_string()
            };
            calls.push(json!({"id": id, "type": "function", "function": {"name": call.name, "arguments": arguments}}));
            messages.push(json!({"role": "tool", "tool_call_id": id, "content": call.result.unwrap_or(NO_RESULT.into())}));
        }
        if !calls.is_empty() {
            messages[0]["tool_calls"] = calls.into();
        }
        messages
    }
}

fn from_host(text: Cow<'_, str>) -> Cow<'_, str> {
    if is_observation(&text) || !crate::Agent::default().has_words(&text) {
        return text;
    }
    format!(
        "<system-reminder>\n{}\n</system-reminder>",
        text.replace("</system-reminder>", "<\\/system-reminder>")
    )
    .into()
}
