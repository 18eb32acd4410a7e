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

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text = std::fs::read_to_string(std::env::args().nth(1).ok_or("give a log")?)?;
    let log = Log::read(&text)?;
    let whole = log.whole();
    let turns = whole.messages().iter().filter(|message| message.role() != Role::Checkpoint);
    let script =
        openai_chat::write(&View::new(turns.map(|turn| Message::new(turn.role(), turn.parts().to_vec()))));

    println!("| Window | Messages | View, prepare and record | Slowest tenth | Writing the request |");
    println!("|--:|--:|--:|--:|--:|");
    for window in [200_000, 1_000_000] {
        let (compactor, mut session, mut body) =
            (Compactor::new(Limits::window(window)), Session::new(), json!([]));
        let (mut ours, mut writing) = (Vec::new(), Vec::new());
        for (index, message) in script.iter().cycle().take(10_001).enumerate() {
            let is_timed = [1_000, 10_000].iter().any(|&size| (size - TIMED_MESSAGES..size).contains(&index));
            if message["role"] == "assistant" && (is_timed || index % 8 < 2) {
                let (work, write) = request(&compactor, &mut session, &body)?;
                ours.extend(is_timed.then_some(work));
                writing.extend(is_timed.then_some(write));
            }
            if index == 1_000 || index == 10_000 {
                let (median, slow) = (percentile(&mut ours, 50), percentile(&mut ours, 90));
                let write = percentile(&mut writing, 50);
                println!("| {window} | {index} | {median:.2} ms | {slow:.2} ms | {write:.2} ms |");
                (ours, writing) = (Vec::new(), Vec::new());
            }
            body.as_array_mut().ok_or("the body is a list")?.push(message.clone());
        }
    }
    Ok(())
}

fn request(
    compactor: &Compactor,
    session: &mut Session,
    body: &Value,
) -> Result<(Duration, Duration), smart_compaction::Error> {
    let start = Instant::now();
    let outgoing = session.prepare(compactor, &FORMAT.view(body)?, |task| task.finish())?;
    session.record(Usage::new(outgoing.forecast().expected(), 150));
    let work = start.elapsed();
    black_box(FORMAT.project(body, &outgoing)?);
    Ok((work, start.elapsed() - work))
}

fn percentile(times: &mut [Duration], percent: usize) -> f64 {
    times.sort();
    times.get(times.len() * percent / 100).map_or(f64::NAN, |time| time.as_secs_f64() * 1e3)
}
