//! What a session stores, and which of it holds for a history.
//!
//! Positions count from the first message after the system prompt, so that one more system message moves none.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::compaction::Version;
use crate::job::written::Prose;
use crate::overflow::{Forecast, ModelError, Usage};
use crate::plan::budget;
use crate::transcript::{Digest, Message, Role, UsageLog, View};
use crate::{Attempt, Compaction, Error};

/// How many compactions, and how many summaries, an undo can go back through without a model call.
const MAX_ROUNDS: usize = 4;
/// Calls that wait for a report. Only a model that fails again and again makes this many.
const MAX_ATTEMPTS: usize = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct State {
    version: Version,
    usage: UsageLog,
    /// The conversation's first message, once it has been answered.
    opening: Option<Digest>,
    /// Oldest first.
    rounds: Vec<Round>,
    drafts: Vec<Draft>,
    /// The calls made since the last compaction, and the secrets redacted in their requests.
    pub(super) attempts: Vec<Attempt>,
    pub(super) redactions: u64,
    /// The number of the last task whose result is in this state.
    pub(super) last_task: u64,
    /// No further task is handed out at this urgency, while the history begins with these messages.
    pub(super) tried: Option<(Urgency, Stretch)>,
    pub(super) demand: Option<Demand>,
    pub(super) refusal: Option<Refusal>,
    sent: Option<Sent>,
    /// The length of the history whose refusal has had its one compaction.
    recovered_at: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Urgency {
    /// The threshold is near.
    Early,
    /// It is passed, but the request still fits.
    Due,
    /// The caller waits.
    Now,
}

/// Some of a history's messages, by position and fingerprint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Stretch {
    range: Range<usize>,
    digest: Digest,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Round {
    pub(super) compaction: Compaction,
    /// The kept messages up to the last reply. The checkpoint speaks of them, and later reasoning is bound to it,
    /// so an undo into them goes back to the round before.
    kept: Stretch,
    /// How many messages the checkpoint's prose covers.
    pub(super) summarised: usize,
}

/// A model's summary of the history's first messages. The checkpoint around it is written when it is due.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Draft {
    pub(super) covers: Stretch,
    pub(super) prose: Prose,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Demand {
    pub(super) focus: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Refusal {
    pub(super) limit_tokens: Option<u64>,
}

/// The request last prepared.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Sent {
    history_len: usize,
    is_nearly_full: bool,
}

/// A history under the newest compaction that fits it.
pub(super) struct Standing<'s, 'v> {
    pub(super) round: Option<&'s Round>,
    /// What the model gets, with the usage that still describes it.
    pub(super) view: View<'v>,
}

impl State {
    pub(super) fn standing<'v>(&self, history: &View<'v>) -> Result<Standing<'_, 'v>, Error> {
        for round in self.rounds.iter().rev().filter(|round| round.kept.is_in(history)) {
            if let Ok(view) = history.clone().project(&round.compaction) {
                return Ok(Standing { round: Some(round), view: view.with_usage(&self.usage) });
            }
        }
        // With nothing stored, another history does no harm. With no reply yet, the user has started again.
        let has_stored = !self.rounds.is_empty() || !self.drafts.is_empty();
        if has_stored && self.opening.zip(opening(history)).is_some_and(|(known, given)| known != given) {
            return Err(Error::OtherConversation);
        }
        Ok(Standing { round: None, view: history.clone().with_usage(&self.usage) })
    }

    /// The draft that reaches furthest into this history, unless the round in force has passed it.
    pub(super) fn draft(&self, history: &View<'_>, from: usize) -> Option<&Draft> {
        let usable =
            self.drafts.iter().filter(|draft| draft.covers.end() >= from && draft.covers.is_in(history));
        usable.max_by_key(|draft| draft.covers.end())
    }

    pub(super) fn add_draft(&mut self, draft: Draft) {
        push_bounded(&mut self.drafts, [draft], MAX_ROUNDS);
    }

    pub(super) fn add_attempts(&mut self, attempts: &[Attempt]) {
        push_bounded(&mut self.attempts, attempts.iter().cloned(), MAX_ATTEMPTS);
    }

    pub(super) fn add_round(&mut self, history: &View<'_>, compaction: Compaction, summarised: usize) {
        let first = compaction.replaced().end.saturating_sub(history.start());
        let replied = turns(history).iter().rposition(is_reply).map_or(0, |last| last + 1);
        let kept = Stretch::of(history, first..replied.max(first));
        push_bounded(&mut self.rounds, [Round { compaction, kept, summarised }], MAX_ROUNDS);
    }

    pub(super) fn demand(&mut self, demand: Demand) {
        if demand.focus.is_some() {
            // A draft that no round was made from is the newest one.
            let used = self.rounds.last().map_or(0, |round| round.summarised);
            self.drafts.retain(|draft| draft.covers.end() <= used);
        }
        (self.demand, self.tried) = (Some(demand), None);
    }

    /// Ends the need for a compaction, met or not.
    pub(super) fn close(&mut self) {
        (self.demand, self.refusal, self.tried) = (None, None, None);
    }

    pub(super) fn sending(&mut self, history: &View<'_>, sent: &View<'_>, forecast: &Forecast) {
        self.opening = opening(history);
        self.usage.expect(sent);
        let is_nearly_full = budget::is_nearly_full(forecast);
        self.sent = Some(Sent { history_len: history.messages().len(), is_nearly_full });
    }

    pub(super) fn record(&mut self, usage: Option<Usage>) {
        (self.sent, self.recovered_at) = (None, None);
        if let Some(usage) = usage {
            self.usage.record_expected(usage);
        }
    }

    pub(super) fn refused(&mut self, error: &ModelError) -> bool {
        let Some(sent) = self.sent.take_if(|sent| budget::is_overflow(error, sent.is_nearly_full)) else {
            return false;
        };
        // Forgetting the second refusal lets the user's own retry have one more compaction.
        if self.recovered_at.take() == Some(sent.history_len) {
            return false;
        }
        self.recovered_at = Some(sent.history_len);
        self.refusal = Some(Refusal { limit_tokens: error.limit_tokens() });
        true
    }
}

impl Stretch {
    pub(super) fn of(history: &View<'_>, range: Range<usize>) -> Self {
        Self { digest: Digest::of(turns(history).get(range.clone()).unwrap_or_default()), range }
    }

    pub(super) fn end(&self) -> usize {
        self.range.end
    }

    pub(super) fn is_in(&self, history: &View<'_>) -> bool {
        turns(history).get(self.range.clone()).is_some_and(|messages| Digest::of(messages) == self.digest)
    }
}

pub(super) fn turns<'h, 'v>(history: &'h View<'v>) -> &'h [Message<'v>] {
    &history.messages()[history.start()..]
}

fn is_reply(message: &Message<'_>) -> bool {
    message.role() == Role::Assistant
}

/// Only the text counts, so that a later release may read the message's other parts differently.
fn opening(history: &View<'_>) -> Option<Digest> {
    let first = turns(history).first().filter(|_| turns(history).iter().any(is_reply))?;
    Some(Digest::of([&Message::text(Role::User, first.texts().next().unwrap_or_default())]))
}

fn push_bounded<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>, most: usize) {
    list.extend(items);
    list.drain(..list.len().saturating_sub(most));
}
