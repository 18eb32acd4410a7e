//! A request body, copied out of Python once so that all further work can run without the GIL.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};
use serde_json::Value;
use smart_compaction::transcript::Provider;
use smart_compaction::{Part, Role, View, recall};
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use crate::errors::{ConfigError, FormatError, detached, exception, guarded, parse};

/// Also what stops a list that holds itself.
const MAX_DEPTH: usize = 128;

#[pyclass(frozen)]
pub(crate) struct History {
    pub(crate) provider: Provider,
    pub(crate) body: Value,
    injected: Vec<usize>,
    pinned: Vec<usize>,
}

#[pymethods]
impl History {
    #[new]
    fn new(
        format: &str,
        body: &Bound<'_, PyAny>,
        plain: &Bound<'_, PyAny>,
        injected: Vec<usize>,
        pinned: Vec<usize>,
    ) -> PyResult<Self> {
        Ok(Self { provider: provider(format)?, body: guarded(|| value(body, plain, 0))?, injected, pinned })
    }

    fn recall(&self, py: Python<'_>, arguments: &str) -> PyResult<String> {
        detached(py, || {
            Ok(recall::answer(&self.view()?, &parse("arguments", arguments)?, recall::ANSWER_BYTES))
        })
    }

    /// A 16-byte fingerprint of each request that led to this one, and last of this one. Results, reasoning, reminders and the system
    /// prompt are left out, since hosts rewrite them.
    fn lineage(&self, py: Python<'_>, scope: &str) -> PyResult<Vec<u8>> {
        detached(py, || {
            let (mut lineage, mut hash, mut was_reply) = (Vec::new(), xxh3_128(scope.as_bytes()), false);
            for message in self
                .view()?
                .messages()
                .iter()
                .filter(|message| !matches!(message.role(), Role::System | Role::Injected))
            {
                let is_reply = message.role() == Role::Assistant;
                if is_reply && !was_reply {
                    lineage.extend(hash.to_be_bytes());
                }
                was_reply = is_reply;
                for part in message.parts() {
                    if let Part::Text { text, .. } | Part::ToolCall { id: text, .. } = part {
                        hash = hash.rotate_left(64) ^ xxh3_128_with_seed(text.as_bytes(), hash as u64);
                    }
                }
            }
            lineage.extend(hash.to_be_bytes());
            Ok(lineage)
        })
    }
}

impl History {
    pub(crate) fn view(&self) -> PyResult<View<'_>> {
        let mut view = self.provider.view(&self.body).map_err(exception)?;
        self.injected.iter().for_each(|&index| view.mark_injected(index));
        self.pinned.iter().for_each(|&index| view.pin(index));
        Ok(view)
    }
}

pub(crate) fn provider(format: &str) -> PyResult<Provider> {
    serde_json::from_value(format.into())
        .map_err(|cause| ConfigError::new_err(format!("bad format: {cause}")))
}

/// `plain` turns an object of any other type into one of these.
fn value(object: &Bound<'_, PyAny>, plain: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    if depth > MAX_DEPTH {
        return Err(FormatError::new_err(format!("the body is nested more than {MAX_DEPTH} deep")));
    }
    let inner = |object: Bound<'_, PyAny>| value(&object, plain, depth + 1);
    Ok(if let Ok(text) = object.cast::<PyString>() {
        text.to_string_lossy().into()
    } else if let Ok(dict) = object.cast::<PyDict>() {
        let mut fields = serde_json::Map::new();
        for (key, field) in dict {
            let key = key.cast_into::<PyString>().or_else(|other| other.into_inner().str())?;
            fields.insert(key.to_string_lossy().into_owned(), inner(field)?);
        }
        fields.into()
    } else if let Ok(list) = object.cast::<PyList>() {
        Value::Array(list.iter().map(inner).collect::<PyResult<_>>()?)
    } else if object.is_none() {
        Value::Null
    } else if let Ok(flag) = object.cast::<PyBool>() {
        flag.is_true().into()
    } else if object.is_instance_of::<PyInt>() || object.is_instance_of::<PyFloat>() {
        object.extract::<i64>().map(Value::from).or_else(|_| object.extract::<f64>().map(Value::from))?
    } else {
        inner(plain.call1((object,))?)?
    })
}
