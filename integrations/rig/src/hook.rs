use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rig_agent::agent::{
    AgentHook, DispatchAction, DispatchEvent, HookContext, OutcomeAction, OutcomeEvent, RunSettled,
    SettledOutcome,
};
use rig_core::DynModel;
use rig_core::completion::CompletionRequest;
use rig_core::effect::EffectKind;
use rig_core::error::{ErrorKind, ErrorReport};
use rig_core::operation::Completion;
use smart_compaction::{Compaction, Compactor, Error, JobOptions, ModelError, UsageLog};

use crate::messages;
use crate::summariser::{self, Summariser};

/// Compacts a rig agent's requests whenever they are due. Use one hook for each conversation.
///
/// Clones share their state, so keep one to read the [last compaction](Self::last_compaction).
#[derive(Clone, Debug)]
pub struct CompactionHook {
    compactor: Compactor,
    summariser: Summariser,
    options: JobOptions,
    state: Arc<Mutex<State>>,
}

#[derive(Clone, Debug, Default)]
struct State {
    compaction: Option<Compaction>,
    usage: UsageLog,
    /// The provider's error for the last request, which may have been an overflow.
    refusal: Option<ModelError>,
}

impl CompactionHook {
    /// A hook that has `model` write the summaries.
    pub fn new(compactor: Compactor, model: impl Into<DynModel<Completion>>) -> Self {
        let summariser = Summariser { model: model.into(), timeout: Duration::from_secs(300) };
        Self { compactor, summariser, options: JobOptions::new(), state: Arc::default() }
    }

    /// Gives every job these options, such as a worktree.
    #[must_use]
    pub fn with_options(self, options: JobOptions) -> Self {
        Self { options, ..self }
    }

    /// Sets the deadline of each request for a summary. Default: five minutes.
    #[must_use]
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.summariser.timeout = timeout;
        self
    }

    /// Restores a saved compaction. It is dropped if the history no longer starts with what it replaced.
    #[must_use]
    pub fn with_compaction(self, compaction: Compaction) -> Self {
        self.state().compaction = Some(compaction);
        self
    }

    /// The compaction in force, to save beside the history.
    pub fn last_compaction(&self) -> Option<Compaction> {
        self.state().compaction.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The request to send in the place of this one, where a compaction is in force or due.
    async fn compacted(&self, request: &CompletionRequest) -> Result<Option<CompletionRequest>, Error> {
        let State { compaction, usage, refusal } = self.state().clone();
        let full = messages::view(request);
        let projected = compaction.and_then(|last| Some((full.clone().project(&last).ok()?, last)));
        let (view, mut compaction) =
            projected.map_or_else(|| (full.clone(), None), |(view, last)| (view, Some(last)));
        let view = view.with_usage(&usage);
        let edited = |compaction: &Compaction| {
            let mut request = request.clone();
            messages::apply(&mut request.chat_history, compaction.projected_edits(&full)?);
            Ok::<_, Error>(request)
        };

        let start = |options| self.compactor.job_with(&view, options).ok();
        let recovery = refusal.and_then(|error| start(self.options.clone().after_error(&error)));
        let is_due = self.compactor.forecast(&view).is_due();
        // Where no compaction is possible the request goes as it is: the provider may still take it.
        if let Some(job) = recovery.or_else(|| is_due.then(|| start(self.options.clone())).flatten()) {
            let current = compaction.as_ref().map_or_else(|| Ok(request.clone()), edited)?;
            compaction = Some(job.run_async(|ask| self.summariser.ask(ask, &current)).await?);
        }
        let request = compaction.as_ref().map(edited).transpose()?;
        *self.state() = State { compaction, usage, refusal: None };
        Ok(request)
    }
}

// Unlike `on_completion_call`, a dispatch shows the preamble and the tools, and lets the newest result be shortened.
impl AgentHook for CompactionHook {
    async fn on_dispatch(&self, _: &HookContext, event: DispatchEvent<'_>) -> DispatchAction {
        let EffectKind::Completion { request, stream } = event.kind else { return DispatchAction::Proceed };
        match self.compacted(request).await {
            Ok(Some(request)) => DispatchAction::Patch(EffectKind::Completion { request, stream: *stream }),
            Ok(None) => DispatchAction::Proceed,
            Err(error) => DispatchAction::Deny(ErrorReport::new(ErrorKind::Internal, error.to_string())),
        }
    }

    async fn on_outcome(&self, _: &HookContext, event: OutcomeEvent<'_>) -> OutcomeAction {
        if let EffectKind::Completion { request, .. } = event.kind
            && let Some(usage) = event.completion().and_then(summariser::usage)
        {
            self.state().usage.record(&messages::view(request), usage);
        }
        OutcomeAction::Proceed
    }

    // A refused request ends rig's run, and shows only here. The next run then aims below the real limit.
    async fn on_run_settled(&self, _: &HookContext, event: RunSettled<'_>) {
        if let SettledOutcome::Error(error) = event.outcome {
            self.state().refusal = Some(ModelError::new(None, error));
        }
    }
}
