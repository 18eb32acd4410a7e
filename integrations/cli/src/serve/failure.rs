//! The errors of the protocol.

use serde::Serialize;
use smart_compaction::{Error, transcript};

#[derive(Serialize)]
pub(super) struct Failure {
    code: Code,
    message: String,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Code {
    BadRequest,
    UnsupportedVersion,
    UnknownId,
    NothingToCompact,
    NoRoom,
    NotAnOverflow,
    OtherConversation,
    Failed,
}

impl Failure {
    pub(super) fn new(code: Code, message: impl ToString) -> Self {
        Self { code, message: message.to_string() }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::NothingToCompact => Code::NothingToCompact,
            Error::NoRoom { .. } => Code::NoRoom,
            Error::NotAnOverflow => Code::NotAnOverflow,
            Error::OtherConversation => Code::OtherConversation,
            Error::Failed { .. } | Error::Cancelled => Code::Failed,
            _ => Code::BadRequest,
        };
        Self::new(code, error)
    }
}

impl From<transcript::Error> for Failure {
    fn from(error: transcript::Error) -> Self {
        Self::new(Code::BadRequest, error)
    }
}
