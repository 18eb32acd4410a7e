//! Sets each forecast beside what the provider then reported, and beside Pi's and Kilo's rules.
//!
//! `cargo bench --bench accuracy -- LOGS...`
//!
//! A log's error is the sum of |forecast - reported| over the sum of growth, for consecutive requests to one
//! model. The upper estimate is judged on every request, the first of each round included.

mod logs;
mod replay;

use std::error::Error;
use std::path::Path;

use replay::Request;
use smart_compaction::Compactor;
use smart_compaction::overflow::{Forecast, Limits};
use smart_compaction::transcript::{Log, Message, Part};

/// A log with fewer steps says nothing.
const MIN_STEPS: usize = 5;

#[derive(Default)]
struct Tally {
    steps: usize,
    growth: f64,
    /// Ours, Pi's and Kilo's.
    misses: [f64; 3],
    slacks: Vec<f64>,
}

impl Tally {
    fn add(&mut self, messages: &[Message<'_>], request: Request, forecast: Forecast) {
        let reported = request.usage.prompt_tokens() as f64;
        self.slacks.push(forecast.at_most() as f64 - reported);
        let Some((index, usage)) = request.previous else { return };
        let counted = (usage.prompt_tokens() + usage.output_tokens()) as f64;
        let tail = &messages[index + 1..request.reply];
        let forecasts = [
            forecast.expected() as f64,
            counted + characters(tail, 4_800) / 4.0,
            counted + characters(tail, 15) / 4.0 * 1.3,
        ];
        self.steps += 1;
        self.growth += (reported - usage.prompt_tokens() as f64).abs();
        self.misses
            .iter_mut()
            .zip(forecasts)
            .for_each(|(miss, forecast)| *miss += (forecast - reported).abs());
    }
}

fn characters(messages: &[Message<'_>], of_image: usize) -> f64 {
    let length = |part: &Part<'_>| match part {
        Part::Text { text, .. } | Part::Reasoning { text, .. } | Part::ToolResult { text, .. } => {
            text.encode_utf16().count()
        }
        Part::ToolCall { name, arguments, .. } => name.len() + arguments.encode_utf16().count(),
        Part::Media { .. } => of_image,
        _ => 0,
    };
    messages.iter().flat_map(Message::parts).map(length).sum::<usize>() as f64
}

fn tally(log: &Log<'_>) -> Tally {
    let compactor = Compactor::new(Limits::window(1_000_000));
    let mut tally = Tally::default();
    for round in log.rounds() {
        let mut view = round.view().clone();
        for request in replay::requests(&round).into_iter().rev() {
            if let Some(model) = round.view().messages()[request.reply].model() {
                view = view.with_model(model);
            }
            view.truncate(request.reply);
            tally.add(round.view().messages(), request, compactor.forecast(&view));
        }
    }
    tally
}

fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    let middle = [values.len().saturating_sub(1) / 2, values.len() / 2];
    middle.iter().filter_map(|&at| values.get(at)).sum::<f64>() / 2.0
}

fn covered(slacks: &[f64]) -> usize {
    slacks.iter().filter(|&&slack| slack >= 0.0).count()
}

fn main() -> Result<(), Box<dyn Error>> {
    let paths = logs::arguments();
    if paths.is_empty() {
        eprintln!("usage: cargo bench --bench accuracy -- LOGS...");
        return Ok(());
    }
    let (mut ratios, mut slacks) = (Vec::new(), Vec::new());
    println!("{:40} steps   ours     Pi   Kilo  ours/Kilo  covered  requests  slack", "log");
    for file in paths.iter().flat_map(|path| logs::files(Path::new(path))) {
        let text = std::fs::read_to_string(&file)?;
        let Ok(log) = Log::read(&text) else { continue };
        let mut tally = tally(&log);
        if tally.steps < MIN_STEPS {
            continue;
        }
        let [ours, pi, kilo] = tally.misses.map(|miss| miss / tally.growth * 100.0);
        println!(
            "{:40.40} {:5} {ours:5.1}% {pi:5.1}% {kilo:5.1}% {:10.2} {:8} {:9} {:6.0}",
            file.file_name().unwrap_or_default().to_string_lossy(),
            tally.steps,
            ours / kilo,
            covered(&tally.slacks),
            tally.slacks.len(),
            median(&mut tally.slacks),
        );
        ratios.push(ours / kilo);
        slacks.extend(tally.slacks);
    }
    println!("\nmedian of ours/Kilo over {} logs: {:.2}", ratios.len(), median(&mut ratios));
    let share = covered(&slacks) as f64 / slacks.len() as f64 * 100.0;
    println!(
        "at_most covers {share:.1}% of {} requests, median slack {:.0} tokens",
        slacks.len(),
        median(&mut slacks)
    );
    Ok(())
}
