//! A host that keeps a session beside a generated history, and checks every request that it sends.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use smart_compaction::{Compactor, Config, Error, Event, Limits, ModelError, Outgoing, Session, Task, Usage};

use super::habits::Habit;
use crate::promises::format::Format;
use crate::promises::history::{Ending, History, Turn};
use crate::promises::model::{Answer, BAD};
use crate::promises::{count, provider};

pub(super) struct Host {
    pub(super) history: History,
    pub(super) habits: Vec<Habit>,
    pub(super) session: Session,
    pub(super) compactor: Compactor,
    /// Handed out, and not yet run.
    pub(super) tasks: Vec<Task>,
    /// How the model answers a task that the caller waits for.
    pub(super) answer: Answer,
    pub(super) calls: usize,
    pub(super) waits: usize,
    pub(super) events: Arc<Mutex<Vec<Event>>>,
    /// The size past which the provider refuses a request.
    pub(super) real_limit: u64,
}

impl Host {
    pub(super) fn new(format: Format, config: Config) -> Self {
        let mut host = Self {
            history: History::of(format, [Turn::USER]),
            habits: Vec::new(),
            session: Session::new(),
            compactor: Compactor::from_config(config).unwrap().with_counter(count),
            tasks: Vec::new(),
            answer: Answer::Good,
            calls: 0,
            waits: 0,
            events: Arc::default(),
            real_limit: u64::MAX,
        };
        host.restart();
        host
    }

    /// Stores the session, and opens it as a new process would.
    pub(super) fn restart(&mut self) {
        let (stored, events) = (serde_json::to_string(&self.session).unwrap(), self.events.clone());
        self.tasks.clear();
        let session: Session = serde_json::from_str(&stored).unwrap();
        self.session = session.with_listener(move |event| events.lock().unwrap().push(event));
    }

    pub(super) fn switch(&mut self, model: &str, window: u64) {
        self.history.body["model"] = model.into();
        self.compactor = self.compactor.clone().with_limits(Limits::window(window));
        self.real_limit = u64::MAX;
    }

    pub(super) fn run_tasks(&mut self, answer: Answer) {
        for task in self.tasks.drain(..) {
            task.run(|request| {
                self.calls += 1;
                answer.to(&request)
            });
        }
    }

    pub(super) fn compactions(&self) -> usize {
        self.events.lock().unwrap().iter().filter(|event| matches!(event, Event::Compacted(_))).count()
    }

    /// The history as the host's habits leave it.
    pub(super) fn body(&self) -> Value {
        let mut body = self.history.body.clone();
        self.habits.iter().for_each(|habit| habit.edit(self.history.format, &mut body));
        body
    }

    /// Tells the session that the turn has ended, and then of a pause.
    pub(super) fn rest(&mut self, seconds: u64) {
        let body = self.body();
        let (view, idle) = (self.history.format.view(&body), Duration::from_secs(seconds));
        self.session.end_turn(&self.compactor, &view, |task| self.tasks.push(task)).unwrap();
        self.session.idle(&self.compactor, &view, idle, |task| self.tasks.push(task)).unwrap();
    }

    pub(super) fn prepare(&mut self) -> Result<Outgoing, Error> {
        let body = self.body();
        for _ in 0..4 {
            let view = self.history.format.view(&body);
            if let Some(outgoing) = self.session.poll(&self.compactor, &view, |task| self.tasks.push(task))? {
                return Ok(outgoing);
            }
            self.waits += 1;
            self.run_tasks(self.answer);
        }
        panic!("the session waits again and again");
    }

    /// Sends the history, and gives the request that the provider took.
    pub(super) fn send(&mut self) -> Result<(Value, Outgoing), Error> {
        let format = self.history.format;
        loop {
            let outgoing = self.prepare()?;
            let sent = format.project(&self.body(), &outgoing).unwrap();
            let tokens = provider::tokens(&format.view(&sent), true);
            self.check(&sent, &outgoing, tokens);
            let refusal = format!("prompt is too long: {tokens} tokens > {} maximum", self.real_limit);
            if tokens <= self.real_limit {
                self.session.record(Usage::new(tokens, 30));
                return Ok((sent, outgoing));
            }
            assert!(self.session.refused(&ModelError::new(Some(400), &refusal)), "refused twice: {refusal}");
        }
    }

    /// Adds tool steps, with a request before each. A task ends `delay` steps after it began.
    pub(super) fn work(&mut self, steps: usize, delay: usize) {
        let mut age = 0;
        for _ in 0..steps {
            drop(self.send().unwrap());
            self.history.add(&Turn::step(true, &[900], Ending::Results));
            age = if self.tasks.is_empty() { 0 } else { age + 1 };
            if age >= delay {
                self.run_tasks(self.answer);
            }
        }
    }

    fn check(&mut self, sent: &Value, outgoing: &Outgoing, tokens: u64) {
        let format = self.history.format;
        let window = self.compactor.limits().window_tokens();
        assert!(outgoing.forecast().at_most() < outgoing.forecast().ceiling(), "{:?}", outgoing.forecast());
        assert!(tokens <= window, "{tokens} tokens in a window of {window}");
        if format.check(&self.body()).is_ok() {
            format.check(sent).unwrap_or_else(|error| panic!("{error} in {sent}"));
        }
        assert!(!sent.to_string().contains(BAD), "a bad reply was stored");
        // A real signature covers all before it. This one covers the checkpoint.
        let checkpoint = outgoing.compaction().map_or("", |compaction| compaction.checkpoint());
        let hash =
            checkpoint.bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
        self.history.signature = format!("SIGNED-{hash}");
    }
}
