//! A simulated agent replays each log under three windows, and compacts when that is due.
//!
//! Its provider counts with the o200k tokenizer, which the compactor never sees. The program fails if a request is over
//! the limit or invalid, or if a history just compacted is due again.
//!
//! `cargo bench --bench simulation -- LOGS`

mod logs;
mod summary;

use std::error::Error;

use serde_json::{Value, json};
use smart_compaction::transcript::{Log, openai_chat};
use smart_compaction::{Compactor, Limits, Message, ModelError, Part, Usage, UsageLog};

const WINDOWS: [u64; 3] = [16_000, 64_000, 200_000];
/// What a chat template puts around a message.
const FRAME_TOKENS: u64 = 4;

type Outcome<T> = Result<T, Box<dyn Error>>;

#[derive(Default)]
struct Run {
    requests: usize,
    compactions: usize,
    /// The largest request, summary requests included, as a percentage of its limit.
    fullest: u64,
    /// Why the compactor refused to start, which ends the run.
    refusal: Option<String>,
}

fn main() -> Outcome<()> {
    let folder = logs::arguments().into_iter().next().ok_or("give a folder of logs")?;
    println!("{:<48} {:>7} {:>8} {:>11} {:>7}", "log", "window", "requests", "compactions", "fullest");
    let (mut runs, mut failures) = (Vec::new(), 0);
    for path in logs::files(folder.as_ref()) {
        let text = std::fs::read_to_string(&path)?;
        let log = Log::read(&text).map_err(|error| format!("{}: {error}", path.display()))?;
        let script = openai_chat::write(&log.whole());
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        for window in WINDOWS {
            print!("{name:<48.48} {window:>7} ");
            match replay(&script, window) {
                Ok(run) => {
                    let Run { requests, compactions, fullest, refusal } = &run;
                    println!(
                        "{requests:>8} {compactions:>11} {fullest:>6}% {}",
                        refusal.as_deref().unwrap_or_default()
                    );
                    runs.push(run);
                }
                Err(error) => {
                    println!("FAILED: {error}");
                    failures += 1;
                }
            }
        }
    }
    let sum = |count: fn(&Run) -> usize| runs.iter().map(count).sum::<usize>();
    let (requests, compactions) = (sum(|run| run.requests), sum(|run| run.compactions));
    let refusals = sum(|run| run.refusal.iter().count());
    println!(
        "{} runs, {requests} requests, {compactions} compactions, {refusals} without room",
        runs.len() + failures
    );
    if failures > 0 { Err(format!("{failures} runs failed").into()) } else { Ok(()) }
}

fn replay(script: &[Value], window: u64) -> Outcome<Run> {
    let limits = Limits::window(window);
    let compactor = Compactor::new(limits);
    let (mut history, mut usage, mut run) = (json!([]), UsageLog::default(), Run::default());
    let mut prompt_tokens = 0;
    for message in script {
        let message_tokens = list_tokens(&json!([message]))?;
        if message["role"] == "assistant" && prompt_tokens > 0 {
            let view = openai_chat::view(&history)?.with_usage(&usage);
            if compactor.forecast(&view).is_due() {
                let job = match compactor.job(&view) {
                    Err(error @ smart_compaction::Error::NoRoom { .. }) => {
                        return Ok(Run { refusal: Some(error.to_string()), ..run });
                    }
                    job => job?,
                };
                let compaction = job.run(|request| {
                    let size = tokens(request.system()) + tokens(request.prompt()) + 2 * FRAME_TOKENS;
                    run.fullest =
                        run.fullest.max(((size + request.max_output_tokens()) * 100).div_ceil(window));
                    Ok::<_, ModelError>(summary::summary(
                        request.prompt(),
                        request.max_output_tokens() as usize * 2 / 3,
                    ))
                })?;
                openai_chat::apply(&mut history, &compaction)?;
                prompt_tokens = list_tokens(&history)?;
                run.compactions += 1;
                if compactor.forecast(&openai_chat::view(&history)?.with_usage(&usage)).is_due() {
                    return Err(format!("request {}: due again at once", run.requests).into());
                }
            }
            openai_chat::check(&history)?;
            run.fullest = run.fullest.max((prompt_tokens * 100).div_ceil(limits.ceiling()));
            if run.fullest > 100 {
                return Err(format!("request {}: {}% of its limit", run.requests, run.fullest).into());
            }
            usage.record(
                &openai_chat::view(&history)?,
                Usage::new(prompt_tokens, message_tokens - FRAME_TOKENS),
            );
            run.requests += 1;
        }
        prompt_tokens += message_tokens;
        history.as_array_mut().ok_or("the history is not a list")?.push(message.clone());
    }
    Ok(run)
}

fn list_tokens(list: &Value) -> Outcome<u64> {
    let view = openai_chat::view(list)?;
    let parts = view.messages().iter().flat_map(Message::parts).map(|part| match part {
        Part::Text { text, .. } | Part::ToolResult { text, .. } => tokens(text),
        Part::ToolCall { name, arguments, .. } => FRAME_TOKENS + tokens(name) + tokens(arguments),
        _ => 0,
    });
    Ok(parts.sum::<u64>() + FRAME_TOKENS * view.messages().len() as u64)
}

fn tokens(text: &str) -> u64 {
    tiktoken_rs::o200k_base_singleton().count_ordinary(text) as u64
}
