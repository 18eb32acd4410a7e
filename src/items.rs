//! What each thing in a history costs.

use std::collections::HashSet;

use serde::Serialize;

use crate::config::setup::Setup;
use crate::forecast::Forecaster;
use crate::plan::previous::Previous;
use crate::render::clip::Clipper;
use crate::render::redactor::Redactor;
use crate::transcript::events::Fact;
use crate::transcript::{Part, View};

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
    let previous = Previous::find(view, &setup.sections);
    let reader = setup.reader(view, previous.as_ref().map(|previous| &previous.checkpoint));
    let (mut items, mut reads) = (Vec::new(), HashSet::new());
    for event in reader.events(view.messages()) {
        let is_checkpoint = previous.as_ref().is_some_and(|previous| previous.index == event.message);
        let (kind, text) = match &event.fact {
            Fact::Said(words) => ("user", words.as_str()),
            Fact::Host(_, text) => ("injected", *text),
            Fact::System(text) => ("system", *text),
            Fact::Spoke(text, _) => ("agent", *text),
            Fact::Thought(text) => ("reasoning", *text),
            Fact::Attached(Part::Media { pixels, pages, .. }, _) => {
                let tokens = setup.estimator.image(*pixels).expected() * u64::from(*pages).max(1);
                items.push(item(event.message, "media", tokens));
                continue;
            }
            Fact::Attached(part, _) => ("result", part.read_texts()[0]),
            Fact::Called(call) => {
                let tool = Some(call.name.to_owned()).filter(|name| !name.is_empty());
                let line = tool.as_ref().map(|_| Clipper::new(&redactor).call(call, CALL_BYTES));
                let of_call = |item| Item { tool: tool.clone(), call: line.clone(), ..item };
                items.push(of_call(item(event.message, "call", meter.expected(call.arguments.source()))));
                let what = call.command.as_ref().map_or(call.arguments.source(), |command| &command.line);
                let is_read = !call.reads.is_empty() && call.changes.is_empty();
                let is_repeated_read =
                    is_read && !reads.insert((call.name, call.reads.clone(), what.to_owned()));
                let result = |(text, index, _)| Item {
                    is_repeated_read,
                    ..of_call(item(index, "result", meter.expected(text)))
                };
                items.extend(call.result.map(result));
                continue;
            }
            _ => continue,
        };
        items.push(item(
            event.message,
            if is_checkpoint { "checkpoint" } else { kind },
            meter.expected(text),
        ));
    }
    items.retain(|item| item.tokens > 0);
    items.sort_by_key(|item| item.message);
    items
}
