//! Times a session's work for one request, on a log repeated to 1,000 and 10,000 messages of Chat Completions JSON.
//!
//! `cargo bench --bench session_cost -- LOG`

use std::hint::black_box;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use smart_compaction::transcript::{Log, Provider, openai_chat};
use smart_compaction::{Compactor, Limits, Message, Role, Session, Usage, View};

const FORMAT: Provider = Provider::OpenAiChat;
/// The requests that lead up to each size are the ones timed.
const TIMED_MESSAGES: usize = 100;
/// A shared machine has slow phases, so the cases take turns and each keeps its best median.
const TURNS: usize = 5;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text = std::fs::read_to_string(std::env::args().nth(1).ok_or("give a log")?)?;
    let log = Log::read(&text)?;
    let whole = log.whole();
    let turns = whole.messages().iter().filter(|message| message.role() != Role::Checkpoint);
    let script =
        openai_chat::write(&View::new(turns.map(|turn| Message::new(turn.role(), turn.parts().to_vec()))));

    println!(
        "| Host | Window | Messages | View, prepare and record | Of that, the view | Writing the request |"
    );
    println!("|---|--:|--:|--:|--:|--:|");
    let cases = [("appends", 200_000), ("appends", 1_000_000), ("edits", 200_000)];
    let cases = cases.map(|(host, window)| [1_000, 10_000].map(|size| (host, window, size))).concat();
    let mut best = [[f64::INFINITY; 3]; 6];
    for _ in 0..TURNS {
        for (&(host, window, size), best) in cases.iter().zip(&mut best) {
            let medians = medians(&script, host == "edits", window, size)?;
            if medians[0] < best[0] {
                *best = medians;
            }
        }
    }
    for ((host, window, size), [work, view, write]) in cases.into_iter().zip(best) {
        println!("| {host} | {window} | {size} | {work:.2} ms | {view:.2} ms | {write:.2} ms |");
    }
    Ok(())
}

/// Grows a conversation to `size` messages. On the way there, only a few of its requests are made. A host that
/// `edits` changes a reminder in its first message for each of them.
fn medians(
    script: &[Value],
    edits: bool,
    window: u64,
    size: usize,
) -> Result<[f64; 3], Box<dyn std::error::Error>> {
    let (compactor, mut session) = (Compactor::new(Limits::window(window)), Session::new());
    let (mut body, mut times) = (json!([{"role": "user", "content": "Begin."}]), Vec::new());
    for (index, message) in script.iter().cycle().take(size).enumerate() {
        let is_timed = index >= size - TIMED_MESSAGES;
        if message["role"] == "assistant" && (is_timed || index % 64 < 2) {
            if edits {
                body[0]["content"] =
                    format!("Begin. <system-reminder>It is step {index}.</system-reminder>").into();
            }
            let time = request(&compactor, &mut session, &body)?;
            times.extend(is_timed.then_some(time));
        }
        body.as_array_mut().ok_or("the body is a list")?.push(message.clone());
    }
    Ok([0, 1, 2].map(|column| median(&mut times, column)))
}

fn request(
    compactor: &Compactor,
    session: &mut Session,
    body: &Value,
) -> Result<[Duration; 3], smart_compaction::Error> {
    let start = Instant::now();
    let view = FORMAT.view(body)?;
    let viewing = start.elapsed();
    let outgoing = session.prepare(compactor, &view, |task| task.finish())?;
    session.record(Usage::new(outgoing.forecast().expected(), 150));
    drop(view);
    let work = start.elapsed();
    black_box(FORMAT.project(body, &outgoing)?);
    Ok([work, viewing, start.elapsed() - work])
}

fn median(times: &mut [[Duration; 3]], column: usize) -> f64 {
    times.sort_by_key(|time| time[column]);
    times.get(times.len() / 2).map_or(f64::NAN, |time| time[column].as_secs_f64() * 1e3)
}
