//! Splits events into pieces, whole and in reading order.

use super::piece::{Body, Label, Piece};
use crate::checkpoint::Marks;
use crate::transcript::events::{Event, Fact};
use crate::transcript::{Meaning, Message, Part, Role};

/// The last messages are the work in hand.
const NEW_MESSAGES: usize = 16;

/// Each result directly follows its call, so that parallel calls need no ids. System messages are left out.
pub(super) fn pieces<'m>(
    messages: &'m [Message],
    events: &'m [Event<'m>],
    is_numbered: bool,
) -> Vec<Piece<'m>> {
    let mut pieces = Vec::with_capacity(events.len() * 2);
    for event in events.iter().filter(|event| messages[event.message].role() != Role::System) {
        let is_new = messages.len() - event.message <= NEW_MESSAGES;
        let mut push = |label, body, call, is_key| {
            pieces.push(Piece { label, body, max_bytes: usize::MAX, call, is_new, is_key })
        };
        match &event.fact {
            Fact::Said(words) => {
                let (number, speaker) =
                    (is_numbered.then(|| Marks::number(words)), messages[event.message].speaker());
                push(Label::User, Body::Speech { number, speaker, words }, None, false);
            }
            Fact::Host(meaning, text) if !text.is_empty() => {
                push(
                    Label::Context,
                    Body::Text(text),
                    None,
                    matches!(meaning, Meaning::Report | Meaning::Summary | Meaning::Goal),
                );
            }
            Fact::Spoke(text, ends_turn) => push(Label::Assistant, Body::Text(text), None, *ends_turn),
            Fact::Thought(text) => push(Label::Reasoning, Body::Text(text), None, false),
            Fact::Attached(Part::Media { media_type, pixels, .. }, is_users) => {
                let label = if *is_users { Label::User } else { Label::Context };
                push(label, Body::Media { media_type, pixels: *pixels }, None, false);
            }
            Fact::Attached(Part::Opaque { kind, text, .. }, _) if !kind.starts_with("compaction") => {
                push(Label::Result(kind), Body::Output(text), None, false);
            }
            Fact::Called(call) => {
                let (call, failed) = (&**call, call.failed());
                // A command that stands in the reply's text has been shown already.
                let is_shown = matches!(call.result, Some((_, at, part)) if matches!(messages[at].parts()[part], Part::Text { .. }));
                if !call.name.is_empty() && !is_shown {
                    push(
                        Label::Call(call.name),
                        Body::Arguments { json: &call.arguments, bulk_bytes: usize::MAX },
                        Some(call),
                        failed,
                    );
                }
                let label = if failed { Label::Failure(call.name) } else { Label::Result(call.name) };
                push(
                    label,
                    call.returned().map_or(Body::Text("[no result]"), Body::Output),
                    Some(call),
                    failed,
                );
            }
            _ => {}
        }
    }
    pieces
}
