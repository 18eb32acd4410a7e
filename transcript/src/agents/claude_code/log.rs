//! Claude Code's session files.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;
use smart_compaction_overflow::Usage;

use crate::agents::logs::LogReader;
use crate::agents::logs::json::{Content, Count, Text, Time, field, shaped, text_or_json, text_part};
use crate::agents::logs::lines::Lines;
use crate::agents::logs::tree::{Kept, Tree, reply};
use crate::providers::{hosted, media};
use crate::{Agent, Binding, Part, Role};

pub(crate) static READER: LogReader = LogReader {
    title: "Claude Code",
    writes: |kind, keys| matches!(kind, "user" | "assistant") && keys.contains_key("message"),
    lines: Some(read),
    document: None,
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    uuid: Text<'a>,
    parent_uuid: Text<'a>,
    session_id: Text<'a>,
    copy_of: Text<'a>,
    row_source: Text<'a>,
    origin: Option<&'a RawValue>,
    timestamp: Option<&'a RawValue>,
    is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    is_api_error_message: Option<bool>,
    message: Option<Body<'a>>,
    attachment: Option<Attachment<'a>>,
    operation: Text<'a>,
    content: Option<&'a RawValue>,
    compact_metadata: Option<Boundary<'a>>,
    microcompact_metadata: Option<Boundary<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Body<'a> {
    id: Text<'a>,
    model: Text<'a>,
    content: Content<'a, Block<'a>>,
    usage: Option<Tokens>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    text: Text<'a>,
    thinking: Text<'a>,
    signature: Text<'a>,
    id: Text<'a>,
    name: Text<'a>,
    input: Option<&'a RawValue>,
    tool_use_id: Text<'a>,
    // A server tool's result has an object here.
    content: Option<&'a RawValue>,
    is_error: Option<bool>,
    source: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Source<'a> {
    media_type: Text<'a>,
    data: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input_tokens: Count,
    cache_creation_input_tokens: Count,
    cache_read_input_tokens: Count,
    output_tokens: Count,
    /// The counts above are the sum of these passes.
    iterations: Option<Vec<Tokens>>,
    #[serde(rename = "type")]
    kind: Option<String>,
    server_tool_use: Option<HashMap<String, Count>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Attachment<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    prompt: Option<&'a RawValue>,
    command_mode: Text<'a>,
    origin: Option<&'a RawValue>,
    is_meta: Option<bool>,
    snippet: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Boundary<'a> {
    preserved_segment: Option<Segment<'a>>,
    preserved_messages: Option<Segment<'a>>,
    compacted_tool_ids: Vec<Text<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Segment<'a> {
    head_uuid: Text<'a>,
    uuids: Vec<Text<'a>>,
}

/// What comes before the person's words in the result of a call that they refused.
const REFUSAL: (&str, &str) = ("The user doesn't want to proceed with this tool use.", "the user said:\n");

/// How far into the queue a removed prompt is looked for.
const MAX_QUEUED: usize = 100;

#[derive(Default)]
struct Reader<'a> {
    tree: Tree<'a>,
    /// For each record since the last compaction, the last message once it was read.
    heads: HashMap<Text<'a>, Option<usize>>,
    seen: HashSet<(Text<'a>, &'a str)>,
    /// The session whose records name their parents, so that one without a parent is a new root.
    linked_session: Option<Text<'a>>,
    results: HashMap<Text<'a>, usize>,
    /// The reply that later records with the same id add to.
    open_reply: Option<(Text<'a>, usize)>,
    last_prompt: Option<usize>,
    /// Set from a compaction's boundary until its summary.
    kept: Option<Kept>,
    /// The messages that each record made or added to.
    made: HashMap<Text<'a>, Range<usize>>,
    queue: VecDeque<Vec<Part<'a>>>,
    /// What goes in before the next reply, so that it does not part a call from its result.
    waiting: Vec<(Role, Vec<Part<'a>>, Time)>,
    /// Prompts taken from the queue. Newer versions repeat them as attachments.
    dequeued: Vec<(Role, Vec<Part<'a>>, Time)>,
}

fn read<'a>(lines: &mut Lines<'a>) -> Tree<'a> {
    let main = read_chain(lines, false);
    // A subagent's own file has nothing but a sidechain.
    if main.len() == 0 { read_chain(lines, true) } else { main }
}

