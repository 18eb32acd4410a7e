//! The library's session and its task, one call for one call.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pyo3::prelude::*;
use serde_json::json;
use smart_compaction as library;
use smart_compaction::{JobOptions, ModelError, Reply, Usage};

use crate::errors::{ConfigError, detached, exception, json, parse};
use crate::history::History;

/// A provider's error: its status, its text, and the milliseconds that it asks to wait.
type Failure = (Option<u16>, String, Option<u64>);

#[pyclass(frozen)]
pub(crate) struct Compactor(library::Compactor);

#[pymethods]
impl Compactor {
    #[new]
    fn new(py: Python<'_>, config: &str) -> PyResult<Self> {
        let config = serde_json::from_value(parse("settings", config)?)
            .map_err(|cause| ConfigError::new_err(format!("bad settings: {cause}")))?;
        detached(py, || library::Compactor::from_config(config).map(Self).map_err(exception))
    }
}

#[pyclass(frozen)]
pub(crate) struct Session(Mutex<library::Session>);

#[pymethods]
impl Session {
    #[new]
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn fork(&self, py: Python<'_>) -> PyResult<Self> {
        detached(py, || Ok(Self(lock(&self.0).clone().into())))
    }

    fn dump(&self, py: Python<'_>) -> PyResult<String> {
        detached(py, || json(&*lock(&self.0)))
    }

    fn restore(&self, py: Python<'_>, stored: &str) -> PyResult<()> {
        detached(py, || parse("session", stored).map(|stored| lock(&self.0).restore(stored)))
    }

    /// `tell` gets the events of this call and of its task. It must only queue them.
    fn poll(
        &self,
        py: Python<'_>,
        compactor: &Compactor,
        history: &History,
        has_other_model: bool,
        idle_seconds: u64,
        tell: Py<PyAny>,
    ) -> PyResult<(Option<Outgoing>, Option<Task>)> {
        detached(py, || {
            let mut session = lock(&self.0);
            *session = std::mem::take(&mut *session).with_listener(move |event| {
                Python::try_attach(|py| tell.call1(py, (json(&event)?,)));
            });
            let options = JobOptions::new();
            session.set_options(if has_other_model {
                options.with_other_conversation_model()
            } else {
                options
            });
            let (view, mut task) = (history.view()?, None);
            let mut spawn = |new| task = Some(Task(Some(new).into()));
            session
                .idle(&compactor.0, &view, Duration::from_secs(idle_seconds), &mut spawn)
                .map_err(exception)?;
            let outgoing = session.poll(&compactor.0, &view, spawn);
            Ok((outgoing.map_err(exception)?.map(Outgoing), task))
        })
    }

    fn record(&self, py: Python<'_>, usage: &str) -> PyResult<()> {
        detached(py, || parse::<Option<Usage>>("usage", usage).map(|usage| lock(&self.0).record(usage)))
    }

    fn refused(&self, py: Python<'_>, failure: Failure) -> PyResult<bool> {
        detached(py, || Ok(lock(&self.0).refused(&model_error(failure))))
    }

    fn compact(&self, py: Python<'_>, focus: Option<&str>) -> PyResult<()> {
        detached(py, || {
            lock(&self.0).compact(focus);
            Ok(())
        })
    }

    fn meter(&self, py: Python<'_>, compactor: &Compactor, history: &History) -> PyResult<String> {
        detached(py, || json(&lock(&self.0).breakdown(&compactor.0, &history.view()?).map_err(exception)?))
    }
}

#[pyclass(frozen)]
pub(crate) struct Outgoing(library::Outgoing);

#[pymethods]
impl Outgoing {
    fn edits(&self) -> PyResult<String> {
        json(&self.0.edits())
    }

    /// The messages at these places in the request to send, whose list is under `key`.
    fn messages(&self, py: Python<'_>, history: &History, key: &str, places: Vec<usize>) -> PyResult<String> {
        detached(py, || {
            let body = history.provider.project(&history.body, &self.0).map_err(exception)?;
            json(&places.into_iter().map(|place| &body[key][place]).collect::<Vec<_>>())
        })
    }
}

/// Empty once it has ended.
#[pyclass(frozen)]
pub(crate) struct Task(Mutex<Option<library::Task>>);

#[pymethods]
impl Task {
    /// The next call to make. After the last one, this hands the summary to the session.
    fn request(&self, py: Python<'_>) -> PyResult<Option<String>> {
        detached(py, || {
            let mut task = lock(&self.0);
            let Some(request) = task.as_mut().and_then(library::Task::request) else {
                task.take().into_iter().for_each(library::Task::finish);
                return Ok(None);
            };
            json(&json!({
                "system": request.system(),
                "prompt": request.prompt(),
                "max_output_tokens": request.max_output_tokens(),
                "model": request.model(),
                "delay": request.delay().as_secs_f64(),
            }))
            .map(Some)
        })
    }

    fn reply(
        &self,
        py: Python<'_>,
        text: &str,
        stop_reason: Option<&str>,
        usage: Option<(u64, u64)>,
    ) -> PyResult<()> {
        let usage = usage.map(|(prompt, output)| Usage::new(prompt, output));
        let reply = usage.into_iter().fold(Reply::new(text), Reply::with_usage);
        self.answer(py, || Ok(stop_reason.into_iter().fold(reply, Reply::with_stop_reason)))
    }

    /// With no failure, the call timed out.
    fn fail(&self, py: Python<'_>, failure: Option<Failure>) -> PyResult<()> {
        self.answer(py, || Err(failure.map_or_else(ModelError::timeout, model_error)))
    }

    /// Ends the task, with no further call. Unless it is `finished`, it counts as cancelled.
    fn end(&self, py: Python<'_>, finished: bool) -> PyResult<()> {
        detached(py, || {
            lock(&self.0).take().filter(|_| finished).into_iter().for_each(library::Task::finish);
            Ok(())
        })
    }
}

impl Task {
    fn answer(
        &self,
        py: Python<'_>,
        outcome: impl FnOnce() -> Result<Reply, ModelError> + Send,
    ) -> PyResult<()> {
        detached(py, || {
            if let Some(task) = lock(&self.0).as_mut() {
                task.answer(outcome());
            }
            Ok(())
        })
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn model_error((status, text, wait_ms): Failure) -> ModelError {
    let wait = wait_ms.map(Duration::from_millis);
    wait.into_iter().fold(ModelError::new(status, &text), ModelError::with_retry_after)
}
