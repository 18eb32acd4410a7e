use std::fmt::Display;

use crate::Attempt;
use crate::overflow::LimitsError;

/// Why there is no compaction. The history is unchanged in every case.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting has a bad value.
    #[error("bad setting `{key}`: {cause}")]
    #[non_exhaustive]
    Config {
        /// The setting's key.
        key: &'static str,
        /// What is wrong with it.
        cause: String,
    },
    /// The model's limits contradict each other.
    #[error(transparent)]
    Limits(#[from] LimitsError),
    /// The history is no longer than what would be kept of it.
    #[error("nothing to compact")]
    NothingToCompact,
    /// What must stay does not fit, however much is summarised.
    #[error(
        "no room to compact: {what} need {needed_tokens} tokens, and {available_tokens} are available \
         (the window, the request's output limit and `target_tokens` set the room)"
    )]
    #[non_exhaustive]
    NoRoom {
        /// What must stay.
        what: &'static str,
        /// Its size, with the smallest checkpoint.
        needed_tokens: u64,
        /// The room for it.
        available_tokens: u64,
    },
    /// The cut that the host fixed is past the end, or parts a tool call from its result or reasoning from its item.
    #[error(
        "cannot cut before message {index}: it is past the end, or parts a tool call from its result or reasoning from its item"
    )]
    #[non_exhaustive]
    Cut {
        /// The first message that the host keeps.
        index: usize,
    },
    /// The error given to [`JobOptions::after_error`](crate::JobOptions::after_error) is not one that
    /// compacting would mend.
    #[error("the provider's error is not an overflow, so compacting would not help")]
    NotAnOverflow,
    /// No model wrote an acceptable summary, under [`OnFailure::Error`](crate::OnFailure::Error).
    #[error("no model wrote a summary: {}", causes(.attempts))]
    #[non_exhaustive]
    Failed {
        /// Every call, with its cause.
        attempts: Vec<Attempt>,
    },
    /// The host cancelled a model call.
    #[error("the compaction was cancelled")]
    Cancelled,
    /// A [`Session`](crate::Session) was given a history that starts differently from its own. It is unchanged.
    #[error(
        "the history is not this session's: it starts with another message and reply, so use a new session"
    )]
    OtherConversation,
    /// The messages could not be read or edited.
    #[error(transparent)]
    Transcript(#[from] crate::transcript::Error),
}

impl Error {
    pub(crate) fn config(key: &'static str, cause: impl Display) -> Self {
        Self::Config { key, cause: cause.to_string() }
    }

    /// Refuses `what` unless it fits.
    pub(crate) fn unless_room(
        what: &'static str,
        needed_tokens: u64,
        available_tokens: u64,
    ) -> Result<(), Self> {
        if needed_tokens > available_tokens {
            return Err(Self::NoRoom { what, needed_tokens, available_tokens });
        }
        Ok(())
    }
}

fn causes(attempts: &[Attempt]) -> String {
    if attempts.is_empty() {
        return "none was asked, or its window is too small for any request".to_owned();
    }
    let numbered = attempts.iter().zip(1..).map(|(attempt, number)| format!("attempt {number}: {attempt}"));
    numbered.collect::<Vec<_>>().join("; ")
}
