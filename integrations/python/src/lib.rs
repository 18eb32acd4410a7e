//! The native half of the Python package. Small values cross as JSON text; `_native.pyi` has the signatures.

mod errors;
mod history;
mod session;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        history::History,
        session::{Compactor, Outgoing, Session, Task},
    };

    #[pyo3::pyfunction]
    fn recall_tool() -> String {
        smart_compaction::recall::tool_definition().to_string()
    }

    #[pyo3::pyfunction]
    fn usage(format: &str, reply: &str) -> pyo3::PyResult<String> {
        let usage = super::history::provider(format)?.usage(&super::errors::parse("reply", reply)?);
        super::errors::json(&usage)
    }
}
