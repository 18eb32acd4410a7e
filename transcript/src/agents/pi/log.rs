//! Pi's session files, in the old linear form and as a tree of entries.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use smart_compaction_overflow::Usage;

use crate::agents::logs::LogReader;
use crate::agents::logs::json::{Content, Count, Text, Time, bad_exit, field, shaped, text_or_json, text_part};
use crate::agents::logs::lines::Lines;
use crate::agents::logs::tree::{Kept, Tree, reply};
use crate::providers::media;
use crate::{Agent, Binding, Part, Role};

pub(crate) static READER: LogReader = LogReader {
    title: "Pi",
    writes: |kind, keys| kind == "message" && keys.contains_key("message") || kind == "session" && keys.contains_key("cwd"),
    lines: Some(read),
    document: None,
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Entry<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    id: Text<'a>,
    parent_id: Text<'a>,
    timestamp: Time,
    message: Option<Box<Body<'a>>>,
    content: Content<'a, Block<'a>>,
    summary: Text<'a>,
    first_kept_entry_id: Text<'a>,
    first_kept_entry_index: Option<usize>,
    model_id: Text<'a>,
    target_id: Text<'a>,
    replacement: Option<&'a RawValue>,
    system_message: Option<Box<Body<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Body<'a> {
    role: Text<'a>,
    content: Content<'a, Block<'a>>,
    api: Text<'a>,
    model: Text<'a>,
    usage: Option<Tokens>,
    stop_reason: Text<'a>,
    tool_call_id: Text<'a>,
    is_error: Option<bool>,
    details: Option<&'a RawValue>,
    provenance: Option<&'a RawValue>,
    command: Text<'a>,
    output: Text<'a>,
    exit_code: Option<f64>,
    exclude_from_context: Option<bool>,
    summary: Text<'a>,
    sections: Option<Map<String, Value>>,
    tools_added: Option<Vec<Value>>,
    tools_removed: Option<Vec<Value>>,
    nested_calls: Option<Nested<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Nested<'a> {
    calls: Vec<Block<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    text: Text<'a>,
    thinking: Text<'a>,
    thinking_signature: Text<'a>,
    id: Text<'a>,
    name: Text<'a>,
    arguments: Option<&'a RawValue>,
    mime_type: Text<'a>,
    data: Text<'a>,
    status: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Tokens {
    input: Count,
    output: Count,
    cache_read: Count,
    cache_write: Count,
}

/// Where an entry stands among the messages.
#[derive(Clone, Copy)]
struct Place {
    first_message: usize,
    head: Option<usize>,
}

/// What the system messages so far add up to.
#[derive(Default)]
struct Prompt {
    text: String,
    sections: Map<String, Value>,
    tools: BTreeMap<String, Value>,
}

#[derive(Default)]
struct Reader<'a> {
    tree: Tree<'a>,
    by_id: HashMap<Text<'a>, Place>,
    /// The first message of each line, for the old form, whose entries have no ids.
    by_position: Vec<usize>,
    /// Whether this session's entries name their parents, so that one without a parent is a new root.
    is_linked: bool,
    prompt: Prompt,
}

fn read<'a>(lines: &mut Lines<'a>) -> Tree<'a> {
    let mut reader = Reader { tree: Tree::of(Agent(&super::PROFILE)), ..Reader::default() };
    lines.read(&["message", "compaction", "custom_message", "branch_summary"], |entry| {
        reader.by_position.push(reader.tree.len());
        if let Some(entry) = entry {
            reader.entry(entry);
        }
    });
    let Prompt { text, sections, tools } = reader.prompt;
    reader.tree.system =
        sections.values().filter_map(Value::as_str).fold(text, |all, next| all + next + "\n\n").into();
    reader.tree.tools = tools.values().map(Value::to_string).collect();
    reader.tree
}

impl<'a> Reader<'a> {
    fn entry(&mut self, entry: Entry<'a>) {
        if &*entry.kind == "session" {
            self.is_linked = false;
            return;
        }
        if let Some(parent) = self.by_id.get(&entry.parent_id) {
            self.tree.branch(parent.head);
            self.is_linked = true;
        } else if self.is_linked && entry.parent_id.is_empty() && !entry.id.is_empty() {
            self.tree.branch(None);
        }
        self.tree.now = entry.timestamp;
        let first_message = self.tree.len();
        match &*entry.kind {
            "message" => self.message(*entry.message.unwrap_or_default()),
            "custom_message" => self.tree.push_parts(Role::Injected, parts(entry.content, Binding::Free)),
            "branch_summary" => self.tree.push_text(Role::Injected, entry.summary.0),
            "model_change" => self.tree.next_model = Some(entry.model_id.0).filter(|model| !model.is_empty()),
            "context_edit" => {
                let target =
                    self.by_id.get(&entry.target_id).filter(|place| place.head == Some(place.first_message));
                let wrapped = || shaped::<Body<'a>>(entry.replacement).map(|body| body.content);
                let content =
                    shaped(entry.replacement).or_else(wrapped).map(|content| parts(content, Binding::Free));
                self.tree.edit(Vec::from_iter(target.map(|place| place.first_message)), content);
            }
            "compaction" => {
                if let Some(whole) = entry.system_message {
                    self.prompt = Prompt::default();
                    self.message(*whole);
                }
                let by_id = self.by_id.get(&entry.first_kept_entry_id).map(|place| place.first_message);
                let first = by_id.or_else(|| self.by_position.get(entry.first_kept_entry_index?).copied());
                self.tree
                    .push_summary(vec![Part::text(entry.summary.0)], first.map_or(Kept::Nothing, Kept::From));
            }
            "thinking_level_change" | "custom" | "label" | "session_info" | "usage" => {}
            unknown => self.tree.skip(unknown),
        }
        if !entry.id.is_empty() {
            self.by_id.insert(entry.id, Place { first_message, head: self.tree.head() });
        }
    }

