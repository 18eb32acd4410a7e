//! Agent logs and saved requests. Every fixture is invented.

#![allow(clippy::unwrap_used)]

mod claude_code;
mod codex;
mod files;
mod gemini_cli;
mod history;
mod opencode;
mod pi;
mod senders;

use serde_json::Value;
use smart_compaction_transcript::{Log, Message, Part, View};

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// One line for each message: its role, its parts, and after `@` its reported prompt and output.
fn outline(view: &View<'_>) -> Vec<String> {
    view.messages().iter().map(describe).collect()
}

fn next_request(text: &str) -> Vec<String> {
    outline(&Log::read(text).unwrap().view())
}

fn describe(message: &Message<'_>) -> String {
    let parts = message.parts().iter().map(|part| match part {
        Part::Text { text, .. } => text.to_string(),
        Part::Reasoning { text, binding, .. } => format!("({binding:?}: {text})"),
        Part::ToolCall { id, name, arguments, .. } => format!("{id}={name}{arguments}"),
        Part::ToolResult { id, text, is_error, .. } => {
            format!("{id}{}{text}", if *is_error { "!" } else { ">" })
        }
        Part::Media { media_type, pixels, .. } => format!("[{media_type} {pixels:?}]"),
        Part::Opaque { kind, .. } => format!("[{kind}]"),
        _ => unreachable!(),
    });
    let usage = message.usage().map(|usage| format!("@{}+{}", usage.prompt_tokens(), usage.output_tokens()));
    let words: Vec<String> =
        parts.chain(usage).chain(message.is_aborted().then(|| "aborted".into())).collect();
    format!("{:?}: {}", message.role(), words.join(" "))
}
