//! An agent that repeats a recorded conversation, against a provider that counts with the o200k tokenizer.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::error::Error;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use smart_compaction::{Compactor, Config, Message, ModelError, Part, Request, Role, Session, Usage, View};

const STEP_SECONDS: u64 = 5;
const SUMMARY_SECONDS: u64 = 30;
/// What a chat template puts around a message or a call.
const FRAME_TOKENS: u64 = 4;

#[derive(Default)]
pub(crate) struct Totals {
    pub(crate) compactions: u64,
    /// The requests that had to wait.
    pub(crate) waits: u64,
    pub(crate) seconds_waited: u64,
    pub(crate) calls: u64,
    /// The input of every request, those for summaries included.
    pub(crate) input_tokens: u64,
    /// The part of it that repeats the start of the request before.
    pub(crate) cached_tokens: u64,
    pub(crate) summary_tokens: u64,
}

#[derive(Default)]
pub(crate) struct Provider(HashMap<String, u64>);

impl Provider {
    fn text(&mut self, text: &str) -> u64 {
        if !self.0.contains_key(text) {
            self.0.insert(text.to_owned(), tiktoken_rs::o200k_base_singleton().count_ordinary(text) as u64);
        }
        self.0[text]
    }

    fn message(&mut self, message: &Message<'_>) -> u64 {
        let parts = message.parts().iter().map(|part| match part {
            Part::Text { text, .. } | Part::ToolResult { text, .. } | Part::Reasoning { text, .. } => {
                self.text(text)
            }
            Part::ToolCall { name, arguments, .. } => FRAME_TOKENS + self.text(name) + self.text(arguments),
            _ => 0,
        });
        FRAME_TOKENS + parts.sum::<u64>()
    }
}

pub(crate) fn replay(
    script: &[Message<'_>],
    config: &Config,
    provider: &mut Provider,
    totals: &mut Totals,
) -> Result<(), Box<dyn Error>> {
    let compactor = Compactor::from_config(config.clone())?;
    let (clock, calls) = (Cell::new(0), RefCell::new(Vec::new()));
    let ask = |request: Request| {
        let (clock, ready_at, reply) = (&clock, clock.get() + SUMMARY_SECONDS, summary(&request));
        calls.borrow_mut().push((request, reply.clone()));
        poll_fn(move |_| {
            if clock.get() < ready_at {
                Poll::Pending
            } else {
                Poll::Ready(Ok::<_, ModelError>(reply.clone()))
            }
        })
    };
    let mut tasks: Vec<Pin<Box<dyn Future<Output = ()>>>> = Vec::new();
    let (mut session, mut last, mut in_force) = (Session::new(), View::default(), None);

    let is_reply = |index: usize| script[index].role() == Role::Assistant;
    for index in (1..script.len()).filter(|&index| is_reply(index) && !is_reply(index - 1)) {
        let (history, asked_at) = (View::new(script[..index].to_vec()), clock.get());
        let outgoing = loop {
            let outgoing =
                session.poll(&compactor, &history, |task| tasks.push(Box::pin(task.run_async(ask))))?;
            advance(&mut tasks);
            if let Some(outgoing) = outgoing {
                break outgoing;
            }
            clock.set(clock.get() + STEP_SECONDS);
            advance(&mut tasks);
        };
        totals.waits += u64::from(clock.get() > asked_at);
        totals.seconds_waited += clock.get() - asked_at;
        totals.compactions += u64::from(outgoing.compaction() != in_force.as_ref());
        in_force = outgoing.compaction().cloned();

        let sent = history.project(&outgoing)?;
        let sizes: Vec<_> = sent.messages().iter().map(|message| provider.message(message)).collect();
        let same = sent.messages().iter().zip(last.messages()).take_while(|(new, old)| new == old).count();
        let prompt_tokens = sizes.iter().sum();
        if prompt_tokens > outgoing.forecast().ceiling() {
            return Err(format!("a request of {prompt_tokens} tokens is over its limit").into());
        }
        totals.input_tokens += prompt_tokens;
        totals.cached_tokens += sizes[..same].iter().sum::<u64>();
        let reply = script[index..].iter().take_while(|message| message.role() == Role::Assistant);
        session.record(Usage::new(prompt_tokens, reply.map(|message| provider.message(message)).sum()));
        last = sent;
        clock.set(clock.get() + STEP_SECONDS);
        advance(&mut tasks);
    }
    // A summary that the log ends too soon to use has been paid for all the same.
    for (request, reply) in calls.borrow().iter() {
        totals.calls += 1;
        totals.input_tokens += provider.text(request.system()) + provider.text(request.prompt());
        totals.summary_tokens += provider.text(reply);
    }
    Ok(())
}

fn advance(tasks: &mut Vec<Pin<Box<dyn Future<Output = ()> + '_>>>) {
    tasks.retain_mut(|task| task.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
}

/// About half of the output that is allowed, in words of the request.
fn summary(request: &Request) -> String {
    let is_plain = |word: &&str| word.len() > 2 && word.bytes().all(|byte| byte.is_ascii_lowercase());
    let words: Vec<_> = request.prompt().split_whitespace().filter(is_plain).collect();
    let (stride, length) = (words.len() / 6, request.max_output_tokens() as usize / 12);
    let body =
        |number: usize| words.iter().skip((number - 1) * stride).take(length).copied().collect::<Vec<_>>();
    (1..=6).map(|number| format!("## {number}. Section\n{}.\n", body(number).join(" "))).collect()
}
