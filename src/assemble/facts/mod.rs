//! What code carries from round to round, because a model cannot be trusted to.

mod actions;
mod commands;
mod files;
mod instructions;
pub(super) mod listing;
mod mentions;
mod names;
mod paths;
mod retained;
mod running;
pub(super) mod todos;

pub use running::RunningWork;

use crate::checkpoint::{Block, Checkpoint, Entry};
use crate::forecast::meter::Meter;
use crate::render::clip::Clipper;
use crate::render::redactor::Redactor;
use crate::tools::{Action, Step, Tools, steps};
use crate::transcript::Message;
use files::Files;
use instructions::Instructions;
use listing::Listing;
use names::Names;
use retained::Retained;
use running::Tracker;
use todos::Todos;

/// The facts of one round. Each method gives the entries that fit a budget, and the count of those left out.
#[derive(Clone, Debug)]
pub(crate) struct Facts {
    instructions: Instructions,
    pub(super) todos: Todos,
    actions: Listing,
    read: Files,
    changed: Files,
    commands: Listing,
    running: Listing,
    retained: Retained,
    names: Names,
    /// Whether tools were called, and none of them was understood.
    pub(crate) lacks_tool_rules: bool,
}

impl Facts {
    /// `messages` are being summarised, and `kept` follow them. `running` is the host's list, if it has one.
    pub(crate) fn gather(
        messages: &[Message],
        kept: &[Message],
        previous: Option<&Checkpoint>,
        tools: &Tools,
        running: Option<&[RunningWork]>,
        redactor: &Redactor,
    ) -> Self {
        let (old_steps, kept_steps) = (steps(messages), steps(kept));
        let (calls, kept_calls) = (with_actions(&old_steps, tools), with_actions(&kept_steps, tools));
        let (read, changed) = files::gather(&calls, previous, redactor);
        let running = running.map_or_else(
            || {
                let mut tracker = Tracker::new(previous);
                tracker.follow(messages, &old_steps, tools);
                tracker.follow(kept, &kept_steps, tools);
                tracker.listing(redactor)
            },
            |running| running::given(running, redactor),
        );
        let open_tasks = previous
            .into_iter()
            .flat_map(|old| old.entries(Block::Instructions))
            .find(|entry| entry.label() == instructions::TASKS);
        let prose = previous.map_or(&[][..], |previous| previous.summary().bodies());
        let todos =
            Todos::gather(open_tasks.map(Entry::text), prose, &old_steps, tools, &Clipper::new(redactor, 0));
        Self {
            instructions: Instructions::gather(
                (messages, &old_steps),
                kept,
                previous,
                &todos,
                tools,
                redactor,
            ),
            actions: actions::gather(&old_steps, previous, tools, redactor),
            todos,
            lacks_tool_rules: !calls.is_empty()
                && calls.iter().all(|(_, action)| *action == Action::default()),
            read,
            changed,
            commands: commands::gather(&calls, previous, tools, redactor),
            running,
            retained: Retained::gather(messages, previous, redactor),
            names: Names::gather((messages, &calls), (kept, &kept_calls), previous, redactor),
        }
    }

    /// For a host that loads its instructions again after its own summary.
    pub(crate) fn drop_loaded_instructions(&mut self) {
        self.instructions.drop_loaded();
    }

    /// Instructions, actions, files, commands or running work; any other block is empty.
    pub(crate) fn block(&self, block: Block, budget_tokens: u64, meter: &Meter) -> (Vec<Entry>, u64) {
        match block {
            Block::Instructions => self.instructions.fit(budget_tokens, meter),
            Block::Actions => self.actions.fit(block, budget_tokens, meter),
            Block::ReadFiles => self.read.fit(budget_tokens, meter),
            Block::ChangedFiles => self.changed.fit(budget_tokens, meter),
            Block::Commands => self.commands.fit(block, budget_tokens, meter),
            Block::Running => self.running.fit(block, budget_tokens, meter),
            _ => (Vec::new(), 0),
        }
    }

    /// The identifiers that `summary` dropped. `words` are the user's words that the checkpoint holds.
    pub(crate) fn identifiers(
        &self,
        summary: &str,
        words: &[Entry],
        budget_tokens: u64,
        meter: &Meter,
    ) -> (Vec<Entry>, u64) {
        self.retained.fit(summary, words, budget_tokens, meter)
    }

    /// The working names that neither `already_shown` nor the kept turns hold.
    pub(crate) fn names(&self, already_shown: &str, budget_tokens: u64, meter: &Meter) -> (Vec<Entry>, u64) {
        self.names.fit(already_shown, budget_tokens, meter)
    }

    /// The changed files, the most recent first.
    #[cfg(feature = "worktree")]
    pub(crate) fn touched(&self) -> Vec<String> {
        self.changed.paths().to_vec()
    }
}

fn with_actions<'m>(steps: &[Step<'m>], tools: &Tools) -> Vec<(Step<'m>, Action)> {
    steps.iter().map(|step| (*step, tools.action(step.name, &step.parsed()))).collect()
}
