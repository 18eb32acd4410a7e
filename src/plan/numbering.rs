//! The numbers under which the recall tool opens messages. They stay the same across rounds.

use crate::checkpoint::Number;
use crate::plan::previous::Previous;
use crate::transcript::View;

/// How the recall tool's description starts, by which it is known among a request's tools.
pub(crate) const RECALL_OPENING: &str =
    "Searches this whole conversation, with the earlier part that a summary has replaced";

#[derive(Clone, Copy)]
pub(crate) struct Numbering<'v> {
    /// `None` where the host has no recall tool.
    view: Option<&'v View<'v>>,
    /// How many messages a host that edits its own list has moved to its archive.
    pub(crate) archived: usize,
}

impl<'v> Numbering<'v> {
    pub(crate) fn new(
        view: &'v View<'v>,
        previous: Option<&Previous>,
        has_recall: bool,
        is_handoff: bool,
    ) -> Self {
        let has_recall = !is_handoff && (has_recall || view.tools().contains(RECALL_OPENING));
        let archived = previous.and_then(|previous| previous.checkpoint.header().get(Number::Archived));
        Self {
            view: has_recall.then_some(view),
            archived: archived.and_then(|count| count.try_into().ok()).unwrap_or(0),
        }
    }

    pub(crate) fn has_recall(self) -> bool {
        self.view.is_some()
    }

    pub(crate) fn of(self, index: usize) -> Option<usize> {
        Some(self.view?.number(index).unwrap_or(self.archived.saturating_add(index)))
    }
}
