use std::borrow::Cow;

use crate::checkpoint::{Prompts, Sections};
use crate::config::settings::Settings;
use crate::forecast::{Correction, History};
use crate::overflow::{Estimator, Forecast, Limits};
use crate::plan::trim;
use crate::tools::Tools;
use crate::transcript::View;
use crate::{Config, Error, Job, JobOptions, forecast};

/// Decides when a conversation is due, and starts the jobs that compact it.
///
/// It holds settings and no state, so one serves any number of conversations.
#[derive(Clone, Debug)]
pub struct Compactor {
    pub(crate) config: Settings,
    pub(crate) limits: Limits,
    pub(crate) estimator: Estimator,
    pub(crate) sections: Sections,
    pub(crate) prompts: Prompts,
    pub(crate) tools: Tools,
}

impl Compactor {
    /// A compactor for a model with these limits, and default settings. Limits that cannot work are an
    /// error from [`job`](Self::job).
    pub fn new(limits: Limits) -> Self {
        Self {
            config: Settings::default(),
            limits,
            estimator: Estimator::default(),
            sections: Sections::default(),
            prompts: Prompts::default(),
            tools: Tools::new(&[]),
        }
    }

    /// A compactor with these settings.
    ///
    /// # Errors
    /// If a setting has a bad value; the error names it.
    pub fn from_config(config: Config) -> Result<Self, Error> {
        let Config(config) = config;
        config.validate()?;
        Ok(Self {
            limits: config.limits(),
            estimator: config.estimator(),
            sections: config.sections()?,
            prompts: config.prompts(),
            tools: Tools::new(&config.tool_rules),
            config,
        })
    }

    /// Counts tokens with the host's tokenizer instead of estimating them.
    #[must_use]
    pub fn with_counter(self, count: impl Fn(&str) -> u64 + Send + Sync + 'static) -> Self {
        Self { estimator: Estimator::exact(count), ..self }
    }

    /// Predicts the size of this request, and whether to compact before sending it.
    pub fn forecast(&self, view: &View<'_>) -> Forecast {
        let history = History::new(&self.estimator, view);
        forecast::forecast(&self.limits, &history, &Correction::learn(&history))
    }

    /// Starts a compaction, due or not.
    ///
    /// # Errors
    /// [`Error::NothingToCompact`] for a short history, and [`Error::NoRoom`] where no compaction could fit.
    /// Both come before any model call.
    pub fn job<'v>(&'v self, view: &'v View<'v>) -> Result<Job<'v>, Error> {
        self.job_with(view, JobOptions::new())
    }

    /// Starts a compaction, with what the host knows beyond the messages.
    ///
    /// # Errors
    /// As [`job`](Self::job), and where an option does not suit the history.
    pub fn job_with<'v>(&'v self, view: &'v View<'v>, options: JobOptions) -> Result<Job<'v>, Error> {
        self.limits.validate()?;
        Job::new(self, view, options)
    }

    /// For a host that [fixes the cut](JobOptions::with_fixed_cut) and sends the kept turns as text:
    /// shortens that text to the recent limit, newest turns first, if `checkpoint` covers it. In a small
    /// window the limit is a third of the threshold, so that a history just compacted is not due again.
    pub fn trim_recent<'t>(&self, checkpoint: &str, recent: &'t str) -> Cow<'t, str> {
        trim::recent(checkpoint, recent, self.trimmed_tokens(), &self.estimator)
    }

    /// What the kept turns of a fixed cut are trimmed to; zero where they are not.
    pub(crate) fn trimmed_tokens(&self) -> u64 {
        self.config.max_recent_tokens.min(self.limits.threshold().div_ceil(3))
    }
}
