//! Replays logs under a 64k window, and reports what each way of compacting costs.
//!
//! `cargo bench --bench cost -- LOGS [CHART.svg]`. The chart is of the log with the most requests.

mod agent;
mod chart;
#[path = "../logs/mod.rs"]
mod logs;
#[path = "../summary/mod.rs"]
mod summary;

use smart_compaction::transcript::{Log, openai_chat};
use smart_compaction::{Config, Message, Role, View};

use agent::{Costs, WINDOW};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = logs::arguments().into_iter();
    let folder = arguments.next().ok_or("give a folder of logs")?;
    let mut histories = Vec::new();
    for path in logs::files(folder.as_ref()) {
        let text = std::fs::read_to_string(path)?;
        let log = Log::read(&text)?;
        // The log's own compactions and usage describe another run.
        let whole = log.whole();
        let turns = whole.messages().iter().filter(|message| message.role() != Role::Checkpoint);
        histories.push(openai_chat::write(&View::new(
            turns.map(|turn| Message::new(turn.role(), turn.parts().to_vec())),
        )));
    }

    let alone = Config::default().with_window(WINDOW);
    let ways = [
        ("Summarising alone", alone.clone()),
        ("With clearing", alone.clone().with_clear_first(true)),
        ("With cache reuse", alone.clone().with_reuse_cache(true)),
    ];
    println!("{} logs\n", histories.len());
    println!(
        "| | Summary calls | Clearings | Summary input | All input | Prefix share | Input, cached at 0.1 |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (name, config) in ways {
        let mut costs = Costs::default();
        for history in &histories {
            agent::replay(history, config.clone(), &mut costs)?;
        }
        let millions = |tokens: u64| tokens as f64 / 1e6;
        println!(
            "| {name} | {} | {} | {:.2} M | {:.1} M | {:.1}% | {:.2} M |",
            costs.summaries,
            costs.clearings,
            millions(costs.summary_tokens),
            millions(costs.tokens),
            100.0 * costs.prefix_tokens as f64 / costs.tokens as f64,
            millions(costs.tokens - costs.prefix_tokens + costs.prefix_tokens / 10),
        );
    }

    if let (Some(path), Some(longest)) =
        (arguments.next(), histories.iter().max_by_key(|history| history.len()))
    {
        std::fs::write(path, chart::draw(&agent::replay(longest, alone, &mut Costs::default())?))?;
    }
    Ok(())
}
