//! An agent that repeats a recorded conversation, against a provider that counts by the library's estimator.

use std::error::Error;

use serde_json::Value;
use smart_compaction::overflow::Estimator;
use smart_compaction::transcript::openai_chat;
use smart_compaction::{Compactor, Config, Method, Usage, UsageLog};

pub(crate) const WINDOW: u64 = 64_000;

#[derive(Default)]
pub(crate) struct Costs {
    pub(crate) summaries: u64,
    pub(crate) clearings: u64,
    pub(crate) summary_tokens: u64,
    /// The input of every request, those for summaries included.
    pub(crate) tokens: u64,
    /// The part of it that repeats the start of the request before.
    pub(crate) prefix_tokens: u64,
}

pub(crate) struct Step {
    pub(crate) tokens: u64,
    pub(crate) threshold: u64,
    pub(crate) compacted: bool,
}

/// A request as the provider sees it: the bytes and the size of each message.
type Sent = Vec<(String, u64)>;

pub(crate) fn replay(
    history: &[Value],
    config: Config,
    costs: &mut Costs,
) -> Result<Vec<Step>, Box<dyn Error>> {
    let compactor = Compactor::from_config(config)?;
    let (mut body, mut usage, mut last, mut steps) =
        (Value::Array(Vec::new()), UsageLog::default(), Sent::new(), Vec::new());
    // About a thousand tokens, as a model would write.
    for message in history {
        let awaits_reply =
            body.as_array().and_then(|list| list.last()).is_some_and(|last| last["role"] != "assistant");
        if message["role"] == "assistant" && awaits_reply {
            let view = openai_chat::view(&body)?.with_usage(&usage);
            let forecast = compactor.forecast(&view);
            if forecast.is_due() {
                let compaction = compactor.job(&view)?.run(|request| {
                    let before = costs.tokens;
                    costs.summaries += 1;
                    costs.tokens += count(request.prompt());
                    if request.follows_history() {
                        send(&body, &last, costs);
                    } else {
                        costs.tokens += count(request.system());
                    }
                    costs.summary_tokens += costs.tokens - before;
                    let source = if request.follows_history() {
                        body.to_string()
                    } else {
                        request.prompt().to_owned()
                    };
                    Ok(crate::summary::summary(&source, 900))
                })?;
                costs.clearings += u64::from(compaction.report().method() == Method::Clear);
                openai_chat::apply(&mut body, &compaction)?;
            }
            let sent = send(&body, &last, costs);
            if !forecast.is_due() && !sent.starts_with(&last) {
                return Err("between edits, a request was not a prefix of the next".into());
            }
            let tokens = sent.iter().map(|(_, tokens)| tokens).sum();
            usage.record(&openai_chat::view(&body)?, Usage::new(tokens, size(message)));
            steps.push(Step { tokens, threshold: forecast.threshold(), compacted: forecast.is_due() });
            last = sent;
        }
        body.as_array_mut().ok_or("the body is a list")?.push(message.clone());
    }
    Ok(steps)
}

fn send(body: &Value, last: &Sent, costs: &mut Costs) -> Sent {
    let sent: Sent =
        body.as_array().into_iter().flatten().map(|message| (message.to_string(), size(message))).collect();
    costs.tokens += sent.iter().map(|(_, tokens)| tokens).sum::<u64>();
    costs.prefix_tokens +=
        sent.iter().zip(last).take_while(|(new, old)| new == old).map(|(new, _)| new.1).sum::<u64>();
    sent
}

fn size(value: &Value) -> u64 {
    match value {
        Value::String(text) => count(text),
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(fields) => fields.values().map(size).sum(),
        _ => 0,
    }
}

fn count(text: &str) -> u64 {
    Estimator::default().tokens(text)
}
