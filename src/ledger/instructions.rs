//! What the host sent once and will not send again, and the plan that the user approved.

use super::Ledger;
use crate::checkpoint::{Block, Checkpoint, Entry};
use crate::render::clip::Clipper;
use crate::transcript::Meaning;
use crate::transcript::events::Fact;

const PROJECT: &str = "project instructions";
const SYSTEM: &str = "system";
const SKILL: &str = "skill";
const REMINDER: &str = "host's reminder";
const MODE: &str = "mode";
const GOAL: &str = "goal";
const PROPOSED: &str = "proposed plan, not known to be approved";
const APPROVED: &str = "approved plan";
pub(super) const TASKS: &str = "open tasks";
/// Ends the label once the turn has ended and the user has asked for something more.
pub(super) const AGED: &str = " of an earlier request";
/// The most entries of each kind. Beyond that the oldest are evicted.
const MOST: [(&str, usize); 4] = [(PROJECT, 16), (SYSTEM, 8), (SKILL, 4), (REMINDER, 8)];

impl Ledger {
    pub(super) fn carry_instructions(&mut self, seed: &Checkpoint) {
        // Earlier releases kept system messages among the notes.
        let system = seed.entries(Block::Notes).iter().filter(|entry| entry.label() == SYSTEM);
        for entry in system.chain(seed.entries(Block::Instructions)) {
            match entry.label() {
                label if label.starts_with(TASKS) => self.tasks.carry(entry.text(), label.ends_with(AGED)),
                "for the open request" => self.load(REMINDER, entry.text().to_owned()),
                label => self.load(label, entry.text().to_owned()),
            }
        }
        self.tasks.carry_from_prose(seed.summary());
    }

    /// Where the fact stands in a message that stays, it only takes the place of its older version.
    pub(super) fn instruct(&mut self, fact: &Fact<'_>, is_removed: bool, clipper: Clipper<'_>) {
        let (label, text) = match fact {
            Fact::Host(Meaning::Standing, text) => (PROJECT.to_owned(), *text),
            Fact::Host(Meaning::Skill, text) => (SKILL.to_owned(), *text),
            Fact::Host(Meaning::Reminder, text) => (REMINDER.to_owned(), *text),
            Fact::Host(Meaning::Goal, text) => (GOAL.to_owned(), *text),
            Fact::Host(Meaning::Mode, text) => (MODE.to_owned(), *text),
            Fact::Host(Meaning::ModeEnd, _) => return drop(self.instructions.end(MODE)),
            Fact::System(text) => (SYSTEM.to_owned(), *text),
            Fact::Loaded(name, text) => (format!("{SKILL} {}", clipper.line(name, 80)), *text),
            Fact::PlanProposed(plan) => (PROPOSED.to_owned(), *plan),
            Fact::PlanApproved(plan) => {
                self.instructions.end(MODE);
                let Some(plan) = plan else {
                    let proposed = self.instructions.end(PROPOSED);
                    return proposed.into_iter().for_each(|plan| self.load(APPROVED, plan.text().to_owned()));
                };
                (APPROVED.to_owned(), plan.as_str())
            }
            _ => return,
        };
        let text = clipper.whole(text.trim());
        match is_removed && !text.is_empty() {
            true => self.load(&label, text),
            false => drop(self.instructions.end(key(&label, &text))),
        }
    }

    fn load(&mut self, label: &str, text: String) {
        self.instructions.supersede(key(label, &text), Entry::new(label, text.as_str()));
    }

    /// What came with a request that has had its reply may be finished, and must not read as live work.
    pub(super) fn age_instructions(&mut self) {
        self.evict_instructions();
        let ages =
            |label: &str| ![PROJECT, SYSTEM, MODE, PROPOSED].contains(&label) && !label.ends_with(AGED);
        for entry in self.instructions.iter_mut().filter(|entry| ages(entry.label())) {
            *entry = Entry::new([entry.label(), AGED].concat(), entry.text());
        }
        self.tasks.is_aged = true;
    }

    pub(super) fn close_instructions(&mut self, staying: &[&str]) {
        staying.iter().for_each(|text| drop(self.instructions.end(text.trim())));
        self.evict_instructions();
        if let Some(open) = self.tasks.open() {
            self.instructions.add(open);
        }
    }

    fn evict_instructions(&mut self) {
        for (kind, most) in MOST {
            self.instructions.evict(most, |entry| entry.label().starts_with(kind));
        }
    }

    /// For a host that loads its instructions again after its own summary.
    pub(crate) fn drop_loaded_instructions(&mut self) {
        let is_loaded =
            |entry: &&Entry| ![APPROVED, PROPOSED, TASKS].iter().any(|kind| entry.label().starts_with(kind));
        for entry in self.instructions.iter().filter(is_loaded).cloned().collect::<Vec<_>>() {
            self.instructions.end(key(entry.label(), entry.text()));
        }
    }
}

/// Two entries with one key are versions of one text. A first line with a path names the file that it came from.
fn key<'t>(label: &'t str, text: &'t str) -> &'t str {
    match label.trim_end_matches(AGED) {
        PROJECT | SKILL => text.lines().next().filter(|line| line.contains('/')).unwrap_or(text),
        SYSTEM | REMINDER => text,
        only_one => only_one,
    }
}

/// An entry's claim on a short budget.
pub(crate) fn weight(entry: &Entry) -> u32 {
    match entry.label() {
        label if label.ends_with(AGED) => 1,
        label if label.starts_with(SKILL) || label == SYSTEM => 2,
        PROJECT => 4,
        _ => 8,
    }
}
