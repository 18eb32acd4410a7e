//! A history's latest replies, as the steps that a predictor takes.

use super::history::{History, RECENT_MESSAGES};
use super::size;
use crate::overflow::{Estimate, Step, Usage};
use crate::transcript::{Message, Part, Role};

/// Learning stops after this much text, however few messages hold it.
const MAX_BYTES: usize = 256 * 1024;
/// How far back a turn's reasoning is added up. Only numbers are read.
const MAX_TURN_MESSAGES: usize = 1_024;

/// The steps, oldest first, and the index of the last reply that has a report to start from.
///
/// They reach back to that reply however old it is, and beyond it only among the recent messages.
pub(super) fn recent(history: &History<'_>) -> (Vec<Step>, Option<usize>) {
    let messages = history.view.messages();
    let (mut steps, mut last_report) = (Vec::new(), None);
    // Where the tail of the next older step ends, and down to where bytes have been counted.
    let (mut end, mut counted_from, mut bytes) = (messages.len(), messages.len(), 0);
    for (index, message) in messages.iter().enumerate().rev() {
        if history.is_stale(index) {
            steps.push(Step::compacted());
            break;
        }
        if index >= end || message.usage().is_none() && !message.is_aborted() {
            continue;
        }
        let has_report = report(message).is_some();
        if has_report && history.is_other_model(message) {
            steps.push(Step::model_changed());
            break;
        }
        if last_report.is_some() {
            bytes += messages[index..counted_from].iter().map(size::bytes).sum::<usize>();
            if index + RECENT_MESSAGES < messages.len() || bytes > MAX_BYTES {
                break;
            }
        }
        let start = if message.is_aborted() { index } else { history.reply_start(index) };
        steps.push(step(history, &messages[start..=index], &messages[index + 1..end]));
        last_report = last_report.or(has_report.then_some(index));
        (end, counted_from) = (start, if has_report { start } else { index });
    }
    if let Some(oldest) = steps.last_mut() {
        *oldest = oldest.with_earlier_reasoning(turn_reasoning(&messages[..end]));
    }
    steps.reverse();
    (steps, last_report)
}

/// The usage of a reply, if a forecast can start from it.
pub(super) fn report(message: &Message<'_>) -> Option<Usage> {
    message.usage().filter(|_| bare_step(message, Estimate::default()).has_report())
}

fn bare_step(message: &Message<'_>, tail: Estimate) -> Step {
    let usage = message.usage().unwrap_or_default();
    if message.is_aborted() { Step::aborted(usage, tail) } else { Step::new(usage, tail) }
}

fn step(history: &History<'_>, reply: &[Message<'_>], tail: &[Message<'_>]) -> Step {
    let estimator = &history.estimator;
    let step = reply.last().map(|last| bare_step(last, size::messages(estimator, tail))).unwrap_or_default();
    let step =
        step.with_reply(size::visible(estimator, reply).expected(), || size::messages(estimator, reply));
    if tail.iter().any(opens_turn) { step.with_user_message() } else { step }
}

/// The reasoning reported since the last user message.
fn turn_reasoning(messages: &[Message<'_>]) -> u64 {
    let turn = messages.iter().rev().take(MAX_TURN_MESSAGES).take_while(|message| !opens_turn(message));
    let reasoning =
        turn.filter_map(Message::usage).map(|usage| usage.reasoning_tokens().min(usage.output_tokens()));
    reasoning.fold(0, u64::saturating_add)
}

/// Whether the provider sees a new user turn here, be the text the person's or the host's.
fn opens_turn(message: &Message<'_>) -> bool {
    matches!(message.role(), Role::User | Role::Injected)
        && !message.parts().iter().any(|part| matches!(part, Part::ToolResult { .. }))
}
