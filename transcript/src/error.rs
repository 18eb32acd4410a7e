/// Why a history could not be read, edited or sent. Message indices count from zero.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The value is neither a list of messages nor a request body that holds one.
    #[error("expected a list of messages, or a request body with a list under `{key}`")]
    #[non_exhaustive]
    NoMessages {
        /// Where the format keeps its list.
        key: &'static str,
    },
    /// A message does not have the shape that its format prescribes.
    #[error("message {message}: {problem}")]
    #[non_exhaustive]
    Malformed {
        /// The index of the message.
        message: usize,
        /// What is wrong with it.
        problem: String,
    },
    /// The provider would refuse the history.
    #[error("message {message}: {problem}")]
    #[non_exhaustive]
    Invalid {
        /// The index of the first message found to break a rule.
        message: usize,
        /// The rule that it breaks.
        problem: String,
    },
    /// The history breaks no rule, but cannot be sent until its last calls have their results.
    #[error("message {message}: a call still awaits its result")]
    #[non_exhaustive]
    Running {
        /// The index of the message that made the call.
        message: usize,
    },
    /// The history is no longer the one that the compaction was made from.
    #[error("the history has changed since the compaction was made, at or after message {message}")]
    #[non_exhaustive]
    Changed {
        /// The index at which the changed stretch begins.
        message: usize,
    },
    /// A file is not valid JSON, or a value in it has the wrong type.
    #[error("invalid JSON at line {line}, column {column}: {problem}")]
    #[non_exhaustive]
    Json {
        /// The line, counted from one.
        line: usize,
        /// The column, in bytes.
        column: usize,
        /// What is wrong there.
        problem: String,
    },
    /// A file is JSON, but of no format that is known.
    #[error(
        "unknown format: expected messages for Chat Completions, Responses, Anthropic, Gemini, Bedrock \
         or the AI SDK, or the log of an agent that has a profile"
    )]
    UnknownFormat,
    /// A file holds no message.
    #[error("the history is empty{}", warning.as_ref().map(|warning| format!("; {warning}")).unwrap_or_default())]
    #[non_exhaustive]
    Empty {
        /// The first line that was left out, if any was.
        warning: Option<String>,
    },
    /// A file is too large to be read.
    #[error("the input is larger than the limit of {max_bytes} bytes")]
    #[non_exhaustive]
    TooLarge {
        /// The limit.
        max_bytes: usize,
    },
}
