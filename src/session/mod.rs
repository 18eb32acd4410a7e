//! The loop that a host would otherwise write.

mod breakdown;
mod event;
mod outgoing;
mod situation;
mod slot;
mod state;
mod step;
mod stretch;
mod task;

use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use self::breakdown::Breakdown;
pub use self::event::Event;
use self::event::Listener;
pub use self::outgoing::Outgoing;
use self::situation::Situation;
use self::state::{Demand, State};
use self::step::{Running, Step};
pub use self::task::Task;
use crate::overflow::{ModelError, Usage};
use crate::transcript::View;
use crate::{Compactor, Error, JobOptions, recall};

/// One conversation's compactions and usage: a value to store beside the full history, which it never changes.
///
/// Before each request, [`prepare`](Self::prepare) says what to send. After it, [`record`](Self::record) the
/// usage, or ask whether the request was [`refused`](Self::refused) for its size. Ahead of the threshold the session
/// hands out a [`Task`] that writes the summary while the conversation goes on.
///
/// ```
/// use smart_compaction::{Compactor, Limits, Message, Role, Session, View};
///
/// let compactor = Compactor::new(Limits::window(8_000));
/// let mut session = Session::new();
/// let mut history = vec![(Role::User, "Tidy the parser. Never push to main.".to_owned())];
/// for step in 0..200 {
///     let view = View::new(history.iter().map(|(role, text)| Message::text(*role, text)));
///     // `task.run(|request| ...)` asks your model; `finish` needs none.
///     let outgoing = session.prepare(&compactor, &view, |task| std::thread::spawn(|| task.finish()))?;
///     // Send a copy of the history with `outgoing.edits()` made to it, then `session.record(usage)`.
///     assert!(outgoing.forecast().at_most() < outgoing.forecast().ceiling());
///     history.push((Role::Assistant, format!("Step {step}: {}", "another case is handled. ".repeat(10))));
///     history.push((Role::User, "Go on.".to_owned()));
/// }
/// # Ok::<(), smart_compaction::Error>(())
/// ```
///
/// After an undo, go on with the shorter history. For a fork, clone the session. A serialised session opens in every
/// later release; it holds a summary that has been finished, but not the listener, the options or a running task.
#[derive(Clone, Debug, Default)]
pub struct Session {
    state: State,
    running: Option<Running>,
    /// Whether the last task that a caller waited for was dropped.
    was_dropped: bool,
    listener: Listener,
    options: JobOptions,
    /// The first compactor's settings, from which recall knows the host's own texts and tools.
    host: Option<Compactor>,
}

impl Session {
    /// A session for a new conversation, or for one that has had none so far.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `listener` with each [`Event`], on the thread of the session or of its task.
    #[must_use]
    pub fn with_listener(self, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { listener: Listener::new(listener), ..self }
    }

    /// Sets what the host knows for the compactions to come: the worktree, the running work, the summariser.
    /// The session chooses the cut, and learns of refusals, by itself.
    pub fn set_options(&mut self, options: JobOptions) {
        self.options = options;
    }

    /// Takes over what `stored` holds, and keeps this session's listener, options and running task.
    pub fn restore(&mut self, stored: Self) {
        self.state = stored.settled();
    }

    /// What to send for `history`, which is the whole conversation as the host stores it.
    ///
    /// `spawn` must start the task, on any thread, or run it there and then. This call blocks only where the request
    /// cannot go without a compaction: at the ceiling, after a refusal, and after [`compact`](Self::compact).
    /// For another model, pass a compactor [with its limits](Compactor::with_limits).
    ///
    /// # Errors
    /// [`Error::OtherConversation`], [`Error::Limits`], and whatever prevents a compaction that the request needs.
    /// Where it can go without one, the cause is in [`Outgoing::error`] instead.
    pub fn prepare<R>(
        &mut self,
        compactor: &Compactor,
        history: &View<'_>,
        mut spawn: impl FnMut(Task) -> R,
    ) -> Result<Outgoing, Error> {
        loop {
            if let Some(outgoing) = self.poll(compactor, history, &mut spawn)? {
                return Ok(outgoing);
            }
            if let Some(running) = &self.running {
                running.slot.wait();
            }
        }
    }

    /// As [`prepare`](Self::prepare), on any runtime. Dropping the future leaves the task running.
    ///
    /// # Errors
    /// As [`prepare`](Self::prepare).
    pub async fn prepare_async<R>(
        &mut self,
        compactor: &Compactor,
        history: &View<'_>,
        mut spawn: impl FnMut(Task) -> R,
    ) -> Result<Outgoing, Error> {
        loop {
            if let Some(outgoing) = self.poll(compactor, history, &mut spawn)? {
                return Ok(outgoing);
            }
            if let Some(running) = &self.running {
                running.slot.wait_async().await;
            }
        }
    }

