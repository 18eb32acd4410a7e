use std::fmt;
use std::sync::Arc;

use crate::{Error, Report};

/// What a [`Session`](crate::Session) tells its listener. Every `Started` is followed by `Finished` or `Failed`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A task was handed out.
    Started,
    /// The task makes a model call.
    #[non_exhaustive]
    Call {
        /// Counted from 1 in each task.
        number: usize,
    },
    /// The task has ended well. Its summary is put in force when a compaction is due.
    Finished,
    /// A task ended without a whole summary, or a compaction could not be made. A task that was dropped, or that
    /// the session no longer needs, gives [`Error::Cancelled`].
    Failed(Error),
    /// The request cannot go until the task has ended.
    Waiting,
    /// A compaction was put in force.
    Compacted(Report),
}

#[derive(Clone, Default)]
pub(super) struct Listener(Option<Arc<dyn Fn(Event) + Send + Sync>>);

impl Listener {
    pub(super) fn new(listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listener)))
    }

    pub(super) fn tell(&self, event: Event) {
        if let Some(listener) = &self.0 {
            listener(event);
        }
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if self.0.is_some() { "Listener" } else { "None" })
    }
}

impl fmt::Display for Event {
    /// One line for a log or a status bar.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Started => formatter.write_str("summary started"),
            Self::Call { number } => write!(formatter, "summary call {number}"),
            Self::Finished => formatter.write_str("summary finished"),
            Self::Failed(error) => error.fmt(formatter),
            Self::Waiting => formatter.write_str("waiting for the summary"),
            Self::Compacted(report) => {
                write!(
                    formatter,
                    "compacted from {} to {} tokens",
                    report.tokens_before(),
                    report.tokens_after()
                )
            }
        }
    }
}
