pub(crate) mod settings;
pub(crate) mod setup;

use serde::{Deserialize, Deserializer, Serialize, de};

use self::settings::{OnFailure, RecentTurns, Settings};
use crate::overflow::Mode;
use crate::transcript::{HostText, ToolRule};

/// Every setting, as one serde type. A missing key takes its default; an unknown key is an error.
///
/// Values are checked by [`Compactor::from_config`](crate::Compactor::from_config).
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Config(pub(crate) Settings);

// serde's own message for a bad value does not name the key, so each key is first tried alone.
impl<'de> Deserialize<'de> for Config {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let settings = serde_json::Map::deserialize(deserializer)?;
        for (key, value) in &settings {
            Settings::deserialize(serde_json::json!({ key: value }))
                .map_err(|cause| de::Error::custom(format_args!("bad setting `{key}`: {cause}")))?;
        }
        Settings::deserialize(settings).map(Self).map_err(de::Error::custom)
    }
}

macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident($key:ident: $type:ty);)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $name(self, $key: $type) -> Self {
            Self(Settings { $key: $key.into(), ..self.0 })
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
        /// How long before the threshold a [`Session`](crate::Session) starts a summary, at most; 0 for not before
        /// it. Default: 24,000.
        with_lead_tokens(lead_tokens: u64);
        /// How long the provider keeps a prompt in its cache. After a longer pause, a session compacts sooner.
        /// Default: 300.
        with_cache_seconds(cache_seconds: u64);
        /// The size of the checkpoint and the kept turns together. Default: a third of the room that the
        /// system prompt and tools leave under the threshold.
        with_target_tokens(target_tokens: u64);
        /// How much of the newest turns stays verbatim. Default: 10,000, or half of a shorter history.
        with_keep_tokens(keep_tokens: u64);
        /// The most that the newest turns may take. With a fixed cut, 0 turns off covering and trimming
        /// them. Default: 40,000.
        with_max_recent_tokens(max_recent_tokens: u64);
        /// How the newest turns are kept.
        with_recent_turns(recent_turns: RecentTurns);
        /// The summariser's context window in tokens. Default: the conversation's.
        with_model_window(model_window: u64);
        /// The most of the conversation that one summary request holds. Less is cheaper, and the summary knows less.
        /// Default: whatever the summariser's window has room for.
        with_max_transcript_tokens(max_transcript_tokens: u64);
        /// The most model calls that one job asks for. Default: 12.
        with_max_calls(max_calls: u32);
        /// What a job gives when every attempt fails. Default: a checkpoint made without a model.
        with_on_failure(on_failure: OnFailure);
        /// Whether secrets are redacted from requests and checkpoints. Default: true.
        with_redact(redact: bool);
        /// Tells the agent that the host offers it the [`recall`](crate::recall) tool. There is no need where the view's
        /// tools show that.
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
        /// Names the built-in [profile](crate::Agent) to read histories by. Default: that of the log, or of the agent
        /// whose unmistakable marks the history has, or else `generic`.
        with_agent(agent: String);
        /// Describes the text that the host sends under the user role.
        with_host_text(host_text: Vec<HostText>);
        /// Describes the host's own tools, for the lists of files and commands.
        with_tool_rules(tool_rules: Vec<ToolRule>);
        /// Marks user messages that start with one of these as the host's text, not the person's.
        with_injected_prefixes(injected_prefixes: Vec<String>);
    }
}
