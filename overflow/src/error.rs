use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::classify;

/// How much of a body is read. Providers put the cause first, and some echo the whole request after it.
const MAX_BODY_BYTES: usize = 16 * 1024;
const MAX_MESSAGE_BYTES: usize = 400;

/// Why a model call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request is too large, for the window or for a per-minute allowance. Only a smaller one can pass.
    Overflow,
    /// The request was refused with no cause that we know. Near the limit, one smaller retry is worth making.
    PossibleOverflow,
    /// The input fits, but not with the output that was asked for.
    OutputTooLarge,
    /// More output was asked for than the model or the account allows, whatever the input.
    OutputLimit,
    /// The request has too many images, documents or pages, or one that is too large.
    TooMuchMedia,
    /// The key is missing, wrong or expired.
    Authentication,
    /// The key may not use this model.
    Permission,
    /// Credit or a long-term allowance is used up.
    Quota,
    /// A short-term allowance is used up; waiting helps.
    RateLimit,
    /// The provider is busy or down.
    Overload,
    /// No reply came in time.
    Timeout,
    /// The host or the user stopped the call.
    Cancelled,
    /// None of the others.
    Unknown,
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Overflow => "request too long",
            Self::PossibleOverflow => "request refused",
            Self::OutputTooLarge => "no room for the output",
            Self::OutputLimit => "output limit too large",
            Self::TooMuchMedia => "too much media",
            Self::Authentication => "authentication failed",
            Self::Permission => "permission denied",
            Self::Quota => "quota used up",
            Self::RateLimit => "rate limited",
            Self::Overload => "provider overloaded or down",
            Self::Timeout => "timed out",
            Self::Cancelled => "cancelled",
            Self::Unknown => "model call failed",
        })
    }
}

/// A failed model call, classified from the provider's status and body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelError {
    kind: ErrorKind,
    status: Option<u16>,
    message: String,
    limit_tokens: Option<u64>,
    output_limit_tokens: Option<u64>,
    is_for_bytes: bool,
    retry_after: Option<Duration>,
}

impl ModelError {
    /// Classifies a reply from its HTTP status, where there is one, and its body: JSON or plain text.
    pub fn new(status: Option<u16>, body: &str) -> Self {
        let body = start(body, MAX_BODY_BYTES);
        let kind = classify::kind(status, body);
        let is_for_bytes = matches!(kind, ErrorKind::Overflow | ErrorKind::PossibleOverflow)
            && classify::is_for_bytes(status, body);
        let names_limit = matches!(kind, ErrorKind::Overflow | ErrorKind::OutputTooLarge) && !is_for_bytes;
        Self {
            kind,
            status,
            message: message(body),
            limit_tokens: names_limit.then(|| classify::limit_tokens(body)).flatten(),
            output_limit_tokens: classify::output_limit_tokens(body)
                .filter(|_| kind == ErrorKind::OutputLimit),
            is_for_bytes,
            retry_after: classify::retry_after(body),
        }
    }

    /// A call that passed its deadline.
    pub fn timeout() -> Self {
        Self::of_kind(ErrorKind::Timeout)
    }

    /// A call that the host or the user stopped.
    pub fn cancelled() -> Self {
        Self::of_kind(ErrorKind::Cancelled)
    }

    /// For a client whose errors are already typed.
    pub fn of_kind(kind: ErrorKind) -> Self {
        Self {
            kind,
            status: None,
            message: String::new(),
            limit_tokens: None,
            output_limit_tokens: None,
            is_for_bytes: false,
            retry_after: None,
        }
    }

    /// Adds the limit that a too-long request passed.
    #[must_use]
    pub fn with_limit_tokens(self, tokens: u64) -> Self {
        Self { limit_tokens: Some(tokens), ..self }
    }

    /// Adds the wait that a `Retry-After` header asks for.
    #[must_use]
    pub fn with_retry_after(self, wait: Duration) -> Self {
        Self { retry_after: Some(wait), ..self }
    }

    /// Adds the wait that the reply's headers ask for; `header` looks one up by its name in lower case. A date in
    /// place of the seconds is ignored.
    #[must_use]
    pub fn with_headers<'h>(self, header: impl Fn(&str) -> Option<&'h str>) -> Self {
        let number = |name| header(name)?.trim().parse::<f64>().ok();
        let seconds =
            number("retry-after-ms").map(|millis| millis / 1000.0).or_else(|| number("retry-after"));
        let wait = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Self { retry_after: wait.or(self.retry_after), ..self }
    }

    /// Why the call failed.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The HTTP status, where there was one.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// The limit that a too-long request passed, where the error names it.
    pub fn limit_tokens(&self) -> Option<u64> {
        self.limit_tokens
    }

    /// The most output that may be asked for, where an [`ErrorKind::OutputLimit`] names it.
    pub fn output_limit_tokens(&self) -> Option<u64> {
        self.output_limit_tokens
    }

    /// Whether the same request with less media may pass: it had too much of it, or too many bytes.
    pub fn blames_media(&self) -> bool {
        self.kind == ErrorKind::TooMuchMedia || self.is_for_bytes
    }

    /// How long to wait, where the header or the body says so.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        if let Some(status) = self.status {
            write!(f, " (status {status})")?;
        }
        if !self.message.is_empty() {
            write!(f, ": {}", self.message)?;
        }
        Ok(())
    }
}

impl std::error::Error for ModelError {}

impl From<&str> for ModelError {
    fn from(body: &str) -> Self {
        Self::new(None, body)
    }
}

impl From<String> for ModelError {
    fn from(body: String) -> Self {
        Self::new(None, &body)
    }
}

/// The provider's own sentence, as one short line with no control characters.
fn message(body: &str) -> String {
    const PLACES: [&str; 6] =
        ["/error/metadata/raw", "/error/message", "/0/error/message", "/message", "/error", "/detail"];
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let text = PLACES.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(body);
    let words = start(text, MAX_MESSAGE_BYTES).split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

fn start(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}
