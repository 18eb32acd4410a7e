//! The removed messages that are most worth opening with the recall tool.

use std::cmp::Reverse;

use super::facts::listing::Listing;
use crate::checkpoint::{Block, Entry};
use crate::plan::Plan;
use crate::render::clip::Clipper;
use crate::tools::{Kind, Tools, ends_turn, is_report, steps};
use crate::transcript::Part;

const MAX_ENTRIES: usize = 16;
/// A shorter text is most likely in the checkpoint.
const MIN_REPORT_BYTES: usize = 1_500;
const MIN_RESULT_BYTES: usize = 6_000;
const TITLE_BYTES: usize = 70;
/// In order of worth.
const PLAN: &str = "plan";
const REPORT: &str = "report";
const ATTACHMENT: &str = "attachment";
const RESULT: &str = "result";

pub(super) fn listing(plan: &Plan<'_>, tools: &Tools, clipper: &Clipper) -> Listing {
    let first = plan.previous.as_ref().map_or(plan.view.start(), |previous| previous.next_turn());
    let messages = &plan.view.messages()[first..plan.first_kept];
    let mut found: Vec<(usize, &str, String)> = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        let is_last = ends_turn(message, messages.get(index + 1));
        let report =
            message.texts().find(|text| text.len() >= MIN_REPORT_BYTES && (is_last || is_report(text)));
        found.extend(report.map(|text| (index, REPORT, clipper.line(text, TITLE_BYTES))));
        found.extend(message.parts().iter().find_map(|part| match part {
            Part::Media { media_type, .. } => {
                Some((index, ATTACHMENT, clipper.line(media_type, TITLE_BYTES)))
            }
            _ => None,
        }));
    }
    for step in steps(messages) {
        let (bytes, at) =
            (step.result.map_or(0, str::len), step.result_at.map_or(step.message, |(message, _)| message));
        let (at, what) = match tools.kind(step.name) {
            Kind::Plan => (step.message, PLAN),
            Kind::Subagent | Kind::AwaitSubagents if bytes >= MIN_REPORT_BYTES => (at, REPORT),
            // A file is better read again.
            Kind::Command | Kind::Unknown
                if bytes >= MIN_RESULT_BYTES && tools.action(step.name, &step.parsed()).reads.is_empty() =>
            {
                (at, RESULT)
            }
            _ => continue,
        };
        found.push((at, what, clipper.call(&step, tools, TITLE_BYTES)));
    }
    found.sort_by_key(|&(index, ..)| Reverse(index));
    let new = found.into_iter().filter_map(|(index, what, title)| {
        Some(Entry::new(format!("message {}", plan.numbering.of(first + index)?), format!("{what}: {title}")))
    });
    let carried =
        plan.previous_checkpoint().into_iter().flat_map(|previous| previous.entries(Block::Index)).cloned();
    let mut entries: Vec<Entry> = new.chain(carried).collect();
    entries.sort_by_key(|entry| {
        [PLAN, REPORT, ATTACHMENT, RESULT].iter().position(|what| entry.text().starts_with(what))
    });
    entries.truncate(MAX_ENTRIES);
    Listing::new(entries, 0)
}
