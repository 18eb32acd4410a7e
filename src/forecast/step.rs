//! A reported request, and what was added to it to make a later one.

use super::history::{History, Report};
use super::reasoning::Droppable;
use super::size;
use crate::overflow::Estimate;
use crate::transcript::{Message, Part, Role};

pub(super) struct Step {
    /// What the provider counted: the prompt and, where its count is credible, the reply.
    pub(super) counted: u64,
    /// All the rest, uncorrected.
    pub(super) estimated: Estimate,
    pub(super) reasoning: Droppable,
    /// Whether a user message was added. Hosts pad those more than tool results.
    pub(super) opens_turn: bool,
}

impl Step {
    /// From `report` to the request that holds the messages before `end`.
    pub(super) fn new(history: &History<'_>, report: Report, end: usize) -> Self {
        let (messages, estimator) = (history.view.messages(), &history.estimator);
        let reply = &messages[history.reply_start(report.index)..=report.index];
        let tail = &messages[report.index + 1..end];
        let opens_turn = tail.iter().any(opens_turn);
        let reasoning = Droppable::new(history, report.index, opens_turn);
        let (prompt, output) = (report.usage.prompt_tokens(), report.usage.output_tokens());

        let sent = |message| match size::message(estimator, message) {
            // Most hosts leave an aborted reply out of the next request.
            size if message.is_aborted() && estimator.tokenizer().is_some() => {
                Estimate::new(0, size.at_most())
            }
            size => size,
        };
        let tail: Estimate = tail.iter().map(sent).sum();
        let parts = reply.iter().flat_map(Message::parts).filter(|part| !size::is_reasoning(part));
        let written = parts.map(|part| size::part(estimator, part)).sum::<Estimate>().expected();
        // Some hosts keep the output count from the start of the stream.
        if output >= written / 2 || estimator.is_kilo() {
            Self { counted: prompt.saturating_add(output), estimated: tail, reasoning, opens_turn }
        } else {
            Self {
                counted: prompt,
                estimated: tail + size::messages(estimator, reply),
                reasoning,
                opens_turn,
            }
        }
    }
}

/// Whether the provider sees a new user turn here, be the text the person's or the host's.
pub(super) fn opens_turn(message: &Message<'_>) -> bool {
    matches!(message.role(), Role::User | Role::Injected)
        && !message.parts().iter().any(|part| matches!(part, Part::ToolResult { .. }))
}
