//! Fits the estimator's weights, and prints them as `overflow/src/weights.rs`.
//!
//! `cargo bench --bench fit -- LOGS LOCALES [LOGS_TO_LEAVE_OUT...]`
//!
//! The `o200k_base` weights are fitted to that tokenizer itself, on the text of the logs, the gettext catalogues
//! under LOCALES and generated data. The other tokenizers are not public, so their weights are fitted to what
//! the logs report, and held close to a multiple of the first.

mod corpus;
#[path = "../../overflow/src/features.rs"]
mod features;
#[path = "../logs/mod.rs"]
mod logs;
#[path = "../replay/mod.rs"]
mod replay;
mod solve;

use std::error::Error;
use std::path::Path;

use smart_compaction::overflow::Tokenizer;
use smart_compaction::transcript::{Log, Message, Part};
use tiktoken_rs::CoreBPE;

use crate::features::{Feature, features};
use crate::solve::{Row, Weights, dot, solve};

const COUNT: usize = Feature::ResultFrame as usize + 1;
const FRAMES: [(Feature, f64); 3] =
    [(Feature::MessageFrame, 4.0), (Feature::CallFrame, 25.0), (Feature::ResultFrame, 8.0)];
const TOKENIZERS: [Tokenizer; 4] =
    [Tokenizer::O200k, Tokenizer::Claude4, Tokenizer::Claude5, Tokenizer::Gemini];
/// How many times worse a text over its upper estimate is than one as far under it.
const UNDERESTIMATE_COST: f64 = 200.0;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = logs::arguments();
    let [logs, locales, left_out @ ..] = arguments.as_slice() else {
        eprintln!("usage: cargo bench --bench fit -- LOGS LOCALES [LOGS_TO_LEAVE_OUT...]");
        return Ok(());
    };
    let mut texts = corpus::generated();
    texts.extend(corpus::translations(Path::new(locales)));
    let mut steps = TOKENIZERS.map(|_| Vec::new());
    for file in logs::files(Path::new(logs)) {
        if left_out.iter().any(|name| file.ends_with(name)) {
            continue;
        }
        let text = std::fs::read_to_string(&file)?;
        let Ok(log) = Log::read(&text) else { continue };
        texts.extend(corpus::conversation(&log.whole()));
        for (tokenizer, rows) in TOKENIZERS.iter().zip(&mut steps) {
            rows.extend(reported(&log, *tokenizer));
        }
    }

    let (rows, shares) = counted(&texts, &tiktoken_rs::o200k_base()?);
    let base = solve(&rows, &shares, &[0.0; COUNT], 2.0, |_, _| 1.0);
    let floor: Weights = std::array::from_fn(|at| base[at] * margin(at));
    let bound =
        solve(&rows, &floor, &floor, 2.0, |miss, _| if miss > 0.0 { UNDERESTIMATE_COST } else { 1.0 });
    let fitted = TOKENIZERS.iter().zip(&steps).map(|(&tokenizer, steps)| {
        let (usual, scale) = family(tokenizer, steps, &base);
        let upper: Weights =
            std::array::from_fn(|at| usual[at] * margin(at) + (bound[at] - floor[at]) * scale);
        (usual, upper)
    });
    let mut seen: Vec<Feature> = texts.iter().flat_map(|(text, _)| features(text)).collect();
    seen.extend(FRAMES.map(|(frame, _)| frame));
    seen.sort_unstable();
    seen.dedup();
    print(&seen, &fitted.collect::<Vec<_>>());
    Ok(())
}

/// The least by which an upper weight passes the usual one. Tokenizers differ most in scripts and in markup.
fn margin(feature: usize) -> f64 {
    if feature < Feature::Latin1 as usize { 1.14 } else { 1.3 }
}

fn add(counts: &mut Weights, text: &str) {
    features(text).for_each(|feature| counts[feature as usize] += 1.0);
}

/// Each text with its true count, and for each feature the mean number of tokens that start in its character.
fn counted(texts: &[(String, f64)], tokenizer: &CoreBPE) -> (Vec<Row>, Weights) {
    let (mut starts, mut all) = ([0.0; COUNT], [0.0; COUNT]);
    let rows = texts.iter().map(|(text, importance)| {
        let tokens = tokenizer.encode_ordinary(text);
        let of_byte: Vec<Feature> = text
            .chars()
            .zip(features(text))
            .flat_map(|(char, feature)| vec![feature; char.len_utf8()])
            .collect();
        let mut offset = 0;
        for &token in &tokens {
            starts[of_byte[offset] as usize] += 1.0;
            offset += tokenizer.decode_bytes(&[token]).map_or(0, |bytes| bytes.len());
        }
        let mut counts = [0.0; COUNT];
        add(&mut counts, text);
        add(&mut all, text);
        let tokens = tokens.len() as f64;
        Row { counts, tokens, importance: importance / (tokens * tokens) * 400.0 }
    });
    let rows = rows.collect();
    (rows, std::array::from_fn(|at| starts[at] / all[at].max(1.0)))
}

