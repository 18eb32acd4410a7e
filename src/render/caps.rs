//! How much of each piece a summariser needs, however much room there is.

use std::collections::{HashMap, HashSet};

use super::piece::{Body, Label, Piece};
use crate::transcript::Purpose;
use crate::transcript::events::Call;

/// The most that is shown of a piece. The last few messages are new, and the rest are old.
#[derive(Clone, Copy)]
struct Cap {
    old_bytes: usize,
    new_bytes: usize,
}

/// The reply that ends a turn, a subagent's report or a plan.
const REPORT: Cap = Cap { old_bytes: 16_000, new_bytes: 16_000 };
/// What the agent says between calls, which is where it states its findings.
const NARRATION: Cap = Cap { old_bytes: 4_000, new_bytes: 8_000 };
const REASONING: Cap = Cap { old_bytes: 200, new_bytes: 1_200 };
const CONTEXT: Cap = Cap { old_bytes: 300, new_bytes: 600 };
const FAILURE: Cap = Cap { old_bytes: 4_000, new_bytes: 8_000 };
/// The output of a command that may build, test or install.
const RUN: Cap = Cap { old_bytes: 1_400, new_bytes: 2_400 };
/// A file's content or a listing, which the agent can fetch again.
const LOOK: Cap = Cap { old_bytes: 1_000, new_bytes: 2_000 };
/// What a tool says when it has changed a file, which is often the file once more.
const RECEIPT: Cap = Cap { old_bytes: 160, new_bytes: 400 };
/// The answer of a tool that we do not know: a web page, a customer's record.
const ANSWER: Cap = Cap { old_bytes: 3_000, new_bytes: 6_000 };
const COMMAND: Cap = Cap { old_bytes: 3_000, new_bytes: 4_000 };
const CHANGE: Cap = Cap { old_bytes: 4_000, new_bytes: 6_000 };
/// A change to a file that is changed again later.
const SUPERSEDED: Cap = Cap { old_bytes: 1_200, new_bytes: 2_000 };

/// The most that the short values of one call take, beside its long ones.
const SHORT_VALUES_BYTES: usize = 500;
const LEAST_REPEAT_BYTES: usize = 200;
const LEAST_SAVING_BYTES: usize = 60;

/// Caps every piece but the user's words, and removes a read that is repeated later.
pub(super) fn apply(pieces: &mut Vec<Piece>) {
    let (mut later, mut current) = (Later::default(), Plan::UNKNOWN);
    // Backwards, so that a result comes just before its call.
    pieces.reverse();
    pieces.retain_mut(|piece| {
        let is_new = piece.is_new;
        let bytes = |cap: Cap| if is_new { cap.new_bytes } else { cap.old_bytes };
        if !matches!(piece.label, Label::Call(_)) {
            current = piece.call.map_or(Plan::UNKNOWN, |call| later.plan(call));
        }
        let plan = &current;
        piece.max_bytes = match piece.label {
            Label::User => usize::MAX,
            Label::Assistant | Label::Context if piece.is_key => bytes(REPORT),
            Label::Assistant => bytes(NARRATION),
            Label::Reasoning => bytes(REASONING),
            Label::Context => bytes(CONTEXT),
            Label::Call(_) => bytes(plan.call) + SHORT_VALUES_BYTES,
            Label::Failure(_) => bytes(FAILURE),
            Label::Result(_) => bytes(plan.result),
        };
        match (&mut piece.body, plan.shown) {
            (_, Shown::Nothing) => return false,
            (Body::Arguments { bulk_bytes, .. }, _) => *bulk_bytes = bytes(plan.call),
            (Body::Output(_), Shown::Note(note)) => piece.body = Body::Text(note),
            (Body::Output(output), Shown::Ends) => piece.body = Body::Text(output.trim_end()),
            (Body::Output(output), _) => *output = output.trim_end(),
            _ => {}
        }
        // Leave the text whole if cutting would save little more than the marker takes.
        if let Body::Text(text) | Body::Output(text) = piece.body
            && text.len() < piece.max_bytes.saturating_add(LEAST_SAVING_BYTES)
        {
            piece.max_bytes = piece.max_bytes.max(text.len());
        }
        true
    });
    pieces.reverse();
}