fn read_chain<'a>(lines: &mut Lines<'a>, sidechain: bool) -> Tree<'a> {
    let mut reader = Reader { tree: Tree::of(Agent(&super::PROFILE)), ..Reader::default() };
    lines.read(&["user", "assistant"], |record: Option<Record<'a>>| {
        if let Some(record) = record.filter(|record| record.is_sidechain.unwrap_or(false) == sidechain) {
            reader.record(record);
        }
    });
    reader.deliver();
    reader.tree
}

impl<'a> Reader<'a> {
    fn record(&mut self, record: Record<'a>) {
        let uuid = record.uuid.clone();
        // A resumed session writes records again.
        if let Some(time) = record.timestamp.filter(|_| record.message.is_some() && !uuid.is_empty())
            && !self.seen.insert((uuid.clone(), time.get()))
        {
            return;
        }
        self.tree.now = record.timestamp.map(Time::of).unwrap_or_default();
        // A plugin's compaction writes the kept records again. The copies stand for them from now on.
        let original = record.copy_of.clone();
        self.tree.copies.extend(self.made.get(&original).cloned().into_iter().flatten());
        let (before, is_reply) = (self.tree.len(), &*record.kind == "assistant");
        let mut parent = self.heads.get(&record.parent_uuid).copied();
        if parent.is_some() {
            self.linked_session = Some(record.session_id.clone());
        } else if record.parent_uuid.is_empty() && self.linked_session.as_ref() == Some(&record.session_id) {
            parent = Some(None).filter(|_| !uuid.is_empty());
        }
        match &*record.kind {
            "user" => self.user(record, parent),
            "assistant" if record.is_api_error_message == Some(true) => {}
            "assistant" => self.assistant(record.message.unwrap_or_default()),
            "attachment" => self.attachment(record.attachment.unwrap_or_default()),
            "queue-operation" => self.queue_operation(&record),
            "system" => self.boundary(record),
            _ => {}
        }
        if !uuid.is_empty() {
            let reply = self.open_reply.as_ref().filter(|_| is_reply).map(|&(_, index)| index..index + 1);
            let made = reply.unwrap_or(before..self.tree.len());
            // A copy of a copy names the original too.
            self.made.extend((!original.is_empty()).then(|| (original, made.clone())));
            self.made.insert(uuid.clone(), made);
            // Hook output can stand between a new root and its prompt.
            let is_before_messages = parent == Some(None) && self.tree.len() == before;
            self.heads.insert(uuid, self.tree.head().filter(|_| !is_before_messages));
        }
    }

    /// `parent` is where the record's parent stands, if that is known.
    fn user(&mut self, record: Record<'a>, parent: Option<Option<usize>>) {
        let content = record.message.unwrap_or_default().content;
        if record.is_compact_summary == Some(true) || self.kept.is_some() && &*record.row_source == "hook" {
            self.deliver();
            self.tree.push_summary(content.into_parts(part), self.kept.take().unwrap_or(Kept::Nothing));
            (self.heads, self.seen) = Default::default();
            (self.open_reply, self.last_prompt) = (None, None);
            return;
        }
        let before = self.tree.len();
        let parts = content.into_parts(|block| match &*block.kind {
            "tool_result" => self.result(block),
            _ => part(block),
        });
        let role = sender(record.origin, record.is_meta);
        if self.tree.len() > before || role == Role::Injected && record.is_meta == Some(true) {
            return self.wait(role, parts);
        }
        self.deliver();
        // Parallel calls fork the records too. Only a fork from before the last prompt is a rewind.
        if let Some(head) = parent.filter(|&head| head < self.last_prompt) {
            self.tree.branch(head);
        }
        self.tree.push_parts(role, parts);
        (self.open_reply, self.last_prompt) = (None, self.tree.head());
    }

