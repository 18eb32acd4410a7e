//! Every message of a log, linked so that each context that the agent had can be put together again.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use smart_compaction_overflow::Usage;

use super::json::{Time, text_part};
use crate::providers::hosted;
use crate::{Agent, Message, Part, Role, View};

/// What stands in for a result that the agent has cleared.
const CLEARED: &str = "[Old tool result content cleared]";
/// How many unknown types of record are named, and how much of each name.
const MAX_UNKNOWN: usize = 20;
const MAX_KIND_BYTES: usize = 60;

/// The earlier messages that stay after a summary.
#[derive(Clone, Debug)]
pub(crate) enum Kept {
    Nothing,
    From(usize),
    Listed(Vec<usize>),
    UserMessages,
}

/// A context: its last message, and how many clearings had happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct End {
    head: usize,
    clearings: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Tree<'a> {
    pub(crate) agent: Agent,
    pub(crate) system: Cow<'a, str>,
    pub(crate) tools: String,
    pub(crate) window_tokens: Option<u64>,
    /// The model that the next request goes to, where the log names it.
    pub(crate) next_model: Option<Cow<'a, str>>,
    /// The time of the record that is being read. Messages get it as they are added.
    pub(crate) now: Time,
    /// Messages that a compaction wrote again, and whose originals are in the log.
    pub(crate) copies: Vec<usize>,
    unknown: BTreeSet<String>,
    messages: Vec<Message<'a>>,
    parents: Vec<Option<usize>>,
    /// For each message, the latest message of the person at or before it.
    prompts: Vec<Option<usize>>,
    head: Option<usize>,
    summaries: BTreeMap<usize, Kept>,
    /// The number of messages at each clearing.
    clearings: Vec<usize>,
    /// For a message, the clearing that changed it, and its content since: `None` where it is left out.
    cleared: BTreeMap<usize, (usize, Option<Vec<Part<'a>>>)>,
    /// For the first message of a context that the agent rebuilt, the last one of the context before.
    rebuilt_from: BTreeMap<usize, usize>,
    ends: Vec<End>,
}

impl<'a> Tree<'a> {
    pub(crate) fn of(agent: Agent) -> Self {
        Self { agent, ..Self::default() }
    }

    pub(crate) fn len(&self) -> usize {
        self.messages.len()
    }

    pub(crate) fn messages(&self) -> &[Message<'a>] {
        &self.messages
    }

    pub(crate) fn head(&self) -> Option<usize> {
        self.head
    }

