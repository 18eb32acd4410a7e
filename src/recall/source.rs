//! A history as texts that can be searched and shown.

use std::borrow::Cow;

use crate::render::clip::Clipper;
use crate::render::redactor::Redactor;
use crate::transcript::events::{Call, Event, Fact, readable};
use crate::transcript::{Part, Purpose, Role, View, utc_date};
use crate::{bounding, checkpoint};

const MAX_CALL_BYTES: usize = 100;
const MAX_TOPIC_BYTES: usize = 240;

/// What a text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Author {
    User,
    Assistant,
    Reasoning,
    Context,
    Call,
    OldText,
    NewText,
    Result,
    Failure,
    Attachment,
}

impl Author {
    fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Assistant => "assistant",
            Self::Reasoning => "reasoning",
            Self::Context => "context",
            Self::Call => "call",
            Self::OldText => "old text replaced by",
            Self::NewText => "new text from",
            Self::Result => "result",
            Self::Failure => "failure",
            Self::Attachment => "attachment",
        }
    }
}

pub(super) struct Source<'v> {
    /// The index of its message.
    pub(super) message: usize,
    pub(super) author: Author,
    pub(super) text: Cow<'v, str>,
    pub(super) call: Option<&'v Call<'v>>,
}

impl Source<'_> {
    pub(super) fn is_result(&self) -> bool {
        matches!(self.author, Author::Result | Author::Failure)
    }

    /// Whether both belong to the same call, or to none.
    pub(super) fn is_beside(&self, other: &Self) -> bool {
        self.call.map(std::ptr::from_ref) == other.call.map(std::ptr::from_ref)
    }

    /// A tool that has changed a file only says so, or repeats the change.
    pub(super) fn is_receipt(&self) -> bool {
        let changes = |call: &Call<'_>| matches!(call.purpose, Some(Purpose::Change | Purpose::Patch));
        self.author == Author::Result && self.call.is_some_and(changes)
    }

    /// Whether this is a call that the heading of its result repeats.
    pub(super) fn is_in_heading(&self) -> bool {
        let is_short = |call: &Call<'_>| match &call.command {
            Some(command) => command.line.len() <= MAX_CALL_BYTES,
            None => call.purpose == Some(Purpose::Read) && call.reads.len() == 1,
        };
        self.author == Author::Call && self.call.is_some_and(is_short)
    }
}

/// What all texts of a call are about, though they seldom say so: its tool, its files, and its command or subject.
pub(super) fn topic(call: &Call<'_>) -> String {
    let subject = match &call.command {
        Some(command) => Cow::Borrowed(&*command.line),
        None if call.changes.is_empty() => call.arguments.source().into(),
        None => call.changes.iter().flat_map(|change| [&change.path, " "]).collect(),
    };
    [call.name, " ", &subject[..subject.floor_char_boundary(MAX_TOPIC_BYTES)]].concat()
}

pub(super) struct Archive<'v> {
    pub(super) view: &'v View<'v>,
    /// In reading order, with each result after its call.
    pub(super) sources: Vec<Source<'v>>,
    pub(super) redactor: Redactor,
}

impl<'v> Archive<'v> {
    /// Decoding arguments is slow, so a search leaves out those that `is_wanted` rules out as JSON text.
    pub(super) fn new(
        view: &'v View<'v>,
        events: &'v [Event<'v>],
        mut is_wanted: impl FnMut(&str) -> bool,
    ) -> Self {
        let mut sources = Vec::with_capacity(events.len() * 2);
        let mut answered_in = 0;
        for Event { message: index, fact, .. } in events {
            // What the user says through a tool stands in the message of its result.
            let index =
                if matches!(fact, Fact::Answered(..) | Fact::Refused(_)) { answered_in } else { *index };
            let message = &view.messages()[index];
            let (author, text): (_, Cow<'_, str>) = match fact {
                _ if message.role() == Role::System => continue,
                Fact::Said(words) => (Author::User, words.into()),
                Fact::Answered(question, answer) => {
                    (Author::User, format!("(asked: {question})\n{answer}").into())
                }
                Fact::Refused(words) => (Author::User, (*words).into()),
                Fact::Spoke(text, _) => (Author::Assistant, (*text).into()),
                Fact::Host(_, text) => (Author::Context, (*text).into()),
                Fact::Thought(text) => (Author::Reasoning, (*text).into()),
                Fact::Attached(Part::Media { media_type, .. }, _) => {
                    (Author::Attachment, format!("[{media_type}, which this tool cannot show]").into())
                }
                Fact::Attached(part, _) => (Author::Attachment, part.read_texts()[0].into()),
                // An earlier search would match its own query.
                Fact::Called(call) if !is_recall(call) => {
                    answered_in = call.result.map_or(index, |(_, message, _)| message);
                    let json = call.arguments.source();
                    if is_wanted(json) || json.contains("\\u") {
                        add_arguments(index, call, &mut sources);
                    }
                    sources.extend(call.result.map(|(result, message, _)| {
                        let author = if call.failed() { Author::Failure } else { Author::Result };
                        Source { message, author, text: readable(result), call: Some(call) }
                    }));
                    continue;
                }
                _ => continue,
            };
            // A question names the person who said a thing, which their own words seldom do.
            let text = if let Some(speaker) = message.speaker() {
                format!("{speaker}: {text}").into()
            } else {
                text
            };
            sources.push(Source { message: index, author, text, call: None });
        }
        sources.retain(|source| !source.text.trim().is_empty());
        Self { view, sources, redactor: Redactor::new(true).knowing(view) }
    }

    pub(super) fn number(&self, index: usize) -> usize {
        self.view.number(index).unwrap_or(index)
    }

    /// The text as it may be shown.
    pub(super) fn shown(&self, source: &Source<'_>) -> String {
        self.redactor.apply(&bounding::clean(&source.text)).into_owned()
    }

    /// A text under a heading that says whose it is, indented so that no line of it can pass for a heading.
    pub(super) fn entry(&self, source: &Source<'_>, text: &str) -> String {
        let call =
            source.call.map(|call| format!(" {}", Clipper::new(&self.redactor).call(call, MAX_CALL_BYTES)));
        let message = &self.view.messages()[source.message];
        let date = message.time().map(|time| format!(", {}", utc_date(time))).unwrap_or_default();
        let rewound = if message.is_rewound() { ", rewound: no longer part of the conversation" } else { "" };
        let author =
            format!("{}{}{date}{rewound}", source.author.name(), call.unwrap_or_default().trim_end());
        let body = checkpoint::quote(text.trim_matches('\n').trim_end()).replace('\n', "\n  ");
        format!("Message {} ({}):\n  {body}\n", self.number(source.message), checkpoint::quote(&author))
    }
}

/// An agent may also run our command in its shell.
fn is_recall(call: &Call<'_>) -> bool {
    call.purpose == Some(Purpose::Recall)
        || call.command.as_ref().is_some_and(|command| command.line.contains("smart-compaction recall "))
}

fn add_arguments<'v>(message: usize, call: &'v Call<'v>, sources: &mut Vec<Source<'v>>) {
    let mut add = |author, text| sources.push(Source { message, author, text, call: Some(call) });
    let edited = call.changes.first().filter(|_| call.purpose == Some(Purpose::Change));
    let mut replacements = edited.map(|change| call.replacements(&change.path)).unwrap_or_default();
    replacements.retain(|replacement| replacement.old.is_some());
    if replacements.is_empty() {
        add(Author::Call, readable(call.arguments.source()));
    }
    for replacement in replacements {
        add(Author::NewText, replacement.new.into());
        add(Author::OldText, replacement.old.unwrap_or_default().into());
    }
}