    fn result(&mut self, block: Block<'a>) -> Option<Part<'a>> {
        let mut content = match shaped::<Content<'a, Block<'a>>>(block.content) {
            Some(content) => content.into_parts(part),
            None => Vec::from_iter(block.content.map(|raw| Part::text(text_or_json(Some(raw))))),
        };
        let mut words = None;
        if let [Part::Text { text }] = &mut content[..]
            && block.is_error == Some(true)
            && text.starts_with(REFUSAL.0)
            && let Some(at) = text.find(REFUSAL.1)
        {
            words = text_part(text.to_mut().split_off(at + REFUSAL.1.len()).into());
        }
        let index = self.tree.push_result(block.tool_use_id.0.clone(), content, block.is_error == Some(true));
        self.results.insert(block.tool_use_id, index);
        words
    }

    fn assistant(&mut self, body: Body<'a>) {
        let usage = body.usage.unwrap_or_default().usage();
        let is_synthetic = &*body.model == "<synthetic>";
        let piece = reply(body.content.into_parts(part), usage, body.model.0, is_synthetic);
        // Redaction makes ids collide, but the pieces of one reply agree on the prompt's size too.
        if let Some((_, index)) = self.open_reply.as_ref().filter(|(id, _)| !id.is_empty() && *id == body.id)
            && let Some(whole) = self.tree.get_mut(*index)
            && whole.usage.zip(piece.usage).is_none_or(|(a, b)| a.prompt_tokens() == b.prompt_tokens())
        {
            whole.parts.extend(piece.parts);
            whole.usage = whole.usage.into_iter().chain(piece.usage).max_by_key(Usage::output_tokens);
            whole.model = whole.model.take().or(piece.model);
            return;
        }
        self.deliver();
        self.open_reply = Some((body.id, self.tree.push(piece)));
    }

    fn attachment(&mut self, attachment: Attachment<'a>) {
        let shown = match &*attachment.kind {
            "queued_command" => {
                let is_prompt = matches!(&*attachment.command_mode, "prompt" | "");
                let role =
                    if is_prompt { sender(attachment.origin, attachment.is_meta) } else { Role::Injected };
                return self.wait(role, parts_of(attachment.prompt));
            }
            "edited_text_file" => attachment.snippet,
            "file" | "nested_memory" | "skill_listing" | "hook_additional_context" => attachment.content,
            _ => None,
        };
        if shown.is_some_and(|raw| !raw.get().contains("\"base64\"")) {
            self.wait(Role::Injected, Vec::from_iter(text_part(text_or_json(shown))));
        }
    }

    /// A prompt typed during a turn is `remove`d into that turn, and older versions log it nowhere else.
    fn queue_operation(&mut self, record: &Record<'a>) {
        match &*record.operation {
            "enqueue" => {
                let parts = parts_of(record.content);
                if !matches!(&parts[..], [Part::Text { text }] if text.starts_with("{\"task_id\"")) {
                    self.queue.push_back(parts);
                }
            }
            "remove" => {
                // Newer versions say which prompt it is.
                let named = parts_of(record.content);
                let at = self.queue.iter().take(MAX_QUEUED).position(|parts| *parts == named);
                let parts = at.or(named.is_empty().then_some(0)).and_then(|at| self.queue.remove(at));
                self.dequeued.extend(parts.map(|parts| (Role::User, parts, self.tree.now)));
            }
            "dequeue" => drop(self.queue.pop_front()),
            _ => self.queue.clear(),
        }
    }

    fn boundary(&mut self, record: Record<'a>) {
        if let Some(boundary) = record.compact_metadata {
            let listed = boundary.preserved_messages.map(|kept| {
                let messages = kept.uuids.iter().filter_map(|uuid| self.made.get(uuid).cloned()).flatten();
                Kept::Listed(Vec::from_iter(messages.collect::<BTreeSet<_>>()))
            });
            let segment = boundary.preserved_segment.and_then(|kept| *self.heads.get(&kept.head_uuid)?);
            self.kept = listed.or(segment.map(Kept::From)).or(Some(Kept::Nothing));
        }
        if let Some(boundary) = record.microcompact_metadata {
            self.tree
                .clear(boundary.compacted_tool_ids.iter().filter_map(|id| self.results.get(id).copied()));
        }
    }

    fn wait(&mut self, role: Role, parts: Vec<Part<'a>>) {
        self.waiting.push((role, parts, self.tree.now));
    }

    fn deliver(&mut self) {
        let now = self.tree.now;
        if !self.dequeued.is_empty() {
            let attached: HashSet<_> = self.waiting.iter().map(|(_, parts, _)| parts).collect();
            self.dequeued.retain(|(_, parts, _)| !attached.contains(parts));
            self.waiting.append(&mut self.dequeued);
        }
        for (role, parts, time) in self.waiting.drain(..) {
            self.tree.now = time;
            self.tree.push_parts(role, parts);
        }
        self.tree.now = now;
    }
}

impl Tokens {
    fn usage(&self) -> Usage {
        if let Some(last) =
            self.iterations.iter().flatten().rfind(|pass| pass.kind.as_deref() == Some("message"))
        {
            return last.usage();
        }
        if self.server_tool_use.iter().flatten().any(|(_, requests)| requests.0 > 0) {
            return Usage::default();
        }
        let inputs = [self.input_tokens, self.cache_creation_input_tokens, self.cache_read_input_tokens];
        Usage::new(Count::sum(inputs), self.output_tokens.0).with_cached(self.cache_read_input_tokens.0)
    }
}

/// Whose a prompt is. A chat channel's is the person's, although it is marked as the host's.
fn sender(origin: Option<&RawValue>, is_meta: Option<bool>) -> Role {
    match &*field::<Text<'_>>(origin, "kind").unwrap_or_default() {
        "channel" => Role::User,
        "peer" | "coordinator" | "task-notification" | "observer" | "observer-activity" | "plugin" => {
            Role::Injected
        }
        _ if is_meta == Some(true) => Role::Injected,
        _ => Role::User,
    }
}

