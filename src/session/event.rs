use std::fmt;
use std::sync::Arc;

use serde::ser::{Serialize, SerializeMap, Serializer};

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

impl Serialize for Event {
    /// An object with a `type` and a `message`, and the `report` of a compaction.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let kind = match self {
            Self::Started => "started",
            Self::Call { .. } => "call",
            Self::Finished => "finished",
            Self::Failed(_) => "failed",
            Self::Waiting => "waiting",
            Self::Compacted(_) => "compacted",
        };
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("type", kind)?;
        fields.serialize_entry("message", &self.to_string())?;
        if let Self::Compacted(report) = self {
            fields.serialize_entry("report", report)?;
        }
        fields.end()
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
