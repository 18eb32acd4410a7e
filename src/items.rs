//! What each thing in a history costs.

use std::collections::HashSet;

use serde::Serialize;

use crate::config::setup::Setup;
use crate::forecast::Forecaster;
use crate::plan::previous::Previous;
use crate::render::clip::Clipper;
use crate::render::redactor::Redactor;
use crate::tools::steps;
use crate::transcript::{Part, Role, View};

const CALL_BYTES: usize = 100;

/// One text, call, result or attachment of a history, with its size.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Item {
    message: usize,
    kind: &'static str,
    tool: Option<String>,
    call: Option<String>,
    tokens: u64,
    is_repeated_read: bool,
}

impl Item {
    /// The number by which recall opens its message.
    pub fn message(&self) -> usize {
        self.message
    }

    /// One of `system`, `checkpoint`, `user`, `injected`, `agent`, `reasoning`, `call`, `result` and `media`. More may
    /// be added.
    pub fn kind(&self) -> &str {
        self.kind
    }

    /// The tool of a call or a result.
    pub fn tool(&self) -> Option<&str> {
        self.tool.as_deref()
    }

    /// That tool with its file or command, as one redacted line.
    pub fn call(&self) -> Option<&str> {
        self.call.as_deref()
    }

    /// Its likeliest size.
    pub fn tokens(&self) -> u64 {
        self.tokens
    }

    /// Whether it is the result of a read that had been made before, with the same arguments.
    pub fn is_repeated_read(&self) -> bool {
        self.is_repeated_read
    }
}

pub(crate) fn of(setup: &Setup, view: &View<'_>) -> Vec<Item> {
    let (meter, redactor) =
        (Forecaster::new(&setup.estimator, view).meter(), Redactor::new(true).knowing(view));
    let item = |index: usize, kind, tokens| Item {
        message: view.number(index).unwrap_or(index),
        kind,
        tool: None,
        call: None,
        tokens,
        is_repeated_read: false,
    };
    let (mut items, mut reads, mut results) = (Vec::new(), HashSet::new(), HashSet::new());
    for step in steps(view.messages()) {
        let call = Some(Clipper::new(&redactor, 0).call(&step, &setup.tools, CALL_BYTES));
        let of_step = |item| Item { tool: Some(step.name.to_owned()), call: call.clone(), ..item };
        items.push(of_step(item(step.message, "call", meter.expected(step.arguments))));
        let Some(result) = step.result else { continue };
        let action = setup.tools.action(step.name, &step.parsed());
        let is_read = !action.reads.is_empty() && action.changes.is_empty() && !step.failed;
        let is_repeated_read = is_read
            && !reads.insert((
                step.name,
                action.reads,
                action.command.unwrap_or_else(|| step.arguments.to_owned()),
            ));
        let index = step.result_at.map_or(step.message, |(index, _)| index);
        items.push(Item { is_repeated_read, ..of_step(item(index, "result", meter.expected(result))) });
        results.extend(step.result_at);
    }
    let checkpoint = Previous::find(view, &setup.sections).map(|previous| previous.index);
    for (index, message) in view.messages().iter().enumerate() {
        let typed: u64 = message.typed().map(|words| meter.expected(words)).sum();
        let mut text_tokens = 0;
        for (_, part) in message.parts().iter().enumerate().filter(|(at, _)| !results.contains(&(index, *at)))
        {
            let tokens = || part.read_texts().iter().map(|text| meter.expected(text)).sum();
            match part {
                Part::Text { .. } => text_tokens += tokens(),
                Part::Reasoning { .. } => items.push(item(index, "reasoning", tokens())),
                Part::Media { pixels, pages, .. } => {
                    let tokens = setup.estimator.image(*pixels).expected() * u64::from(*pages).max(1);
                    items.push(item(index, "media", tokens));
                }
                Part::ToolResult { .. } | Part::Opaque { .. } => items.push(item(index, "result", tokens())),
                _ => {}
            }
        }
        let (kind, tokens) = match message.role() {
            _ if checkpoint == Some(index) => ("checkpoint", text_tokens),
            Role::System => ("system", text_tokens),
            Role::Assistant => ("agent", text_tokens),
            _ => ("user", typed.min(text_tokens)),
        };
        items.extend([item(index, kind, tokens), item(index, "injected", text_tokens - tokens)]);
    }
    items.retain(|item| item.tokens > 0);
    items.sort_by_key(|item| item.message);
    items
}
