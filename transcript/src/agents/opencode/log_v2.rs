//! The session exports of OpenCode 2, whose messages are typed records.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::agents::logs::json::{Text, bad_exit, shaped, text_or_json, text_part};
use super::log::{Times, Tokens};
use crate::agents::logs::tree::{Kept, Tree, reply};
use crate::providers::media;
use crate::{Binding, Part, Role};

#[derive(Deserialize)]
struct Export<'a> {
    #[serde(borrow)]
    messages: Vec<Record<'a>>,
}

/// The fields of every kind of message, and of what is inside one.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    id: Text<'a>,
    name: Text<'a>,
    text: Text<'a>,
    content: Vec<Record<'a>>,
    files: Vec<Record<'a>>,
    mime: Text<'a>,
    data: Text<'a>,
    model: Option<Box<Record<'a>>>,
    tokens: Option<Tokens>,
    time: Option<Times>,
    state: Option<Box<Record<'a>>>,
    status: Text<'a>,
    input: Option<&'a RawValue>,
    error: Option<Box<Record<'a>>>,
    message: Text<'a>,
    metadata: Option<&'a RawValue>,
    summary: Text<'a>,
    recent: Text<'a>,
    command: Text<'a>,
    output: Option<&'a RawValue>,
}

pub(super) fn read(json: &str) -> serde_json::Result<Tree<'_>> {
    let records = match json.starts_with('[') {
        true => serde_json::from_str(json)?,
        false => serde_json::from_str::<Export<'_>>(json)?.messages,
    };
    let mut tree = Tree::of(crate::Agent(&super::PROFILE));
    for record in records {
        tree.now = record.time.unwrap_or_default().created();
        match &*record.kind {
            "user" => tree.push_parts(
                Role::User,
                text_part(record.text.0)
                    .into_iter()
                    .chain(record.files.into_iter().filter_map(part))
                    .collect(),
            ),
            "assistant" => assistant(&mut tree, record),
            "system" => tree.push_text(Role::System, record.text.0),
            "shell" => {
                let output =
                    shaped::<Record<'_>>(record.output).and_then(|output| output.output).or(record.output);
                let text = format!("Ran `{}`\n{}", &*record.command, text_or_json(output));
                tree.push_text(Role::Injected, text.into());
            }
            "compaction" if &*record.status == "completed" => {
                tree.push_summary(vec![Part::text(record.summary.0)], Kept::Nothing);
                tree.push_text(Role::Injected, record.recent.0);
            }
            "model-switched" => tree.next_model = record.model.map(|model| model.id.0),
            _ => tree.push_text(Role::Injected, record.text.0),
        }
    }
    Ok(tree)
}

fn assistant<'a>(tree: &mut Tree<'a>, record: Record<'a>) {
    let (mut parts, mut calls) = (Vec::new(), Vec::new());
    for mut piece in record.content {
        match piece.state.take() {
            Some(state) => {
                parts.push(Part::tool_call(piece.id.0.clone(), piece.name.0, text_or_json(state.input)));
                calls.push((piece.id, state));
            }
            None => parts.extend(part(piece)),
        }
    }
    let (usage, model) = (record.tokens.unwrap_or_default().usage(), record.model.unwrap_or_default().id);
    let reply = reply(parts, usage, model.0, record.error.is_some());
    if !reply.parts.is_empty() || reply.usage.is_some() {
        tree.push(reply);
    }
    for (id, state) in calls.into_iter().filter(|(_, state)| matches!(&*state.status, "completed" | "error"))
    {
        let is_error = state.error.is_some();
        let cause = state.error.and_then(|error| text_part(error.message.0));
        let result = tree.push_result(
            id.0,
            cause.into_iter().chain(state.content.into_iter().filter_map(part)).collect(),
            is_error,
        );
        // A command that fails is still `completed`.
        tree.exited_badly(result, bad_exit(state.metadata, "exit"));
    }
}

fn part(piece: Record<'_>) -> Option<Part<'_>> {
    match &*piece.kind {
        "text" => text_part(piece.text.0),
        "reasoning" => Some(Part::reasoning(piece.text.0, Binding::Free)),
        _ if !piece.mime.is_empty() => Some(media::inline(piece.mime.0, &piece.data)),
        _ => Some(Part::readable(piece.kind.0, piece.text.0)),
    }
}
