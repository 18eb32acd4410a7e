use serde::{Deserialize, Serialize};

use crate::checkpoint::{Prompts, Sections};
use crate::overflow::{Estimator, Limits, Mode};
use crate::{Error, ToolRule};

/// Every setting, as one serde type. A missing key takes its default; an unknown key is an error.
///
/// Values are checked by [`Compactor::from_config`](crate::Compactor::from_config).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    window: u64,
    input_limit: Option<u64>,
    max_output_tokens: Option<u64>,
    mode: Mode,
    percent: u32,
    hard_limit_tokens: u64,
    wait_for_user: bool,
    estimator: EstimatorName,
    pub(crate) target_tokens: Option<u64>,
    pub(crate) keep_tokens: Option<u64>,
    pub(crate) max_recent_tokens: u64,
    pub(crate) recent_turns: RecentTurns,
    pub(crate) model_window: Option<u64>,
    pub(crate) max_calls: u32,
    pub(crate) on_failure: OnFailure,
    pub(crate) redact: bool,
    pub(crate) recall: bool,
    pub(crate) clear_first: bool,
    pub(crate) reuse_cache: bool,
    sections: Option<Vec<String>>,
    system_prompt: Option<String>,
    first_prompt: Option<String>,
    merge_prompt: Option<String>,
    pub(crate) tools: Vec<ToolRule>,
    pub(crate) injected_prefixes: Vec<String>,
}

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
    /// [`Error::Failed`], so that the host can cancel or compact in its own way.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum EstimatorName {
    Content,
    Kilo,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            window: 200_000,
            input_limit: None,
            max_output_tokens: None,
            mode: Mode::Hybrid,
            percent: 95,
            hard_limit_tokens: 600_000,
            wait_for_user: false,
            estimator: EstimatorName::Content,
            target_tokens: None,
            keep_tokens: None,
            max_recent_tokens: 40_000,
            recent_turns: RecentTurns::Auto,
            model_window: None,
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
            tools: Vec::new(),
            injected_prefixes: Vec::new(),
        }
    }
}

macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident($key:ident: $type:ty);)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $name(self, $key: $type) -> Self {
            Self { $key: $key.into(), ..self }
        }
    )*};
}

impl Config {
    setters! {
        /// The model's context window in tokens; 0 where it is unknown. Default: 200,000.
        with_window(window: u64);
        /// The model's input limit in tokens, where that is below its window.
        with_input_limit(input_limit: u64);
        /// The output that requests ask for. Default: the request's own limit, or else the smaller of
        /// 8,000 and an eighth of the window.
        with_max_output_tokens(max_output_tokens: u64);
        /// Which limits trigger a compaction. Default: hybrid.
        with_mode(mode: Mode);
        /// The share of the window at which a compaction is due. Default: 95.
        with_percent(percent: u32);
        /// The size at which a compaction is due, whatever the window. Default: 600,000.
        with_hard_limit_tokens(hard_limit_tokens: u64);
        /// Makes the threshold, but never the ceiling, wait for the next user message.
        with_wait_for_user(wait_for_user: bool);
        /// The size of the checkpoint and the kept turns together. Default: a third of the room that the
        /// system prompt and tools leave under the threshold.
        with_target_tokens(target_tokens: u64);
        /// How much of the newest turns stays verbatim. Default: 15,000, or half of a shorter history.
        with_keep_tokens(keep_tokens: u64);
        /// The most that the newest turns may take. With a fixed cut, 0 turns off covering and trimming
        /// them. Default: 40,000.
        with_max_recent_tokens(max_recent_tokens: u64);
        /// How the newest turns are kept.
        with_recent_turns(recent_turns: RecentTurns);
        /// The summariser's context window in tokens. Default: the conversation's.
        with_model_window(model_window: u64);
        /// The most model calls that one job asks for. Default: 12.
        with_max_calls(max_calls: u32);
        /// What a job gives when every attempt fails. Default: a checkpoint made without a model.
        with_on_failure(on_failure: OnFailure);
        /// Whether secrets are redacted from requests and checkpoints. Default: true.
        with_redact(redact: bool);
        /// Tells the agent that the host offers it the [`recall`](crate::recall) tool.
        with_recall(recall: bool);
        /// Replaces old tool output with stubs instead of summarising, whenever that frees enough.
        with_clear_first(clear_first: bool);
        /// Asks first with the conversation itself, to read from the prompt cache. The host must then
        /// honour [`Request::follows_history`](crate::Request::follows_history).
        with_reuse_cache(reuse_cache: bool);
        /// Replaces the titles of the sections.
        with_sections(sections: Vec<String>);
        /// Replaces the summariser's system prompt.
        with_system_prompt(system_prompt: String);
        /// Replaces the instruction for the first round.
        with_first_prompt(first_prompt: String);
        /// Replaces the instruction to merge with the previous summary.
        with_merge_prompt(merge_prompt: String);
        /// Describes the host's own tools, for the lists of files and commands.
        with_tools(tools: Vec<ToolRule>);
        /// Marks user messages that start with one of these as the host's text, not the person's.
        with_injected_prefixes(injected_prefixes: Vec<String>);
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let positive = [
            ("target_tokens", self.target_tokens),
            ("model_window", self.model_window),
            ("max_calls", Some(self.max_calls.into())),
        ];
        if let Some((key, _)) = positive.into_iter().find(|(_, value)| *value == Some(0)) {
            return Err(Error::config(key, "must be above 0"));
        }
        if self.injected_prefixes.iter().any(|prefix| prefix.trim().is_empty()) {
            return Err(Error::config("injected_prefixes", "an empty prefix would match every message"));
        }
        Ok(self.limits().validate()?)
    }

    pub(crate) fn limits(&self) -> Limits {
        let limits = Limits::window(self.window)
            .with_mode(self.mode)
            .with_percent(self.percent)
            .with_hard_limit(self.hard_limit_tokens)
            .with_wait_for_user(self.wait_for_user);
        let limits = self.input_limit.map_or(limits, |tokens| limits.with_input_limit(tokens));
        self.max_output_tokens.map_or(limits, |tokens| limits.with_max_output(tokens))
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
