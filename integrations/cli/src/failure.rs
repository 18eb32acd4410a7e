//! Why the command ends without a result.

use std::io;
use std::process::ExitCode;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{0}")]
    Usage(String),
    #[error("{name}: {cause}")]
    Input { name: String, cause: String },
    #[error(transparent)]
    Compaction(#[from] smart_compaction::Error),
    #[error("there is no request to print: no model is needed, or its window is too small for any")]
    NoRequest,
    #[error("cannot write the result: {0}")]
    Output(io::Error),
}

impl Failure {
    pub(crate) fn input(name: impl ToString, cause: impl ToString) -> Self {
        Self::Input { name: name.to_string(), cause: cause.to_string() }
    }

    pub(crate) fn status(&self) -> ExitCode {
        ExitCode::from(if matches!(self, Self::Usage(_)) { 2 } else { 1 })
    }
}

impl From<serde_json::Error> for Failure {
    fn from(cause: serde_json::Error) -> Self {
        Self::Output(cause.into())
    }
}
