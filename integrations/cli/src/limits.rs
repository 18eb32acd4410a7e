//! The flags that every command with limits shares, and the settings that they make.

use std::path::PathBuf;

use clap::Args;
use clap::builder::PossibleValuesParser;
use serde_json::Value;
use smart_compaction::overflow::Limit;
use smart_compaction::{Agent, Compactor, Config, View};

use crate::arguments::set;
use crate::console::{self, grouped};
use crate::failure::Failure;
use crate::idle_flags;
use crate::input::Input;

const ASSUMED_WINDOW: u64 = 200_000;

#[derive(Debug, Args)]
#[command(next_help_heading = "Limits")]
pub(crate) struct Limits {
    /// The context window of the conversation's model [default: what the log states, or 200000]
    #[arg(long, value_name = "TOKENS")]
    window: Option<u64>,
    /// The model's input limit, where that is below its window
    #[arg(long, value_name = "TOKENS")]
    input_limit: Option<u64>,
    /// The output that the conversation's requests ask for
    #[arg(long, value_name = "TOKENS")]
    max_output: Option<u64>,
    /// The share of the window at which a compaction is due [default: 95]
    #[arg(long, value_name = "N")]
    percent: Option<u32>,
    /// The profile to read the history by [default: the log's, or the one that its marks show]
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(Agent::all().map(Agent::name)))]
    agent: Option<String>,
    /// Settings as JSON; flags override them
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

/// The settings for one conversation.
pub(crate) struct Settings {
    config: Config,
    has_file: bool,
    pub(crate) window: Window,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    /// Zero stands for unknown.
    pub(crate) tokens: u64,
    pub(crate) source: WindowSource,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum WindowSource {
    /// By `--window` or `--config`.
    Given,
    Log,
    Assumed,
}

impl Limits {
    /// The flags, over the settings' file, over the window that the log states.
    pub(crate) fn settings(&self, stated_window: Option<u64>) -> Result<Settings, Failure> {
        let file = self.config.as_deref().map(Input::read).transpose()?;
        let config: Config = file.as_ref().map(Input::json).transpose()?.unwrap_or_default();
        let keys: Value = file.as_ref().map(Input::json).transpose()?.unwrap_or_default();
        if keys["reuse_cache"] == true {
            idle_flags::warn("reuse_cache", "here: it needs the agent's exact request");
        }
        let window = match (self.window.or(keys["window"].as_u64()), stated_window) {
            (Some(tokens), _) => Window { tokens, source: WindowSource::Given },
            (None, Some(tokens)) => Window { tokens, source: WindowSource::Log },
            (None, None) => Window { tokens: ASSUMED_WINDOW, source: WindowSource::Assumed },
        };
        // Reusing the prompt cache needs the agent's exact request, which a saved file does not give.
        let mut config = config.with_window(window.tokens).with_reuse_cache(false);
        config = set(config, self.input_limit, Config::with_input_limit);
        config = set(config, self.max_output, Config::with_max_output_tokens);
        config = set(config, self.percent, Config::with_percent);
        config = set(config, self.agent.clone(), Config::with_agent);
        Ok(Settings { config, has_file: file.is_some(), window })
    }

    /// Warns of limits that do not bind for this request, or that it shows to be wrong.
    pub(crate) fn check(&self, window: Window, compactor: &Compactor, view: &View<'_>) {
        let asked = view.max_output_tokens();
        if let Some(asked) = asked.filter(|&asked| self.max_output.is_some_and(|flag| flag != asked)) {
            idle_flags::warn("--max-output", format_args!("here: the request asks for {}", grouped(asked)));
        }
        let empty = compactor.forecast(&set(View::default(), asked, View::with_max_output_tokens));
        if self.input_limit.is_some_and(|limit| window.tokens > 0 && limit > window.tokens) {
            idle_flags::warn("--input-limit", "here: the window is smaller");
        }
        let share = self.percent.map(|percent| window.tokens.saturating_mul(percent.into()) / 100);
        if empty.limited_by() != Limit::Percent && share.is_some_and(|share| share != empty.threshold()) {
            let limit = describe(empty.limited_by()).unwrap_or("no limit");
            idle_flags::warn("--percent", format_args!("here: the threshold is set by {limit}"));
        }
        let reports = view.messages().iter().filter_map(|message| message.usage());
        let largest = reports.map(|usage| usage.prompt_tokens()).max().unwrap_or(0);
        if window.source == WindowSource::Assumed && largest > window.tokens {
            console::warn(format_args!(
                "a request of {} tokens was accepted, so the window is larger than the {} assumed; give it with --window",
                grouped(largest),
                grouped(window.tokens)
            ));
        }
    }
}

impl Settings {
    /// A compactor with these settings, and then what `adjust` changes.
    pub(crate) fn compactor(&self, adjust: impl FnOnce(Config) -> Config) -> Result<Compactor, Failure> {
        Compactor::from_config(adjust(self.config.clone())).map_err(|cause| match self.has_file {
            true => Failure::Compaction(cause),
            false => Failure::Usage(cause.to_string()),
        })
    }
}

impl std::fmt::Display for Window {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let source = match self.source {
            WindowSource::Given => "",
            WindowSource::Log => ", as the log states",
            WindowSource::Assumed => ", assumed",
        };
        match self.tokens {
            0 => formatter.write_str("unknown"),
            tokens => write!(formatter, "{} tokens{source}", grouped(tokens)),
        }
    }
}

/// The limit that sets the threshold, in words; `None` where there is no threshold.
pub(crate) fn describe(limit: Limit) -> Option<&'static str> {
    match limit {
        Limit::Percent => Some("the percentage of the window"),
        Limit::Hard => Some("the hard limit"),
        Limit::Window => Some("the window, less the output reserve"),
        Limit::Input => Some("the model's input limit"),
        _ => None,
    }
}
