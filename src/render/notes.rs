//! A section as a list of notes, of which a budget keeps the best.

use super::clip::head;
use crate::bounding::{Claim, share};
use crate::checkpoint::{Fences, Sections, Summary};
use crate::forecast::meter::Meter;

/// The shares of the six default sections. A host's other sections get the last.
const WEIGHTS: [u32; 7] = [3, 5, 3, 2, 3, 4, 3];
/// A note is cut to fill the room that is left only if that leaves something worth reading.
const MIN_CUT_TOKENS: u64 = 30;
const LEFT_OUT: &str = "Omitted.";

#[derive(Clone, Debug)]
pub(crate) struct Note {
    /// Notes are written in the order of their places.
    pub(crate) place: usize,
    text: String,
    subject_bytes: usize,
    /// A few words of a summary's prose still say something, where those of a quotation are all lead-in.
    is_prose: bool,
}

impl Note {
    pub(crate) fn new(place: usize, text: String) -> Self {
        Self { place, subject_bytes: text.len(), text, is_prose: false }
    }

    /// The items of a section of an existing summary, in order.
    pub(crate) fn from_prose(items: Vec<String>) -> Vec<Self> {
        (0..).zip(items).map(|(place, text)| Self { is_prose: true, ..Self::new(place, text) }).collect()
    }

    /// A note that replaces any from an earlier round that opens with the same `subject`.
    pub(crate) fn about(place: usize, subject: &str, rest: &str) -> Self {
        Self { place, text: [subject, rest].concat(), subject_bytes: subject.len(), is_prose: false }
    }

    pub(crate) fn subject(&self) -> &str {
        &self.text[..self.subject_bytes]
    }

    pub(crate) fn moved_by(self, places: usize) -> Self {
        Self { place: self.place.saturating_add(places), ..self }
    }
}

/// Splits a body into list items and paragraphs, each with the indented lines and the code under it.
/// A sub-heading moves into its items, so that each still reads rightly when others are gone.
pub(crate) fn split(body: &str) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    let mut heading = String::new();
    let mut fences = Fences::default();
    for line in body.lines() {
        let is_code = fences.is_code(line);
        if !is_code && matches!(line.trim(), "" | "---" | "None." | LEFT_OUT) {
            continue;
        }
        match items.last_mut() {
            Some(item) if is_code || line.starts_with([' ', '\t']) => item.extend(["\n", line]),
            _ if !is_code && line.starts_with("##") => {
                heading = format!("{}: ", line.trim_matches(['#', ' ', ':']))
            }
            // A title of another kind ends the sub-heading.
            _ if is_code || heading.is_empty() || line.ends_with(':') && !line.starts_with(['-', '*']) => {
                heading.retain(|_| is_code);
                items.push(line.to_owned());
            }
            _ => items.push(format!("- {heading}{}", line.strip_prefix("- ").unwrap_or(line))),
        }
    }
    items.retain(|item| has_words(item));
    items
}

fn has_words(text: &str) -> bool {
    text.lines().any(|line| !Fences::default().is_code(line) && line.contains(char::is_alphanumeric))
}

/// Cuts a summary to its budget, passage by passage. Every section keeps its heading and some content.
pub(crate) fn shorten(summary: &Summary, sections: &Sections, budget_tokens: u64, meter: &Meter) -> Summary {
    if meter.text(&summary.to_string()) <= budget_tokens {
        return summary.clone();
    }
    // A section tends to open with what matters most and to end with what is newest.
    let from_both_ends = |body: &String| {
        let items = split(body);
        let last = items.len().saturating_sub(1);
        let mut notes = Note::from_prose(items);
        notes.sort_by_key(|note| note.place.min(last - note.place));
        notes
    };
    fit(&summary.bodies().iter().map(from_both_ends).collect::<Vec<_>>(), sections, budget_tokens, meter)
}

/// The summary of the best notes that fit. `notes` has a list for each section, best first.
pub(crate) fn fit(notes: &[Vec<Note>], sections: &Sections, budget_tokens: u64, meter: &Meter) -> Summary {
    let costs: Vec<Vec<u64>> =
        notes.iter().map(|notes| notes.iter().map(|note| meter.text(&note.text) + 1).collect()).collect();
    let claims: Vec<Claim> = (0..)
        .zip(&costs)
        .map(|(index, costs)| {
            Claim::new(costs.iter().sum::<u64>() as usize, WEIGHTS[index.min(WEIGHTS.len() - 1)])
        })
        .collect();
    let headings = meter.text(&Summary::new(sections, Vec::new()).to_string());
    let mut room = budget_tokens.saturating_sub(headings);
    loop {
        let shares = share(usize::try_from(room).unwrap_or(usize::MAX), &claims);
        let mut spare = 0;
        let bodies = notes.iter().zip(&costs).zip(shares).map(|((notes, costs), share)| {
            spare += share as u64;
            body(notes, costs, &mut spare, meter)
        });
        let summary = Summary::new(sections, bodies.collect());
        let excess = meter.text(&summary.to_string()).saturating_sub(budget_tokens);
        if excess == 0 {
            return summary;
        }
        if room == 0 {
            return Summary::new(sections, Vec::new());
        }
        room = room.saturating_sub(excess.max(room / 16));
    }
}

fn body(notes: &[Note], costs: &[u64], room: &mut u64, meter: &Meter) -> String {
    let mut chosen: Vec<(usize, String)> = Vec::new();
    for (note, &cost) in notes.iter().zip(costs) {
        let worth_cutting = *room >= MIN_CUT_TOKENS || chosen.is_empty() && note.is_prose;
        let fitted = match cost <= *room {
            true => Some((note.text.clone(), cost)),
            false if worth_cutting => cut(&note.text, cost, *room, meter),
            false => None,
        };
        if let Some((text, cost)) = fitted {
            *room -= cost;
            chosen.push((note.place, text));
        }
    }
    if chosen.is_empty() && !notes.is_empty() {
        return LEFT_OUT.to_owned();
    }
    chosen.sort_by_key(|(place, _)| *place);
    chosen.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join("\n")
}

/// The start of a text within `room`, with its cost.
fn cut(text: &str, cost: u64, room: u64, meter: &Meter) -> Option<(String, u64)> {
    let mut max_bytes = (text.len() as u64).saturating_mul(room) / cost.max(1);
    while max_bytes >= 24 {
        let start = head(text, max_bytes as usize);
        let cost = meter.text(&start) + 1;
        if cost <= room {
            return has_words(&start).then_some((start, cost));
        }
        max_bytes = max_bytes * 7 / 8;
    }
    None
}
