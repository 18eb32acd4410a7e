//! The values behind a [`Config`](crate::Config), and what is built from them.

use serde::{Deserialize, Serialize};

use crate::checkpoint::{Prompts, Sections};
use crate::error::Error;
use crate::overflow::{Estimator, Limits, Mode};
use crate::transcript::{Agent, HostText, ToolRule};

/// How the newest turns are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RecentTurns {
    /// As messages, unless they hold reasoning that is bound to the prefix.
    Auto,
    /// As messages. Edits remove their bound reasoning.
    Messages,
    /// As text inside the checkpoint.
    Text,
}

/// What a job gives when no model wrote an acceptable summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OnFailure {
    /// A checkpoint whose sections are filled from the history itself.
    Extract,
    /// [`Error::Failed`](crate::Error::Failed), so that the host can cancel or compact in its own way.
    Error,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    pub(crate) window: u64,
    pub(crate) input_limit: Option<u64>,
    pub(crate) max_output_tokens: Option<u64>,
    pub(crate) mode: Mode,
    pub(crate) percent: u32,
    pub(crate) hard_limit_tokens: u64,
    pub(crate) wait_for_user: bool,
    pub(crate) lead_tokens: u64,
    pub(crate) cache_seconds: u64,
    pub(crate) estimator: EstimatorName,
    pub(crate) target_tokens: Option<u64>,
    pub(crate) keep_tokens: Option<u64>,
    pub(crate) max_recent_tokens: u64,
    pub(crate) recent_turns: RecentTurns,
    pub(crate) model_window: Option<u64>,
    pub(crate) max_transcript_tokens: Option<u64>,
    pub(crate) max_calls: u32,
    pub(crate) on_failure: OnFailure,
    pub(crate) redact: bool,
    pub(crate) recall: bool,
    pub(crate) clear_first: bool,
    pub(crate) reuse_cache: bool,
    pub(crate) sections: Option<Vec<String>>,
    pub(crate) system_prompt: Option<String>,
    pub(crate) first_prompt: Option<String>,
    pub(crate) merge_prompt: Option<String>,
    pub(crate) agent: Option<String>,
    pub(crate) host_text: Vec<HostText>,
    pub(crate) tool_rules: Vec<ToolRule>,
    pub(crate) injected_prefixes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EstimatorName {
    Content,
    Kilo,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            window: 200_000,
            input_limit: None,
            max_output_tokens: None,
            mode: Mode::Hybrid,
            percent: 95,
            hard_limit_tokens: 600_000,
            wait_for_user: false,
            lead_tokens: 24_000,
            cache_seconds: 300,
            estimator: EstimatorName::Content,
            target_tokens: None,
            keep_tokens: None,
            max_recent_tokens: 40_000,
            recent_turns: RecentTurns::Auto,
            model_window: None,
            max_transcript_tokens: None,
            max_calls: 12,
            on_failure: OnFailure::Extract,
            redact: true,
            recall: false,
            clear_first: false,
            reuse_cache: false,
            sections: None,
            system_prompt: None,
            first_prompt: None,
            merge_prompt: None,
            agent: None,
            host_text: Vec::new(),
            tool_rules: Vec::new(),
            injected_prefixes: Vec::new(),
        }
    }
}

impl Settings {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        let positive = [
            ("target_tokens", self.target_tokens),
            ("model_window", self.model_window),
            ("max_transcript_tokens", self.max_transcript_tokens),
            ("max_calls", Some(self.max_calls.into())),
        ];
        if let Some((key, _)) = positive.into_iter().find(|(_, value)| *value == Some(0)) {
            return Err(Error::config(key, "must be above 0"));
        }
        if self.injected_prefixes.iter().any(|prefix| prefix.trim().is_empty()) {
            return Err(Error::config("injected_prefixes", "an empty prefix would match every message"));
        }
        if self.host_text.iter().any(HostText::is_blank) {
            return Err(Error::config("host_text", "a rule needs an `element` or an `opening`"));
        }
        if self.agent.as_deref().is_some_and(|name| Agent::named(name).is_none()) {
            let names: Vec<_> = Agent::all().map(Agent::name).collect();
            return Err(Error::config("agent", format!("must be one of {}", names.join(", "))));
        }
        Ok(self.limits().validate()?)
    }

    pub(crate) fn limits(&self) -> Limits {
        let limits = Limits::window(self.window)
            .with_mode(self.mode)
            .with_percent(self.percent)
            .with_hard_limit_tokens(self.hard_limit_tokens)
            .with_wait_for_user(self.wait_for_user);
        let limits = self.input_limit.map_or(limits, |tokens| limits.with_input_limit(tokens));
        self.max_output_tokens.map_or(limits, |tokens| limits.with_max_output_tokens(tokens))
    }

    pub(crate) fn estimator(&self) -> Estimator {
        match self.estimator {
            EstimatorName::Content => Estimator::default(),
            EstimatorName::Kilo => Estimator::kilo(),
        }
    }

    pub(crate) fn sections(&self) -> Result<Sections, Error> {
        match &self.sections {
            Some(titles) => Sections::new(titles.clone()).map_err(|cause| Error::config("sections", cause)),
            None => Ok(Sections::default()),
        }
    }

    pub(crate) fn prompts(&self) -> Prompts {
        let mut prompts = Prompts::default();
        if let Some(text) = &self.system_prompt {
            prompts = prompts.with_system(text.clone());
        }
        if let Some(text) = &self.first_prompt {
            prompts = prompts.with_first(text.clone());
        }
        if let Some(text) = &self.merge_prompt {
            prompts = prompts.with_merge(text.clone());
        }
        prompts
    }
}
