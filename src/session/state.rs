//! What a session stores.

use serde::{Deserialize, Serialize};

use super::stretch::{Stretch, opening};
use crate::compaction::Version;
use crate::job::written::Prose;
use crate::overflow::{Forecast, ModelError, Usage};
use crate::plan::{budget, media};
use crate::transcript::{Digest, UsageLog, View};
use crate::{Attempt, Compaction};

/// How many compactions, and how many summaries, an undo can go back through without a model call.
const MAX_ROUNDS: usize = 4;
/// Calls that wait for a report. Only a model that fails again and again makes this many.
const MAX_ATTEMPTS: usize = 64;
const MAX_LIMITS: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct State {
    version: Version,
    pub(super) usage: UsageLog,
    /// The user's first words, once they have been answered.
    opening: Option<Digest>,
    first_reply: Option<Digest>,
    /// Oldest first.
    pub(super) rounds: Vec<Round>,
    pub(super) drafts: Vec<Draft>,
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
    /// The limits that refusals have named.
    #[serde(default)]
    pub(super) limits: Vec<(Model, u64)>,
    /// Whether the provider's cache has expired since the last request.
    #[serde(default)]
    pub(super) is_cold: bool,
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

/// A host that names no model shows a change of it by the window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Model {
    pub(super) name: u64,
    pub(super) window_tokens: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Round {
    pub(super) compaction: Compaction,
    /// The checkpoint speaks of the kept messages, and later reasoning is bound to it, so an undo into them goes
    /// back to the round before.
    pub(super) kept: Stretch,
    /// How many messages the checkpoint's prose covers.
    pub(super) summarised: usize,
    /// The last task whose summary it could use.
    #[serde(default)]
    pub(super) last_task: u64,
}

/// A model's summary of the history's first messages. The checkpoint around it is written when it is due.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Draft {
    pub(super) covers: Stretch,
    pub(super) prose: Prose,
    #[serde(default)]
    pub(super) task: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Demand {
    pub(super) focus: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Refusal {
    pub(super) limit_tokens: Option<u64>,
    #[serde(default)]
    pub(super) is_for_media: bool,
}

/// The request last prepared.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Sent {
    history_len: usize,
    is_nearly_full: bool,
    has_media: bool,
    ceiling: u64,
}

impl State {
    /// An edit to the first message alone makes no other conversation. With nothing stored, another one does no
    /// harm, and with no reply yet, the user has started again.
    pub(super) fn is_of_another(&self, history: &View<'_>) -> bool {
        let differs =
            |(words, reply)| self.opening.is_some_and(|own| own != words) && self.first_reply != Some(reply);
        !(self.rounds.is_empty() && self.drafts.is_empty()) && opening(history).is_some_and(differs)
    }

    pub(super) fn add_draft(&mut self, draft: Draft) {
        push_bounded(&mut self.drafts, [draft], MAX_ROUNDS);
    }

    pub(super) fn add_attempts(&mut self, attempts: &[Attempt]) {
        push_bounded(&mut self.attempts, attempts.iter().cloned(), MAX_ATTEMPTS);
    }

    pub(super) fn add_round(&mut self, round: Round) {
        push_bounded(&mut self.rounds, [round], MAX_ROUNDS);
    }

    pub(super) fn set_limit(&mut self, model: Model, tokens: Option<u64>) {
        self.limits.retain(|(known, _)| *known != model);
        push_bounded(&mut self.limits, tokens.map(|tokens| (model, tokens)), MAX_LIMITS);
    }

    pub(super) fn demand(&mut self, demand: Demand) {
        if demand.focus.is_some() {
            let used = self.rounds.last().map(|round| round.last_task);
            self.drafts.retain(|draft| Some(draft.task) <= used);
        }
        (self.demand, self.tried) = (Some(demand), None);
    }

    /// Ends the need for a compaction, met or not.
    pub(super) fn close(&mut self) {
        (self.demand, self.refusal, self.tried) = (None, None, None);
    }

    pub(super) fn sending(&mut self, history: &View<'_>, sent: &View<'_>, forecast: &Forecast) {
        (self.opening, self.first_reply) = opening(history).unzip();
        self.usage.expect(sent);
        self.is_cold = false;
        self.sent = Some(Sent {
            history_len: history.messages().len(),
            is_nearly_full: budget::is_nearly_full(forecast),
            has_media: !media::places(sent).is_empty(),
            ceiling: forecast.ceiling(),
        });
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
        let (limit_tokens, is_for_media) = (error.limit_tokens(), error.blames_media() && sent.has_media);
        // Each try with less media, or under a lower limit, is a step towards an end.
        if !is_for_media {
            // Forgetting the second refusal lets the user's own retry have one more compaction.
            let is_second = self.recovered_at.take() == Some(sent.history_len);
            if is_second && limit_tokens.is_none_or(|limit| limit >= sent.ceiling) {
                return false;
            }
            self.recovered_at = Some(sent.history_len);
        }
        self.refusal = Some(Refusal { limit_tokens, is_for_media });
        true
    }
}

fn push_bounded<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>, most: usize) {
    list.extend(items);
    list.drain(..list.len().saturating_sub(most));
}
