//! Replays logs through a session on a simulated clock: how often the user waits, and what the input costs.
//!
//! `cargo bench --bench waiting -- LOGS`

mod agent;
#[path = "../logs/mod.rs"]
mod logs;
#[path = "../summary/mod.rs"]
mod summary;

use smart_compaction::transcript::Log;
use smart_compaction::{Config, Message, Role, View};

use self::agent::{Pace, Provider, Totals};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = logs::arguments().into_iter().next().ok_or("give a folder of logs")?;
    let texts = logs::files(folder.as_ref()).into_iter().map(std::fs::read_to_string);
    let texts = texts.collect::<Result<Vec<_>, _>>()?;
    let logs = texts.iter().map(|text| Log::read(text)).collect::<Result<Vec<_>, _>>()?;
    let histories: Vec<_> = logs.iter().map(|log| script(&log.whole())).collect();
    let mut provider = Provider::default();
    let mut replay = |config: Config, pace: Pace| {
        let mut totals = Totals::default();
        histories
            .iter()
            .try_for_each(|script| agent::replay(script, (&config, pace), &mut provider, &mut totals))?;
        Ok::<_, Box<dyn std::error::Error>>(totals)
    };

    println!("{} logs\n", histories.len());
    println!("| Window | Loop | Compactions | With no wait | Seconds waited | Summary calls |");
    println!("|--:|---|--:|--:|--:|--:|");
    for window in [48_000, 64_000, 100_000, 200_000] {
        let config = Config::default().with_window(window);
        for (name, config) in [("blocking", config.clone().with_lead_tokens(0)), ("session", config)] {
            let Totals { compactions, waits, seconds_waited, calls, .. } = replay(config, Pace::Steady)?;
            let unnoticed = compactions.saturating_sub(waits);
            println!("| {window} | {name} | {compactions} | {unnoticed} | {seconds_waited} | {calls} |");
        }
    }

    println!(
        "\n| Threshold | Told of pauses | Compactions | With no wait | Calls | Cold input | Cached | Cost |"
    );
    println!("|--:|---|--:|--:|--:|--:|--:|--:|");
    for percent in [95, 60, 30] {
        for (told, pace) in [("no", Pace::Recorded), ("yes", Pace::Told)] {
            let totals = replay(Config::default().with_percent(percent), pace)?;
            let Totals { compactions, waits, calls, input_tokens, cached_tokens, summary_tokens, .. } =
                totals;
            // In uncached input tokens: a cached one costs a tenth of that, and one of a summary's output five.
            let cost = input_tokens - cached_tokens + cached_tokens / 10 + summary_tokens * 5;
            println!(
                "| {percent}% | {told} | {compactions} | {} | {calls} | {:.2} M in {} requests | {:.1}% | {:.2} M |",
                compactions.saturating_sub(waits),
                totals.cold_tokens as f64 / 1e6,
                totals.cold_requests,
                100.0 * cached_tokens as f64 / input_tokens as f64,
                cost as f64 / 1e6,
            );
        }
    }
    Ok(())
}

/// The log's own compactions and usage describe another run.
fn script<'l>(log: &View<'l>) -> Vec<Message<'l>> {
    let turns = log.messages().iter().filter(|message| message.role() != Role::Checkpoint);
    turns
        .map(|turn| Message::new(turn.role(), turn.parts().to_vec()).with_time(turn.time().unwrap_or(0)))
        .collect()
}
