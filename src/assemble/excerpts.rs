//! What the agent said in the summarised turns, whole while there is room, with short results and what it wrote.

use std::collections::HashSet;

use super::extract::difference;
use crate::bounding::{self, Claim};
use crate::checkpoint::{Block, Checkpoint, Entry};
use crate::forecast::meter::Meter;
use crate::identifiers::sentences;
use crate::render::clip::Clipper;
use crate::transcript::events::{Call, Event, Fact};
use crate::transcript::{Meaning, Purpose};

/// No budget has room for more, so older events are not even read.
const MAX_EVENTS: usize = 3_000;
const MAX_REPORT_BYTES: usize = 12_000;
const MAX_REMARK_BYTES: usize = 1_500;
const MAX_RESULT_BYTES: usize = 450;
/// The answer of a tool that we do not know may be all that an agent has learnt.
const MAX_ANSWER_BYTES: usize = 1_200;
const MAX_WRITTEN_BYTES: usize = 450;
const GAP: &str = "\n[…]\n";
const CALL_BYTES: usize = 70;
/// A cut to less than this says nothing.
const LEAST_BYTES: usize = 600;
/// A shorter remark of one sentence only announces the next call.
const MIN_REMARK_BYTES: usize = 120;
const MIN_REPLY_BYTES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    /// A reply that ended a turn, or a subagent's report.
    Report,
    Remark,
    Result,
    Written,
}

/// Each class with its claim on a short budget.
const CLASSES: [(Class, u32); 4] =
    [(Class::Report, 6), (Class::Remark, 4), (Class::Result, 4), (Class::Written, 1)];

/// Oldest first.
pub(crate) struct Excerpts(Vec<(Class, Entry)>);

impl Excerpts {
    pub(crate) fn gather(events: &[Event<'_>], previous: Option<&Checkpoint>, clipper: Clipper<'_>) -> Self {
        let quote = |event: &Event<'_>| match &event.fact {
            Fact::Spoke(text, true) if text.len() >= MIN_REPLY_BYTES => {
                Some(said(Class::Report, "Assistant", text, clipper))
            }
            Fact::Spoke(text, false)
                if text.len() >= MIN_REMARK_BYTES || sentences(text).nth(1).is_some() =>
            {
                Some(said(Class::Remark, REMARK, text, clipper))
            }
            Fact::Host(Meaning::Report, text) => {
                Some(said(Class::Report, "report of background work", text, clipper))
            }
            Fact::Called(call) => called(call, clipper),
            _ => None,
        };
        let mut found: Vec<_> = events.iter().rev().take(MAX_EVENTS).filter_map(quote).collect();
        let carried = previous.into_iter().flat_map(|previous| previous.entries(Block::Excerpts)).rev();
        found.extend(carried.map(|entry| (class_of(entry), entry.clone())));
        // Of several results of one call, only the latest still holds.
        let mut seen = HashSet::new();
        found.retain(|(class, entry)| {
            !entry.text().is_empty()
                && seen.insert(entry.text().to_owned())
                && (*class != Class::Result || seen.insert(entry.label().to_owned()))
        });
        found.reverse();
        Self(found)
    }

    /// Those that `shown` does not hold already. Within a class the oldest go first, and the longest are cut in the middle.
    pub(crate) fn fit(&self, shown: &str, budget_tokens: u64, meter: &Meter) -> Vec<Entry> {
        let new: Vec<_> = self.0.iter().filter(|(_, entry)| !shown.contains(entry.text())).collect();
        let mut bytes = usize::try_from(budget_tokens.saturating_mul(5)).unwrap_or(usize::MAX);
        loop {
            let entries = within(&new, bytes);
            let tokens = meter.entries(Block::Excerpts, &entries);
            if tokens <= budget_tokens {
                return entries;
            }
            let used: usize = entries.iter().map(size).sum();
            bytes = (used.min(bytes) as u64 * budget_tokens / tokens * 98 / 100) as usize;
        }
    }
}

const REMARK: &str = "at work";
const WROTE: &str = "wrote with ";
const SAW: &str = "from ";

fn class_of(entry: &Entry) -> Class {
    match entry.label() {
        REMARK | "Assistant, while working" => Class::Remark,
        label if label.starts_with(WROTE) => Class::Written,
        label if label.starts_with(SAW) => Class::Result,
        _ => Class::Report,
    }
}

fn size(entry: &Entry) -> usize {
    entry.label().len() + entry.text().len() + "[=]: \n".len()
}

