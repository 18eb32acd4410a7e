//! Codex's rollout files. Events that repeat an item for display are skipped.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::value::RawValue;
use smart_compaction_overflow::Usage;

use crate::agents::logs::LogReader;
use crate::agents::logs::json::{Content, Count, Text, Time, bad_exit, field, shaped, text_or_json, text_part};
use crate::agents::logs::lines::Lines;
use crate::agents::logs::tree::{Kept, Tree};
use crate::providers::{hosted, media};
use crate::{Agent, Binding, Message, Part, Role};

pub(crate) static READER: LogReader = LogReader {
    title: "Codex",
    writes: |kind, keys| matches!(kind, "session_meta" | "response_item" | "event_msg" | "turn_context" | "compacted") && keys.contains_key("payload"),
    lines: Some(read),
    document: None,
};

/// The oldest minor version known to write a reply's token count after the reply.
const COUNTS_AFTER_REPLY: u32 = 114;

/// Records and items that hold nothing of the conversation that another does not.
const BOOKKEEPING: [&str; 13] = [
    "event_msg",
    "turn_context",
    "world_state",
    "retained_context",
    "realtime_item",
    "token_usage_record",
    "timing_record",
    "security_risk_score",
    "dynamic_tools_updated",
    "inter_agent_communication_metadata",
    "ghost_snapshot",
    "compaction_trigger",
    "configuration_update",
];

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    timestamp: Time,
    payload: Payload<'a>,
}

/// The fields of every kind of payload. Those whose shape depends on the kind stay raw.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Payload<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    role: Text<'a>,
    content: Content<'a, Block<'a>>,
    summary: Content<'a, Block<'a>>,
    encrypted_content: Option<&'a RawValue>,
    call_id: Text<'a>,
    name: Text<'a>,
    namespace: Text<'a>,
    status: Option<&'a RawValue>,
    exit_code: Option<f64>,
    success: Option<bool>,
    result: Option<&'a RawValue>,
    item: Option<&'a RawValue>,
    goal: Option<&'a RawValue>,
    arguments: Option<&'a RawValue>,
    input: Option<&'a RawValue>,
    action: Option<&'a RawValue>,
    output: Option<&'a RawValue>,
    tools: Option<&'a RawValue>,
    info: Option<Counts>,
    model_context_window: Count,
    num_turns: Option<usize>,
    model: Text<'a>,
    cli_version: Text<'a>,
    base_instructions: Option<&'a RawValue>,
    message: Option<&'a RawValue>,
    replacement_history: Option<Vec<Payload<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    text: Text<'a>,
    image_url: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counts {
    total_token_usage: Option<Tokens>,
    last_token_usage: Option<Tokens>,
    model_context_window: Count,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Tokens {
    input_tokens: Count,
    cached_input_tokens: Count,
    output_tokens: Count,
    reasoning_output_tokens: Count,
}

#[derive(Default)]
struct Reader<'a> {
    tree: Tree<'a>,
    /// The reply that the next item of the model adds to.
    open_reply: Option<usize>,
    /// The latest reply of this turn.
    last_reply: Option<usize>,
    running_sum: Option<Tokens>,
    is_recent_version: bool,
    /// Whether this turn's counts come before their replies, as in old versions.
    counts_first: bool,
    next_usage: Option<Usage>,
    /// Calls that an event has reported as failed, before their results.
    failed: HashSet<Text<'a>>,
    /// The results since the last reply began.
    results: HashMap<Text<'a>, usize>,
    /// When each user message was written, for the copies that a compaction makes.
    said: HashMap<Vec<Part<'a>>, Time>,
    is_copying: bool,
    objective: Text<'a>,
    /// Whether the next objective is the model's own.
    is_creating_goal: bool,
    /// An objective that goes in before the next reply or prompt, so that it does not part a call from its result.
    new_objective: Option<Time>,
}

fn read<'a>(lines: &mut Lines<'a>) -> Tree<'a> {
    let mut reader = Reader { tree: Tree::of(Agent(&super::PROFILE)), ..Reader::default() };
    lines.read(&["response_item", "compacted"], |record| {
        if let Some(record) = record {
            reader.record(record);
        }
    });
    reader.deliver_objective();
    reader.tree
}