/// What is shown of a step's result.
#[derive(Clone, Copy)]
enum Shown {
    Excerpt,
    /// It is a file, in which the word "error" is only code.
    Ends,
    Note(&'static str),
    /// Neither the result nor the call.
    Nothing,
}

struct Plan {
    call: Cap,
    result: Cap,
    shown: Shown,
}

impl Plan {
    const UNKNOWN: Self = Self { call: ANSWER, result: ANSWER, shown: Shown::Excerpt };
}

/// What succeeded after the step in hand.
#[derive(Default)]
struct Later<'m> {
    /// By tool and arguments, the result that is shown.
    reads: HashMap<(&'m str, &'m str), &'m str>,
    outputs: HashSet<&'m str>,
    changed_files: HashSet<&'m str>,
    has_todo_list: bool,
}

impl<'m> Later<'m> {
    fn plan(&mut self, call: &'m Call<'m>) -> Plan {
        let succeeded = call.result.is_some() && !call.failed();
        let plan = |call, result, shown| Plan { call, result, shown };
        if !call.changes.is_empty() {
            let paths = call.changes.iter().map(|change| change.path.as_str());
            let is_changed_again = paths.clone().all(|path| self.changed_files.contains(path));
            self.changed_files.extend(paths.filter(|_| succeeded));
            return match (is_changed_again, &call.command) {
                (_, Some(_)) => plan(COMMAND, RUN, Shown::Excerpt),
                (true, None) if call.changes[0].is_confirmed => {
                    plan(SUPERSEDED, RECEIPT, Shown::Note("done"))
                }
                (true, None) => plan(SUPERSEDED, RECEIPT, Shown::Excerpt),
                (false, None) => plan(CHANGE, RECEIPT, Shown::Excerpt),
            };
        }
        let output = call.returned().unwrap_or_default();
        let is_repeat = succeeded && output.len() > LEAST_REPEAT_BYTES && !self.outputs.insert(output);
        let excerpt = if is_repeat { Shown::Note("[same output as a later call]") } else { Shown::Excerpt };
        if call.command.as_ref().is_some_and(|command| !command.only_looks) {
            return plan(COMMAND, RUN, excerpt);
        }
        if succeeded && !call.reads.is_empty() {
            // A short result may only say that nothing has changed, so it stands for no other.
            let later = self.reads.entry((call.name, call.arguments.source())).or_default();
            let is_superseded = *later == output && !output.is_empty()
                || later.len() > LEAST_REPEAT_BYTES && later.len() >= output.len() / 2;
            if !is_superseded {
                *later = output;
            }
            let shown = match excerpt {
                _ if is_superseded => Shown::Nothing,
                Shown::Excerpt if call.command.is_none() => Shown::Ends,
                shown => shown,
            };
            return plan(COMMAND, LOOK, shown);
        }
        if call.command.is_some() {
            return plan(COMMAND, LOOK, excerpt);
        }
        match call.purpose {
            Some(Purpose::Tasks) if succeeded => {
                let is_whole = !call.arguments.source().contains("\"merge\"");
                let is_replaced = self.has_todo_list;
                self.has_todo_list |= is_whole;
                plan(ANSWER, RECEIPT, if is_replaced { Shown::Nothing } else { Shown::Excerpt })
            }
            Some(Purpose::Subagent | Purpose::Await) => plan(CONTEXT, REPORT, excerpt),
            Some(Purpose::Plan | Purpose::Finish) => plan(REPORT, CONTEXT, excerpt),
            Some(Purpose::AddTask | Purpose::UpdateTask | Purpose::Skill | Purpose::Recall) => {
                plan(CONTEXT, RECEIPT, excerpt)
            }
            Some(Purpose::Search) => plan(COMMAND, LOOK, Shown::Excerpt),
            Some(Purpose::Poll) => plan(COMMAND, RUN, Shown::Excerpt),
            _ => Plan::UNKNOWN,
        }
    }
}
