//! Reads genai's messages as a view, and applies edits to them. A part's position is that of its content part.

use genai::ModelIden;
use genai::chat::{ChatMessage, ChatRequest, ChatRole, ContentPart, MessageContent};
use smart_compaction::{Binding, Edit, Message, Part, Role, View};

pub(crate) fn view<'r>(request: &'r ChatRequest, model: Option<&ModelIden>) -> View<'r> {
    let name = model.map(|model| model.model_name.to_string());
    // Claude signs all that came before its reasoning. Other models' signatures hold wherever they stand.
    let is_claude = name.as_ref().is_some_and(|name| name.contains("claude"))
        || model.is_some_and(|model| model.adapter_kind == genai::adapter::AdapterKind::Anthropic);
    let tools = request.tools.as_ref().and_then(|tools| serde_json::to_string(tools).ok());
    let view = View::new(request.messages.iter().map(|each| message(each, is_claude)))
        .with_system(request.system.as_deref().unwrap_or_default())
        .with_tools(tools.unwrap_or_default());
    name.into_iter().fold(view, View::with_model)
}

fn message(message: &ChatMessage, is_claude: bool) -> Message<'_> {
    let role = match message.role {
        ChatRole::System => Role::System,
        ChatRole::User => Role::User,
        ChatRole::Assistant => Role::Assistant,
        ChatRole::Tool => Role::Tool,
    };
    let binding = if is_claude && is_signed(&message.content) { Binding::Prefix } else { Binding::Free };
    let parts = message.content.iter().map(|part| match part {
        ContentPart::Text(text) => Part::text(text),
        ContentPart::Binary(binary) => Part::media(&binary.content_type, None),
        ContentPart::ToolCall(call) => {
            Part::tool_call(&call.call_id, &call.fn_name, call.fn_arguments.to_string())
        }
        ContentPart::ToolResponse(result) => Part::tool_result(&result.call_id, &result.content, false),
        ContentPart::ThoughtSignature(_) => Part::reasoning("", binding),
        ContentPart::ReasoningContent(text) => Part::reasoning(text, binding),
        ContentPart::Custom(custom) => match custom.data["type"].as_str().unwrap_or("custom") {
            _ if Binding::of_block(&custom.data) == Binding::Prefix => Part::reasoning("", Binding::Prefix),
            kind => Part::opaque(kind),
        },
    });
    Message::new(role, parts)
}

fn is_signed(content: &MessageContent) -> bool {
    content.contains_thought_signature()
        || content.tool_calls().iter().any(|call| call.thought_signatures.is_some())
}

pub(crate) fn edited(request: &ChatRequest, edits: &[Edit]) -> ChatRequest {
    let mut request = request.clone();
    let messages = &mut request.messages;
    for edit in edits.iter().cloned() {
        match edit {
            Edit::Remove { range } => drop(messages.drain(range)),
            Edit::Insert { at, role: Role::Assistant, text } => {
                messages.insert(at, ChatMessage::assistant(text))
            }
            Edit::Insert { at, text, .. } => messages.insert(at, ChatMessage::user(text)),
            Edit::SetText { message, part, text } => {
                match messages.get_mut(message).and_then(|message| message.content.iter_mut().nth(part)) {
                    Some(ContentPart::Text(old)) => *old = text,
                    Some(ContentPart::ToolResponse(result)) => result.content = text,
                    _ => {}
                }
            }
            Edit::RemovePart { message, part } => {
                messages
                    .get_mut(message)
                    .into_iter()
                    .for_each(|message| remove_part(&mut message.content, part));
            }
        }
    }
    request
}

/// A call repeats its message's signatures, and genai would send those instead.
fn remove_part(content: &mut MessageContent, position: usize) {
    let mut parts = std::mem::take(content).into_parts();
    let was_media = matches!(parts.remove(position), ContentPart::Binary(_));
    for part in parts.iter_mut().filter(|_| !was_media) {
        if let ContentPart::ToolCall(call) = part {
            call.thought_signatures = None;
        }
    }
    *content = MessageContent::from_parts(parts);
}