impl<'a> Reader<'a> {
    fn record(&mut self, Record { kind, timestamp, payload }: Record<'a>) {
        self.tree.now = timestamp;
        match (&*kind, &*payload.kind) {
            ("session_meta", _) => self.session(&payload),
            ("turn_context", _) if !payload.model.is_empty() => self.tree.next_model = Some(payload.model.0),
            ("response_item", _) => self.item(payload),
            ("compacted", _) => self.compacted(payload),
            ("event_msg", "token_count") => self.count(&payload.info.unwrap_or_default()),
            ("event_msg", "task_started") => self.window(payload.model_context_window),
            ("event_msg", "turn_aborted") => {
                if let Some(reply) = self.open_reply.and_then(|index| self.tree.get_mut(index)) {
                    reply.aborted = true;
                }
                self.open_reply = None;
            }
            ("event_msg", "thread_rolled_back") => {
                self.tree.undo(payload.num_turns.unwrap_or(0));
                self.start_turn();
            }
            ("event_msg", "thread_goal_updated") => {
                let objective: Text<'_> = field(payload.goal, "objective").unwrap_or_default();
                if objective != self.objective {
                    self.new_objective =
                        (!self.is_creating_goal && !objective.is_empty()).then_some(timestamp);
                    self.objective = objective;
                }
            }
            ("event_msg", "item_completed") => {
                if is_failure(field(payload.item, "status")) || bad_exit(payload.item, "exit_code").is_some() {
                    self.fail(field(payload.item, "id").unwrap_or_default());
                }
            }
            ("event_msg", _) if !payload.call_id.is_empty() && payload.has_failed() => {
                self.fail(payload.call_id)
            }
            ("inter_agent_communication", _) => {
                self.context(Role::Injected, payload.content.into_parts(part))
            }
            (kind, _) => self.skip(kind),
        }
    }

    fn skip(&mut self, kind: &str) {
        if !BOOKKEEPING.contains(&kind) {
            self.tree.skip(kind);
        }
    }

    /// A process that ends after the model has read its first output does not make that call a failure.
    fn fail(&mut self, call: Text<'a>) {
        let result = self.results.get(&call).and_then(|&index| self.tree.get_mut(index)?.parts.first_mut());
        match result {
            Some(Part::ToolResult { is_error, .. }) => *is_error = true,
            _ => drop(self.failed.insert(call)),
        }
    }

    /// `/goal` reaches the model only inside a wrapper of the host's, so the log's event stands for what was typed.
    fn deliver_objective(&mut self) {
        if let Some(time) = self.new_objective.take() {
            let now = std::mem::replace(&mut self.tree.now, time);
            self.tree.push_text(Role::User, format!("/goal {}", &*self.objective).into());
            self.tree.now = now;
        }
    }

    fn user(&mut self, parts: Vec<Part<'a>>) {
        self.deliver_objective();
        if !self.is_copying {
            self.said.insert(parts.clone(), self.tree.now);
        } else if let Some(&time) = self.said.get(&parts).filter(|_| !parts.is_empty()) {
            self.tree.now = time;
            self.tree.copies.push(self.tree.len());
        }
        self.tree.push_parts(Role::User, parts);
        self.start_turn();
    }

    fn session(&mut self, meta: &Payload<'a>) {
        let mut numbers = meta.cli_version.split('.').map(|number| number.parse().unwrap_or(0));
        self.is_recent_version = (numbers.next(), numbers.next()) >= (Some(0), Some(COUNTS_AFTER_REPLY));
        let block = shaped::<Block<'a>>(meta.base_instructions).map(|block| block.text);
        if let Some(instructions) = block.or_else(|| shaped(meta.base_instructions)) {
            self.tree.system = instructions.0;
        }
    }

    fn window(&mut self, tokens: Count) {
        self.tree.window_tokens = Some(tokens.0).filter(|&tokens| tokens > 0).or(self.tree.window_tokens);
    }

    fn start_turn(&mut self) {
        (self.open_reply, self.last_reply, self.next_usage, self.counts_first) = (None, None, None, false);
    }

    fn item(&mut self, item: Payload<'a>) {
        match (&*item.kind, &*item.role) {
            ("message", "assistant") => self.add_to_reply(item.content.into_parts(part)),
            ("message", "user") => self.user(item.content.into_parts(part)),
            ("message", "developer" | "system") => self.context(Role::System, item.content.into_parts(part)),
            ("message" | "agent_message", _) => self.context(Role::Injected, item.content.into_parts(part)),
            ("compaction" | "compaction_summary", _) => {
                self.context(Role::Injected, vec![Part::opaque(item.kind.0)])
            }
            ("reasoning", _) => {
                let binding = if item.encrypted_content.is_some() { Binding::Next } else { Binding::Free };
                let pieces = [item.summary, item.content].map(|content| content.into_parts(part));
                let thoughts = Message::new(Role::Assistant, pieces.into_iter().flatten());
                self.add_to_reply([Part::reasoning(
                    thoughts.texts().collect::<Vec<_>>().join("\n\n"),
                    binding,
                )]);
            }
            ("function_call" | "custom_tool_call" | "local_shell_call" | "tool_search_call", _) => {
                let creates_goal = &*item.name == "create_goal"
                    || item.input.is_some_and(|script| script.get().contains("tools.create_goal("));
                let name = match (item.namespace.trim_end_matches('_'), &*item.name) {
                    (_, "") => item.kind.trim_end_matches("_call").to_owned().into(),
                    ("" | "functions", _) => item.name.0,
                    (namespace, name) => format!("{namespace}__{}", name.trim_start_matches('_')).into(),
                };
                let arguments = text_or_json(item.arguments.or(item.input).or(item.action));
                self.add_to_reply([Part::tool_call(item.call_id.0, name, arguments)]);
                self.is_creating_goal |= creates_goal;
            }
            (kind, _) if kind.ends_with("_output") => {
                let is_error = self.failed.remove(&item.call_id) || item.has_failed();
                let index =
                    self.tree.push_result(item.call_id.0.clone(), output(item.output, item.tools), is_error);
                self.results.insert(item.call_id, index);
                self.open_reply = None;
            }
            (kind, _) if kind.ends_with("_call") => {
                let action: serde_json::Value = shaped(item.action).unwrap_or_default();
                self.add_to_reply([hosted::item(kind, &serde_json::json!({"action": action}))]);
            }
            ("additional_tools", _) => self.tree.tools.push_str(&text_or_json(item.tools)),
            (kind, _) => self.skip(kind),
        }
    }