    pub(crate) fn get_mut(&mut self, index: usize) -> Option<&mut Message<'a>> {
        self.messages.get_mut(index)
    }

    /// Appends a message to the current context, and returns its index.
    pub(crate) fn push(&mut self, message: Message<'a>) -> usize {
        let index = self.messages.len();
        self.prompts.push(if message.role == Role::User { Some(index) } else { self.prompt_at(self.head) });
        self.messages.push(message.with_time(self.now.0));
        self.parents.push(self.head.replace(index));
        index
    }

    /// Appends a message unless it is empty. One under the user role of which the person typed nothing is the host's.
    pub(crate) fn push_parts(&mut self, role: Role, parts: Vec<Part<'a>>) {
        let mut message = Message::new(role, parts);
        if role == Role::User
            && !message.texts().any(|text| self.agent.has_words(text))
            && message.texts().count() == message.parts.len()
        {
            message.role = Role::Injected;
        }
        if !message.parts.is_empty() {
            self.push(message);
        }
    }

    /// Appends a text unless it is empty.
    pub(crate) fn push_text(&mut self, role: Role, text: Cow<'a, str>) {
        self.push_parts(role, Vec::from_iter(text_part(text)));
    }

    /// Notes a type of record that the reader does not know.
    pub(crate) fn skip(&mut self, kind: &str) {
        if self.unknown.len() < MAX_UNKNOWN {
            self.unknown.insert(format!("{:?}", &kind[..kind.floor_char_boundary(MAX_KIND_BYTES)]));
        }
    }

    pub(crate) fn warnings(&self) -> impl Iterator<Item = String> {
        let unknown =
            self.unknown.iter().map(|kind| format!("records of the unknown type {kind} are left out"));
        unknown.chain(hosted::warning(&self.messages))
    }

    /// Appends the result of a call. Its texts are joined, and its media follow them.
    pub(crate) fn push_result(&mut self, id: Cow<'a, str>, content: Vec<Part<'a>>, is_error: bool) -> usize {
        let mut joined = Cow::Borrowed("");
        let mut media = Vec::new();
        for part in content {
            match part {
                Part::Text { text } if joined.is_empty() => joined = text,
                Part::Text { text } => joined.to_mut().extend(["\n", &text]),
                other => media.push(other),
            }
        }
        self.push(Message::new(
            Role::Tool,
            [Part::tool_result(id, joined, is_error)].into_iter().chain(media),
        ))
    }

    /// Fails a result whose command ran, so that its output is never taken for the host's or the user's words.
    pub(crate) fn exited_badly(&mut self, result: usize, code: Option<i32>) {
        if let (Some(Part::ToolResult { is_error, exit_code, .. }), Some(_)) =
            (self.messages[result].parts.first_mut(), code)
        {
            (*is_error, *exit_code) = (true, code);
        }
    }

    /// Starts a context with a summary and the messages that it keeps.
    pub(crate) fn push_summary(&mut self, parts: Vec<Part<'a>>, kept: Kept) {
        self.end_context();
        let index = self.push(Message::new(Role::Checkpoint, parts));
        self.summaries.insert(index, kept);
    }

    /// Goes on from an earlier message, or from nothing.
    pub(crate) fn branch(&mut self, head: Option<usize>) {
        if head != self.head {
            self.end_context();
            self.head = head;
        }
    }

    /// Starts a context that the agent has written anew from the current one.
    pub(crate) fn rebuild(&mut self) {
        self.rebuilt_from.extend(self.head.map(|head| (self.messages.len(), head)));
        self.branch(None);
    }

    /// Takes back the last `turns` messages of the person, and all after them.
    pub(crate) fn undo(&mut self, turns: usize) {
        let prompts =
            std::iter::successors(self.prompt_at(self.head), |&prompt| self.prompt_at(self.parents[prompt]));
        if let Some(first) = prompts.take(turns).last() {
            self.branch(self.parents[first]);
        }
    }

    /// Empties the results in these messages from now on.
    pub(crate) fn clear(&mut self, results: impl IntoIterator<Item = usize>) {
        let new: Vec<usize> = results.into_iter().filter(|index| !self.cleared.contains_key(index)).collect();
        self.edit(new, Some(vec![Part::text(CLEARED)]));
    }

    /// Gives these messages other content from now on, or with `None` leaves them out.
    pub(crate) fn edit(&mut self, messages: Vec<usize>, content: Option<Vec<Part<'a>>>) {
        if !messages.is_empty() {
            self.cleared
                .extend(messages.into_iter().map(|index| (index, (self.clearings.len(), content.clone()))));
            self.end_context();
            self.clearings.push(self.messages.len());
        }
    }

    /// The current context, with the original messages that summaries have taken out of it.
    pub(crate) fn view(&self) -> View<'_> {
        let (view, indices) = self.current().map(|end| self.context(end)).unwrap_or_default();
        let mut is_earlier = self.live();
        let left_out =
            self.cleared.iter().filter(|(_, (_, content))| content.is_none()).map(|(index, _)| index);
        indices
            .iter()
            .chain(self.summaries.keys())
            .chain(left_out)
            .chain(&self.copies)
            .for_each(|&index| is_earlier[index] = false);
        let earlier = (0..self.len()).filter(|&index| is_earlier[index]);
        let view = view.with_earlier(earlier.clone().map(|index| borrowed(&self.messages[index])));
        let view = view.with_earlier_numbers(earlier).with_numbers(indices);
        View { model: self.next_model.as_deref().map(Into::into), ..view }
    }

    /// For each message, whether the current context goes back to it.
    fn live(&self) -> Vec<bool> {
        let mut live = vec![false; self.len()];
        let before = |index: &usize| self.parents[*index].or_else(|| self.rebuilt_from.get(index).copied());
        let last = self.head.or_else(|| self.rebuilt_from.get(&self.len()).copied());
        std::iter::successors(last, before).for_each(|index| live[index] = true);
        live
    }

    fn prompt_at(&self, head: Option<usize>) -> Option<usize> {
        self.prompts[head?]
    }

    fn end_context(&mut self) {
        if let Some(end) = self.current().filter(|end| self.ends.last() != Some(end)) {
            self.ends.push(end);
        }
    }

    pub(crate) fn current(&self) -> Option<End> {
        Some(End { head: self.head?, clearings: self.clearings.len() })
    }

    /// Every context, oldest first; the current one is last.
    pub(crate) fn ends(&self) -> Vec<End> {
        self.ends.iter().copied().chain(self.current()).collect()
    }

    fn ancestors(&self, head: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(head, |&index| self.parents[index])
    }

    /// The indices of a context's messages, in the order that they are sent.
    fn indices(&self, end: End) -> Vec<usize> {
        let mut indices = Vec::new();
        let mut ancestors = self.ancestors(Some(end.head));
        while let Some(index) = ancestors.next() {
            let Some(kept) = self.summaries.get(&index) else {
                indices.push(index);
                continue;
            };
            let role = |index: usize| self.messages[index].role;
            match kept {
                Kept::Nothing => {}
                &Kept::From(first) => indices.extend(
                    ancestors
                        .take_while(|&kept| kept >= first)
                        .filter(|&kept| role(kept) != Role::Checkpoint),
                ),
                Kept::Listed(listed) => indices.extend(listed.iter().rev()),
                Kept::UserMessages => indices.extend(ancestors.filter(|&kept| role(kept) == Role::User)),
            }
            indices.push(index);
            break;
        }
        indices.reverse();
        indices
    }

    /// A context as it was sent, without the usage that a compaction or a clearing has made stale.
    pub(crate) fn context(&self, end: End) -> (View<'_>, Vec<usize>) {
        let edited =
            |index: &usize| self.cleared.get(index).filter(|(clearing, _)| *clearing < end.clearings);
        let mut indices = self.indices(end);
        indices.retain(|index| !matches!(edited(index), Some((_, None))));
        let cleared_at = end.clearings.checked_sub(1).map_or(0, |last| self.clearings[last]);
        let fresh_from = indices.first().map_or(0, |&first| first.max(cleared_at));
        let messages = indices.iter().map(|&index| {
            let mut message = borrowed(&self.messages[index]);
            message.usage = message.usage.filter(|_| index >= fresh_from);
            if let Some((_, Some(content))) = edited(&index) {
                message.parts = match (message.parts.first(), content.first()) {
                    (Some(Part::ToolResult { id, is_error, .. }), first) => {
                        let text = first.map_or("", |part| part.read_texts()[0]);
                        vec![Part::tool_result(id.clone(), text, *is_error)]
                    }
                    _ => content.clone(),
                };
            }
            message
        });
        (
            View::new(messages).with_agent(self.agent).with_system(&*self.system).with_tools(&*self.tools),
            indices,
        )
    }

    pub(crate) fn whole(&self) -> View<'_> {
        let marked = |(message, is_live): (_, bool)| Message { rewound: !is_live, ..borrowed(message) };
        View::new(self.messages.iter().zip(self.live()).map(marked))
            .with_agent(self.agent)
            .with_system(&*self.system)
    }
}

/// A reply. One with zero usage was made up by the host or never finished, so it gets neither usage nor a model.
pub(crate) fn reply<'a>(
    parts: Vec<Part<'a>>,
    usage: Usage,
    model: Cow<'a, str>,
    aborted: bool,
) -> Message<'a> {
    let usage = Some(usage).filter(|usage| usage.prompt_tokens() > 0);
    let model = Some(model).filter(|model| usage.is_some() && !model.is_empty());
    Message { usage, model, aborted, ..Message::new(Role::Assistant, parts) }
}

/// A copy that points at the original's strings.
fn borrowed<'b>(message: &'b Message<'_>) -> Message<'b> {
    message.copied(Cow::Borrowed)
}
