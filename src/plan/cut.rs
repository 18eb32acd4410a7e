//! Where a history is cut: what is summarised, what is held as text, and what stays as messages.

use std::collections::HashMap;
use std::ops::Range;

use crate::RecentTurns;
use crate::forecast::native;
use crate::transcript::{Binding, Message, OpenCalls, Part, Role};

const MAX_RUNNING_MESSAGES: usize = 200;

/// Messages before `text` are summarised, those up to `kept` are held as text, and the rest stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cut {
    pub(crate) text: usize,
    pub(crate) kept: usize,
}

/// The places where a list of messages can be cut.
pub(crate) struct CutPoints {
    /// Whether a cut before this index leaves calls with their results and reasoning with its item; one longer than the list.
    keeps_pairs: Vec<bool>,
    /// The places where the kept messages may start, in order. The list's length is always the last.
    starts: Vec<usize>,
    /// The first index after every call that was never answered and every stray result, which providers would refuse.
    valid_from: usize,
    /// The message whose call still awaits its result.
    running_call: Option<usize>,
}

impl CutPoints {
    pub(crate) fn find(messages: &[Message<'_>]) -> Self {
        let mut keeps_pairs = vec![true; messages.len() + 1];
        let mut open = OpenCalls::default();
        let mut valid_from = 0;
        let mut step_start = 0;
        // By id, the step of each call that the provider runs, or that runs on while the model works.
        let (mut hosted, mut spans) = (HashMap::new(), Vec::new());
        for (index, message) in messages.iter().enumerate() {
            if starts_step(messages, index) {
                // Results follow their calls at once, so a call that is still open never gets one. This also
                // keeps a repeated id from pairing with a call of an earlier step.
                valid_from = std::mem::take(&mut open)
                    .waiting()
                    .map(|(call, _)| call + 1)
                    .fold(valid_from, usize::max);
                step_start = index;
            }
            if native::replaces_earlier(message) {
                // The provider would not read a checkpoint that stood before its own summary.
                valid_from = index + 1;
            }
            for (number, part) in message.parts().iter().enumerate() {
                match part {
                    Part::ToolCall { id, .. } => open.open(id, index, number),
                    Part::Hosted { id, output: None, .. } => drop(hosted.insert(id, step_start)),
                    Part::Hosted { id, .. } => {
                        spans.extend(hosted.remove(id).map(|start| start + 1..index + 1));
                    }
                    Part::ToolResult { id, .. } => match (open.answer(id), hosted.remove(id)) {
                        (Some(_), _) => forbid_cuts(&mut keeps_pairs, step_start + 1, index),
                        (None, Some(start)) => spans.push(start + 1..index + 1),
                        (None, None) => valid_from = index + 1,
                    },
                    _ => {}
                }
            }
        }
        // From the last back, so that spans inside one another are walked once.
        let mut forbidden_from = usize::MAX;
        for span in spans.into_iter().rev() {
            keeps_pairs.get_mut(span.start..span.end.min(forbidden_from)).unwrap_or_default().fill(false);
            forbidden_from = forbidden_from.min(span.start);
        }
        for (pair, place) in messages.windows(2).zip(&mut keeps_pairs[1..]) {
            *place &= !(pair[0].parts().last().is_some_and(needs_next) && pair[1].role() == Role::Assistant);
        }
        // A hosted call that has had no result for this long will get none.
        let is_recent = |start: &usize| start + MAX_RUNNING_MESSAGES >= messages.len();
        let running_call =
            hosted.into_values().filter(is_recent).chain(open.waiting().next().map(|_| step_start)).min();
        let starts = (0..=messages.len())
            .filter(|&index| index == messages.len() || starts_step(messages, index) && keeps_pairs[index]);
        let starts = starts.collect();
        Self { starts, keeps_pairs, valid_from, running_call }
    }

    pub(crate) fn keeps_pairs(&self, index: usize) -> bool {
        self.keeps_pairs.get(index).copied().unwrap_or(false)
    }

    pub(crate) fn has_running_call(&self) -> bool {
        self.running_call.is_some()
    }

    /// The latest start that leaves a running call and an unanswered user message as messages.
    pub(crate) fn must_keep_from(&self, messages: &[Message<'_>]) -> usize {
        let unanswered =
            messages.iter().enumerate().rev().take_while(|(_, message)| message.role() != Role::Assistant);
        let request = unanswered.filter(|(_, message)| is_request(message)).map(|(index, _)| index).next();
        let needed = request.into_iter().chain(self.running_call).min().unwrap_or(messages.len());
        self.starts.iter().copied().rfind(|&start| start <= needed).unwrap_or(0)
    }

    /// The start that keeps about `keep_tokens`, and at least the last step unless that is zero.
    pub(crate) fn keep_from(&self, size_of: impl Fn(Range<usize>) -> u64, keep_tokens: u64) -> usize {
        let end = self.keeps_pairs.len() - 1;
        let (mut first, mut size) = (end, 0);
        for &start in self.starts.iter().rev().skip(1).take_while(|_| keep_tokens > 0) {
            size += size_of(start..first);
            if size > keep_tokens && first < end {
                break;
            }
            first = start;
        }
        first
    }

    /// Keeps the turns from `text` on, and any before it that must stay.
    pub(crate) fn cut(&self, messages: &[Message<'_>], text: usize, shape: RecentTurns) -> Cut {
        let must_keep = self.must_keep_from(messages);
        let text = text.min(must_keep);
        let as_text = match shape {
            RecentTurns::Auto => messages[text..].iter().flat_map(Message::parts).any(is_bound),
            RecentTurns::Messages => false,
            RecentTurns::Text => true,
        };
        let valid = self.starts.iter().copied().find(|&start| start >= text.max(self.valid_from));
        Cut { text, kept: valid.filter(|_| !as_text).map_or(must_keep, |start| start.min(must_keep)) }
    }
}

/// Forbids a cut from `first` to `last`. Going backwards, it stops where an earlier result has done so already.
fn forbid_cuts(keeps_pairs: &mut [bool], first: usize, last: usize) {
    let places = keeps_pairs.get_mut(first..=last).unwrap_or_default();
    places.iter_mut().rev().take_while(|place| **place).for_each(|place| *place = false);
}

/// A reply may be several items (reasoning, text, calls) that belong together, and is followed by its results.
fn starts_step(messages: &[Message<'_>], index: usize) -> bool {
    let holds_result =
        |message: &Message<'_>| message.parts().iter().any(|part| matches!(part, Part::ToolResult { .. }));
    let message = &messages[index];
    match message.role() {
        Role::Assistant => index == 0 || messages[index - 1].role() != Role::Assistant,
        Role::Tool | Role::System => false,
        _ => !holds_result(message) && !messages.get(index + 1).is_some_and(holds_result),
    }
}

fn is_request(message: &Message<'_>) -> bool {
    let has_media = message.parts().iter().any(|part| matches!(part, Part::Media { .. }));
    message.role() == Role::User && (has_media || message.typed().next().is_some())
}

fn needs_next(part: &Part<'_>) -> bool {
    matches!(part, Part::Reasoning { binding: Binding::Next, .. })
}

pub(crate) fn is_bound(part: &Part<'_>) -> bool {
    matches!(part, Part::Reasoning { binding: Binding::Prefix, .. })
}

/// The request before `kept` that has an attachment and no finished reply, if the kept turns can follow it.
pub(crate) fn open_attachment(messages: &[Message<'_>], kept: usize) -> Option<usize> {
    const MAX_TEXT_BYTES: usize = 4_000;
    let is_reply = |index: usize| {
        let is_agents = |index| {
            messages.get(index).is_some_and(|message: &Message<'_>| message.role() == Role::Assistant)
        };
        let calls = messages[index].parts().iter().any(|part| matches!(part, Part::ToolCall { .. }));
        is_agents(index) && !is_agents(index + 1) && !calls && !messages[index].is_aborted()
    };
    let open = (0..messages.len()).rev().take_while(|&index| !is_reply(index));
    let can_stay = |message: &Message<'_>| {
        message.role() == Role::User
            && message.parts().iter().any(|part| matches!(part, Part::Media { .. }))
            && message.parts().iter().all(|part| matches!(part, Part::Media { .. } | Part::Text { .. }))
            && message.texts().map(str::len).sum::<usize>() <= MAX_TEXT_BYTES
    };
    let may_follow = messages.get(kept).is_none_or(|next| next.role() == Role::Assistant);
    open.filter(|_| may_follow).find(|&index| index < kept && can_stay(&messages[index]))
}
