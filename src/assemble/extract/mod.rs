//! The summary that needs no model: the sections are filled from the history itself.

mod changes;
mod failures;
mod statements;

use std::collections::BTreeMap;

use crate::assemble::facts::todos::{OLD_LEAD, Todos};
use crate::assemble::words::SMALL_TALK_BYTES;
use crate::checkpoint::{Sections, Summary};
use crate::forecast::meter::Meter;
use crate::render::clip::Clipper;
use crate::render::notes::{self, Note};
use crate::render::redactor::Redactor;
use crate::tools::{Action, Kind, Step, Tools, steps, without_cd};
use crate::transcript::Message;

const GOAL: usize = 0;
const ANCHOR: usize = 5;
const FIRST_REQUEST: &str = "- First request: ";
const LATEST_REQUEST: &str = "- Latest request up to here: ";
const LAST_SAID: &str = "- The agent's last words up to here: ";
const LAST_CALLS: &str = "- Last calls up to here:";
const NEXT: &str = "- Next: ";
const LAST_CALL_COUNT: usize = 3;

/// A step, with what it does.
struct Call<'m> {
    step: Step<'m>,
    kind: Kind,
    action: Action,
}

impl Call<'_> {
    /// The command, or the tool and what it was pointed at.
    fn describe(&self, clipper: &Clipper) -> String {
        let path = self.action.changes.first().or(self.action.reads.first());
        match (&self.action.command, path) {
            (Some(command), _) => format!("`{}`", clipper.line(without_cd(command), 140)),
            (None, Some(path)) => format!("{} `{}`", clipper.line(self.step.name, 60), clipper.path(path)),
            (None, None) => {
                format!("{} {}", clipper.line(self.step.name, 60), clipper.line(self.step.arguments, 100))
            }
        }
    }
}

/// Summarises `messages` and merges the result with the previous prose. Within the budget, unless
/// the headings alone are not.
pub(crate) fn summary(
    (messages, todos): (&[Message], &Todos),
    previous: Option<&Summary>,
    sections: &Sections,
    tools: &Tools,
    redactor: &Redactor,
    budget_tokens: u64,
    meter: &Meter,
) -> Summary {
    let clipper = Clipper::new(redactor, budget_tokens);
    let call =
        |step| Call { step, kind: tools.kind(step.name), action: tools.action(step.name, &step.parsed()) };
    let calls: Vec<Call> = steps(messages).into_iter().map(call).collect();
    let mut old: Vec<Vec<String>> = previous
        .iter()
        .flat_map(|previous| previous.bodies())
        .map(|body| notes::split(&redactor.apply(body)))
        .collect();
    old.iter_mut().for_each(|section| section.retain(|note| !note.starts_with(OLD_LEAD)));

    failures::mark_passed(old.iter_mut().flatten(), &calls, &clipper);

    let last_said = statements::last_said(messages);
    let mut progress = statements::reports(messages, &calls, last_said.map(|(index, _)| index), &clipper);
    progress.splice(..0, todos.done().into_iter().chain(work_done(&calls, tools, &clipper)));
    let fresh = [
        goal(messages, previous.is_none(), &clipper),
        progress,
        changes::notes(&calls, &clipper),
        failures::notes(messages, &calls, &clipper),
        statements::findings(messages, &clipper),
        anchor(last_said.map(|(_, text)| text), &calls, todos, &clipper),
    ];

    // The old anchor says where the work stood then, which would mislead now.
    if old.len() == ANCHOR + 1 && (last_said.is_some() || !calls.is_empty()) {
        old[ANCHOR].clear();
    }
    let subjects: Vec<&str> = fresh.iter().flatten().map(Note::subject).collect();
    for section in &mut old {
        section.retain(|item| !subjects.iter().any(|subject| item.starts_with(subject)));
    }
    notes::fit(&merge(fresh, old, sections.titles().len()), sections, budget_tokens, meter)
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

/// How often each tool that may have an effect was called. The block of actions has each call.
fn work_done(calls: &[Call], tools: &Tools, clipper: &Clipper) -> Option<Note> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    let done = calls.iter().filter(|call| call.step.result.is_some() && !call.step.failed);
    done.filter(|call| tools.may_have_effect(call.step.name))
        .for_each(|call| *counts.entry(call.step.name).or_default() += 1);
    let listed: Vec<_> = counts.iter().map(|(name, count)| format!("{name} ({count})")).collect();
    let note = format!("- Calls that succeeded: {}", clipper.line(&listed.join(", "), 400));
    (!listed.is_empty()).then(|| Note::new(usize::MAX - 1, note))
}

/// Only the openings: the block of the user's words has the rest. Pinned text has a block of its own.
fn goal(messages: &[Message], is_first_round: bool, clipper: &Clipper) -> Vec<Note> {
    let requests =
        messages.iter().filter(|message| !message.is_pinned()).filter_map(|message| message.typed().next());
    let first = requests.clone().next().filter(|_| is_first_round);
    let mut requests = requests.filter(|text| text.len() > SMALL_TALK_BYTES);
    let first = first.map(|first| requests.next().unwrap_or(first));
    let latest = requests.next_back();
    let note = |place, lead, text| Note::about(place, lead, &clipper.line(text, 200));
    let first = first.map(|text| note(0, FIRST_REQUEST, text));
    first.into_iter().chain(latest.map(|text| note(1, LATEST_REQUEST, text))).collect()
}

fn anchor(last_said: Option<&str>, calls: &[Call], todos: &Todos, clipper: &Clipper) -> Vec<Note> {
    let mut notes = Vec::new();
    notes.extend(
        last_said.map(|text| Note::about(0, LAST_SAID, &clipper.ends(text, clipper.long_bytes() / 2))),
    );
    let next = match todos.next() {
        Some(todo) => format!("the to-do list stood at \"{todo}\". Later turns, if any, take precedence."),
        None => "go on from the latest turn; any after this summary are newer than it.".to_owned(),
    };
    notes.push(Note::about(2, NEXT, &next));

    let last_calls = calls[calls.len().saturating_sub(LAST_CALL_COUNT)..].iter().map(|call| {
        let outcome = match call.step.result {
            None => "no result",
            Some(_) if call.step.failed => "failed",
            Some(_) => "ok",
        };
        format!("\n  - {} ({outcome})", call.describe(clipper))
    });
    if !calls.is_empty() {
        notes.push(Note::about(1, LAST_CALLS, &last_calls.collect::<String>()));
    }
    notes
}

#[cfg(test)]
mod tests;
