//! Background shells and subagents that have not been seen to end.

use serde::{Deserialize, Serialize};

use super::commands::IN_BACKGROUND;
use super::{Ledger, List};
use crate::checkpoint::Entry;
use crate::render::clip::Clipper;
use crate::transcript::events::Call;

const MAX_ENTRIES: usize = 50;
const MAX_BYTES: usize = 240;
/// A notice may give only this much of an id.
const SHORT_ID_BYTES: usize = 8;
const WITHOUT_ID: &str = "without id";
const UNVERIFIED: &str = " (unverified)";

/// A background shell or a subagent that the host knows to be running.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunningWork {
    kind: Kind,
    id: String,
    description: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Shell,
    Subagent,
}

impl RunningWork {
    /// A shell, by the id that the agent uses to poll or stop it.
    pub fn shell(id: impl Into<String>, command: impl Into<String>) -> Self {
        Self { kind: Kind::Shell, id: id.into(), description: command.into() }
    }

    /// A subagent, by the id under which it will report.
    pub fn subagent(id: impl Into<String>, task: impl Into<String>) -> Self {
        Self { kind: Kind::Subagent, id: id.into(), description: task.into() }
    }

    fn entry(&self, clipper: Clipper<'_>) -> Entry {
        let kind = if self.kind == Kind::Shell { "shell" } else { "subagent" };
        let label = format!("{kind} {}", clipper.lines(&self.id, MAX_BYTES));
        Entry::new(label, clipper.lines(&self.description, MAX_BYTES))
    }
}

impl Ledger {
    /// The host's own list replaces whatever was known.
    pub(crate) fn set_running(&mut self, running: &[RunningWork], clipper: Clipper<'_>) {
        self.running = List::new(0);
        running.iter().rev().for_each(|work| self.running.add(work.entry(clipper)));
    }

    pub(super) fn start(&mut self, id: Option<&str>, call: &Call<'_>, clipper: Clipper<'_>) {
        let id = id.unwrap_or(WITHOUT_ID);
        let work = match &call.command {
            Some(command) => RunningWork::shell(id, &command.line),
            None => RunningWork::subagent(id, call.subject().unwrap_or_default()),
        };
        self.carry_running(&work.entry(clipper));
        if let Some(entry) =
            self.commands.iter_mut().next_back().filter(|entry| entry.label() == IN_BACKGROUND)
        {
            *entry = Entry::new(format!("{IN_BACKGROUND} as {}", clipper.lines(id, MAX_BYTES)), entry.text());
        }
    }

    pub(super) fn stop(&mut self, id: &str, failed: bool) {
        let ids = self.running.iter().filter_map(|entry| entry.label().split(' ').nth(1));
        let is_named = |whole: &&str| *whole == id || id.len() == SHORT_ID_BYTES && whole.starts_with(id);
        let Some(id) = ids.into_iter().find(is_named).map(str::to_owned) else { return };
        self.running.end(&id);
        let started = format!("{IN_BACKGROUND} as {id}");
        if let Some(entry) =
            self.commands.iter_mut().rev().take(10 * MAX_ENTRIES).find(|entry| entry.label() == started)
        {
            *entry = Entry::new(
                if failed { "failed in the background" } else { "ended in the background" },
                entry.text(),
            );
        }
    }

    pub(super) fn carry_running(&mut self, entry: &Entry) {
        let (label, text) = (entry.label().trim_end_matches(UNVERIFIED), entry.text());
        // Work with no id is known by its command.
        let id = label.split_once(' ').map(|(_, id)| id).filter(|id| *id != WITHOUT_ID);
        self.running.supersede(id.unwrap_or(text), Entry::new([label, UNVERIFIED].concat().trim(), text));
        self.running.evict(MAX_ENTRIES, |_| true);
    }
}
