//! What is drawn at random: a host, its settings, and what happens in each round.

use proptest::prelude::*;
use smart_compaction::{Compactor, Config, OnFailure, RecentTurns};

use super::format::Format;
use super::history::{self, Turn};
use super::model::{self, Answer};

#[derive(Clone, Debug)]
pub(super) struct Case {
    pub(super) format: Format,
    /// Whether the host keeps its full history and projects the compaction, or splices it in.
    pub(super) projects: bool,
    pub(super) system_bytes: usize,
    pub(super) settings: Settings,
    pub(super) rounds: Vec<Round>,
}

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub(super) window: u64,
    pub(super) model_window: Option<u64>,
    pub(super) max_calls: u32,
    pub(super) is_exact: bool,
    pub(super) needs_model: bool,
    target: Option<u64>,
    keep: Option<u64>,
    recent_turns: RecentTurns,
    clears_first: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Round {
    pub(super) turns: Vec<Turn>,
    /// Once these are used up, the model answers well.
    pub(super) answers: Vec<Answer>,
    pub(super) fixed_cut: Option<prop::sample::Index>,
    pub(super) event: Event,
}

#[derive(Clone, Debug)]
pub(super) enum Event {
    None,
    /// Turns arrive while the job runs.
    Late(Vec<Turn>),
    /// The last turn is taken back once the compaction is in force.
    Undo,
    /// The tool definitions change to this size before the job.
    NewTools(usize),
    /// A shell is running.
    Shell,
    /// The job is run twice.
    Repeat,
}

/// The host's tokenizer, where it has one.
pub(crate) fn count(text: &str) -> u64 {
    text.len().div_ceil(3) as u64
}

impl Settings {
    pub(super) fn compactor(&self) -> Compactor {
        let mut config = Config::default()
            .with_window(self.window)
            .with_max_calls(self.max_calls)
            .with_recent_turns(self.recent_turns)
            .with_clear_first(self.clears_first)
            .with_on_failure(if self.needs_model { OnFailure::Error } else { OnFailure::Extract });
        config = self.model_window.into_iter().fold(config, Config::with_model_window);
        config = self.target.into_iter().fold(config, Config::with_target_tokens);
        config = self.keep.into_iter().fold(config, Config::with_keep_tokens);
        let compactor = Compactor::from_config(config).unwrap();
        if self.is_exact { compactor.with_counter(count) } else { compactor }
    }
}

prop_compose! {
    fn settings()(
        window in prop_oneof![1 => 500..3_000u64, 6 => 3_000..16_000u64],
        model_window in prop::option::of(300..8_000u64),
        max_calls in 1..8u32,
        is_exact in any::<bool>(),
        needs_model in prop::bool::weighted(0.15),
        target in prop::option::weighted(0.3, 200..8_000u64),
        keep in prop::option::weighted(0.7, prop_oneof![0..300u64, 0..3_000u64]),
        recent_turns in prop::sample::select(vec![RecentTurns::Auto, RecentTurns::Messages, RecentTurns::Text]),
        clears_first in prop::bool::weighted(0.2),
    ) -> Settings {
        Settings { window, model_window, max_calls, is_exact, needs_model, target, keep, recent_turns, clears_first }
    }
}

prop_compose! {
    fn round()(
        turns in prop::collection::vec(history::turn(), 1..10),
        answers in prop::collection::vec(model::answer(), 0..4),
        fixed_cut in prop::option::weighted(0.15, any::<prop::sample::Index>()),
        event in prop_oneof![
            Just(Event::None),
            prop::collection::vec(history::turn(), 1..3).prop_map(Event::Late),
            Just(Event::Undo),
            (0..5_000usize).prop_map(Event::NewTools),
            Just(Event::Shell),
            Just(Event::Repeat),
        ],
    ) -> Round {
        Round { turns, answers, fixed_cut, event }
    }
}

prop_compose! {
    pub(super) fn case()(
        format in prop::sample::select(Format::ALL.to_vec()),
        projects in any::<bool>(),
        system_bytes in 1..2_000usize,
        settings in settings(),
        rounds in prop::collection::vec(round(), 1..4),
    ) -> Case {
        Case { format, projects, system_bytes, settings, rounds }
    }
}
