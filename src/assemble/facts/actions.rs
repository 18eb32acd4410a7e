//! Calls of tools that we do not know, which may have had an effect.

use super::listing::{Listing, one_line};
use crate::checkpoint::{Block, Checkpoint, Entry};
use crate::render;
use crate::render::redactor::Redactor;
use crate::tools::{Step, Tools};

const MAX_ENTRIES: usize = 200;
const MAX_ARGUMENTS_BYTES: usize = 300;
const MAX_RESULT_BYTES: usize = 160;

/// The newest first. Equal calls all stay, since each had its effect.
pub(super) fn gather(
    steps: &[Step],
    previous: Option<&Checkpoint>,
    tools: &Tools,
    redactor: &Redactor,
) -> Listing {
    let actions = || steps.iter().rev().filter(|step| tools.may_have_effect(step.name));
    let carried = previous.map_or(&[][..], |previous| previous.entries(Block::Actions));
    let new = actions().map(|step| entry(step, redactor));
    let entries: Vec<Entry> = new.chain(carried.iter().cloned()).take(MAX_ENTRIES).collect();
    let omitted = (actions().count() + carried.len() - entries.len()) as u64;
    Listing::new(
        entries,
        previous.map_or(0, |previous| previous.omitted(Block::Actions)).saturating_add(omitted),
    )
}

fn entry(step: &Step, redactor: &Redactor) -> Entry {
    let arguments =
        render::arguments::shorten(&step.parsed(), MAX_ARGUMENTS_BYTES / 3, MAX_ARGUMENTS_BYTES, redactor);
    let call = one_line(&format!("{} {arguments}", step.name), MAX_ARGUMENTS_BYTES + 80);
    match step.result {
        None => Entry::new("no result", call),
        Some(result) => {
            let result = one_line(&redactor.apply(result), MAX_RESULT_BYTES);
            Entry::new(if step.failed { "failed" } else { "ok" }, format!("{call}\n=> {result}"))
        }
    }
}
