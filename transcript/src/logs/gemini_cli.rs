//! Gemini CLI's chats, as one document or as one record a line.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use smart_compaction_overflow::Usage;

use super::json::{Content, Count, Text, shaped, text_or_json, text_part};
use super::lines::Lines;
use super::tree::{Tree, reply};
use crate::providers::media;
use crate::{Binding, Part, Role};

/// A message, the chat around the messages, or a change to either.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    id: Text<'a>,
    #[serde(rename = "type")]
    kind: Text<'a>,
    content: Option<&'a RawValue>,
    thoughts: Option<Vec<Thought<'a>>>,
    tool_calls: Option<Vec<Call<'a>>>,
    model: Text<'a>,
    tokens: Option<Tokens>,
    messages: Option<Vec<Record<'a>>>,
    #[serde(rename = "$set")]
    set: Option<Box<Record<'a>>>,
    #[serde(rename = "$rewindTo")]
    rewind_to: Option<Text<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Thought<'a> {
    subject: Text<'a>,
    description: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Call<'a> {
    id: Text<'a>,
    name: Text<'a>,
    args: Option<&'a RawValue>,
    result: Option<&'a RawValue>,
    status: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    text: Text<'a>,
    inline_data: Option<Blob<'a>>,
    function_response: Option<Response<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Blob<'a> {
    mime_type: Text<'a>,
    data: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Response<'a> {
    response: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Outcome<'a> {
    output: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input: Count,
    output: Count,
    cached: Count,
    thoughts: Count,
}

pub(super) fn read_document(json: &str) -> serde_json::Result<Tree<'_>> {
    let chat: Record<'_> = serde_json::from_str(json)?;
    Ok(build(chat.messages.unwrap_or_default()))
}

pub(super) fn read_lines<'a>(lines: &mut Lines<'a>) -> Tree<'a> {
    let mut records: Vec<Record<'a>> = Vec::new();
    let mut positions = HashMap::new();
    lines.read(&["user", "gemini", ""], |record: Option<Record<'a>>| {
        let Some(mut record) = record else { return };
        let listed = record.messages.take().or_else(|| record.set.take()?.messages);
        for record in listed.unwrap_or_else(|| vec![record]) {
            // A message is written again once it has calls.
            match positions.get(&record.id).and_then(|&at: &usize| records.get_mut(at)) {
                Some(earlier) if !record.id.is_empty() && earlier.kind == record.kind => *earlier = record,
                _ => {
                    positions.insert(record.id.clone(), records.len());
                    records.push(record);
                }
            }
        }
    });
    build(records)
}

fn build(records: Vec<Record<'_>>) -> Tree<'_> {
    let mut tree = Tree::default();
    let mut heads_before = HashMap::new();
    for record in records {
        if let Some(&head) = record.rewind_to.as_ref().and_then(|id| heads_before.get(id)) {
            tree.branch(head);
        }
        heads_before.insert(record.id.clone(), tree.head());
        match &*record.kind {
            "user" => user(&mut tree, record.content),
            "gemini" => model(&mut tree, record),
            _ => {}
        }
    }
    tree
}

fn user<'a>(tree: &mut Tree<'a>, content: Option<&'a RawValue>) {
    // Results are read from the calls, which hold them too.
    let mut parts = blocks(content)
        .into_parts(|block| if block.function_response.is_some() { None } else { part(block) });
    let starts_files = |part: &Part<'_>| matches!(part, Part::Text { text } if text.trim_start().starts_with("--- Content from referenced files ---"));
    let files = parts.split_off(parts.iter().position(starts_files).unwrap_or(parts.len()));
    tree.push_user(parts);
    tree.push_parts(Role::Injected, files);
}

fn model<'a>(tree: &mut Tree<'a>, record: Record<'a>) {
    let calls = record.tool_calls.unwrap_or_default();
    let thought = |thought: Thought<'_>| format!("{}\n{}", &*thought.subject, &*thought.description);
    let parts: Vec<_> = (record.thoughts.into_iter().flatten())
        .map(|each| Part::reasoning(thought(each), Binding::Free))
        .chain(blocks(record.content).into_parts(part))
        .chain(
            calls
                .iter()
                .map(|call| Part::tool_call(call.id.0.clone(), call.name.0.clone(), text_or_json(call.args))),
        )
        .collect();
    let tokens = record.tokens.unwrap_or_default();
    let usage = Usage::new(tokens.input.0, Count::sum([tokens.output, tokens.thoughts]))
        .with_reasoning(tokens.thoughts.0)
        .with_cached(tokens.cached.0);
    if !parts.is_empty() || tokens.input.0 > 0 {
        tree.push(reply(parts, usage, record.model.0, false));
    }
    for call in calls {
        let is_error = matches!(&*call.status, "error" | "cancelled");
        if call.result.is_some() || is_error {
            tree.push_result(call.id.0, blocks(call.result).into_parts(part), is_error);
        }
    }
}

/// Content is a string, a list of blocks or one block.
fn blocks(raw: Option<&RawValue>) -> Content<'_, Block<'_>> {
    let single = || Some(Content::Blocks(vec![shaped(raw)?]));
    let as_json = || raw.map(|_| Content::Text(text_or_json(raw)));
    shaped(raw).or_else(single).or_else(as_json).unwrap_or_default()
}

fn part(block: Block<'_>) -> Option<Part<'_>> {
    if let Some(Response { response }) = block.function_response {
        let outcome: Outcome<'_> = shaped(response).unwrap_or_default();
        return text_part(text_or_json(outcome.error.or(outcome.output).or(response)));
    }
    match block.inline_data {
        Some(blob) => Some(media::inline(blob.mime_type.0, &blob.data)),
        None => text_part(block.text.0),
    }
}
