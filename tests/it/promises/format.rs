//! The provider formats behind one type, and how each writes a turn.

use serde_json::{Value, json};
use smart_compaction::View;
use smart_compaction::transcript::{
    Error, Patch, ai_sdk, anthropic, bedrock, gemini, openai_chat, openai_responses,
};

/// The start of a PNG of 64 by 48 pixels.
const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAEAAAAAwCAYAAAChS3wf";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Chat,
    Anthropic,
    Responses,
    Gemini,
    Bedrock,
    AiSdk,
}

#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) id: String,
    pub(crate) name: &'static str,
    pub(crate) arguments: Value,
    pub(crate) output: String,
}

macro_rules! in_module {
    ($format:expr, $function:ident $arguments:tt) => {
        match $format {
            Format::Chat => openai_chat::$function $arguments,
            Format::Anthropic => anthropic::$function $arguments,
            Format::Responses => openai_responses::$function $arguments,
            Format::Gemini => gemini::$function $arguments,
            Format::Bedrock => bedrock::$function $arguments,
            Format::AiSdk => ai_sdk::$function $arguments,
        }
    };
}

impl Format {
    pub(crate) const ALL: [Self; 6] =
        [Self::Chat, Self::Anthropic, Self::Responses, Self::Gemini, Self::Bedrock, Self::AiSdk];

