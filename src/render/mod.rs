//! Messages as labelled text within a budget: the transcript of a summary request, and kept turns.

pub(crate) mod arguments;
mod caps;
pub(crate) mod clip;
mod fit;
pub(crate) mod notes;
mod piece;
pub(crate) mod redactor;
mod split;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::checkpoint::{Block, Entry, quote};
use crate::forecast::meter::Meter;
use crate::render::redactor::Redactor;
use crate::shares;
use crate::transcript::events::Reader;
use crate::transcript::{Message, Part, Role};
use fit::{Line, fit};
use piece::Label;

/// The transcript that a summariser reads, quoted and redacted, with its tokens. It is always within the budget,
/// and old tool traffic is short however large the budget is.
pub(crate) fn transcript(
    messages: &[Message],
    reader: &Reader,
    is_numbered: bool,
    redactor: &Redactor,
    meter: &Meter,
    budget_tokens: u64,
) -> (String, u64) {
    let events = reader.events(messages);
    let mut pieces = split::pieces(messages, &events, is_numbered);
    caps::apply(&mut pieces);
    fit(&pieces, redactor, budget_tokens, |lines| {
        let mut text = String::with_capacity(lines.iter().map(Line::bytes).sum());
        for line in lines {
            text.push_str(if text.is_empty() { "[" } else { "\n[" });
            line.label.write(&mut text);
            text.extend(["]: ", &quote(&line.text)]);
        }
        let tokens = meter.text(&text);
        (text, tokens)
    })
}

/// Kept turns as entries of [`Block::Recent`], without reasoning. They are verbatim when they fit.
pub(crate) fn recent(
    messages: &[Message],
    reader: &Reader,
    redactor: &Redactor,
    meter: &Meter,
    budget_tokens: u64,
) -> Vec<Entry> {
    let events = reader.events(messages);
    let mut pieces = split::pieces(messages, &events, false);
    pieces.retain(|piece| piece.label != Label::Reasoning);
    fit(&pieces, redactor, budget_tokens, |lines| {
        let entries: Vec<Entry> = lines
            .iter()
            .map(|line| {
                let mut label = String::new();
                line.label.write(&mut label);
                Entry::new(label, line.text.as_ref())
            })
            .collect();
        let tokens = meter.entries(Block::Recent, &entries);
        (entries, tokens)
    })
    .0
}

/// Consecutive ranges that cover the messages, one for each summary request. There is one, unless it would have to
/// squeeze even the gist of each part by more than a third. A range never starts between a call and its result.
pub(crate) fn stretches(
    messages: &[Message],
    meter: &Meter,
    budget_tokens: u64,
    max_stretches: usize,
) -> Vec<Range<usize>> {
    let room = shares::GIST_OF_STRETCH.of(budget_tokens).max(1);
    let whole = || std::iter::once(0..messages.len()).collect();
    // No common tokenizer gives the gist of a conversation more than a token a byte, so most need no measuring.
    if messages.iter().map(|message| gist_size(message, |text| text.len() as u64)).sum::<u64>() <= room {
        return whole();
    }
    let sizes: Vec<u64> =
        messages.iter().map(|message| gist_size(message, |text| meter.text(text)).min(room)).collect();
    let total = sizes.iter().fold(0u64, |sum, &size| sum.saturating_add(size));
    let count = total.div_ceil(room).min(max_stretches as u64);
    if count <= 1 {
        return whole();
    }

    let mut ranges = Vec::new();
    let (mut start, mut before) = (0, 0u64);
    for (index, (message, size)) in messages.iter().zip(sizes).enumerate() {
        let closed = ranges.len() as u64 + 1;
        let due = closed < count && before.saturating_add(size / 2) >= total / count * closed;
        let answers = message.parts().iter().any(|part| matches!(part, Part::ToolResult { .. }));
        if due && index > start && !answers && !has_call(&messages[index - 1]) {
            ranges.push(start..index);
            start = index;
        }
        before = before.saturating_add(size);
    }
    ranges.push(start..messages.len());
    ranges
}

fn has_call(message: &Message) -> bool {
    message.parts().iter().any(|part| matches!(part, Part::ToolCall { .. }))
}

/// Roughly what a message takes in a transcript: all that the user typed, and the start of everything else.
fn gist_size(message: &Message, size: impl Fn(&str) -> u64) -> u64 {
    const GIST_BYTES: usize = 200;
    const LABEL_SIZE: u64 = 5;
    let typed = message.role() == Role::User;
    let texts = message.parts().iter().filter(|_| message.role() != Role::System).map(|part| match part {
        Part::Text { text, .. } if typed => text,
        Part::Text { text, .. }
        | Part::Reasoning { text, .. }
        | Part::ToolResult { text, .. }
        | Part::ToolCall { arguments: text, .. } => &text[..text.floor_char_boundary(GIST_BYTES)],
        _ => "",
    });
    texts.fold(0, |sum, text| sum.saturating_add(size(text)).saturating_add(LABEL_SIZE))
}
