use std::sync::Arc;
use std::time::Duration;

use crate::ModelChoice;
use crate::overflow::Usage;

/// A call that a job asks the host to make: a system prompt and one user message, with no tools.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub(crate) system: String,
    /// Shared with the job, which hands out the request until it is answered.
    pub(crate) prompt: Arc<String>,
    pub(crate) max_output_tokens: u64,
    pub(crate) model: ModelChoice,
    pub(crate) delay: Duration,
    pub(crate) follows_history: bool,
}

impl Request {
    /// The system prompt.
    pub fn system(&self) -> &str {
        &self.system
    }

    /// The text of the user message.
    pub fn prompt(&self) -> &str {
        &self.prompt
    }

    /// The output limit to ask for.
    pub fn max_output_tokens(&self) -> u64 {
        self.max_output_tokens
    }

    /// The model to ask.
    pub fn model(&self) -> ModelChoice {
        self.model
    }

    /// How long to wait first; zero except after a rate limit or a server error.
    pub fn delay(&self) -> Duration {
        self.delay
    }

    /// Whether to send the conversation's own request, unchanged, with [`prompt`](Self::prompt) as one more
    /// user message. True only under [`Config::with_reuse_cache`](crate::Config::with_reuse_cache).
    pub fn follows_history(&self) -> bool {
        self.follows_history
    }
}

/// What the model answered. A plain string converts into one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub(crate) text: String,
    pub(crate) usage: Option<Usage>,
    stop_reason: Option<String>,
    called_a_tool: bool,
}

/// Any other reason is a failure, because providers keep adding reasons.
const NORMAL_STOPS: [&str; 9] =
    ["stop", "end_turn", "stop_sequence", "completed", "complete", "eos", "eos_token", "end", "finished"];
const LIMIT_STOPS: [&str; 4] = ["length", "max_tokens", "max_output_tokens", "incomplete"];

impl Reply {
    /// A reply of this text, without its reasoning.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Adds the provider's stop reason, as it spells it. Without one, a reply that was cut off inside its
    /// last section cannot be told from a whole one.
    #[must_use]
    pub fn with_stop_reason(self, reason: &str) -> Self {
        Self { stop_reason: Some(reason.to_owned()), ..self }
    }

    /// Adds the reported usage, for the report and to notice a server that cut the prompt.
    #[must_use]
    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage: Some(usage), ..self }
    }

    /// Says that the reply called a tool.
    #[must_use]
    pub fn with_tool_call(self) -> Self {
        Self { called_a_tool: true, ..self }
    }

    /// Whether the output limit was reached, and mostly by tokens that are not in the text.
    pub(crate) fn ran_out_thinking(&self) -> bool {
        let is_cut = |reason: &str| LIMIT_STOPS.iter().any(|stop| stop.eq_ignore_ascii_case(reason));
        let shown = self.text.rsplit_once("</think>").map_or(self.text.as_str(), |(_, rest)| rest).trim();
        let was_thought = |usage: Usage| {
            usage.reasoning_tokens() >= usage.output_tokens() / 4
                || (shown.len() as u64) < usage.output_tokens() * 2
        };
        self.stop_reason.as_deref().is_some_and(is_cut)
            && (shown.is_empty()
                || self.text.trim_start().starts_with("<think>")
                || self.usage.is_some_and(was_thought))
    }

    /// Why the reply is no summary, whatever its text says.
    pub(crate) fn defect(&self) -> Option<String> {
        if self.called_a_tool {
            return Some("it called a tool instead of writing the summary".to_owned());
        }
        let reason = self.stop_reason.as_deref().filter(|reason| !reason.is_empty())?.to_ascii_lowercase();
        if NORMAL_STOPS.contains(&reason.as_str()) {
            return None;
        }
        let reason: String =
            reason.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(40).collect();
        Some(format!("it did not end normally (stop reason `{reason}`), so write a shorter one"))
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl From<&str> for Reply {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}
