//! The session exports of OpenCode 1 and Kilo.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use serde::Deserialize;
use serde_json::value::RawValue;
use smart_compaction_overflow::Usage;

use crate::agents::logs::LogReader;
use crate::agents::logs::json::{Count, Text, Time, bad_exit, shaped, text_or_json, text_part};
use crate::agents::logs::tree::{Kept, Tree, reply};
use crate::providers::media;
use crate::{Agent, Binding, Part, Role};

pub(crate) static READER: LogReader = LogReader {
    title: "OpenCode",
    writes: |kind, keys| {
        let is_message = shaped(keys.get("id").copied()).is_some_and(|id: Text<'_>| id.starts_with("msg_"));
        is_message && keys.contains_key("time") || kind.is_empty() && keys.contains_key("info") && keys.contains_key("parts")
    },
    lines: None,
    document: Some(read),
};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Export<'a> {
    info: Session<'a>,
    messages: Vec<Entry<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Session<'a> {
    revert: Option<Revert<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Revert<'a> {
    #[serde(rename = "messageID")]
    message_id: Text<'a>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Entry<'a> {
    info: Info<'a>,
    parts: Vec<Piece<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Info<'a> {
    id: Text<'a>,
    role: Text<'a>,
    #[serde(rename = "modelID")]
    model_id: Text<'a>,
    /// `true` on a summary; the turn's diffs on a user message.
    summary: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
    tokens: Option<Tokens>,
    time: Option<Times>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Piece<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    text: Text<'a>,
    synthetic: Option<bool>,
    ignored: Option<bool>,
    mime: Text<'a>,
    url: Text<'a>,
    prompt: Text<'a>,
    tail_start_id: Text<'a>,
    tool: Text<'a>,
    #[serde(rename = "callID")]
    call_id: Text<'a>,
    state: Option<Box<State<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct State<'a> {
    status: Text<'a>,
    input: Option<&'a RawValue>,
    output: Text<'a>,
    error: Text<'a>,
    metadata: Option<&'a RawValue>,
    attachments: Option<Vec<Piece<'a>>>,
    time: Option<Times>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Times {
    created: Count,
    compacted: Count,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tokens {
    total: Count,
    input: Count,
    output: Count,
    reasoning: Count,
    cache: Cache,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cache {
    read: Count,
    write: Count,
}

#[derive(Default)]
struct Reader<'a> {
    tree: Tree<'a>,
    /// For each of the export's messages: its first message here, and the one before that.
    places: HashMap<Text<'a>, (usize, Option<usize>)>,
    kept_from: Option<usize>,
    /// Results that were pruned later on, soonest first.
    pruned: BinaryHeap<Reverse<(u64, usize)>>,
}

/// Reads an export, or the bare list of its messages.
fn read(json: &str) -> serde_json::Result<Tree<'_>> {
    match read_first_version(json) {
        Err(error) if error.to_string().starts_with("missing field `info`") => super::log_v2::read(json),
        outcome => outcome,
    }
}

fn read_first_version(json: &str) -> serde_json::Result<Tree<'_>> {
    let export = match json.starts_with('[') {
        true => Export { messages: serde_json::from_str(json)?, ..Export::default() },
        false => serde_json::from_str(json)?,
    };
    let mut reader = Reader { tree: Tree::of(Agent(&super::PROFILE)), ..Reader::default() };
    for Entry { info, parts } in export.messages {
        let time = info.time.unwrap_or_default();
        reader.prune(time.created.0);
        reader.tree.now = time.created();
        reader.places.insert(info.id.clone(), (reader.tree.len(), reader.tree.head()));
        if &*info.role == "user" { reader.user(parts) } else { reader.assistant(info, parts) }
    }
    reader.prune(u64::MAX);
    if let Some(&(_, head)) = export.info.revert.and_then(|revert| reader.places.get(&revert.message_id)) {
        reader.tree.branch(head);
    }
    Ok(reader.tree)
}

impl<'a> Reader<'a> {
    fn prune(&mut self, now: u64) {
        self.tree.clear(std::iter::from_fn(|| {
            let Reverse((_, index)) = *self.pruned.peek().filter(|Reverse((time, _))| *time <= now)?;
            self.pruned.pop();
            Some(index)
        }));
    }

    /// Leaves out a part, with a warning unless it is known to hold nothing for the model.
    fn pass(&mut self, kind: &str) {
        if !matches!(kind, "step-start" | "step-finish" | "snapshot" | "patch" | "agent" | "retry" | "compaction") {
            self.tree.skip(kind);
        }
    }

    fn user(&mut self, pieces: Vec<Piece<'a>>) {
        let (mut typed, mut injected) = (Vec::new(), Vec::new());
        for piece in pieces.into_iter().filter(|piece| piece.ignored != Some(true)) {
            match &*piece.kind {
                "text" if piece.synthetic == Some(true) => injected.extend(text_part(piece.text.0)),
                "text" => typed.extend(text_part(piece.text.0)),
                "subtask" => typed.extend(text_part(piece.prompt.0)),
                "file" => typed.extend(attachment(piece)),
                "compaction" if !piece.tail_start_id.is_empty() => {
                    self.kept_from = self.places.get(&piece.tail_start_id).map(|&(first, _)| first);
                }
                other => self.pass(other),
            }
        }
        self.tree.push_parts(Role::User, typed);
        self.tree.push_parts(Role::Injected, injected);
    }

    fn assistant(&mut self, info: Info<'a>, pieces: Vec<Piece<'a>>) {
        let (mut parts, mut calls) = (Vec::new(), Vec::new());
        for piece in pieces {
            match (&*piece.kind, piece.state) {
                ("text", _) => parts.extend(text_part(piece.text.0)),
                ("reasoning", _) => parts.push(Part::reasoning(piece.text.0, Binding::Free)),
                ("tool", Some(state)) => {
                    parts.push(Part::tool_call(
                        piece.call_id.0.clone(),
                        piece.tool.0,
                        text_or_json(state.input),
                    ));
                    calls.push((piece.call_id, state));
                }
                (other, _) => self.pass(other),
            }
        }
        if info.summary.is_some_and(|summary| summary.get() == "true") {
            // Its usage is that of the summarising request. One that failed changes nothing.
            parts.retain(|part| matches!(part, Part::Text { .. }));
            let kept = self.kept_from.take().map_or(Kept::Nothing, Kept::From);
            if info.error.is_none() && !parts.is_empty() {
                self.tree.push_summary(parts, kept);
            }
            return;
        }
        let reply =
            reply(parts, info.tokens.unwrap_or_default().usage(), info.model_id.0, info.error.is_some());
        if !reply.parts.is_empty() || reply.usage.is_some() {
            self.tree.push(reply);
        }
        for (id, state) in calls {
            self.result(id, *state);
        }
    }

    fn result(&mut self, id: Text<'a>, state: State<'a>) {
        let (text, is_error) = match &*state.status {
            "completed" => (state.output, false),
            "error" => (state.error, true),
            _ => return,
        };
        let media = state.attachments.into_iter().flatten().filter_map(attachment);
        let index =
            self.tree.push_result(id.0, text_part(text.0).into_iter().chain(media).collect(), is_error);
        // A command that fails is still `completed`.
        self.tree.exited_badly(index, bad_exit(state.metadata, "exit"));
        self.pruned.extend(
            state
                .time
                .map(|time| time.compacted.0)
                .filter(|&time| time > 0)
                .map(|time| Reverse((time, index))),
        );
    }
}

impl Times {
    pub(super) fn created(self) -> Time {
        Time((self.created.0 / 1000) as i64)
    }
}

impl Tokens {
    pub(super) fn usage(&self) -> Usage {
        let (prompt, output) = (Count::sum([self.input, self.cache.read, self.cache.write]), self.output.0);
        // Versions differ on whether `output` includes the reasoning; the total tells.
        let is_inside = match self.total.0 {
            0 => self.reasoning.0 <= output,
            total => total <= prompt.saturating_add(output),
        };
        let output = if is_inside { output } else { Count::sum([self.output, self.reasoning]) };
        Usage::new(prompt, output).with_reasoning(self.reasoning.0).with_cached(self.cache.read.0)
    }
}

/// A text file or a folder is no media: its content follows as synthetic text.
fn attachment(file: Piece<'_>) -> Option<Part<'_>> {
    let is_text = matches!(&*file.mime, "text/plain" | "application/x-directory");
    (!is_text).then(|| media::inline(file.mime.0, file.url.split_once(',').map_or("", |(_, data)| data)))
}
