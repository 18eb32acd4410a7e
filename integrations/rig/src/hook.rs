use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use rig_agent::agent::{
    AgentHook, DispatchAction, DispatchEvent, HookContext, ModelSelection, ModelSelectionAction,
    OutcomeAction, OutcomeEvent, RunSettled, SettledOutcome,
};
use rig_agent::tool::{DynamicTool, ToolOutput};
use rig_core::DynModel;
use rig_core::completion::{CompletionRequest, CompletionResponse};
use rig_core::effect::EffectKind;
use rig_core::error::{ErrorKind, ErrorReport};
use rig_core::message::{Message, ToolName};
use rig_core::operation::Completion;
use smart_compaction::{Compactor, Error, Event, JobOptions, ModelError, Session, Task, View, recall};

use crate::messages;
use crate::models::Models;
use crate::summariser::{self, Summariser};

/// Compacts a rig agent's requests, and writes the summaries in the background. Use one hook for each conversation.
///
/// Clones share their state, so keep one to save the [`session`](Self::session).
#[derive(Clone, Debug)]
pub struct CompactionHook {
    compactor: Compactor,
    summariser: Summariser,
    options: JobOptions,
    state: Arc<Mutex<State>>,
}

#[derive(Debug)]
struct State {
    session: Session,
    models: Models,
    /// The last request with its whole history, for the recall tool and the end of the turn.
    request: Option<CompletionRequest>,
    /// By the wall clock, which goes on while the machine sleeps.
    answered_at: Option<SystemTime>,
}

impl CompactionHook {
    /// A hook that has `model` write the summaries. With `Limits::window(0)`, the window comes from rig's catalogue.
    pub fn new(compactor: Compactor, model: impl Into<DynModel<Completion>>) -> Self {
        let summariser = Summariser { model: model.into(), timeout: Duration::from_secs(300) };
        let session = Session::new().with_listener(|event| match event {
            Event::Failed(error) => tracing::warn!(%error, "compaction failed"),
            event => tracing::debug!(%event),
        });
        let state =
            State { session, models: Models::new(&summariser.model), request: None, answered_at: None };
        Self { compactor, summariser, options: JobOptions::new(), state: Arc::new(Mutex::new(state)) }
    }

    /// Gives every compaction these options, such as a worktree.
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

    /// Calls `listener` with each [`Event`]. Without one they go to `tracing`, and failures as warnings.
    #[must_use]
    pub fn with_listener(self, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        let session = self.session().with_listener(listener);
        self.state().session = session;
        self
    }

    /// Restores a saved [`session`](Self::session).
    #[must_use]
    pub fn with_session(self, session: Session) -> Self {
        self.state().session.restore(session);
        self
    }

    /// The session, to save beside the history.
    pub fn session(&self) -> Session {
        self.state().session.clone()
    }

    /// Compacts before the next request, due or not. The summary dwells on `focus`.
    pub fn compact(&self, focus: Option<&str>) {
        self.state().session.compact(focus);
    }

