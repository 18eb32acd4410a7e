//! Gemini CLI's chats, as one document or as one record a line.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::value::RawValue;
use smart_compaction_overflow::Usage;

use crate::agents::logs::LogReader;
use crate::agents::logs::json::{Content, Count, Text, Time, shaped, text_or_json, text_part};
use crate::agents::logs::lines::Lines;
use crate::agents::logs::tree::{Kept, Tree, reply};
use crate::providers::media;
use crate::{Agent, Binding, Part, Role};

pub(crate) static READER: LogReader = LogReader {
    title: "Gemini CLI",
    writes: |kind, keys| match kind {
        "user" | "gemini" => keys.contains_key("content") && !keys.contains_key("role"),
        "" => keys.contains_key("sessionId") && keys.contains_key("projectHash"),
        _ => false,
    },
    lines: Some(read_lines),
    document: Some(read_document),
};

/// A message, the chat around the messages, or a change to either.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    id: Text<'a>,
    #[serde(rename = "type")]
    kind: Text<'a>,
    timestamp: Time,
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
    #[serde(rename = "$patch")]
    patch: Option<Box<Record<'a>>>,
    remove_ids: Vec<Text<'a>>,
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
    function_call: Option<Call<'a>>,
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
    id: Text<'a>,
    name: Text<'a>,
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

fn read_document(json: &str) -> serde_json::Result<Tree<'_>> {
    let chat: Record<'_> = serde_json::from_str(json)?;
    let mut tree = Tree::of(Agent(&super::PROFILE));
    build(&mut tree, chat.messages.unwrap_or_default());
    Ok(tree)
}

fn read_lines<'a>(lines: &mut Lines<'a>) -> Tree<'a> {
    let mut records: Vec<Record<'a>> = Vec::new();
    // The positions of the records still in the history, and how many records there were when one last left it.
    let (mut live, mut stale_before) = (HashMap::<Text<'a>, usize>::new(), 0);
    let mut removed = HashSet::new();
    lines.read(&["user", "gemini", ""], |record: Option<Record<'a>>| {
        let Some(mut record) = record else { return };
        let replaced = record.set.take().and_then(|set| set.messages);
        let mut gone = record.patch.take().map(|patch| patch.remove_ids).unwrap_or_default();
        if let Some(replaced) = &replaced {
            let staying: HashSet<_> = replaced.iter().map(|record| &record.id).collect();
            gone.extend(live.keys().filter(|id| !staying.contains(id)).cloned());
        }
        let removed_before = removed.len();
        removed.extend(gone.iter().filter_map(|id| live.remove(id)));
        let has_removed = removed.len() > removed_before;
        // A list that replaces the history also gives its order.
        if has_removed && replaced.is_some() {
            removed.extend(live.drain().map(|(_, position)| position));
        }
        for record in replaced.or(record.messages.take()).unwrap_or_else(|| vec![record]) {
            // A message is written again once it has calls.
            match live.get(&record.id).and_then(|&at| records.get_mut(at)) {
                Some(earlier) if earlier.kind == record.kind => *earlier = record,
                _ => {
                    live.extend((!record.id.is_empty()).then(|| (record.id.clone(), records.len())));
                    records.push(record);
                }
            }
        }
        stale_before = if has_removed { records.len() } else { stale_before };
    });
    let (mut tree, mut earlier, mut current) = (Tree::of(Agent(&super::PROFILE)), Vec::new(), Vec::new());
    for (position, mut record) in records.into_iter().enumerate() {
        if removed.contains(&position) {
            earlier.push(record);
        } else {
            record.tokens = record.tokens.filter(|_| position >= stale_before);
            current.push(record);
        }
    }
    build(&mut tree, earlier);
    tree.rebuild();
    build(&mut tree, current);
    tree
}

fn build<'a>(tree: &mut Tree<'a>, records: Vec<Record<'a>>) {
    let (mut heads_before, mut awaits_results) = (HashMap::new(), false);
    for record in records {
        if let Some(&head) = record.rewind_to.as_ref().and_then(|id| heads_before.get(id)) {
            tree.branch(head);
        }
        heads_before.insert(record.id.clone(), tree.head());
        tree.now = record.timestamp;
        match &*record.kind {
            "user" => user(tree, record.content, awaits_results),
            "gemini" => {
                awaits_results = record.tool_calls.iter().flatten().all(|call| call.result.is_none());
                model(tree, record);
            }
            _ => {}
        }
    }
}

/// Results are read from the calls, where those hold them too.
fn user<'a>(tree: &mut Tree<'a>, content: Option<&'a RawValue>, awaits_results: bool) {
    let mut parts = blocks(content).into_parts(|block| {
        let Some(response) = &block.function_response else { return part(block) };
        let id = if response.id.is_empty() { &response.name } else { &response.id }.0.clone();
        let is_error = block.has_failed();
        if awaits_results {
            tree.push_result(id, Vec::from_iter(part(block)), is_error);
        }
        None
    });
    if parts.first().is_some_and(|first| first.read_texts()[0].trim_start().starts_with("<state_snapshot>")) {
        return tree.push_summary(parts, Kept::Nothing);
    }
    let starts_files = |part: &Part<'_>| matches!(part, Part::Text { text } if text.trim_start().starts_with("--- Content from referenced files ---"));
    let files = parts.split_off(parts.iter().position(starts_files).unwrap_or(parts.len()));
    tree.push_parts(Role::User, parts);
    tree.push_parts(Role::Injected, files);
}

fn model<'a>(tree: &mut Tree<'a>, record: Record<'a>) {
    let calls = record.tool_calls.unwrap_or_default();
    let thought = |thought: Thought<'_>| format!("{}\n{}", &*thought.subject, &*thought.description);
    let parts: Vec<_> = (record.thoughts.into_iter().flatten())
        .map(|each| Part::reasoning(thought(each), Binding::Free))
        .chain(blocks(record.content).into_parts(|block| match block.function_call {
            Some(call) if calls.is_empty() => {
                let id = if call.id.is_empty() { call.name.clone() } else { call.id };
                Some(Part::tool_call(id.0, call.name.0, text_or_json(call.args)))
            }
            _ => part(block),
        }))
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
        let mut is_error = matches!(&*call.status, "error" | "cancelled");
        let content = blocks(call.result).into_parts(|block| {
            is_error |= block.has_failed();
            part(block)
        });
        if call.result.is_some() || is_error {
            tree.push_result(call.id.0, content, is_error);
        }
    }
}

impl Block<'_> {
    fn has_failed(&self) -> bool {
        let outcome = self.function_response.as_ref().and_then(|response| shaped(response.response));
        outcome.is_some_and(|outcome: Outcome<'_>| outcome.error.is_some())
    }
}

/// Content is a string, a list of blocks or one block.
fn blocks(raw: Option<&RawValue>) -> Content<'_, Block<'_>> {
    let single = || Some(Content::Blocks(vec![shaped(raw)?]));
    let as_json = || raw.map(|_| Content::Text(text_or_json(raw)));
    shaped(raw).or_else(single).or_else(as_json).unwrap_or_default()
}

fn part(block: Block<'_>) -> Option<Part<'_>> {
    if let Some(Response { response, .. }) = block.function_response {
        let outcome: Outcome<'_> = shaped(response).unwrap_or_default();
        return text_part(text_or_json(outcome.error.or(outcome.output).or(response)));
    }
    match block.inline_data {
        Some(blob) => Some(media::inline(blob.mime_type.0, &blob.data)),
        None => text_part(block.text.0),
    }
}
