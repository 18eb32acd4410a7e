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

    println!("| Window | Messages | View, prepare and record | Of that, the view | Writing the request |");
    println!("|--:|--:|--:|--:|--:|");
    for window in [200_000, 1_000_000] {
        let (compactor, mut session, mut body) =
            (Compactor::new(Limits::window(window)), Session::new(), json!([]));
        let mut times = Vec::new();
        for (index, message) in script.iter().cycle().take(10_001).enumerate() {
            let is_timed = [1_000, 10_000].iter().any(|&size| (size - TIMED_MESSAGES..size).contains(&index));
            if message["role"] == "assistant" && (is_timed || index % 8 < 2) {
                let time = request(&compactor, &mut session, &body)?;
                times.extend(is_timed.then_some(time));
            }
            if index == 1_000 || index == 10_000 {
                let [work, view, write] = [0, 1, 2].map(|column| median(&mut times, column));
                println!("| {window} | {index} | {work:.2} ms | {view:.2} ms | {write:.2} ms |");
                times.clear();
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