    fn message(&mut self, body: Body<'a>) {
        let is_anthropic = body.api.contains("anthropic") || body.model.contains("claude");
        let parts = parts(body.content, if is_anthropic { Binding::Prefix } else { Binding::Next });
        match &*body.role {
            "user" => {
                // OpenClaw says so where another session or its own scheduler sent the prompt.
                let sender: Text<'_> = field(body.provenance, "kind").unwrap_or_default();
                let is_hosts = matches!(&*sender, "inter_session" | "internal_system");
                self.tree.push_parts(if is_hosts { Role::Injected } else { Role::User }, parts);
            }
            "system" => {
                let Prompt { text, sections, tools } = &mut self.prompt;
                text.extend(parts.iter().flat_map(|part| [part.read_texts()[0], "\n\n"]));
                sections.extend(body.sections.into_iter().flatten());
                body.tools_removed
                    .iter()
                    .flatten()
                    .for_each(|tool| drop(tools.remove(&tool["name"].to_string())));
                tools.extend(
                    body.tools_added.into_iter().flatten().map(|tool| (tool["name"].to_string(), tool)),
                );
            }
            "assistant" => {
                let aborted = matches!(&*body.stop_reason, "aborted" | "error");
                let reply = reply(parts, body.usage.unwrap_or_default().usage(), body.model.0, aborted);
                if reply.usage.is_some() {
                    self.tree.next_model = None;
                }
                if !reply.parts.is_empty() || reply.usage.is_some() {
                    self.tree.push(reply);
                } else if let Some(last) = self.tree.head().and_then(|head| self.tree.get_mut(head)) {
                    // The user stopped it before its first word.
                    last.aborted |= &*body.stop_reason == "aborted" && last.role != Role::Assistant;
                }
            }
            "toolResult" => {
                let nested = body.nested_calls.into_iter().flat_map(|nested| nested.calls);
                let nested = nested.map(|call| {
                    Part::nested_call(call.name.0, text_or_json(call.arguments), &*call.status != "ok")
                });
                // OpenClaw's tools report a failure in their details alone.
                let status: Text<'_> = field(body.details, "status").unwrap_or_default();
                let is_error = body.is_error == Some(true)
                    || matches!(&*status, "error" | "failed" | "forbidden");
                let result = self.tree.push_result(
                    body.tool_call_id.0,
                    parts.into_iter().chain(nested).collect(),
                    is_error,
                );
                self.tree.exited_badly(result, bad_exit(body.details, "exitCode"));
            }
            "bashExecution" if body.exclude_from_context == Some(true) => {}
            "bashExecution" => {
                let exit =
                    body.exit_code.filter(|&code| code != 0.0).map(|code| format!("\nExit code {code}"));
                let text = format!("Ran `{}`\n{}{}", &*body.command, &*body.output, exit.unwrap_or_default());
                self.tree.push_text(Role::Injected, text.into());
            }
            "compactionSummary" => self.tree.push_summary(vec![Part::text(body.summary.0)], Kept::Nothing),
            _ => self
                .tree
                .push_parts(Role::Injected, parts.into_iter().chain(text_part(body.summary.0)).collect()),
        }
    }
}

impl Tokens {
    fn usage(&self) -> Usage {
        Usage::new(Count::sum([self.input, self.cache_read, self.cache_write]), self.output.0)
            .with_cached(self.cache_read.0)
    }
}

fn parts<'a>(content: Content<'a, Block<'a>>, signed: Binding) -> Vec<Part<'a>> {
    let part = |block: Block<'a>| match &*block.kind {
        "text" => text_part(block.text.0),
        "thinking" if block.thinking_signature.is_empty() => {
            Some(Part::reasoning(block.thinking.0, Binding::Free))
        }
        "thinking" => Some(Part::reasoning(block.thinking.0, signed)),
        "toolCall" => Some(Part::tool_call(block.id.0, block.name.0, text_or_json(block.arguments))),
        "image" => Some(media::inline(block.mime_type.0, &block.data)),
        _ => Some(Part::readable(block.kind.0, block.text.0)),
    };
    content.into_parts(part)
}
