//! Decides, for one request, whether to send it, start a summary, compact or wait.

use std::sync::Arc;

use super::slot::{Ending, Slot};
use super::state::{Draft, Standing, State, Stretch, Urgency, turns};
use super::{Event, Outgoing, Session, Task};
use crate::config::setup::Setup;
use crate::overflow::{ErrorKind, Forecast, ModelError};
use crate::plan::{Terms, lead};
use crate::transcript::View;
use crate::{Compaction, Error, Job, JobOptions};

pub(super) enum Step {
    Send(Box<Outgoing>),
    Spawn(Box<Task>),
    Wait,
}

/// A task that has been handed out.
#[derive(Clone, Debug)]
pub(super) struct Running {
    pub(super) slot: Arc<Slot>,
    number: u64,
    urgency: Urgency,
    covers: Stretch,
    history_len: usize,
}

/// One request as the session finds it.
struct Situation<'h, 'v> {
    setup: &'h Setup,
    history: &'h View<'v>,
    /// The history under the compaction in force.
    view: View<'v>,
    in_force: Option<Compaction>,
    /// How many messages the prose in force covers.
    summarised: usize,
    forecast: Forecast,
}

impl Session {
    /// `has_spawned` keeps a host that drops every task from being offered another for the same request.
    pub(super) fn step(
        &mut self,
        setup: &Setup,
        history: &View<'_>,
        has_spawned: bool,
    ) -> Result<Step, Error> {
        setup.limits.validate()?;
        let situation = Situation::new(setup, history, &self.state)?;
        if let Err(error) = self.collect(history) {
            return self.fail(situation, error);
        }
        let Some(urgency) = situation.urgency(&self.state) else {
            self.state.tried = None;
            return Ok(self.send(situation, None));
        };
        if self.running.is_some() {
            return Ok(if urgency == Urgency::Now { Step::Wait } else { self.send(situation, None) });
        }
        let draft = situation.draft(&self.state);
        let summarised = draft.map_or(situation.summarised, |draft| draft.covers.end());
        let has_tried = self
            .state
            .tried
            .as_ref()
            .is_some_and(|(tried, covers)| *tried >= urgency && covers.is_in(history));
        if urgency == Urgency::Early && (has_tried || summarised > situation.summarised) {
            return Ok(self.send(situation, None));
        }

        let options = situation.options(&self.options, &self.state, draft, urgency);
        let job = match Job::new(setup, &situation.view, options) {
            Ok(job) => job,
            Err(Error::NothingToCompact) if urgency == Urgency::Early => {
                return Ok(self.send(situation, None));
            }
            Err(error) => {
                self.listener.tell(Event::Failed(error.clone()));
                return self.fail(situation, error);
            }
        };
        let needs_task = job.needs_model() && !has_tried;
        let end = job.summarised_end().map_or(situation.summarised, |end| situation.position_of(end));
        if !needs_task && urgency > Urgency::Early {
            let outcome = job.finish();
            return self.put_in_force(situation, outcome, end.max(summarised));
        }
        if needs_task && (urgency == Urgency::Now || !has_spawned) {
            return Ok(self.start(&situation, job, urgency, end));
        }
        Ok(self.send(situation, None))
    }

