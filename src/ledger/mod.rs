//! What code carries from round to round: the last checkpoint's entries, with the events since then folded in.

mod actions;
mod commands;
mod files;
mod history;
mod instructions;
mod list;
mod paths;
mod running;
mod tasks;
mod words;

use std::collections::HashSet;

pub(crate) use commands::command_key;
pub(crate) use history::History;
pub(crate) use instructions::weight;
use list::List;
pub use running::RunningWork;
pub(crate) use tasks::Tasks;
pub(crate) use words::{SMALL_TALK_BYTES, Word};

use crate::checkpoint::{Block, Checkpoint, Entry, Marks};
use crate::render::clip::Clipper;
use crate::transcript::Meaning;
use crate::transcript::events::{Call, Event, Fact};

pub(crate) struct Ledger {
    pub(crate) words: List<Word>,
    pub(crate) pinned: List<Entry>,
    pub(crate) instructions: List<Entry>,
    pub(crate) tasks: Tasks,
    pub(crate) actions: List<Entry>,
    pub(crate) read: List<Entry>,
    pub(crate) changed: List<Entry>,
    pub(crate) commands: List<Entry>,
    pub(crate) running: List<Entry>,
    /// The agent has handed the turn back, and the user has not spoken since.
    is_users_turn: bool,
}

impl Ledger {
    /// The ledger of `seed`, after the events of `history`.
    pub(crate) fn new(seed: Option<&Checkpoint>, history: &History<'_>, clipper: Clipper<'_>) -> Self {
        let entries = |block| seed.map_or(&[][..], |seed| seed.entries(block));
        let omitted = |block| seed.map_or(0, |seed| seed.omitted(block));
        let list = |block| List::new(omitted(block));
        let mut ledger = Self {
            words: List::new(omitted(Block::UserWords)),
            pinned: list(Block::Pinned),
            instructions: list(Block::Instructions),
            tasks: Tasks::default(),
            actions: list(Block::Actions),
            read: list(Block::ReadFiles),
            changed: list(Block::ChangedFiles),
            commands: list(Block::Commands),
            running: list(Block::Running),
            is_users_turn: false,
        };
        ledger.carry_words(entries(Block::UserWords), clipper);
        entries(Block::Pinned).iter().for_each(|entry| ledger.pinned.supersede(entry.text(), entry.clone()));
        seed.into_iter().for_each(|seed| ledger.carry_instructions(seed));
        entries(Block::Actions).iter().rev().for_each(|entry| ledger.actions.add(entry.clone()));
        ledger.carry_files(entries(Block::ReadFiles), entries(Block::ChangedFiles), clipper);
        entries(Block::Commands).iter().rev().for_each(|entry| ledger.add_command(entry.clone(), ""));
        entries(Block::Running).iter().rev().for_each(|entry| ledger.carry_running(entry));

        for events in history.events.chunk_by(|a, b| a.message == b.message) {
            ledger.fold(events, history, clipper);
        }
        ledger.close_instructions(&history.staying);
        ledger.close_files();
        ledger.close_commands();
        ledger.close_actions();
        ledger
    }

