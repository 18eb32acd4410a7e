//! What the agent said: its reports, its plans and its findings.

use std::cmp::Reverse;
use std::collections::HashSet;

use once_cell::sync::Lazy;
use regex::Regex;

use super::Call;
use crate::assemble::words::sentence;
use crate::pattern::pattern;
use crate::render::clip::Clipper;
use crate::render::notes::Note;
use crate::tools::{Kind, ends_turn, keys};
use crate::transcript::{Message, Role};

const MAX_REPORTS: usize = 6;
const MAX_REMARKS: usize = 2;
const MAX_FINDINGS: usize = 6;
const MAX_CONSULTATIONS: usize = 5;
const BRIEF_BYTES: usize = 260;
/// A shorter sentence only points at a finding, as in "I see the problem".
const MIN_FINDING_BYTES: usize = 50;

static FINDING: Lazy<Regex> = Lazy::new(|| {
    pattern(
        "(?i)(?-u:\\b)(?:decided|decision|chose|instead|rather than|because|root cause|turns out|\
         the (?:real |actual )?(?:issue|problem|bug|cause|fix|solution|reason) (?:is|was)|won't work|ruled out|\
         porque|en lugar de|em vez de|parce que|au lieu de|weil|stattdessen|ursache|invece)(?-u:\\b)|\
         потому что|вместо|причина|原因|因为|决定|改为|而不是|方針|代わりに|ことにし|때문|대신|원인",
    )
});

// A guess may have been refuted since, and would read as settled.
static GUESS: Lazy<Regex> =
    Lazy::new(|| pattern(r"(?i-u)\b(?:might|maybe|perhaps|likely|probably|i bet|wait|let me)\b|\?$"));

/// What an assistant message says, if anything.
pub(super) fn spoken<'m>(message: &'m Message) -> Option<&'m str> {
    message.texts().filter(|text| message.role() == Role::Assistant && !text.trim().is_empty()).last()
}

/// The agent's last statement, with the index of its message.
pub(super) fn last_said<'m>(messages: &'m [Message]) -> Option<(usize, &'m str)> {
    messages.iter().enumerate().rev().find_map(|(index, message)| Some((index, spoken(message)?)))
}

/// The replies that ended a turn, what subagents reported, and the remarks made since the last such reply.
/// Best first. The anchor has the message at `last_said`.
pub(super) fn reports(
    messages: &[Message],
    calls: &[Call],
    last_said: Option<usize>,
    clipper: &Clipper,
) -> Vec<Note> {
    let is_reply = |index: usize| ends_turn(&messages[index], messages.get(index + 1));
    let said = (0..last_said.unwrap_or(0)).rev().filter_map(|index| Some((index, spoken(&messages[index])?)));
    let replies = said.clone().filter(|(index, _)| is_reply(*index)).take(MAX_REPORTS);
    let mut ranked: Vec<(usize, Note)> = Vec::new();
    for (rank, (index, text)) in replies.enumerate() {
        let text = clipper.ends(text, BRIEF_BYTES);
        ranked.push((rank, Note::new(index, format!("- The agent reported: {text}"))));
    }
    let is_mid_turn = last_said.is_some_and(|index| !is_reply(index));
    let remarks = said.take_while(|(index, _)| is_mid_turn && !is_reply(*index));
    for (rank, (index, text)) in
        (1..).zip(remarks.filter(|(_, text)| text.len() >= MIN_FINDING_BYTES).take(MAX_REMARKS))
    {
        ranked
            .push((rank, Note::new(index, format!("- While working: {}", clipper.line(text, BRIEF_BYTES)))));
    }
    let subagents = calls.iter().rev().filter_map(|call| subagent_report(call, clipper));
    ranked.extend((2..).step_by(2).zip(subagents.take(MAX_CONSULTATIONS)));
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, note)| note).collect()
}

fn subagent_report(call: &Call, clipper: &Clipper) -> Option<Note> {
    let result = call.step.result.filter(|result| {
        call.kind == Kind::Subagent
            && !call.step.failed
            && !result.starts_with(['{', '['].as_slice())
            && !result.starts_with("Async agent")
    })?;
    let task = call.step.parsed().text(keys::TASK)?;
    let text =
        format!("- Subagent \"{}\" returned: {}", clipper.line(&task, 80), clipper.ends(result, BRIEF_BYTES));
    Some(Note::new(call.step.message, text))
}

/// The sentences in which the agent gave a cause or made a choice, newest first.
pub(super) fn findings(messages: &[Message], clipper: &Clipper) -> Vec<Note> {
    let mut seen = HashSet::new();
    let last = last_said(messages).map_or(0, |(index, _)| index);
    let said = messages[..last]
        .iter()
        .enumerate()
        .rev()
        .filter_map(|(index, message)| Some((index, spoken(message)?)));
    let found = said.filter_map(|(index, text)| {
        let sentences = FINDING.find_iter(text).take(8).map(|cue| &text[sentence(text, cue.range())]);
        let sentences = sentences.filter(|sentence| !GUESS.is_match(sentence));
        // A sentence that names code is worth more than one that only announces a look at it.
        let best = sentences.min_by_key(|sentence| Reverse((sentence.contains('`'), sentence.len())))?;
        (best.len() >= MIN_FINDING_BYTES && seen.insert(best)).then_some((index, best))
    });
    let note = |(index, text): (usize, &str)| {
        Note::new(
            index,
            format!("- Agent: {}", clipper.line(text.trim_start_matches(['-', ' ']), BRIEF_BYTES)),
        )
    };
    found.take(MAX_FINDINGS).map(note).collect()
}
