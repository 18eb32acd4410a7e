use super::settings::Settings;
use crate::checkpoint::{Prompts, Sections};
use crate::forecast::Forecaster;
use crate::overflow::{Estimator, Forecast, Limits};
use crate::tools::Tools;
use crate::transcript::View;

/// The settings, with what is built from them. Every stage may read this.
#[derive(Clone, Debug)]
pub(crate) struct Setup {
    pub(crate) config: Settings,
    pub(crate) limits: Limits,
    pub(crate) estimator: Estimator,
    pub(crate) sections: Sections,
    pub(crate) prompts: Prompts,
    pub(crate) tools: Tools,
}

impl Setup {
    pub(crate) fn new(config: Settings, sections: Sections) -> Self {
        let (limits, estimator, prompts) = (config.limits(), config.estimator(), config.prompts());
        Self { tools: Tools::new(&config.tool_rules), config, limits, estimator, sections, prompts }
    }

    pub(crate) fn forecast(&self, view: &View<'_>) -> Forecast {
        Forecaster::new(&self.estimator, view).forecast(&self.limits)
    }

    /// What the kept turns of a fixed cut are trimmed to; zero where they are not.
    pub(crate) fn trimmed_tokens(&self) -> u64 {
        self.config.max_recent_tokens.min(self.limits.threshold().div_ceil(3))
    }
}
