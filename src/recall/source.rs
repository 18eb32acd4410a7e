//! A history as texts that can be searched and shown.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::Value;

use crate::render::clip::Clipper;
use crate::render::redactor::Redactor;
use crate::tools::{Kind, Step, Tools, failed, keys, readable, steps};
use crate::transcript::{Message, Part, Role, View};
use crate::{bounding, checkpoint};

const MAX_CALL_BYTES: usize = 100;

/// What a text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    step: Option<Step<'v>>,
}

pub(super) struct Archive<'v> {
    pub(super) view: &'v View<'v>,
    /// In reading order, with each result after its call.
    pub(super) sources: Vec<Source<'v>>,
    pub(super) redactor: Redactor,
}

impl<'v> Archive<'v> {
    pub(super) fn new(view: &'v View<'v>) -> Self {
        let (messages, mut sources) = (view.messages(), Vec::new());
        let steps = steps(messages);
        let paired: HashSet<_> = steps.iter().filter_map(|step| step.result_at).collect();
        let mut steps = steps.into_iter().peekable();
        for (index, message) in messages.iter().enumerate() {
            let parts = message
                .parts()
                .iter()
                .enumerate()
                .filter(|(position, _)| !paired.contains(&(index, *position)));
            let texts = parts.filter_map(|(_, part)| plain_text(message, part));
            sources.extend(texts.map(|(author, text)| Source { message: index, author, text, step: None }));
            while let Some(step) = steps.next_if(|step| step.message == index) {
                // An earlier search would match its own query.
                if !is_recall(&step) {
                    add_step(step, &mut sources);
                }
            }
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
        let call = source.step.map(|step| {
            format!(" {}", Clipper::new(&self.redactor, 0).call(&step, &Tools::default(), MAX_CALL_BYTES))
        });
        let author = format!("{}{}", source.author.name(), call.unwrap_or_default());
        let body = checkpoint::quote(text.trim_matches('\n').trim_end()).replace('\n', "\n  ");
        format!("Message {} ({}):\n  {body}\n", self.number(source.message), checkpoint::quote(&author))
    }
}

fn plain_text<'v>(message: &'v Message<'_>, part: &'v Part<'_>) -> Option<(Author, Cow<'v, str>)> {
    let (author, text): (_, &str) = match part {
        _ if message.role() == Role::System => return None,
        Part::Text { text, .. } if message.role() == Role::Assistant => (Author::Assistant, text),
        Part::Text { text, .. } if message.typed().any(|typed| text.contains(typed)) => (Author::User, text),
        Part::Text { text, .. } => (Author::Context, text),
        Part::Reasoning { text, .. } => (Author::Reasoning, text),
        Part::ToolResult { text, .. } => (if failed(part) { Author::Failure } else { Author::Result }, text),
        Part::Opaque { text, .. } => (Author::Attachment, text),
        Part::Media { media_type, .. } => {
            return Some((Author::Attachment, format!("[{media_type}, which this tool cannot show]").into()));
        }
        _ => return None,
    };
    // A question names the person who said a thing, which their own words seldom do.
    Some((author, message.speaker().map_or(text.into(), |speaker| format!("{speaker}: {text}").into())))
}

/// Codex calls tools from a script, and any agent may run our command in its shell.
fn is_recall(step: &Step<'_>) -> bool {
    match Kind::of(step.name) {
        Kind::Recall => true,
        Kind::Command => ["__recall(", "tools.recall(", "smart-compaction recall "]
            .iter()
            .any(|call| step.arguments.contains(call)),
        _ => false,
    }
}

fn add_step<'v>(step: Step<'v>, sources: &mut Vec<Source<'v>>) {
    let mut add = |message, author, text| sources.push(Source { message, author, text, step: Some(step) });
    let mut texts = Vec::new();
    if matches!(Kind::of(step.name), Kind::Change | Kind::Editor) {
        edit_texts(serde_json::from_str(step.arguments).unwrap_or_default(), &mut texts);
    }
    if texts.is_empty() {
        add(step.message, Author::Call, readable(step.arguments));
    }
    texts.into_iter().for_each(|(author, text)| add(step.message, author, text.into()));
    if let Some((result, (message, _))) = step.result.zip(step.result_at) {
        add(message, if step.failed { Author::Failure } else { Author::Result }, readable(result));
    }
}

/// The old and the new text of an edit, or of each in a list.
fn edit_texts(arguments: Value, texts: &mut Vec<(Author, String)>) {
    let Value::Object(fields) = arguments else { return };
    for (key, value) in fields {
        match value {
            Value::String(text) if keys::OLD_TEXT.contains(&key.as_str()) => {
                texts.push((Author::OldText, text))
            }
            Value::String(text) if keys::NEW_TEXT.contains(&key.as_str()) => {
                texts.push((Author::NewText, text))
            }
            Value::Array(edits) => edits.into_iter().for_each(|edit| edit_texts(edit, texts)),
            _ => {}
        }
    }
}