    /// Takes in the result of a task that has ended, and lets go of one whose history was undone.
    fn collect(&mut self, history: &View<'_>) -> Result<(), Error> {
        let is_over =
            |running: &mut Running| running.slot.ending().is_some() || !running.covers.is_in(history);
        let Some(running) = self.running.take_if(is_over) else { return Ok(()) };
        running.deliver(&mut self.state);
        let is_awaited = running.urgency == Urgency::Now && running.history_len == history.messages().len();
        let was_dropped = std::mem::take(&mut self.was_dropped);
        match running.slot.ending() {
            Some(Ending::Cancelled(_)) if is_awaited => return Err(Error::Cancelled),
            // One drop may be the user's abort. After two, the caller must not wait for ever.
            Some(Ending::Dropped) if is_awaited && was_dropped => {
                self.state.tried = Some((Urgency::Now, running.covers.clone()));
            }
            Some(Ending::Dropped) => self.was_dropped = is_awaited,
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self, situation: &Situation<'_, '_>, job: Job<'_>, urgency: Urgency, end: usize) -> Step {
        let slot = Arc::new(Slot::default());
        let task = Task::new(job, situation.in_force.clone(), Arc::downgrade(&slot), self.listener.clone());
        self.running = Some(Running {
            number: self.state.last_task.saturating_add(1),
            covers: Stretch::of(situation.history, 0..end),
            history_len: situation.history.messages().len(),
            slot,
            urgency,
        });
        Step::Spawn(Box::new(task))
    }

    fn put_in_force(
        &mut self,
        situation: Situation<'_, '_>,
        outcome: Result<Compaction, Error>,
        summarised: usize,
    ) -> Result<Step, Error> {
        let mut compaction = match outcome {
            Ok(compaction) => compaction,
            // The task has told the listener of these calls.
            Err(Error::Failed { .. }) => {
                return self.fail(situation, Error::Failed { attempts: self.state.attempts.clone() });
            }
            Err(error) => {
                self.listener.tell(Event::Failed(error.clone()));
                return self.fail(situation, error);
            }
        };
        let report = compaction.report_mut();
        report.attempts = std::mem::take(&mut self.state.attempts);
        report.redactions = report.redactions.saturating_add(std::mem::take(&mut self.state.redactions));
        self.listener.tell(Event::Compacted(report.clone()));
        // A clearing leaves the prose as it is, and a draft still to be used.
        let is_clearing = report.method == crate::Method::Clear;
        let summarised = if is_clearing { situation.summarised } else { summarised };
        self.state.add_round(situation.history, compaction, summarised);
        self.state.close();
        let situation = Situation::new(situation.setup, situation.history, &self.state)?;
        Ok(self.send(situation, None))
    }

    /// A request that fits goes all the same, with the cause beside it.
    fn fail(&mut self, situation: Situation<'_, '_>, error: Error) -> Result<Step, Error> {
        let cannot_go = self.state.refusal.is_some() || situation.is_at_ceiling();
        if cannot_go || self.state.demand.is_some() {
            self.state.close();
        }
        if cannot_go { Err(error) } else { Ok(self.send(situation, Some(error))) }
    }

    fn send(&mut self, situation: Situation<'_, '_>, error: Option<Error>) -> Step {
        let Situation { history, view, in_force, forecast, .. } = situation;
        self.state.sending(history, &view, &forecast);
        Step::Send(Box::new(Outgoing {
            compaction: in_force,
            edits: view.projected_edits(),
            forecast,
            error,
        }))
    }
}

impl Running {
    /// Adds the task's result to `state`, if it has ended and `state` does not hold it yet.
    pub(super) fn deliver(&self, state: &mut State) {
        let Some(ending @ (Ending::Ran(written) | Ending::Cancelled(written))) = self.slot.ending() else {
            return;
        };
        if state.last_task >= self.number {
            return;
        }
        state.last_task = self.number;
        state.add_attempts(&written.attempts);
        state.redactions = state.redactions.saturating_add(written.redactions);
        if let Some(prose) = written.prose.clone() {
            state.add_draft(Draft { covers: self.covers.clone(), prose });
        }
        if matches!(ending, Ending::Ran(_)) && (!written.is_whole() || self.urgency == Urgency::Now) {
            state.tried = Some((self.urgency, self.covers.clone()));
        }
    }
}

impl<'h, 'v> Situation<'h, 'v> {
    fn new(setup: &'h Setup, history: &'h View<'v>, state: &State) -> Result<Self, Error> {
        let Standing { round, view } = state.standing(history)?;
        Ok(Self {
            in_force: round.map(|round| round.compaction.clone()),
            summarised: round.map_or(0, |round| round.summarised),
            forecast: setup.forecast(&view),
            setup,
            history,
            view,
        })
    }

    fn is_at_ceiling(&self) -> bool {
        self.forecast.is_due() && self.forecast.at_most() >= self.forecast.ceiling()
    }

    fn urgency(&self, state: &State) -> Option<Urgency> {
        if state.demand.is_some() || state.refusal.is_some() || self.is_at_ceiling() {
            Some(Urgency::Now)
        } else if self.forecast.is_due() {
            Some(Urgency::Due)
        } else {
            lead::is_near(self.setup, &self.view, &self.forecast).then_some(Urgency::Early)
        }
    }

    fn draft<'s>(&self, state: &'s State) -> Option<&'s Draft> {
        state.draft(self.history, self.summarised.max(self.replaced()))
    }

    fn options(
        &self,
        host: &JobOptions,
        state: &State,
        draft: Option<&Draft>,
        urgency: Urgency,
    ) -> JobOptions {
        let overflow = ModelError::of_kind(ErrorKind::Overflow);
        let is_new = |draft: &&Draft| draft.covers.end() > self.summarised && state.demand.is_none();
        JobOptions {
            focus: state.demand.as_ref().and_then(|demand| demand.focus.clone()).or(host.focus.clone()),
            terms: Terms {
                refusal: state.refusal.map(|refusal| {
                    refusal.limit_tokens.into_iter().fold(overflow, ModelError::with_limit_tokens)
                }),
                keep_from: draft.filter(is_new).map(|draft| self.index_of(draft.covers.end())),
                tokens_to_come: if urgency == Urgency::Early { lead::distance(&self.forecast) } else { 0 },
                ..Terms::default()
            },
            prose: draft.map(|draft| (draft.prose.clone(), self.index_of(draft.covers.end()))),
            ..host.clone()
        }
    }

    /// The view and the history end with the same messages, so a place among them is counted from the end.
    fn index_of(&self, position: usize) -> usize {
        self.view.messages().len().saturating_sub(turns(self.history).len() - position)
    }

    fn position_of(&self, index: usize) -> usize {
        // The acknowledgement after a checkpoint is not in the history.
        turns(self.history).len().saturating_sub(self.view.messages().len() - index).max(self.replaced())
    }

    /// How many messages the checkpoint in force replaces.
    fn replaced(&self) -> usize {
        let end = self.in_force.as_ref().map_or(0, |compaction| compaction.replaced().end);
        end.saturating_sub(self.history.start())
    }
}
