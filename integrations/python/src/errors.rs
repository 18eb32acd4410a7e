//! Failures, panics included, as the exceptions of `smart_compaction.errors`.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::prelude::*;
use serde::{Deserialize, Serialize};
use smart_compaction::Error;

pyo3::import_exception!(smart_compaction.errors, ConfigError);
pyo3::import_exception!(smart_compaction.errors, FormatError);
pyo3::import_exception!(smart_compaction.errors, InternalError);
pyo3::import_exception!(smart_compaction.errors, NoRoomError);
pyo3::import_exception!(smart_compaction.errors, OtherConversationError);
pyo3::import_exception!(smart_compaction.errors, SummaryError);
pyo3::import_exception!(smart_compaction.errors, CompactionError);

pub(crate) fn exception(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let message = error.to_string();
    match error {
        Error::Config { .. } | Error::Limits(_) => ConfigError::new_err(message),
        Error::Transcript(_) => FormatError::new_err(message),
        Error::NoRoom { .. } | Error::NothingToCompact => NoRoomError::new_err(message),
        Error::OtherConversation => OtherConversationError::new_err(message),
        Error::Failed { .. } | Error::Cancelled => SummaryError::new_err(message),
        _ => CompactionError::new_err(message),
    }
}

/// Runs `work` without the GIL. Locks are taken only in here, since a listener takes the GIL while one is held.
pub(crate) fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    py.detach(|| guarded(work))
}

pub(crate) fn guarded<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(InternalError::new_err(text.unwrap_or("a panic").to_owned()))
    })
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(name: &str, text: &'a str) -> PyResult<T> {
    serde_json::from_str(text).map_err(|cause| FormatError::new_err(format!("bad {name}: {cause}")))
}

pub(crate) fn json(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(|cause| InternalError::new_err(cause.to_string()))
}
