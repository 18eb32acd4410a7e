use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::overflow::{ErrorKind, Usage};

/// An account of one compaction. It holds no text of the conversation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub(crate) method: Method,
    pub(crate) agent: String,
    pub(crate) round: u32,
    pub(crate) tokens_before: u64,
    pub(crate) tokens_after: u64,
    pub(crate) target_tokens: u64,
    pub(crate) removed_messages: usize,
    pub(crate) kept_messages: usize,
    pub(crate) shortened_parts: usize,
    pub(crate) removed_media: usize,
    pub(crate) redactions: u64,
    pub(crate) should_resume: bool,
    pub(crate) omitted: BTreeMap<String, u64>,
    pub(crate) attempts: Vec<Attempt>,
    pub(crate) warnings: Vec<String>,
}

/// How a compaction was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// A model wrote the sections.
    Model,
    /// The sections were filled, in whole or in part, from the history itself.
    #[default]
    Extract,
    /// Old tool output was replaced with stubs, or media with a note, and no checkpoint was written.
    Clear,
}

impl Report {
    /// How the compaction was made.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The name of the profile by which the history was read.
    pub fn agent(&self) -> &str {
        &self.agent
    }

    /// The checkpoint's round, from 1; 0 for a clearing.
    pub fn round(&self) -> u32 {
        self.round
    }

    /// The expected size of the request before the compaction.
    pub fn tokens_before(&self) -> u64 {
        self.tokens_before
    }

    /// The expected size of the request after it.
    pub fn tokens_after(&self) -> u64 {
        self.tokens_after
    }

    /// The size that the checkpoint and the kept turns had to fit.
    pub fn target_tokens(&self) -> u64 {
        self.target_tokens
    }

    /// How many messages the checkpoint replaces.
    pub fn removed_messages(&self) -> usize {
        self.removed_messages
    }

    /// How many messages stay after it.
    pub fn kept_messages(&self) -> usize {
        self.kept_messages
    }

    /// How many parts of kept messages an edit shortens.
    pub fn shortened_parts(&self) -> usize {
        self.shortened_parts
    }

    /// How many images and documents were removed because the provider refused the request for them.
    pub fn removed_media(&self) -> usize {
        self.removed_media
    }

    /// How many secrets were redacted, over all requests and the checkpoint.
    pub fn redactions(&self) -> u64 {
        self.redactions
    }

    /// False when the history ended with a finished answer: the agent then waits for the user.
    pub fn should_resume(&self) -> bool {
        self.should_resume
    }

    /// How many entries a budget forced out, by block.
    pub fn omitted(&self) -> impl Iterator<Item = (&str, u64)> {
        self.omitted.iter().map(|(block, count)| (block.as_str(), *count))
    }

    /// Every model call, in order.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    /// What a person may want to know, such as a damaged earlier checkpoint.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// The rung of the ladder that a request is for. A host with one model can ignore it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ModelChoice {
    /// The model chosen for summaries, with its settings.
    Chosen,
    /// The same model with its default settings.
    ChosenWithDefaults,
    /// The conversation's own model.
    Conversation,
}

/// One model call and how it ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub(crate) model: ModelChoice,
    pub(crate) usage: Option<Usage>,
    pub(crate) error_kind: Option<ErrorKind>,
    pub(crate) failure: Option<String>,
}

impl Attempt {
    /// The model that was asked.
    pub fn model(&self) -> ModelChoice {
        self.model
    }

    /// What the provider reported for the call.
    pub fn usage(&self) -> Option<Usage> {
        self.usage
    }

    /// The class of the provider's error; `None` where a reply came.
    pub fn error_kind(&self) -> Option<ErrorKind> {
        self.error_kind
    }

    /// Why the call gave no summary; `None` where it did.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }
}

impl fmt::Display for Attempt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.failure().unwrap_or("accepted"))
    }
}
