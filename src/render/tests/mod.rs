mod budget;
mod content;
mod properties;
#[cfg(feature = "logs")]
mod real;

use super::*;
use crate::overflow::Estimator;

const AMPLE_TOKENS: u64 = 1_000_000;

/// One token a byte, so that budgets can be read off the text.
fn meter() -> Meter {
    Meter::uncorrected(&Estimator::exact(|text| text.len() as u64))
}

fn render(messages: &[Message], budget_tokens: u64) -> String {
    let reader = Reader::of(&crate::View::new(messages.to_vec()), None);
    transcript(messages, &reader, false, &Redactor::new(true), &meter(), budget_tokens).0
}

fn user(text: &str) -> Message<'static> {
    Message::text(Role::User, text.to_owned())
}

fn assistant(text: &str) -> Message<'static> {
    Message::text(Role::Assistant, text.to_owned())
}

fn step(name: &str, arguments: &str, output: &str, is_error: bool) -> Vec<Message<'static>> {
    vec![
        Message::new(Role::Assistant, [Part::tool_call("id", name.to_owned(), arguments.to_owned())]),
        Message::new(Role::Tool, [Part::tool_result("id", output.to_owned(), is_error)]),
    ]
}

/// Enough later talk to make these messages old.
fn aged(mut messages: Vec<Message<'static>>) -> Vec<Message<'static>> {
    messages.extend((0..10).flat_map(|_| [user("go on"), assistant("ok")]));
    messages
}

fn numbered(label: &str, lines: usize) -> String {
    (0..lines).map(|n| format!("{label} {n}\n")).collect()
}
