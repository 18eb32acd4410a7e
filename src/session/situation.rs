//! One history as a session finds it: what of the stored state holds for it, and how urgent a compaction is.

use std::borrow::Cow;

use super::state::{Draft, Model, State, Urgency};
use super::stretch::turns;
use crate::config::setup::Setup;
use crate::overflow::{ErrorKind, Forecast, ModelError};
use crate::plan::{Terms, lead};
use crate::transcript::View;
use crate::{Compaction, Error, JobOptions, forecast};

pub(super) struct Situation<'h, 'v> {
    /// Under the limit that was learnt of this model.
    pub(super) setup: Cow<'h, Setup>,
    pub(super) model: Model,
    pub(super) history: &'h View<'v>,
    /// What the model gets, with the usage that still describes it.
    pub(super) view: View<'v>,
    /// The newest compaction that fits the history.
    pub(super) in_force: Option<Compaction>,
    /// How many of the last messages that it replaces no model has summarised.
    pub(super) folded: usize,
    /// The last task whose summary it could use.
    pub(super) last_task: Option<u64>,
    pub(super) forecast: Forecast,
}

/// A summary that reaches at least to the end of the compaction in force.
pub(super) struct Ready<'s> {
    pub(super) draft: &'s Draft,
    pub(super) end: usize,
}

impl<'h, 'v> Situation<'h, 'v> {
    pub(super) fn new(setup: &'h Setup, history: &'h View<'v>, state: &State) -> Result<Self, Error> {
        setup.limits.validate()?;
        let mut rounds = state.rounds.iter().rev();
        let found =
            rounds.find_map(|round| Some((round, round.kept.fit(setup, &round.compaction, history)?)));
        if found.is_none() && state.is_of_another(history) {
            return Err(Error::OtherConversation);
        }
        let (round, fitted) = found.unzip();
        let (in_force, view) = fitted.unzip();
        let view = view.unwrap_or_else(|| history.clone()).with_usage(&state.usage);
        let model = Model { name: forecast::model_of(history), window_tokens: setup.limits.window_tokens() };
        let mut setup = Cow::Borrowed(setup);
        if let Some(&(_, tokens)) = state.limits.iter().find(|(known, _)| *known == model) {
            setup.to_mut().limits = setup.limits.lowered_to(tokens);
        }
        Ok(Self {
            folded: round
                .map_or(0, |round| round.compaction.replaced().len().saturating_sub(round.summarised)),
            last_task: round.map(|round| round.last_task),
            forecast: setup.forecast(&view),
            setup,
            model,
            history,
            view,
            in_force,
        })
    }

    pub(super) fn is_at_ceiling(&self) -> bool {
        self.forecast.is_due() && self.forecast.at_most() >= self.forecast.ceiling()
    }

    /// With the cache gone, a compaction costs no cached prefix, so it comes sooner.
    pub(super) fn urgency(&self, state: &State) -> Option<Urgency> {
        let lead_tokens = self.setup.config.lead_tokens.saturating_mul(if state.is_cold { 2 } else { 1 });
        if state.demand.is_some() || state.refusal.is_some() || self.is_at_ceiling() {
            Some(Urgency::Now)
        } else if self.forecast.is_due() {
            Some(Urgency::Due)
        } else {
            lead::is_near(&self.setup, &self.view, &self.forecast, lead_tokens).then_some(Urgency::Early)
        }
    }

    /// The newest summary that holds for this history.
    pub(super) fn ready<'s>(&self, state: &'s State) -> Option<Ready<'s>> {
        let mut drafts = state.drafts.iter().rev();
        let newest = drafts
            .find_map(|draft| Some(Ready { end: draft.covers.end_in(&self.setup, self.history)?, draft }));
        newest.filter(|ready| ready.end >= self.replaced())
    }

    pub(super) fn is_unused(&self, ready: &Ready<'_>) -> bool {
        Some(ready.draft.task) > self.last_task
    }

    pub(super) fn options(
        &self,
        host: &JobOptions,
        state: &State,
        ready: Option<&Ready<'_>>,
        urgency: Urgency,
    ) -> JobOptions {
        let refusal = state.refusal.map(|refusal| {
            let kind = if refusal.is_for_media { ErrorKind::TooMuchMedia } else { ErrorKind::Overflow };
            refusal.limit_tokens.into_iter().fold(ModelError::of_kind(kind), ModelError::with_limit_tokens)
        });
        let tokens_to_come = if urgency == Urgency::Early { lead::distance(&self.forecast) } else { 0 };
        let focus = state.demand.as_ref().and_then(|demand| demand.focus.clone()).or(host.focus.clone());
        JobOptions {
            terms: Terms {
                refusal,
                tokens_to_come,
                folded: self.folded,
                has_focus: focus.is_some(),
                ..Terms::default()
            },
            focus,
            prose: ready.map(|ready| (ready.draft.prose.clone(), self.index_of(ready.end))),
            ..host.clone()
        }
    }

    /// The view and the history end with the same messages, so a place among them is counted from the end.
    fn index_of(&self, position: usize) -> usize {
        self.view.messages().len().saturating_sub(turns(self.history).len() - position)
    }

    pub(super) fn position_of(&self, index: usize) -> usize {
        // The acknowledgement after a checkpoint is not in the history.
        turns(self.history).len().saturating_sub(self.view.messages().len() - index).max(self.replaced())
    }

    /// How many messages the checkpoint in force replaces.
    pub(super) fn replaced(&self) -> usize {
        self.in_force.as_ref().map_or(0, |compaction| compaction.replaced().len())
    }
}