fn within(items: &[&(Class, Entry)], bytes: usize) -> Vec<Entry> {
    let of_class = |class| (0..items.len()).rev().filter(move |&index| items[index].0 == class);
    let claims = CLASSES
        .map(|(class, weight)| Claim::new(of_class(class).map(|index| size(&items[index].1)).sum(), weight));
    let mut chosen = Vec::new();
    for ((class, _), room) in CLASSES.into_iter().zip(bounding::share(bytes, &claims)) {
        let least = |entry: &Entry| size(entry).min(size(entry) - entry.text().len() + LEAST_BYTES);
        let mut needed = 0;
        let staying: Vec<usize> = of_class(class)
            .take_while(|&index| {
                needed += least(&items[index].1);
                needed <= room
            })
            .collect();
        let spare = room - staying.iter().map(|&index| least(&items[index].1)).sum::<usize>();
        let claims: Vec<_> = staying
            .iter()
            .map(|&index| Claim::new(size(&items[index].1) - least(&items[index].1), 1))
            .collect();
        for (index, more) in staying.into_iter().zip(bounding::share(spare, &claims)) {
            let entry = &items[index].1;
            chosen.push((index, Entry::new(entry.label(), shortened(entry.text(), LEAST_BYTES + more))));
        }
    }
    chosen.sort_by_key(|(index, _)| *index);
    chosen.into_iter().map(|(_, entry)| entry).collect()
}

/// The first and the last sentences or lines, whole. A report gives its verdict at one end or the other.
fn shortened(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let room = max_bytes.saturating_sub(GAP.len());
    let head = sentences(text).map(|range| range.end).take_while(|&end| end <= room * 3 / 5).last();
    let Some(head) = head else { return bounding::cut(text, max_bytes).into_owned() };
    let tail = sentences(text).map(|range| range.start).find(|&start| text.len() - start <= room - head);
    [&text[..head], GAP, &text[tail.unwrap_or(text.len())..]].concat().trim_end().to_owned()
}

fn said(class: Class, label: &str, text: &str, clipper: Clipper<'_>) -> (Class, Entry) {
    let max_bytes = if class == Class::Report { MAX_REPORT_BYTES } else { MAX_REMARK_BYTES };
    (class, Entry::new(label, shortened(&clipper.whole(text), max_bytes)))
}

fn called(call: &Call<'_>, clipper: Clipper<'_>) -> Option<(Class, Entry)> {
    let (output, name) = (call.result.map(|_| call.output())?, || clipper.call(call, CALL_BYTES));
    let saw = |max_bytes| {
        let output =
            bounding::excerpt(&clipper.whole(&bounding::clean(&output)), max_bytes).trim().to_owned();
        let outcome = if call.failed() { ", which failed" } else { "" };
        (Class::Result, Entry::new(format!("{SAW}{}{outcome}", name()), output))
    };
    // A piece of a file, a listing or a log tells little, and the whole can be fetched again.
    let short = || (output.len() <= MAX_RESULT_BYTES).then(|| saw(MAX_RESULT_BYTES));
    match call.purpose {
        _ if imitates_user(&output) => None,
        Some(Purpose::Subagent | Purpose::Await) if output.len() > MAX_RESULT_BYTES => {
            Some(said(Class::Report, &format!("report of {}", name()), &output, clipper))
        }
        Some(Purpose::Finish) => Some(said(Class::Report, "Assistant", &call.subject()?, clipper)),
        Some(Purpose::Change | Purpose::Patch) => {
            let change = call.changes.first()?;
            let replacements = call.replacements(&change.path);
            let added = replacements
                .iter()
                .filter_map(|edit| difference(&edit.new, edit.old.as_deref().unwrap_or_default()));
            let text = clipper.whole(&added.collect::<Vec<_>>().join("\n"));
            let doubt = if change.is_confirmed { "" } else { ", unconfirmed" };
            Some((
                Class::Written,
                Entry::new(format!("{WROTE}{}{doubt}", name()), shortened(&text, MAX_WRITTEN_BYTES)),
            ))
        }
        Some(Purpose::Read | Purpose::Search) => short(),
        _ if call.command.as_ref().is_some_and(|command| command.only_looks) => short(),
        Some(Purpose::Command | Purpose::Poll) if call.failed() => Some(saw(MAX_RESULT_BYTES)),
        Some(Purpose::Command | Purpose::Poll) => short(),
        None | Some(Purpose::ReadOnly) => Some(saw(MAX_ANSWER_BYTES)),
        _ => None,
    }
}

/// Escaping keeps such a line out of the user's words, but a model might still read it as theirs.
fn imitates_user(output: &str) -> bool {
    let labels =
        output.lines().filter_map(|line| Some(line.trim_start().strip_prefix('[')?.split_once("]:")?.0));
    labels
        .map(str::to_lowercase)
        .any(|label| ["user", "open", "earlier"].iter().any(|ours| label.starts_with(ours)))
}
