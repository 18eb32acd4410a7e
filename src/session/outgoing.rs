use crate::overflow::Forecast;
use crate::transcript::{Edit, Patch};
use crate::{Compaction, Error};

/// What to send for one request: the full history, under the compaction in force.
///
/// Hand it to a provider format's `project`, or make its [`edits`](Self::edits) to a copy of your own list.
#[derive(Clone, Debug)]
#[must_use]
pub struct Outgoing {
    pub(super) compaction: Option<Compaction>,
    pub(super) edits: Vec<Edit>,
    pub(super) forecast: Forecast,
    pub(super) error: Option<Error>,
}

impl Outgoing {
    /// The edits to make, in order, to a copy of the full history. There are none before the first compaction.
    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    /// The size of the request after them.
    pub fn forecast(&self) -> Forecast {
        self.forecast
    }

    /// The compaction in force: its checkpoint, its report, and the messages that it replaces.
    pub fn compaction(&self) -> Option<&Compaction> {
        self.compaction.as_ref()
    }

    /// Why a compaction that was near, due or asked for could not be made. The request still fits.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }
}

impl AsRef<Patch> for Outgoing {
    fn as_ref(&self) -> &Patch {
        patch_of(self.compaction.as_ref())
    }
}

/// The patch of a compaction, or one that changes nothing.
pub(super) fn patch_of(compaction: Option<&Compaction>) -> &Patch {
    static NONE: std::sync::LazyLock<Patch> =
        std::sync::LazyLock::new(|| Patch::new(&crate::View::default(), 0..0, Vec::new(), Vec::new()));
    compaction.map_or(&NONE, AsRef::as_ref)
}
