//! Calls that no rule describes, and that may have had any effect. Equal calls all stay, since each had its own.

use super::Ledger;
use crate::checkpoint::Entry;
use crate::render::clip::Clipper;
use crate::transcript::events::Call;

const MAX_ENTRIES: usize = 200;
const MAX_ARGUMENTS_BYTES: usize = 300;
const MAX_RESULT_BYTES: usize = 160;

/// Nothing but its own text says whether such a call succeeded, so that is quoted.
pub(super) fn entry(call: &Call<'_>, clipper: Clipper<'_>) -> Entry {
    let text = clipper.with_arguments(call, MAX_ARGUMENTS_BYTES);
    let Some(result) = call.returned() else { return Entry::new("no result", text) };
    let label = if call.failed() { "failed" } else { "returned" };
    Entry::new(label, format!("{text}\n=> {}", clipper.lines(result, MAX_RESULT_BYTES)))
}

impl Ledger {
    pub(super) fn close_actions(&mut self) {
        let others = self.actions.iter().filter(|entry| !Self::seems_to_look(entry)).count();
        self.actions.evict(MAX_ENTRIES.saturating_sub(others), Self::seems_to_look);
        self.actions.evict(MAX_ENTRIES, |_| true);
    }

    /// Whether an action's name opens like that of a lookup. Such an action gives way first.
    pub(crate) fn seems_to_look(action: &Entry) -> bool {
        const VERBS: [&str; 10] =
            ["get", "list", "search", "read", "fetch", "find", "lookup", "view", "show", "think"];
        let name = action.text().split([' ', '\n']).next().unwrap_or_default();
        let name = name.rsplit("__").next().and_then(|name| name.rsplit('.').next()).unwrap_or(name);
        let goes_on = |rest: &str| rest.starts_with(char::is_lowercase);
        VERBS.iter().any(|verb| name.strip_prefix(verb).is_some_and(|rest| !goes_on(rest)))
    }
}
