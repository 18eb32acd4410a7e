//! Reads rig's messages as a view, and applies edits to them. A part's position is that of its content block.

use std::borrow::Cow;

use rig_core::completion::CompletionRequest;
use rig_core::message::{
    self as rig, AssistantContent, Document, DocumentSourceKind, ToolResultContent, UserContent,
};
use smart_compaction::transcript::Binding;
use smart_compaction::{Edit, Message, Part, Role, View};

pub(crate) fn view(request: &CompletionRequest) -> View<'_> {
    let documents: Vec<&str> = request.documents.iter().map(|document| document.text.as_str()).collect();
    let view = View::new(request.chat_history.iter().map(message))
        .with_system(documents.join("\n"))
        .with_tools(serde_json::to_string(&request.tools).unwrap_or_default());
    request.max_tokens.into_iter().fold(view, View::with_max_output_tokens)
}

fn message(message: &rig::Message) -> Message<'_> {
    match message {
        rig::Message::System { content } => Message::text(Role::System, content),
        rig::Message::User { content } => {
            let results = content.iter().flat_map(|block| match block {
                UserContent::ToolResult(result) => result.content.as_slice(),
                _ => &[],
            });
            let images = results.filter(|block| matches!(block, ToolResultContent::Image(_)));
            let parts = content.iter().map(user_part).chain(images.map(|_| Part::media("image", None)));
            Message::new(Role::User, parts)
        }
        rig::Message::Assistant(reply) => {
            Message::new(Role::Assistant, reply.content.iter().map(assistant_part))
        }
    }
}

fn user_part(block: &UserContent) -> Part<'_> {
    match block {
        UserContent::Text(text) => Part::text(&text.text),
        UserContent::Document(Document { data: DocumentSourceKind::String(text), .. }) => Part::text(text),
        UserContent::ToolResult(result) => {
            let texts = result.content.iter().filter_map(|block| match block {
                ToolResultContent::Text(text) => Some(Cow::from(&text.text)),
                ToolResultContent::Json { value } => Some(value.to_string().into()),
                ToolResultContent::Image(_) => None,
            });
            let text = texts.reduce(|first, next| format!("{first}\n{next}").into()).unwrap_or_default();
            Part::tool_result(result.call.wire(), text, result.is_error)
        }
        UserContent::Image(_) => Part::media("image", None),
        UserContent::Audio(_) => Part::media("audio", None),
        UserContent::Video(_) => Part::media("video", None),
        UserContent::Document(_) => Part::media("document", None),
    }
}

fn assistant_part(block: &AssistantContent) -> Part<'_> {
    match block {
        AssistantContent::Text(text) => Part::text(&text.text),
        AssistantContent::ToolCall(call) => {
            let arguments = serde_json::to_string(&call.function.arguments).unwrap_or_default();
            Part::tool_call(call.id.wire(), call.function.name.as_str(), arguments)
        }
        AssistantContent::Reasoning(reasoning) => {
            let binding =
                reasoning.native.as_ref().map_or(Binding::Free, |native| Binding::of_block(&native.item));
            Part::reasoning(&reasoning.text, binding)
        }
        AssistantContent::Image(_) => Part::media("image", None),
        _ => Part::opaque("opaque"),
    }
}

pub(crate) fn edited(request: &CompletionRequest, edits: &[Edit]) -> CompletionRequest {
    let mut request = request.clone();
    let history = &mut request.chat_history;
    for edit in edits.iter().cloned() {
        match edit {
            Edit::Remove { range } => drop(history.drain(range)),
            Edit::Insert { at, role: Role::Assistant, text } => {
                history.insert(at, rig::Message::assistant(text))
            }
            Edit::Insert { at, text, .. } => history.insert(at, rig::Message::user(text)),
            Edit::RemovePart { message, part } => match history.get_mut(message) {
                Some(rig::Message::Assistant(reply)) => drop(reply.content.remove(part)),
                Some(rig::Message::User { content }) => remove_media(content, part),
                _ => {}
            },
            Edit::SetText { message, part, text } => {
                if let Some(rig::Message::User { content }) = history.get_mut(message)
                    && let Some(block) = content.get_mut(part)
                {
                    set_text(block, text);
                }
            }
        }
    }
    request
}

/// The images of the results are counted on from the last block.
fn remove_media(content: &mut Vec<UserContent>, part: usize) {
    let Some(image) = part.checked_sub(content.len()) else { return drop(content.remove(part)) };
    let mut numbers = 0..;
    for block in content {
        if let UserContent::ToolResult(result) = block {
            result.content.retain(|block| {
                !matches!(block, ToolResultContent::Image(_)) || numbers.next() != Some(image)
            });
        }
    }
}

fn set_text(block: &mut UserContent, text: String) {
    if let UserContent::ToolResult(result) = block {
        result.content.retain(|block| matches!(block, ToolResultContent::Image(_)));
        result.content.insert(0, ToolResultContent::text(text));
    } else {
        *block = UserContent::text(text);
    }
}
