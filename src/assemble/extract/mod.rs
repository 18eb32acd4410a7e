//! The summary that needs no model: the sections are filled from the events.

mod changes;
mod failures;
mod statements;

pub(super) use changes::difference;

use crate::checkpoint::{Sections, Summary};
use crate::ledger::{Ledger, SMALL_TALK_BYTES, Tasks};
use crate::render::clip::Clipper;
use crate::render::notes::{self, Note};
use crate::transcript::events::{Call, Event, Fact, Outcome, TaskStatus};

const GOAL: usize = 0;
const ANCHOR: usize = 5;
const LAST_CALLS: usize = 3;
const REQUEST_BYTES: usize = 200;
const LAST_WORDS_BYTES: usize = 600;

/// The notes of each section, best first: those from `events`, merged with the previous prose.
pub(super) fn notes(
    events: &[Event<'_>],
    ledger: &Ledger,
    previous: Option<&Summary>,
    turns_follow: bool,
    sections: &Sections,
    clipper: Clipper<'_>,
) -> Vec<Vec<Note>> {
    let bodies = previous.iter().flat_map(|previous| previous.bodies());
    let mut old: Vec<Vec<String>> = bodies.map(|body| notes::split(&clipper.whole(body))).collect();
    failures::mark_passed(old.iter_mut().flatten(), events, clipper);

    let done: String = ledger.tasks.with(TaskStatus::Done).map(|task| format!("\n  - {task}")).collect();
    let mut progress = statements::reports(events, clipper);
    progress.splice(
        ..0,
        (!done.is_empty()).then(|| Note::new(usize::MAX, format!("- Tasks marked done:{done}"))),
    );
    let fresh = [
        goal(events, previous.is_none(), clipper),
        progress,
        changes::notes(events, clipper),
        failures::notes(events, clipper),
        statements::decisions(events, clipper),
        anchor(if turns_follow { &[] } else { events }, &ledger.tasks, turns_follow, clipper),
    ];

    // The old anchor says where the work stood then, which would mislead now.
    if old.len() == ANCHOR + 1 && !fresh[ANCHOR].is_empty() {
        old[ANCHOR].clear();
    }
    let subjects: Vec<&str> =
        fresh.iter().flatten().map(Note::subject).chain([Tasks::LEAD_IN_PROSE]).collect();
    for section in &mut old {
        section.retain(|item| !subjects.iter().any(|subject| item.starts_with(subject)));
    }
    merge(fresh, old, sections.titles().len())
}

/// The notes of each section, best first. Old and new take turns, so that neither crowds out the other.
fn merge(fresh: [Vec<Note>; 6], old: Vec<Vec<String>>, section_count: usize) -> Vec<Vec<Note>> {
    let last = section_count.saturating_sub(1);
    let mut ranked: Vec<Vec<(usize, Note)>> = vec![Vec::new(); section_count];
    let old_count: usize = old.iter().map(Vec::len).sum();
    for (section, notes) in fresh.into_iter().enumerate() {
        let later = notes.into_iter().map(|note| note.moved_by(old_count));
        ranked[if section == ANCHOR { last } else { section.min(last) }].extend((0..).step_by(2).zip(later));
    }
    for (section, items) in old.into_iter().enumerate() {
        let mut notes = Note::from_prose(items);
        if section == GOAL {
            ranked[GOAL].splice(..0, notes.into_iter().map(|note| (0, note)));
        } else {
            notes.reverse();
            ranked[section.min(last)].extend((3..).step_by(3).zip(notes));
        }
    }
    let best_first = |mut notes: Vec<(usize, Note)>| {
        notes.sort_by_key(|(rank, _)| *rank);
        notes.into_iter().map(|(_, note)| note).collect()
    };
    ranked.into_iter().map(best_first).collect()
}

/// Each call with the index of its message.
fn calls<'e, 'm>(events: &'e [Event<'m>]) -> impl DoubleEndedIterator<Item = (usize, &'e Call<'m>)> {
    events.iter().filter_map(|event| match &event.fact {
        Fact::Called(call) if !call.name.is_empty() => Some((event.message, &**call)),
        _ => None,
    })
}

/// Only the openings: the block of the user's words has the rest.
fn goal(events: &[Event<'_>], is_first_round: bool, clipper: Clipper<'_>) -> Vec<Note> {
    let said = events
        .iter()
        .filter_map(|event| if let Fact::Said(words) = &event.fact { Some(words) } else { None });
    let first = said.clone().next().filter(|_| is_first_round);
    let mut requests = said.filter(|words| words.len() > SMALL_TALK_BYTES);
    let first = first.map(|first| requests.next().unwrap_or(first));
    let leads = ["- First request: ", "- Latest request up to here: "];
    let note = |(place, words): (usize, Option<&String>)| {
        Some(Note::about(place, leads[place], &clipper.line(words?, REQUEST_BYTES)))
    };
    [first, requests.next_back()].into_iter().enumerate().filter_map(note).collect()
}

fn anchor(events: &[Event<'_>], tasks: &Tasks, turns_follow: bool, clipper: Clipper<'_>) -> Vec<Note> {
    let last_said =
        statements::spoken(events).next_back().map(|(_, text, _)| clipper.ends(text, LAST_WORDS_BYTES));
    let open_turn = events.rsplit(|event| matches!(event.fact, Fact::TurnEnded)).next().unwrap_or_default();
    let mut last_calls: Vec<String> = (calls(open_turn).rev().take(LAST_CALLS))
        .map(|(_, call)| {
            let outcome = match call.outcome {
                _ if call.result.is_none() => "no result",
                Outcome::Succeeded => "ok",
                Outcome::Failed => "failed",
                Outcome::Unknown => "returned",
            };
            format!("\n  - {} ({outcome})", clipper.call(call, 140))
        })
        .collect();
    last_calls.reverse();
    let notes = [
        turns_follow.then(|| {
            Note::new(0, "- Go on from the latest turn, which is newer than this summary.".to_owned())
        }),
        last_said.map(|text| Note::about(0, "- The agent's last words up to here: ", &text)),
        tasks.next().map(|task| Note::about(2, "- Next: ", &format!("the to-do list stands at \"{task}\"."))),
        (!last_calls.is_empty()).then(|| Note::about(1, "- Last calls up to here:", &last_calls.concat())),
    ];
    notes.into_iter().flatten().collect()
}