    pub(crate) fn view(self, body: &Value) -> View<'_> {
        in_module!(self, view(body)).unwrap()
    }

    pub(crate) fn check(self, body: &Value) -> Result<(), Error> {
        in_module!(self, check(body))
    }

    pub(crate) fn apply(self, body: &mut Value, patch: &impl AsRef<Patch>) -> Result<Vec<Value>, Error> {
        in_module!(self, apply(body, patch))
    }

    pub(crate) fn project(self, body: &Value, patch: &impl AsRef<Patch>) -> Result<Value, Error> {
        in_module!(self, project(body, patch))
    }

    pub(crate) fn list(self, body: &Value) -> &[Value] {
        body[self.key()].as_array().unwrap()
    }

    pub(crate) fn list_mut(self, body: &mut Value) -> &mut Vec<Value> {
        body[self.key()].as_array_mut().unwrap()
    }

    fn key(self) -> &'static str {
        match self {
            Self::Chat | Self::Anthropic | Self::Bedrock | Self::AiSdk => "messages",
            Self::Responses => "input",
            Self::Gemini => "contents",
        }
    }

    pub(crate) fn body(self, system: &str) -> Value {
        match self {
            Self::Chat => json!({"model": "m", "messages": [{"role": "system", "content": system}]}),
            Self::Bedrock => json!({"modelId": "m", "system": [{"text": system}], "messages": []}),
            Self::Anthropic | Self::AiSdk => json!({"model": "m", "system": system, "messages": []}),
            Self::Responses => json!({"model": "m", "instructions": system, "input": []}),
            Self::Gemini => {
                json!({"model": "gemini-3", "systemInstruction": {"parts": [{"text": system}]}, "contents": []})
            }
        }
    }

    pub(crate) fn user(self, text: &str, has_image: bool) -> Value {
        let url = format!("data:image/png;base64,{PNG}");
        let (text, image) = match self {
            Self::Chat => (
                json!({"type": "text", "text": text}),
                json!({"type": "image_url", "image_url": {"url": url}}),
            ),
            Self::Anthropic => (
                json!({"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}),
                json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}),
            ),
            Self::Responses => (
                json!({"type": "input_text", "text": text}),
                json!({"type": "input_image", "image_url": url}),
            ),
            Self::Bedrock => {
                (json!({"text": text}), json!({"image": {"format": "png", "source": {"bytes": PNG}}}))
            }
            Self::AiSdk => (json!({"type": "text", "text": text}), json!({"type": "image", "image": url})),
            Self::Gemini => {
                (json!({"text": text}), json!({"inlineData": {"mimeType": "image/png", "data": PNG}}))
            }
        };
        let parts: Value = [text].into_iter().chain(has_image.then_some(image)).collect();
        json!({"role": "user", if self == Self::Gemini { "parts" } else { "content" }: parts})
    }

    /// A reply that reasons first if it has a `signature`. An empty `text` is left out.
    pub(crate) fn reply(self, signature: Option<&str>, text: &str, calls: &[Call]) -> Vec<Value> {
        let text = Some(text).filter(|text| !text.is_empty());
        let thought = "Weighing the next step.";
        let mut parts = Vec::new();
        match self {
            Self::Chat => {
                let mut message = json!({"role": "assistant", "content": text, "x_trace": 7});
                if signature.is_some() {
                    message["reasoning_content"] = thought.into();
                }
                for Call { id, name, arguments, .. } in calls {
                    parts.push(json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments.to_string()}}));
                    message["tool_calls"] = parts.clone().into();
                }
                vec![message]
            }
            Self::Anthropic => {
                parts.extend(signature.map(
                    |signature| json!({"type": "thinking", "thinking": thought, "signature": signature}),
                ));
                parts.extend(self.hosted_search(text));
                parts.extend(text.map(|text| json!({"type": "text", "text": text})));
                for (position, Call { id, name, arguments, .. }) in calls.iter().enumerate() {
                    let interleaved = signature.filter(|_| position == 1);
                    parts.extend(interleaved.map(|data| json!({"type": "redacted_thinking", "data": data})));
                    parts.push(json!({"type": "tool_use", "id": id, "name": name, "input": arguments}));
                }
                vec![json!({"role": "assistant", "content": parts})]
            }
            Self::Responses => {
                parts.extend(signature.map(
                    |data| json!({"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": data}),
                ));
                parts.extend(self.hosted_search(text));
                parts.extend(text.map(|text| json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})));
                parts.extend(calls.iter().map(|call| {
                    json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments.to_string()})
                }));
                if let (Some(_), Some(next)) = (signature, parts.get_mut(1)) {
                    next["id"] = "needs-reasoning".into();
                }
                parts
            }
            Self::Gemini => {
                parts.extend(signature.map(|_| json!({"text": thought, "thought": true})));
                parts.extend(self.hosted_search(text));
                parts.extend(text.map(|text| json!({"text": text})));
                for (position, call) in calls.iter().enumerate() {
                    let signature = (position == 0).then_some("SIGNED");
                    parts.push(json!({"functionCall": {"name": call.name, "args": call.arguments}, "thoughtSignature": signature}));
                }
                vec![json!({"role": "model", "parts": parts})]
            }
            Self::Bedrock => {
                parts.extend(signature.map(|signature| json!({"reasoningContent": {"reasoningText": {"text": thought, "signature": signature}}})));
                parts.extend(text.map(|text| json!({"text": text})));
                parts.extend(calls.iter().map(|call| json!({"toolUse": {"toolUseId": call.id, "name": call.name, "input": call.arguments}})));
                vec![json!({"role": "assistant", "content": parts})]
            }
            Self::AiSdk => {
                parts.extend(signature.map(|signature| json!({"type": "reasoning", "text": thought, "providerOptions": {"anthropic": {"signature": signature}}})));
                parts.extend(self.hosted_search(text));
                parts.extend(text.map(|text| json!({"type": "text", "text": text})));
                parts.extend(calls.iter().map(|call| json!({"type": "tool-call", "toolCallId": call.id, "toolName": call.name, "input": call.arguments})));
                vec![json!({"role": "assistant", "content": parts})]
            }
        }
    }

    /// Before every third text, by its length, a tool that the provider runs has found that text.
    fn hosted_search(self, text: Option<&str>) -> Vec<Value> {
        let Some(found) = text.filter(|text| text.len() % 3 == 0) else { return Vec::new() };
        let (id, input) = ("srv", json!({"query": "gauge"}));
        match self {
            Self::Anthropic => vec![
                json!({"type": "mcp_tool_use", "id": id, "name": "find", "server_name": "wiki", "input": input}),
                json!({"type": "mcp_tool_result", "tool_use_id": id, "content": found}),
            ],
            Self::Responses => vec![
                json!({"type": "mcp_call", "id": id, "name": "find", "server_label": "wiki", "arguments": input.to_string(), "output": found}),
            ],
            Self::Gemini => vec![
                json!({"executableCode": {"language": "PYTHON", "code": "find()"}}),
                json!({"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": found}}),
            ],
            Self::AiSdk => vec![
                json!({"type": "tool-call", "toolCallId": id, "toolName": "find", "input": input, "providerExecuted": true}),
                json!({"type": "tool-result", "toolCallId": id, "toolName": "find", "output": {"type": "text", "value": found}}),
            ],
            Self::Chat | Self::Bedrock => Vec::new(),
        }
    }

    /// The results of `calls`, and what the user typed while they ran.
    pub(crate) fn results(self, calls: &[Call], typed: Option<&str>) -> Vec<Value> {
        let results = calls.iter().map(|Call { id, name, output, .. }| match self {
            Self::Chat => json!({"role": "tool", "tool_call_id": id, "content": output}),
            Self::Anthropic => json!({"type": "tool_result", "tool_use_id": id, "content": [{"type": "text", "text": output}]}),
            Self::Responses => json!({"type": "function_call_output", "call_id": id, "output": output}),
            Self::Gemini => json!({"functionResponse": {"id": id, "name": name, "response": {"output": output}}}),
            Self::Bedrock => json!({"toolResult": {"toolUseId": id, "content": [{"text": output}]}}),
            Self::AiSdk => json!({"role": "tool", "content": [{"type": "tool-result", "toolCallId": id, "toolName": name, "output": {"type": "text", "value": output}}]}),
        });
        let typed = typed.map(|text| match self {
            Self::Chat | Self::Responses | Self::AiSdk => self.user(text, false),
            Self::Anthropic => json!({"type": "text", "text": text}),
            Self::Gemini | Self::Bedrock => json!({"text": text}),
        });
        let items: Vec<Value> = results.chain(typed).collect();
        match self {
            Self::Chat | Self::Responses | Self::AiSdk => items,
            Self::Anthropic | Self::Bedrock => vec![json!({"role": "user", "content": items})],
            Self::Gemini => vec![json!({"role": "user", "parts": items})],
        }
    }
}