/// The text whose size this log's reports give: each step's new messages, and each reply that has no reasoning.
fn reported(log: &Log<'_>, tokenizer: Tokenizer) -> Vec<Row> {
    let mut rows = Vec::new();
    for round in log.rounds() {
        let messages = round.view().messages();
        for request in replay::requests(&round) {
            let Some((index, usage)) = request.previous else { continue };
            let (reply, output) = (&messages[index], usage.output_tokens() as f64);
            let characters: f64 =
                row(&messages[index..=index], 0.0).map_or(0.0, |row| row.counts.iter().sum());
            let is_credible = output > characters / 6.0 + 12.0 && !reply.is_aborted();
            if reply.model().map(Tokenizer::of_model) != Some(tokenizer) || !is_credible {
                continue;
            }
            let growth = request.usage.prompt_tokens() as f64 - usage.prompt_tokens() as f64;
            rows.extend(
                row(&messages[index + 1..request.reply], growth - output).filter(|row| row.tokens > 0.0),
            );
            let has_reasoning = reply.parts().iter().any(|part| matches!(part, Part::Reasoning { .. }));
            if !has_reasoning && usage.reasoning_tokens() == 0 {
                rows.extend(row(&messages[index..=index], output));
            }
        }
    }
    // A long log must not drown the others.
    let importance = 1.0 / (rows.len() as f64).sqrt();
    rows.into_iter().map(|row| Row { importance: importance / (row.tokens + 100.0), ..row }).collect()
}

fn row(messages: &[Message<'_>], tokens: f64) -> Option<Row> {
    let mut counts = [0.0; COUNT];
    counts[Feature::MessageFrame as usize] = messages.len() as f64;
    for part in messages.iter().flat_map(Message::parts) {
        match part {
            Part::Text { text, .. } | Part::Reasoning { text, .. } => add(&mut counts, text),
            Part::ToolCall { name, arguments, .. } => {
                counts[Feature::CallFrame as usize] += 1.0;
                add(&mut counts, name);
                add(&mut counts, arguments);
            }
            Part::ToolResult { text, .. } => {
                counts[Feature::ResultFrame as usize] += 1.0;
                add(&mut counts, text);
            }
            _ => return None,
        }
    }
    Some(Row { counts, tokens, importance: 1.0 })
}

/// A tokenizer's weights, and how many of its tokens stand for one of `base`.
fn family(tokenizer: Tokenizer, steps: &[Row], base: &Weights) -> (Weights, f64) {
    let large =
        steps.iter().map(|row| (row.tokens, dot(&row.counts, base))).filter(|&(_, size)| size > 300.0);
    let mut ratios: Vec<f64> = large.map(|(tokens, size)| tokens / size).collect();
    ratios.sort_by(f64::total_cmp);
    let is_base = tokenizer == Tokenizer::O200k;
    let scale = ratios.get(ratios.len() / 2).copied().filter(|_| !is_base).unwrap_or(1.0);
    let mut prior = base.map(|weight| weight * scale);
    for (frame, tokens) in FRAMES {
        prior[frame as usize] = tokens;
    }
    // Dividing by the miss makes this least absolute deviations, which padded steps cannot pull far.
    let robust = |miss: f64, tokens: f64| 1.0 / miss.abs().max(0.02 * tokens + 2.0);
    let mut weights = solve(steps, &prior, &[0.0; COUNT], 0.3, robust);
    if is_base {
        // The tokenizer itself has settled all but the markup.
        let text = ..Feature::MessageFrame as usize;
        weights[text].copy_from_slice(&base[text]);
    }
    (weights, scale)
}

fn print(features: &[Feature], fitted: &[(Weights, Weights)]) {
    println!("//! Written by `benches/fit`; see `docs/forecast.md`.\n");
    println!("use crate::features::Feature::{{self, *}};\n");
    println!("/// The expected and the upper cost in thousandths of a token, for each tokenizer in order.");
    println!("pub(crate) const WEIGHTS: &[(Feature, [[u32; 2]; 4])] = &[");
    for &feature in features {
        let at = feature as usize;
        let pair = |(usual, upper): &(Weights, Weights)| {
            [usual[at], upper[at]].map(|cost| (cost * 1e3).round() as u32)
        };
        println!("    ({feature:?}, {:?}),", fitted.iter().map(pair).collect::<Vec<_>>());
    }
    println!("];");
}
