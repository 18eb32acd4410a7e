//! What the user said.

use std::collections::HashSet;

use super::{History, Ledger};
use crate::checkpoint::{Entry, Marks};
use crate::render::clip::Clipper;
use crate::transcript::events::{Event, Fact, question};
use crate::transcript::{Meaning, Part, Role, utc_date};

/// A message up to this long, such as "hi" or "go on", says nothing of the goal.
pub(crate) const SMALL_TALK_BYTES: usize = 16;
const MAX_QUESTION_BYTES: usize = 720;
const MAX_NAME_BYTES: usize = 100;
/// Code repeats shorter runs of lines.
const MIN_ECHO_BYTES: usize = 600;
/// Between a reply and the user's answer stand only a few notes of the host's.
const MAX_EVENTS_AFTER_REPLY: usize = 16;
const OPEN: &str = "open";
const INTERRUPTED: &str = ", interrupted";

/// One message of the user's.
#[derive(Clone, Debug, Default)]
pub(crate) struct Word {
    pub(crate) text: String,
    /// No reply has ended the turn since.
    pub(crate) is_open: bool,
    /// A summariser judged that it still binds the agent.
    pub(crate) binds: bool,
    pub(crate) date: Option<String>,
    /// By which a summariser points at it.
    pub(super) number: u32,
    was_interrupted: bool,
    /// Who said it, and to what.
    setting: String,
}

impl Word {
    /// The entry for this text of it. An entry with no date is of the same day as the one before it.
    pub(crate) fn entry(&self, text: &str, with_date: bool) -> Entry {
        let date =
            self.date.as_ref().filter(|_| with_date).map(|date| format!(", {date}")).unwrap_or_default();
        let flags = [(self.binds, Marks::LABEL), (self.was_interrupted, INTERRUPTED)];
        let flags: String = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| *flag).collect();
        Entry::new([if self.is_open { OPEN } else { "earlier" }, &flags, &date, &self.setting].concat(), text)
    }
}

impl Ledger {
    pub(super) fn carry_words(&mut self, entries: &[Entry], clipper: Clipper<'_>) {
        let mut date = None;
        for entry in entries {
            let mut setting = entry.label().trim_start_matches(char::is_alphabetic);
            let mut take = |flag| setting.strip_prefix(flag).map(|rest| setting = rest).is_some();
            let (binds, was_interrupted) = (take(Marks::LABEL), take(INTERRUPTED));
            if let Some((day, rest)) = setting.split_at_checked(", 2000-01-01".len())
                && day.bytes().filter(u8::is_ascii_digit).count() == 8
                && day.matches('-').count() == 2
            {
                (date, setting) = (day.get(2..).map(str::to_owned), rest);
            }
            let (is_open, date, setting) =
                (entry.label().starts_with(OPEN), date.clone(), setting.to_owned());
            self.say(
                entry.text(),
                Word { is_open, binds, date, was_interrupted, setting, ..Word::default() },
                clipper,
            );
        }
        self.is_users_turn = entries.last().is_some_and(|entry| !entry.label().starts_with(OPEN));
    }

    /// Adds the user's words among the events of one message.
    pub(super) fn add_words(&mut self, events: &[Event<'_>], history: &History<'_>, clipper: Clipper<'_>) {
        let index = events[0].message;
        let message = history.messages[index];
        let date = message.time().map(utc_date);
        let word = |setting| Word { is_open: true, date: date.clone(), setting, ..Word::default() };
        let quoting = |lead, text: &str| format!(", {lead} \"{}\"", clipper.line(text, MAX_QUESTION_BYTES));
        let (mut typed, mut attached, mut call) = (None, Vec::new(), None);
        for Event { fact, .. } in events {
            match fact {
                Fact::Said(words) => typed = Some(words.as_str()),
                Fact::Attached(Part::Media { media_type: kind, .. } | Part::Opaque { kind, .. }, true) => {
                    attached.push(&**kind)
                }
                Fact::Host(Meaning::Attachment, _) if message.role() == Role::User => attached.push("file"),
                Fact::Called(called) => call = Some(called),
                Fact::Answered(question, answer) => {
                    self.say(answer, word(quoting("answering", question)), clipper)
                }
                Fact::Refused(words) => {
                    let call = call.map(|call| clipper.call(call, MAX_NAME_BYTES)).unwrap_or_default();
                    self.say(words, word(format!(", refusing {call}")), clipper);
                }
                _ => {}
            }
        }
        let Some(typed) = typed.or((!attached.is_empty()).then_some("(no text)")) else { return };
        let before = history.before(index).iter().rev().take(MAX_EVENTS_AFTER_REPLY);
        let reply = before
            .take_while(|event| !matches!(event.fact, Fact::Said(_) | Fact::Called(_)))
            .find_map(|event| if let Fact::Spoke(reply, true) = event.fact { Some(reply) } else { None });
        let setting = [
            message.speaker().map(|name| format!(", from {}", clipper.line(name, MAX_NAME_BYTES))),
            (!attached.is_empty()).then(|| {
                format!(", with attached {}", clipper.line(&attached.join(" and "), MAX_NAME_BYTES))
            }),
            reply.and_then(|reply| question(reply, typed)).map(|end| quoting("after", end)),
        ];
        self.say(typed, word(setting.into_iter().flatten().collect()), clipper);
    }

    /// An exact repeat stands once, at its latest place.
    fn say(&mut self, words: &str, word: Word, clipper: Clipper<'_>) {
        let text = clipper.whole(&without_echoes(words));
        let key = format!("{}\n{text}", word.setting);
        let binds = word.binds || self.words.get(&key).is_some_and(|earlier| earlier.binds);
        if !text.is_empty() {
            self.words.supersede(&key, Word { text, binds, number: Marks::number(words), ..word });
        }
    }

    pub(super) fn end_turn(&mut self) {
        self.words.iter_mut().rev().take_while(|word| word.is_open).for_each(|word| word.is_open = false);
        self.is_users_turn = true;
    }

    pub(super) fn interrupt(&mut self) {
        if let Some(word) = self.words.iter_mut().next_back().filter(|word| word.is_open) {
            // Where the user refused a call and said why, the host reports an interruption too.
            word.was_interrupted = !word.setting.starts_with(", refusing");
        }
    }
}

/// A pasted log says the same thing many times. A long run of lines that have all stood before gives way to a gap.
fn without_echoes(text: &str) -> String {
    let (mut seen, mut lines, mut short) = (HashSet::new(), Vec::new(), String::new());
    lines.extend(text.split_inclusive('\n').map(|line| (!seen.insert(line), line)));
    for run in lines.chunk_by(|a, b| a.0 == b.0) {
        match run[0].0 && run.iter().map(|(_, line)| line.len()).sum::<usize>() >= MIN_ECHO_BYTES {
            true => short.push_str("[…]\n"),
            false => short.extend(run.iter().map(|(_, line)| *line)),
        }
    }
    short
}
