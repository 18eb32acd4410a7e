//! Remarks on the checkpoint, and the system messages that stood among the removed turns.

use std::collections::HashSet;

use crate::checkpoint::{Block, Entry};
use crate::plan::Plan;
use crate::plan::budget;
use crate::render::redactor::Redactor;
use crate::shares;
use crate::transcript::{Message, Role};

const NO_MODEL: &str = "No model wrote this summary: it was extracted from the history.";
const RECALL: &str =
    "The `recall` tool searches and opens the removed messages. Use it before you redo work or ask again.";
/// Codex sends these again after each compaction.
const SENT_AGAIN: [&str; 4] =
    ["instructions>", "<collaboration_mode>", "<model_switch>", "<personality_spec>"];
const SYSTEM: &str = "system";
const MIN_SYSTEM_TOKENS: u64 = 30;

/// Which remarks hold.
#[derive(Clone, Copy)]
pub(crate) struct Remarks {
    pub(crate) no_model: bool,
    pub(crate) recall: bool,
}

/// The remarks, then the latest system messages that fit their share of `tokens`.
pub(crate) fn block(
    plan: &Plan<'_>,
    remarks: Remarks,
    redactor: &Redactor,
    tokens: u64,
) -> (Vec<Entry>, u64) {
    let meter = &plan.meter;
    let cost = |entry: &Entry| meter.text(&Block::Notes.render_entry(entry));
    let remarks = [(remarks.no_model, NO_MODEL), (remarks.recall, RECALL)];
    let mut entries: Vec<_> =
        remarks.iter().filter(|(holds, _)| *holds).map(|(_, text)| Entry::new("", *text)).collect();
    let used = entries.iter().map(cost).sum();
    if used > tokens {
        return (Vec::new(), 0);
    }
    if plan.terms.is_handoff {
        return (entries, 0);
    }
    let mut left = shares::NOTES.of(tokens).saturating_sub(used);

    let carried = plan.previous_checkpoint().into_iter().flat_map(|previous| previous.entries(Block::Notes));
    let carried = carried.filter(|entry| entry.label() == SYSTEM).map(Entry::text);
    let new = plan
        .removed
        .iter()
        .filter(|message| message.role() == Role::System && !message.is_pinned() && !message.is_standing());
    let texts: Vec<&str> = carried.chain(new.flat_map(Message::texts)).collect();
    let staying = plan.view.messages()[..plan.view.start()].iter().chain(plan.kept_messages());
    let staying = staying.filter(|message| message.role() == Role::System).flat_map(Message::texts);
    let (first, mut omitted, mut seen) =
        (entries.len(), 0, staying.chain([plan.view.system()]).collect::<HashSet<_>>());
    let is_sent_again = |text: &str| {
        let tag = text.trim_start().split_inclusive('>').next().filter(|tag| tag.starts_with('<'));
        tag.is_some_and(|tag| SENT_AGAIN.iter().any(|end| tag.ends_with(end)))
    };
    for text in texts
        .into_iter()
        .rev()
        .filter(|text| seen.insert(*text) && !text.trim().is_empty() && !is_sent_again(text))
    {
        let short = (left >= MIN_SYSTEM_TOKENS)
            .then(|| budget::shrink(&redactor.apply(text), shares::SYSTEM_MESSAGE.of(left), meter));
        match short.map(|text| Entry::new(SYSTEM, text)).filter(|entry| cost(entry) <= left) {
            Some(entry) => {
                left -= cost(&entry);
                entries.insert(first, entry);
            }
            None => omitted += 1,
        }
    }
    (entries, omitted)
}