    fn context(&mut self, role: Role, parts: Vec<Part<'a>>) {
        self.tree.push_parts(role, parts);
        self.open_reply = None;
    }

    fn add_to_reply(&mut self, parts: impl IntoIterator<Item = Part<'a>>) {
        if let Some(reply) = self.open_reply.and_then(|index| self.tree.get_mut(index)) {
            reply.parts.extend(parts);
            return;
        }
        self.deliver_objective();
        (self.results, self.is_creating_goal) = Default::default();
        let (usage, model) = (self.next_usage.take(), self.tree.next_model.clone());
        self.open_reply =
            Some(self.tree.push(Message { usage, model, ..Message::new(Role::Assistant, parts) }));
        self.last_reply = self.open_reply;
    }

    fn count(&mut self, counts: &Counts) {
        self.window(counts.model_context_window);
        let Some(last) = counts.last_token_usage.filter(|last| last.input_tokens.0 > 0) else { return };
        let sum = counts.total_token_usage.or(Some(last));
        if std::mem::replace(&mut self.running_sum, sum) == sum {
            return;
        }
        let usage = Usage::new(last.input_tokens.0, last.output_tokens.0)
            .with_cached(last.cached_input_tokens.0)
            .with_reasoning(last.reasoning_output_tokens.0);
        self.open_reply = None;
        self.counts_first |= self.last_reply.is_none() && !self.is_recent_version;
        if self.counts_first {
            self.next_usage = Some(usage);
        } else if let Some(reply) = self.last_reply.and_then(|index| self.tree.get_mut(index)) {
            reply.usage.get_or_insert(usage);
        }
    }

    fn compacted(&mut self, payload: Payload<'a>) {
        let summary: Cow<'a, str> = shaped::<Text<'a>>(payload.message).unwrap_or_default().0;
        self.deliver_objective();
        match payload.replacement_history {
            Some(items) => {
                self.start_turn();
                self.tree.rebuild();
                // A readable summary is also the last of the items. It moves to the front, where a checkpoint stands.
                let is_summary = |item: &Payload<'_>| matches!(&item.content, Content::Blocks(blocks) if blocks.iter().any(|block| block.text.ends_with(&*summary)));
                let repeat = items.iter().rposition(|item| !summary.is_empty() && is_summary(item));
                if !summary.is_empty() {
                    self.tree.push_summary(vec![Part::text(summary)], Kept::Nothing);
                }
                self.is_copying = true;
                for (_, item) in items.into_iter().enumerate().filter(|(at, _)| Some(*at) != repeat) {
                    self.tree.now = Time::default();
                    self.item(item);
                }
                self.is_copying = false;
            }
            None => self.tree.push_summary(vec![Part::text(summary)], Kept::UserMessages),
        }
        self.start_turn();
    }
}

impl Payload<'_> {
    /// Whether the end of a command, a patch or a server's call reports a failure.
    fn has_failed(&self) -> bool {
        self.success.or_else(|| field(self.output, "success")) == Some(false)
            || self.exit_code.is_some_and(|code| code != 0.0)
            || is_failure(shaped(self.status))
            || field::<&RawValue>(self.result, "Err").is_some()
            || field(field(self.result, "Ok"), "isError") == Some(true)
    }
}

fn is_failure(status: Option<Text<'_>>) -> bool {
    matches!(status.as_deref(), Some("failed" | "declined"))
}

fn output<'a>(output: Option<&'a RawValue>, tools: Option<&'a RawValue>) -> Vec<Part<'a>> {
    match shaped::<Content<'a, Block<'a>>>(output) {
        Some(content) => content.into_parts(part),
        None => Vec::from_iter(output.or(tools).map(|raw| Part::text(text_or_json(Some(raw))))),
    }
}

fn part(block: Block<'_>) -> Option<Part<'_>> {
    match &*block.kind {
        "input_image" => {
            Some(match block.image_url.strip_prefix("data:").and_then(|url| url.split_once(";base64,")) {
                Some((media_type, data)) => media::inline(media_type.to_owned(), data),
                None => Part::media("image/*", None),
            })
        }
        kind if kind.ends_with("text") => text_part(block.text.0),
        _ => Some(Part::readable(block.kind.0, block.text.0)),
    }
}
