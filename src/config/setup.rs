use super::settings::Settings;
use crate::checkpoint::{Checkpoint, Marks, Number, Prompts, Sections};
use crate::forecast::Forecaster;
use crate::overflow::{Estimator, Forecast, Limits};
use crate::transcript::events::Reader;
use crate::transcript::{Agent, View};

/// The settings, with what is built from them. Every stage may read this.
#[derive(Clone, Debug)]
pub(crate) struct Setup {
    pub(crate) config: Settings,
    pub(crate) limits: Limits,
    pub(crate) estimator: Estimator,
    pub(crate) sections: Sections,
    pub(crate) prompts: Prompts,
}

impl Setup {
    pub(crate) fn new(config: Settings, sections: Sections) -> Self {
        let (limits, estimator, prompts) = (config.limits(), config.estimator(), config.prompts());
        Self { config, limits, estimator, sections, prompts }
    }

    /// The reader for a view. Its marks may have gone with the removed turns, so a checkpoint remembers the agent.
    pub(crate) fn reader(&self, view: &View<'_>, previous: Option<&Checkpoint>) -> Reader {
        let number = previous.and_then(|previous| previous.header().get(Number::Agent));
        let recognised = || Reader::of(view, Agent::all().find(|agent| Some(agent_number(*agent)) == number));
        let reader =
            self.config.agent.as_deref().and_then(Agent::named).map_or_else(recognised, Reader::named);
        let Settings { tool_rules, host_text, injected_prefixes, .. } = &self.config;
        reader.with_rules(tool_rules.clone(), host_text.clone(), injected_prefixes.clone())
    }

    pub(crate) fn forecast(&self, view: &View<'_>) -> Forecast {
        Forecaster::new(&self.estimator, view).forecast(&self.limits)
    }

    /// What the kept turns of a fixed cut are trimmed to; zero where they are not.
    pub(crate) fn trimmed_tokens(&self) -> u64 {
        self.config.max_recent_tokens.min(self.limits.threshold().div_ceil(3))
    }
}

/// A checkpoint's first line holds only numbers.
pub(crate) fn agent_number(agent: Agent) -> u64 {
    Marks::number(agent.name()).into()
}