fn parts_of(content: Option<&RawValue>) -> Vec<Part<'_>> {
    shaped::<Content<'_, Block<'_>>>(content).unwrap_or_default().into_parts(part)
}

fn part(block: Block<'_>) -> Option<Part<'_>> {
    Some(match &*block.kind {
        "text" => return text_part(block.text.0),
        "thinking" if block.signature.is_empty() => Part::reasoning(block.thinking.0, Binding::Free),
        "thinking" | "redacted_thinking" => Part::reasoning(block.thinking.0, Binding::Prefix),
        "tool_use" => Part::tool_call(block.id.0, block.name.0, text_or_json(block.input)),
        "image" | "document" => {
            let source: Source<'_> = shaped(block.source).unwrap_or_default();
            media::inline(source.media_type.0, &source.data)
        }
        kind if kind.ends_with("_tool_use") => {
            hosted::call(block.kind.0, block.id.0, block.name.0, text_or_json(block.input))
        }
        kind if kind.ends_with("_tool_result") => {
            let output = shaped(block.content).unwrap_or_default();
            hosted::result(block.kind.0, block.tool_use_id.0, &output, block.is_error == Some(true))
        }
        _ => Part::readable(
            block.kind.0,
            hosted::text(&shaped(block.content).unwrap_or_default()) + &block.text,
        ),
    })
}