    /// As [`prepare`](Self::prepare), but gives `None` instead of waiting: ask again when the task has ended.
    ///
    /// # Errors
    /// As [`prepare`](Self::prepare).
    pub fn poll<R>(
        &mut self,
        compactor: &Compactor,
        history: &View<'_>,
        mut spawn: impl FnMut(Task) -> R,
    ) -> Result<Option<Outgoing>, Error> {
        let mut has_spawned = false;
        self.host.get_or_insert_with(|| compactor.clone());
        loop {
            match self.step(&compactor.0, history, has_spawned)? {
                Step::Send(outgoing) => return Ok(Some(*outgoing)),
                Step::Wait => {
                    self.listener.tell(Event::Waiting);
                    return Ok(None);
                }
                Step::Spawn(task) => drop(spawn(*task)),
            }
            has_spawned = true;
        }
    }

    /// Takes the usage that the provider reported for the request last prepared.
    pub fn record(&mut self, usage: impl Into<Option<Usage>>) {
        self.state.record(usage.into());
    }

    /// Takes the provider's error for the request last prepared. True means that it was too long or had too much
    /// media: prepare it again, and it is smaller. False means that a smaller one would not help, or has been tried.
    #[must_use]
    pub fn refused(&mut self, error: &ModelError) -> bool {
        self.state.refused(error)
    }

    /// Says that the agent has answered, and waits for the user. If a compaction is near, its summary is started now,
    /// while nobody waits for it. `history` includes the answer. This call never blocks.
    ///
    /// # Errors
    /// [`Error::OtherConversation`] and [`Error::Limits`].
    pub fn end_turn<R>(
        &mut self,
        compactor: &Compactor,
        history: &View<'_>,
        spawn: impl FnOnce(Task) -> R,
    ) -> Result<(), Error> {
        self.rest(&compactor.0, history).map(|task| drop(task.map(spawn)))
    }

    /// Says how long ago the last reply came: from a timer, or just before [`prepare`](Self::prepare). Past
    /// [`cache_seconds`](crate::Config::with_cache_seconds) the whole request is paid for again anyway, so the next one
    /// gets a summary that is ready, due or not, and one that is nearly due is started now. This call never blocks.
    ///
    /// # Errors
    /// As [`end_turn`](Self::end_turn).
    pub fn idle<R>(
        &mut self,
        compactor: &Compactor,
        history: &View<'_>,
        idle: Duration,
        spawn: impl FnOnce(Task) -> R,
    ) -> Result<(), Error> {
        if idle < Duration::from_secs(compactor.0.config.cache_seconds) {
            return Ok(());
        }
        self.state.is_cold = true;
        self.end_turn(compactor, history, spawn)
    }

    /// Makes the next [`prepare`](Self::prepare) compact, due or not. The summary dwells on `focus`.
    pub fn compact(&mut self, focus: Option<&str>) {
        if focus.is_some() {
            // What was written without the focus may have left out what the user now asks for.
            self.running = None;
        }
        self.state.demand(Demand { focus: focus.map(str::to_owned) });
    }

    /// What fills the window now. It changes nothing, so a host can call it whenever it draws.
    ///
    /// # Errors
    /// [`Error::OtherConversation`] and [`Error::Limits`].
    pub fn breakdown(&self, compactor: &Compactor, history: &View<'_>) -> Result<Breakdown, Error> {
        let situation = Situation::new(&compactor.0, history, &self.state)?;
        Ok(Breakdown::of(&situation.setup, &situation.view))
    }

    /// Answers a call of the [`recall`](crate::recall) tool, whose arguments are given as JSON.
    pub fn recall(&self, history: &View<'_>, arguments: &serde_json::Value) -> String {
        let host = self.host.as_ref().map(|host| host.0.reader(history, None));
        recall::answer_by(host, history, arguments, recall::ANSWER_BYTES)
    }

    /// The state, with the result of a task that has ended since the last request.
    fn settled(&self) -> State {
        let mut state = self.state.clone();
        if let Some(running) = &self.running {
            running.deliver(&mut state);
        }
        state
    }
}

impl Serialize for Session {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.settled().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Session {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { state: State::deserialize(deserializer)?, ..Self::default() })
    }
}