    /// Adds the events of one message. Those of a message that stays only bring what is carried up to date.
    fn fold(&mut self, events: &[Event<'_>], history: &History<'_>, clipper: Clipper<'_>) {
        let Some(index) = events.first().map(|event| event.message) else { return };
        let (message, is_removed) = (history.messages[index], index < history.removed);
        if message.is_pinned() && index < history.quoted {
            let text = message.texts().collect::<Vec<_>>().join("\n");
            self.pinned.supersede(&text, Entry::new("", text.as_str()));
        }
        let mut call: Option<&Call<'_>> = None;
        for Event { fact, .. } in events {
            match fact {
                Fact::Said(_) if std::mem::take(&mut self.is_users_turn) => self.age_instructions(),
                Fact::TurnEnded => self.end_turn(),
                Fact::Host(Meaning::Interruption, text) if !text.is_empty() => self.interrupt(),
                Fact::Called(called) => {
                    call = Some(called);
                    if is_removed {
                        self.add_call(called, clipper);
                    }
                }
                Fact::Started(id) => {
                    call.into_iter().for_each(|call| self.start(id.as_deref(), call, clipper))
                }
                Fact::Stopped(id, failed) => self.stop(id, *failed),
                Fact::Tasks(tasks, is_whole) => self.tasks.update(tasks, *is_whole, clipper),
                _ if !message.is_pinned() => {
                    self.instruct(fact, is_removed && history.takes(message), clipper)
                }
                _ => {}
            }
        }
        if index < history.quoted && !message.is_pinned() {
            self.add_words(events, history, clipper);
        }
        if events.last().is_some_and(|last| matches!(last.fact, Fact::Host(Meaning::Interruption, ""))) {
            self.interrupt();
        }
    }

    fn add_call(&mut self, call: &Call<'_>, clipper: Clipper<'_>) {
        self.add_files(call, clipper);
        if let Some((entry, command)) = commands::entry(call, clipper).zip(call.command.as_ref()) {
            self.add_command(entry, &command.line);
        }
        if call.purpose.is_none() && !call.name.is_empty() {
            self.actions.add(actions::entry(call, clipper));
        }
    }

    /// The list behind a block, where that is one of plain entries.
    pub(crate) fn list(&self, block: Block) -> Option<&List<Entry>> {
        Some(match block {
            Block::Pinned => &self.pinned,
            Block::Instructions => &self.instructions,
            Block::Actions => &self.actions,
            Block::ReadFiles => &self.read,
            Block::ChangedFiles => &self.changed,
            Block::Commands => &self.commands,
            Block::Running => &self.running,
            _ => return None,
        })
    }

    /// How many entries a block has before any budget applies, and how many were evicted already.
    pub(crate) fn counts(&self, block: Block) -> (usize, u64) {
        match self.list(block) {
            Some(list) => (list.iter().count(), list.omitted()),
            None if block == Block::UserWords => (self.words.iter().count(), self.words.omitted()),
            None => (0, 0),
        }
    }

    /// Ranks the messages that the summariser pointed at. A number that is no message's does nothing.
    pub(crate) fn mark(&mut self, marks: &Marks) {
        for word in self.words.iter_mut() {
            word.binds = marks.binds(word.number, word.binds);
        }
    }

    /// Takes each list that was built from the original messages, and so has what earlier rounds evicted. A list
    /// stays where the originals lack some of it: the host may have given only a part, or blanked old results.
    pub(crate) fn restore(&mut self, mut whole: Self) {
        let texts: Vec<_> = whole.words.iter().map(|word| word.text.as_str()).collect();
        if let Some(found) = originals(self.words.iter().map(|word| word.text.as_str()), &texts) {
            let bound = self.words.iter().zip(found).filter(|(word, _)| word.binds);
            let bound: HashSet<_> = bound.map(|(_, original)| Marks::number(original)).collect();
            whole.words.iter_mut().for_each(|word| word.binds = bound.contains(&Marks::number(&word.text)));
            self.words = whole.words;
        }
        for (own, whole) in [
            (&mut self.instructions, whole.instructions),
            (&mut self.actions, whole.actions),
            (&mut self.read, whole.read),
            (&mut self.changed, whole.changed),
            (&mut self.commands, whole.commands),
            (&mut self.running, whole.running),
        ] {
            if originals(own.iter().map(Entry::text), &whole.iter().map(Entry::text).collect::<Vec<_>>())
                .is_some()
            {
                *own = whole;
            }
        }
    }
}

/// The original of each text, which may have been shortened; `None` if one has none.
fn originals<'t, 'o>(texts: impl Iterator<Item = &'t str>, originals: &[&'o str]) -> Option<Vec<&'o str>> {
    let whole: HashSet<&str> = originals.iter().copied().collect();
    let is_gap = |line: &str| line == "[…]" || line.ends_with("omitted]");
    let shortened = |text: &str| {
        let holds = |original: &&str| text.lines().all(|line| is_gap(line) || original.contains(line));
        originals.iter().copied().find(holds)
    };
    texts.map(|text| whole.get(text).copied().or_else(|| shortened(text))).collect()
}
