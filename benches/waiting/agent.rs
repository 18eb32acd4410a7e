//! An agent that repeats a recorded conversation, against a provider that counts with the o200k tokenizer.

use std::collections::HashMap;
use std::error::Error;
use std::time::Duration;

use smart_compaction::{Compactor, Config, Message, Part, Request, Role, Session, Task, Usage, View};

use crate::summary::summary;

const STEP_SECONDS: u64 = 5;
const SUMMARY_SECONDS: u64 = 30;
const CACHE_SECONDS: u64 = 300;
/// What a chat template puts around a message or a call.
const FRAME_TOKENS: u64 = 4;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pace {
    /// Every step takes the same time, and the user answers at once.
    Steady,
    /// As the log's timestamps say.
    Recorded,
    /// The same, and the session is told of the ends of turns and of idle time.
    Told,
}

#[derive(Default)]
pub(crate) struct Totals {
    pub(crate) compactions: u64,
    /// The requests that had to wait.
    pub(crate) waits: u64,
    pub(crate) seconds_waited: u64,
    pub(crate) calls: u64,
    /// The input of every request, those for summaries included.
    pub(crate) input_tokens: u64,
    /// The part of it that repeats the start of the request before, if that is still cached.
    pub(crate) cached_tokens: u64,
    pub(crate) summary_tokens: u64,
    /// The requests that came after the cache had expired, and their input.
    pub(crate) cold_requests: u64,
    pub(crate) cold_tokens: u64,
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

/// The summaries under way on a simulated clock, each with the time at which its call is answered.
#[derive(Default)]
struct Summariser {
    now: u64,
    tasks: Vec<(u64, Task)>,
    calls: Vec<(Request, String)>,
}

impl Summariser {
    /// A summary that the log ends too soon to use is paid for all the same.
    fn ask(&mut self, mut task: Task) {
        let Some(request) = task.request() else { return task.finish() };
        let reply = summary(request.prompt(), request.max_output_tokens() as usize / 2);
        task.answer(Ok(reply.as_str().into()));
        self.calls.push((request, reply));
        self.tasks.push((self.now + SUMMARY_SECONDS, task));
    }

    fn pass(&mut self, seconds: u64) {
        let end = self.now + seconds;
        while let Some(next) = self.tasks.iter().position(|(answered_at, _)| *answered_at <= end) {
            let task;
            (self.now, task) = self.tasks.remove(next);
            self.ask(task);
        }
        self.now = end;
    }
}

pub(crate) fn replay(
    script: &[Message<'_>],
    (config, pace): (&Config, Pace),
    provider: &mut Provider,
    totals: &mut Totals,
) -> Result<(), Box<dyn Error>> {
    let (compactor, mut summariser) = (Compactor::from_config(config.clone())?, Summariser::default());
    let (mut session, mut last, mut in_force) = (Session::new(), View::default(), None);
    let (mut last_time, mut answered) = (None, View::default());

    let is_reply = |index: usize| script[index].role() == Role::Assistant;
    for index in (1..script.len()).filter(|&index| is_reply(index) && !is_reply(index - 1)) {
        let time = script[index - 1].time().filter(|_| pace != Pace::Steady);
        let recorded = time.zip(std::mem::replace(&mut last_time, time));
        let pause = recorded.map_or(STEP_SECONDS, |(now, before)| u64::try_from(now - before).unwrap_or(0));
        summariser.pass(pause.min(CACHE_SECONDS));
        if pace == Pace::Told && pause >= CACHE_SECONDS {
            session.idle(&compactor, &answered, Duration::from_secs(CACHE_SECONDS), |task| {
                summariser.ask(task)
            })?;
        }
        summariser.pass(pause.saturating_sub(CACHE_SECONDS));

        let (history, asked_at) = (View::new(script[..index].to_vec()), summariser.now);
        let outgoing = loop {
            match session.poll(&compactor, &history, |task| summariser.ask(task))? {
                Some(outgoing) => break outgoing,
                None => summariser.pass(1),
            }
        };
        totals.waits += u64::from(summariser.now > asked_at);
        totals.seconds_waited += summariser.now - asked_at;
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
        if pause < CACHE_SECONDS {
            totals.cached_tokens += sizes[..same].iter().sum::<u64>();
        } else {
            totals.cold_requests += 1;
            totals.cold_tokens += prompt_tokens;
        }
        let reply =
            &script[index..(index..script.len()).find(|&next| !is_reply(next)).unwrap_or(script.len())];
        session
            .record(Usage::new(prompt_tokens, reply.iter().map(|message| provider.message(message)).sum()));
        (last, answered) = (sent, View::new(script[..index + reply.len()].to_vec()));
        let is_call = |part: &Part<'_>| matches!(part, Part::ToolCall { .. });
        if pace == Pace::Told && !reply.iter().flat_map(Message::parts).any(is_call) {
            session.end_turn(&compactor, &answered, |task| summariser.ask(task))?;
        }
    }
    for (request, reply) in &summariser.calls {
        totals.calls += 1;
        totals.input_tokens += provider.text(request.system()) + provider.text(request.prompt());
        totals.summary_tokens += provider.text(reply);
    }
    Ok(())
}
