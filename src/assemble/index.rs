//! The removed messages that are most worth opening with the recall tool.

use crate::checkpoint::{Block, Entry};
use crate::plan::Plan;
use crate::render::clip::Clipper;
use crate::transcript::events::Fact;
use crate::transcript::{Meaning, Part, Purpose};

const MAX_ENTRIES: usize = 12;
/// A shorter text is most likely in the checkpoint.
const MIN_REPORT_BYTES: usize = 1_500;
const MIN_RESULT_BYTES: usize = 6_000;
const TITLE_BYTES: usize = 70;
/// In order of worth.
const KINDS: [&str; 4] = ["plan", "report", "attachment", "result"];

pub(super) fn entries(plan: &Plan<'_>, clipper: Clipper<'_>) -> Vec<Entry> {
    let [proposal, report, attachment, result] = KINDS;
    let events = plan.reader.events(&plan.view.messages()[plan.first_turn..plan.first_kept]);
    let new = events.iter().rev().filter_map(|event| {
        let (at, what, title) = match &event.fact {
            Fact::Spoke(text, true) | Fact::Host(Meaning::Report, text) if text.len() >= MIN_REPORT_BYTES => {
                (event.message, report, clipper.line(text, TITLE_BYTES))
            }
            Fact::Attached(Part::Media { media_type, .. }, _) => {
                (event.message, attachment, clipper.line(media_type, TITLE_BYTES))
            }
            Fact::Called(call) => {
                let (text, at, _) = call.result?;
                let (at, what) = match call.purpose {
                    Some(Purpose::Plan) => (event.message, proposal),
                    Some(Purpose::Subagent | Purpose::Await) if text.len() >= MIN_REPORT_BYTES => {
                        (at, report)
                    }
                    // A file is better read again.
                    None | Some(Purpose::Command | Purpose::ReadOnly)
                        if text.len() >= MIN_RESULT_BYTES && call.reads.is_empty() =>
                    {
                        (at, result)
                    }
                    _ => return None,
                };
                (at, what, clipper.call(call, TITLE_BYTES))
            }
            _ => return None,
        };
        Some(Entry::new(
            format!("message {}", plan.numbering.of(plan.first_turn + at)?),
            format!("{what}: {title}"),
        ))
    });
    let carried = plan.previous_checkpoint().into_iter().flat_map(|previous| previous.entries(Block::Index));
    let mut entries: Vec<Entry> = new.chain(carried.cloned()).collect();
    entries.sort_by_key(|entry| KINDS.iter().position(|what| entry.text().starts_with(what)));
    entries.truncate(MAX_ENTRIES);
    entries
}
