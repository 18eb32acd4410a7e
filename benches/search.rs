//! Times one search of a log's messages, repeated to logs of 1, 10 and 100 MB.
//!
//! `cargo bench --bench search -- LOG`

use std::hint::black_box;
use std::time::Instant;

use smart_compaction::transcript::Log;
use smart_compaction::{Message, Part, View, recall};

const QUERIES: [&str; 3] = ["package.json", "why did the build fail", "theme colour test error file"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text = std::fs::read_to_string(std::env::args().nth(1).ok_or("give a log")?)?;
    let log = Log::read(&text)?;
    let whole = log.whole();
    let bytes =
        |message: &Message| message.parts().iter().flat_map(Part::read_texts).map(str::len).sum::<usize>();
    println!(
        "{:.0}% of the log is text\n",
        whole.messages().iter().map(bytes).sum::<usize>() as f64 * 100.0 / text.len() as f64
    );
    println!("| Log | Query | Best of 5 |\n|--:|---|--:|");
    for megabytes in [1, 10, 100] {
        let count = whole.messages().len() * megabytes * 1_000_000 / text.len();
        let view = View::new(whole.messages().iter().cycle().take(count).cloned());
        for query in QUERIES {
            let time = |_| {
                let start = Instant::now();
                black_box(recall::search(&view, query, recall::ANSWER_BYTES));
                start.elapsed()
            };
            println!("| {megabytes} MB | {query} | {:.1?} |", (0..5).map(time).min().unwrap_or_default());
        }
    }
    Ok(())
}
