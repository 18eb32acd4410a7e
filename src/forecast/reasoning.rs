//! Reasoning is counted as output, but is not always part of the next request.

use super::history::History;
use super::step;
use crate::overflow::Tokenizer;
use crate::transcript::{Binding, Message, Part};

/// How far back a turn's reasoning is added up. Only numbers are read.
const MAX_TURN_MESSAGES: usize = 1_024;

/// How long a reply's reasoning stays in the context.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Retention {
    Always,
    UntilNextTurn,
    Never,
}

impl Retention {
    pub(super) const ALL: [Self; 3] = [Self::Always, Self::UntilNextTurn, Self::Never];

    /// The usual rule for this model and these messages, until reports show otherwise.
    pub(super) fn assumed(history: &History<'_>, recent: &[Message<'_>]) -> Self {
        let name = history.model.unwrap_or_default();
        if Tokenizer::of_model(name) != Tokenizer::O200k {
            return Self::Always;
        }
        let binding = recent.iter().flat_map(Message::parts).rev().find_map(|part| match part {
            Part::Reasoning { binding, .. } => Some(*binding),
            _ => None,
        });
        let gpt_version = name.split_once("gpt-").map(|(_, version)| version);
        match (binding, gpt_version) {
            (None, _) => Self::Never,
            (_, Some(version)) if version >= "5.6" => Self::Always,
            (Some(Binding::Next), _) | (_, Some(_)) => Self::UntilNextTurn,
            _ => Self::Always,
        }
    }
}

/// The reasoning tokens that a step may lose.
#[derive(Clone, Copy)]
pub(super) struct Droppable {
    of_reply: u64,
    of_ended_turn: u64,
}

impl Droppable {
    pub(super) fn new(history: &History<'_>, reply: usize, opens_turn: bool) -> Self {
        let tokens = |message: &Message<'_>| {
            message.usage().map_or(0, |usage| usage.reasoning_tokens().min(usage.output_tokens()))
        };
        let messages = &history.view.messages()[..=reply];
        let turn = messages.iter().rev().take(if opens_turn { MAX_TURN_MESSAGES } else { 0 });
        let turn = turn.take_while(|message| !step::opens_turn(message));
        Self {
            of_reply: messages.last().map_or(0, tokens),
            of_ended_turn: turn.map(tokens).fold(0, u64::saturating_add),
        }
    }

    pub(super) fn dropped(self, retention: Retention) -> u64 {
        match retention {
            Retention::Always => 0,
            Retention::UntilNextTurn => self.of_ended_turn,
            Retention::Never => self.of_reply,
        }
    }
}
