//! Splits messages into pieces, whole and in reading order.

use std::collections::HashSet;

use super::piece::{Body, Label, Piece};
use crate::tools::{Arguments, Step, ends_turn, failed, is_report};
use crate::transcript::{Message, Part, Role};

/// The last messages are the work in hand.
const NEW_MESSAGES: usize = 16;

/// Each result directly follows its call, so that parallel calls need no ids. System messages are left out.
pub(super) fn pieces<'m>(
    messages: &'m [Message],
    steps: &[Step<'m>],
    arguments: &'m [Arguments<'m>],
) -> Vec<Piece<'m>> {
    let paired: HashSet<_> = steps.iter().filter_map(|step| step.result_at).collect();
    let mut steps = steps.iter().enumerate().peekable();
    let mut list = List { pieces: Vec::with_capacity(messages.len()), is_new: false };
    let mut holds_output = false;

    for (index, message) in messages.iter().enumerate() {
        list.is_new = messages.len() - index <= NEW_MESSAGES;
        let mut own_step = || steps.next_if(|(_, step)| step.message == index);
        if message.role() == Role::System {
            while own_step().is_some() {}
            continue;
        }
        let first = list.pieces.len();
        let mut author = label_of(message.role());
        let mut typed = message.typed().peekable();
        for (position, part) in message.parts().iter().enumerate() {
            match part {
                Part::Text { text, .. } => {
                    let mut rest = if std::mem::take(&mut holds_output) { "" } else { text.as_ref() };
                    let within = text.as_bytes().as_ptr_range();
                    while let Some(words) = typed.next_if(|words| within.contains(&words.as_ptr())) {
                        let start = words.as_ptr().addr().wrapping_sub(rest.as_ptr().addr());
                        if let Some((before, from_words)) = rest.split_at_checked(start) {
                            list.text(Label::Context, before.trim());
                            list.typed(message.speaker(), words);
                            rest = from_words.get(words.len()..).unwrap_or_default();
                        }
                    }
                    let label = if author == Label::User { Label::Context } else { author };
                    list.text(label, rest.trim());
                }
                Part::Reasoning { text, .. } => list.text(Label::Reasoning, text.trim()),
                Part::Opaque { kind, text, .. } if !text.is_empty() && !kind.starts_with("compaction") => {
                    list.result(kind, Some(text), false, None);
                }
                Part::Hosted { name, output, is_error, .. } if name.is_empty() => {
                    let stray = output.as_deref().filter(|_| !paired.contains(&(index, position)));
                    stray.into_iter().for_each(|text| list.result("", Some(text), *is_error, None));
                }
                Part::ToolCall { .. } | Part::Hosted { .. } => {
                    if let Some((number, step)) = own_step() {
                        let body = Body::Arguments { json: &arguments[number], bulk_bytes: usize::MAX };
                        list.push(Label::Call(step.name), body, Some(number), step.failed);
                        list.result(step.name, step.result, step.failed, Some(number));
                    }
                }
                Part::ToolResult { text, .. } => {
                    // Media after a result came from the tool, even in a user's message.
                    author = Label::Context;
                    if !paired.contains(&(index, position)) {
                        list.result("", Some(text), failed(part), None);
                    }
                }
                Part::Media { media_type, pixels, .. } => {
                    list.push(author, Body::Media { media_type, pixels: *pixels }, None, false);
                }
                _ => {}
            }
        }
        // A step that is left is a command in the reply's text, and the next message is its output.
        if let Some((number, step)) = own_step() {
            list.result(step.name, step.result, step.failed, Some(number));
            holds_output = true;
        } else if message.role() == Role::Checkpoint
            || ends_turn(message, messages.get(index + 1))
            || message.texts().any(is_report)
        {
            for piece in &mut list.pieces[first..] {
                piece.is_key |= piece.label != Label::Reasoning;
            }
        }
    }
    list.pieces
}

fn label_of(role: Role) -> Label<'static> {
    match role {
        Role::User => Label::User,
        Role::Assistant => Label::Assistant,
        _ => Label::Context,
    }
}

struct List<'m> {
    pieces: Vec<Piece<'m>>,
    is_new: bool,
}

impl<'m> List<'m> {
    fn push(&mut self, label: Label<'m>, body: Body<'m>, step: Option<usize>, is_key: bool) {
        self.pieces.push(Piece { label, body, max_bytes: usize::MAX, step, is_new: self.is_new, is_key });
    }

    fn text(&mut self, label: Label<'m>, text: &'m str) {
        if !text.is_empty() {
            self.push(label, Body::Text(text), None, false);
        }
    }

    fn typed(&mut self, speaker: Option<&'m str>, words: &'m str) {
        match speaker {
            Some(speaker) => self.push(Label::User, Body::Speech { speaker, words }, None, false),
            None => self.text(Label::User, words),
        }
    }

    fn result(&mut self, name: &'m str, output: Option<&'m str>, failed: bool, step: Option<usize>) {
        let label = if failed { Label::Failure(name) } else { Label::Result(name) };
        self.push(label, output.map_or(Body::Text("[no result]"), Body::Output), step, failed);
    }
}