    /// A tool with which the agent searches and opens this conversation's earlier messages.
    #[allow(clippy::missing_panics_doc, clippy::expect_used, reason = "the name is a constant")]
    pub fn recall_tool(&self) -> DynamicTool {
        let (mut definition, hook) = (recall::tool_definition(), self.clone());
        let description = definition["description"].as_str().unwrap_or_default().to_owned();
        let name = ToolName::new(recall::TOOL_NAME).expect("the name is not empty");
        DynamicTool::new(name, description, definition["parameters"].take(), move |arguments| {
            let state = hook.state();
            let answer = state
                .session
                .recall(&state.request.as_ref().map(messages::view).unwrap_or_default(), &arguments);
            Box::pin(async move { Ok(ToolOutput::text(answer)) })
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The request to send in the place of this one, where a compaction is in force.
    async fn compacted(&self, request: &CompletionRequest) -> Result<Option<CompletionRequest>, Error> {
        let (compactor, history) = self.for_model(request);
        // The lock cannot be held while the session waits, so a copy does the work.
        let mut session = self.session();
        session.set_options(self.options.clone());
        let spawn = |task| self.spawn(task, request);
        if let Some(idle) = self.state().answered_at.and_then(|time| time.elapsed().ok()) {
            // `prepare` has the same errors.
            _ = session.idle(&compactor, &history, idle, spawn);
        }
        let mut outcome = session.prepare_async(&compactor, &history, spawn).await;
        if matches!(outcome, Err(Error::OtherConversation)) {
            tracing::warn!("the hook was given another conversation, and starts afresh");
            session.restore(Session::new());
            outcome = session.prepare_async(&compactor, &history, spawn).await;
        }

        let mut state = self.state();
        state.session = session;
        state.request = Some(request.clone());
        let outgoing = outcome?;
        Ok(outgoing.compaction().map(|_| messages::edited(request, outgoing.edits())))
    }

    fn for_model<'r>(&self, request: &'r CompletionRequest) -> (Compactor, View<'r>) {
        let (name, limits) = self.state().models.for_request(request, self.compactor.limits());
        (
            self.compactor.clone().with_limits(limits),
            name.into_iter().fold(messages::view(request), View::with_model),
        )
    }

    fn end_turn(&self, answer: &CompletionResponse) {
        let Some(mut request) = self.state().request.take() else { return };
        request.chat_history.push(Message::assistant(answer.text()));
        let ((compactor, history), mut session) = (self.for_model(&request), self.session());
        // The next request reports any error.
        _ = session.end_turn(&compactor, &history, |task| self.spawn(task, &request));
        self.state().session = session;
    }

    fn spawn(&self, task: Task, request: &CompletionRequest) {
        let (summariser, conversation) = (self.summariser.clone(), messages::edited(request, &task.edits()));
        let work = async move { task.run_async(|ask| summariser.ask(ask, &conversation)).await };
        match tokio::runtime::Handle::try_current() {
            Ok(runtime) => drop(runtime.spawn(work)),
            Err(_) => drop(std::thread::spawn(|| futures::executor::block_on(work))),
        }
    }
}

// Unlike `on_completion_call`, a dispatch shows the preamble and the tools, and lets the newest result be shortened.
impl AgentHook for CompactionHook {
    fn on_model_select(&self, _: &HookContext, event: ModelSelection<'_>) -> ModelSelectionAction {
        self.state().models.select(event.selected_model.as_str());
        ModelSelectionAction::Continue
    }

    async fn on_dispatch(&self, _: &HookContext, event: DispatchEvent<'_>) -> DispatchAction {
        let EffectKind::Completion { request, stream } = event.kind else { return DispatchAction::Proceed };
        match self.compacted(request).await {
            Ok(Some(request)) => DispatchAction::Patch(EffectKind::Completion { request, stream: *stream }),
            Ok(None) => DispatchAction::Proceed,
            Err(error) => DispatchAction::Deny(ErrorReport::new(ErrorKind::Internal, error.to_string())),
        }
    }

    async fn on_outcome(&self, _: &HookContext, event: OutcomeEvent<'_>) -> OutcomeAction {
        if let Some(response) = event.completion() {
            let mut state = self.state();
            state.session.record(summariser::usage(response));
            state.models.learn(response);
            state.answered_at = Some(SystemTime::now());
            drop(state);
            if response.tool_calls().next().is_none() {
                self.end_turn(response);
            }
        }
        OutcomeAction::Proceed
    }

    // A refused request ends rig's run, and shows only here. The next run then aims below the real limit.
    async fn on_run_settled(&self, _: &HookContext, event: RunSettled<'_>) {
        if let SettledOutcome::Error(error) = event.outcome
            && self.state().session.refused(&ModelError::new(None, error))
        {
            tracing::warn!("the request was too large, and is compacted when it is sent again");
        }
    }
}
