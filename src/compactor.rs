use std::borrow::Cow;

use crate::checkpoint::Sections;
use crate::config::settings::Settings;
use crate::config::setup::Setup;
use crate::job::writer::Writer;
use crate::overflow::{Estimator, Forecast, Limits};
use crate::plan::outline::Outline;
use crate::plan::trim;
use crate::transcript::View;
use crate::{Config, Error, Job, JobOptions};

/// Decides when a conversation is due, and starts the jobs that compact it.
///
/// It holds settings and no state, so one serves any number of conversations.
#[derive(Clone, Debug)]
pub struct Compactor(pub(crate) Setup);

impl Compactor {
    /// A compactor for a model with these limits, and default settings. Limits that cannot work are an
    /// error from [`job`](Self::job).
    pub fn new(limits: Limits) -> Self {
        Self(Setup { limits, ..Setup::new(Settings::default(), Sections::default()) })
    }

    /// A compactor with these settings.
    ///
    /// # Errors
    /// If a setting has a bad value; the error names it.
    pub fn from_config(config: Config) -> Result<Self, Error> {
        let Config(config) = config;
        config.validate()?;
        let sections = config.sections()?;
        Ok(Self(Setup::new(config, sections)))
    }

    /// Counts tokens with the host's tokenizer instead of estimating them.
    #[must_use]
    pub fn with_counter(self, count: impl Fn(&str) -> u64 + Send + Sync + 'static) -> Self {
        Self(Setup { estimator: Estimator::exact(count), ..self.0 })
    }

    /// The same compactor for a model with other limits. It is cheap enough to make for each request.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self(Setup { limits, ..self.0 })
    }

    /// The limits that it works to.
    pub fn limits(&self) -> Limits {
        self.0.limits
    }

    /// Predicts the size of this request, and whether to compact before sending it.
    pub fn forecast(&self, view: &View<'_>) -> Forecast {
        self.0.forecast(view)
    }

    /// Starts a compaction, due or not.
    ///
    /// # Errors
    /// [`Error::NothingToCompact`] for a short history, and [`Error::NoRoom`] where no compaction could fit.
    /// Both come before any model call.
    pub fn job<'v>(&self, view: &View<'v>) -> Result<Job<'v>, Error> {
        self.job_with(view, JobOptions::new())
    }

    /// Starts a compaction, with what the host knows beyond the messages.
    ///
    /// # Errors
    /// As [`job`](Self::job), and where an option does not suit the history.
    pub fn job_with<'v>(&self, view: &View<'v>, options: JobOptions) -> Result<Job<'v>, Error> {
        Job::new(&self.0, view, options)
    }

    /// What fills the history, in its order: for a host that shows where the room has gone.
    pub fn items(&self, view: &View<'_>) -> Vec<crate::Item> {
        crate::items::of(&self.0, view)
    }

    /// What code carries, and no prose: the user's words, the plan and open tasks, actions, files, commands, running
    /// work and git state, within the target. It is for a host that cannot replace its own summary, but can add to it.
    ///
    /// # Errors
    /// [`Error::NothingToCompact`] for an empty history, and [`Error::NoRoom`] for a target that is too small.
    pub fn carried(&self, view: &View<'_>, options: JobOptions) -> Result<String, Error> {
        let options = options.for_handoff().with_fixed_cut(view.messages().len());
        Writer::new(&self.0, view, Outline::new(&self.0, view, &options.terms)?, options).into_blocks()
    }

    /// For a host that [fixes the cut](JobOptions::with_fixed_cut) and sends the kept turns as text:
    /// shortens that text to the recent limit, newest turns first, if `checkpoint` covers it. In a small
    /// window the limit is a third of the threshold, so that a history just compacted is not due again.
    pub fn trim_recent<'t>(&self, checkpoint: &str, recent: &'t str) -> Cow<'t, str> {
        trim::recent(checkpoint, recent, self.0.trimmed_tokens(), &self.0.estimator)
    }
}
