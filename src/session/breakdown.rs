use std::fmt;

use serde::Serialize;

use crate::config::setup::Setup;
use crate::forecast::Forecaster;
use crate::overflow::Forecast;
use crate::plan::previous::Previous;
use crate::transcript::{Part, View};

/// What fills the window, for a host's meter. The four parts add up to the forecast's expected size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Breakdown {
    forecast: Forecast,
    system_tokens: u64,
    tools_tokens: u64,
    checkpoint_tokens: u64,
    turns_tokens: u64,
}

impl Breakdown {
    pub(super) fn of(setup: &Setup, view: &View<'_>) -> Self {
        let forecaster = Forecaster::new(&setup.estimator, view);
        let (forecast, meter) = (forecaster.forecast(&setup.limits), forecaster.meter());
        let mut turns_tokens = forecast.expected();
        let mut take = |tokens: u64| {
            let tokens = tokens.min(turns_tokens);
            turns_tokens -= tokens;
            tokens
        };
        let checkpoint =
            Previous::find(view, &setup.sections).and_then(|found| view.messages().get(found.index));
        let system_messages = view.messages()[..view.start()].iter().flat_map(|message| message.texts());
        let system_tokens =
            take(system_messages.chain([view.system()]).map(|text| meter.expected(text)).sum());
        let tools_tokens = take(meter.expected(view.tools()));
        let texts = checkpoint.into_iter().flat_map(|message| message.parts()).flat_map(Part::read_texts);
        let checkpoint_tokens = take(texts.map(|text| meter.expected(text)).sum());
        Self { forecast, system_tokens, tools_tokens, checkpoint_tokens, turns_tokens }
    }

    /// The size of the whole request, and its limits.
    pub fn forecast(&self) -> Forecast {
        self.forecast
    }

    /// The system prompt.
    pub fn system_tokens(&self) -> u64 {
        self.system_tokens
    }

    /// The tool definitions.
    pub fn tools_tokens(&self) -> u64 {
        self.tools_tokens
    }

    /// The checkpoint in force; 0 before the first compaction.
    pub fn checkpoint_tokens(&self) -> u64 {
        self.checkpoint_tokens
    }

    /// All the rest.
    pub fn turns_tokens(&self) -> u64 {
        self.turns_tokens
    }
}

impl fmt::Display for Breakdown {
    /// One line for a status bar.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { forecast, system_tokens, tools_tokens, checkpoint_tokens, turns_tokens } = self;
        write!(
            formatter,
            "{} of {} tokens: system prompt {system_tokens}, tools {tools_tokens}, checkpoint {checkpoint_tokens}, \
             turns {turns_tokens}",
            forecast.expected(),
            forecast.threshold(),
        )
    }
}
