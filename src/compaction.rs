use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Report;
use crate::transcript::{self, Edit, Patch, View};

/// The result of a job: edits to the history, the checkpoint that they insert, and a report.
///
/// Hand it to a format's `apply`, follow its [`edits`](Self::edits) yourself, or store it and
/// [project](View::project) it onto every request. A serialised compaction opens in every later release.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Compaction {
    version: Version,
    patch: Patch,
    report: Report,
}

impl Compaction {
    pub(crate) fn new(patch: Patch, report: Report) -> Self {
        Self { version: Version, patch, report }
    }

    /// The checkpoint's text; empty for a clearing that inserts none.
    pub fn checkpoint(&self) -> &str {
        self.patch.inserted_text().unwrap_or_default()
    }

    /// The edits to make, once and in order, to the list that `view` shows. The list may have grown since
    /// the job began.
    ///
    /// # Errors
    /// If a message that the compaction replaces or edits has changed.
    pub fn edits(&self, view: &View<'_>) -> Result<Vec<Edit>, transcript::Error> {
        view.edits(self)
    }

    /// The edits to make to a copy of the full history, for every request.
    ///
    /// # Errors
    /// If a message that the compaction replaces has changed.
    pub fn projected_edits(&self, view: &View<'_>) -> Result<Vec<Edit>, transcript::Error> {
        Ok(view.clone().project(self)?.projected_edits())
    }

    /// What was done, and what it cost.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The indices of the messages that the checkpoint replaces.
    pub fn replaced(&self) -> Range<usize> {
        self.patch.replaced()
    }

    pub(crate) fn with_patch(&self, patch: Patch) -> Self {
        Self::new(patch, self.report.clone())
    }

    pub(crate) fn report_mut(&mut self) -> &mut Report {
        &mut self.report
    }
}

impl AsRef<Patch> for Compaction {
    fn as_ref(&self) -> &Patch {
        &self.patch
    }
}

/// The version of a stored compaction or session, which refuses to load from a later release.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(crate) struct Version;

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
        1
    }
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        let known = u32::from(Self);
        (version == known).then_some(Self).ok_or_else(|| {
            format!("the stored value has format version {version}, and this release reads {known}")
        })
    }
}
