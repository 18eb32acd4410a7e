//! Decides whether to send a request, start a summary, compact or wait.

use std::sync::Arc;

use super::situation::Situation;
use super::slot::{Ending, Slot};
use super::state::{Draft, Round, State, Urgency};
use super::stretch::Stretch;
use super::{Event, Outgoing, Session, Task};
use crate::config::setup::Setup;
use crate::job::Work;
use crate::job::writer::Writer;
use crate::transcript::View;
use crate::{Compaction, Error, Job, Method};

pub(super) enum Step {
    Send(Box<Outgoing>),
    Spawn(Box<Task>),
    Wait,
}

/// What the history needs next.
enum Need<'s> {
    Nothing,
    Summary(Box<Writer<'s>>),
    /// A job that makes no call, and how many messages its prose covers.
    Checkpoint(Job<'s>, usize),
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

impl Session {
    /// `has_spawned` keeps a host that drops every task from being offered another for the same request.
    pub(super) fn step(
        &mut self,
        setup: &Setup,
        history: &View<'_>,
        has_spawned: bool,
    ) -> Result<Step, Error> {
        let situation = Situation::new(setup, history, &self.state)?;
        if let Err(error) = self.collect(setup, history) {
            return self.fail(&situation, error);
        }
        let Some(urgency) = situation.urgency(&self.state) else {
            self.state.tried = None;
            return Ok(self.send(&situation, None));
        };
        if self.running.is_some() && !self.state.refusal.is_some_and(|refusal| refusal.is_for_media) {
            return Ok(if urgency == Urgency::Now { Step::Wait } else { self.send(&situation, None) });
        }
        let outcome = match self.need(&situation, urgency) {
            Ok(Need::Summary(writer)) if urgency == Urgency::Now || !has_spawned => {
                return Ok(Step::Spawn(self.start(&situation, *writer, urgency).into()));
            }
            Ok(Need::Summary(_) | Need::Nothing) => return Ok(self.send(&situation, None)),
            Ok(Need::Checkpoint(job, summarised)) => self.put_in_force(&situation, job, summarised),
            Err(error) => Err(error),
        };
        match outcome {
            Ok(()) => Ok(self.send(&Situation::new(setup, history, &self.state)?, None)),
            Err(Error::NothingToCompact) if urgency == Urgency::Early => Ok(self.send(&situation, None)),
            // The task has told the listener of these calls.
            Err(Error::Failed { .. }) => {
                self.fail(&situation, Error::Failed { attempts: self.state.attempts.clone() })
            }
            Err(error) => {
                self.listener.tell(Event::Failed(error.clone()));
                self.fail(&situation, error)
            }
        }
    }

    /// The task to start between requests. What prevents one is left for the next request to report.
    pub(super) fn rest(&mut self, setup: &Setup, history: &View<'_>) -> Result<Option<Task>, Error> {
        let situation = Situation::new(setup, history, &self.state)?;
        let is_free = self.collect(setup, history).is_ok() && self.running.is_none();
        let Some(urgency) = situation.urgency(&self.state).filter(|_| is_free) else { return Ok(None) };
        let Ok(Need::Summary(writer)) = self.need(&situation, urgency) else { return Ok(None) };
        Ok(Some(self.start(&situation, *writer, urgency.min(Urgency::Due))))
    }

    fn need<'s>(&self, situation: &'s Situation<'_, '_>, urgency: Urgency) -> Result<Need<'s>, Error> {
        let (state, ready) = (&self.state, situation.ready(&self.state));
        let unused = ready.as_ref().filter(|ready| situation.is_unused(ready));
        let urgency = if state.is_cold && unused.is_some() { urgency.max(Urgency::Due) } else { urgency };
        let has_tried = (state.tried.as_ref()).is_some_and(|(tried, covers)| {
            *tried >= urgency && covers.end_in(&situation.setup, situation.history).is_some()
        });
        if urgency == Urgency::Early && (has_tried || unused.is_some()) {
            return Ok(Need::Nothing);
        }
        let options = situation.options(&self.options, state, ready.as_ref(), urgency);
        let mut job = Job::new(&situation.setup, &situation.view, options)?;
        let mut summarised = situation.replaced() - situation.folded.min(situation.replaced());
        if let Work::Summary(mut writer) = job.0 {
            if unused.is_some_and(|ready| ready.draft.prose.missing == 0) {
                writer.fold();
            }
            if writer.needs_model() && !has_tried {
                return Ok(Need::Summary(writer));
            }
            let end = situation.position_of(writer.outline.summarised_end);
            summarised = ready.map_or(end, |ready| ready.end.max(end));
            job = Job(Work::Summary(writer));
        }
        Ok(if urgency == Urgency::Early { Need::Nothing } else { Need::Checkpoint(job, summarised) })
    }

    /// Takes in the result of a task that has ended, and lets go of one whose history was undone.
    fn collect(&mut self, setup: &Setup, history: &View<'_>) -> Result<(), Error> {
        let is_over = |running: &mut Running| {
            running.slot.ending().is_some() || running.covers.end_in(setup, history).is_none()
        };
        let Some(running) = self.running.take_if(is_over) else { return Ok(()) };
        running.deliver(&mut self.state);
        let is_awaited = running.urgency == Urgency::Now && running.history_len == history.messages().len();
        let was_dropped = std::mem::take(&mut self.was_dropped);
        match running.slot.ending() {
            Some(Ending::Cancelled(_)) if is_awaited => return Err(Error::Cancelled),
            // A dropped task is offered once more. If that is dropped too, the compaction is made without a model.
            Some(Ending::Dropped) if is_awaited && was_dropped => {
                self.state.tried = Some((Urgency::Now, running.covers.clone()));
            }
            Some(Ending::Dropped) => self.was_dropped = is_awaited,
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self, situation: &Situation<'_, '_>, writer: Writer<'_>, urgency: Urgency) -> Task {
        let (slot, end) = (Arc::new(Slot::default()), situation.position_of(writer.outline.summarised_end));
        let task =
            Task::new(writer, situation.in_force.clone(), Arc::downgrade(&slot), self.listener.clone());
        self.running = Some(Running {
            number: self.state.last_task.saturating_add(1),
            covers: Stretch::up_to(&situation.setup, situation.history, end),
            history_len: situation.history.messages().len(),
            slot,
            urgency,
        });
        task
    }

    fn put_in_force(
        &mut self,
        situation: &Situation<'_, '_>,
        job: Job<'_>,
        summarised: usize,
    ) -> Result<(), Error> {
        let named_limit = if let Work::Summary(writer) = &job.0 { writer.outline.named_limit } else { None };
        let (mut compaction, state): (Compaction, _) = (job.finish()?, &mut self.state);
        let report = compaction.report_mut();
        report.attempts = std::mem::take(&mut state.attempts);
        report.redactions = report.redactions.saturating_add(std::mem::take(&mut state.redactions));
        self.listener.tell(Event::Compacted(report.clone()));
        // A clearing leaves the prose as it is, and a summary still to be used.
        let last_task =
            if report.method == Method::Clear { situation.last_task.unwrap_or(0) } else { state.last_task };
        let kept = Stretch::kept_by(&situation.setup, situation.history, &compaction);
        state.add_round(Round { compaction, kept, summarised, last_task });
        if named_limit.is_some() {
            state.set_limit(situation.model, named_limit);
        }
        state.close();
        Ok(())
    }

    /// A request that fits goes all the same, with the cause beside it.
    fn fail(&mut self, situation: &Situation<'_, '_>, error: Error) -> Result<Step, Error> {
        let cannot_go = self.state.refusal.is_some() || situation.is_at_ceiling();
        if cannot_go || self.state.demand.is_some() {
            self.state.close();
        }
        // The provider may have raised a limit that leaves no room, and only a request can show that.
        if cannot_go && matches!(error, Error::NoRoom { .. } | Error::Limits(_)) {
            self.state.set_limit(situation.model, None);
        }
        if cannot_go { Err(error) } else { Ok(self.send(situation, Some(error))) }
    }

    fn send(&mut self, situation: &Situation<'_, '_>, error: Option<Error>) -> Step {
        let Situation { history, view, in_force, forecast, .. } = situation;
        self.state.sending(history, view, forecast);
        let (compaction, edits) = (in_force.clone(), view.projected_edits());
        Step::Send(Box::new(Outgoing { compaction, edits, forecast: *forecast, error }))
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
            state.add_draft(Draft { covers: self.covers.clone(), prose, task: self.number });
        }
        if matches!(ending, Ending::Ran(_)) && (!written.is_whole() || self.urgency == Urgency::Now) {
            state.tried = Some((self.urgency, self.covers.clone()));
        }
    }
}
