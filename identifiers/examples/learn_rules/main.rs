//! Learns the table behind `rule_score` from `data`, writes it, and measures it.
//!
//! `cargo run -p smart-compaction-identifiers --example learn_rules`
//!
//! A data file holds one language, a sentence to a line, under the headings `[rule]` and `[talk]`.
//! Lines before the first heading are comments.

#[path = "../../src/rules/features.rs"]
mod features;

use std::{fs, io};

use features::{SLOTS, STEP, features, score};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const EPOCHS: u32 = 20;
const RATE: f64 = 0.5;
const FOLDS: usize = 5;

struct Line {
    text: String,
    is_rule: bool,
    file: usize,
}

fn main() -> io::Result<()> {
    let lines = read("data")?;
    fs::write(format!("{ROOT}/src/rules/weights.bin"), *learn(lines.iter()))?;
    let mut scored = Vec::new();
    for fold in 0..FOLDS {
        let table = learn((0..).zip(&lines).filter(|(at, _)| at % FOLDS != fold).map(|(_, line)| line));
        scored.extend(lines.iter().skip(fold).step_by(FOLDS).map(|line| (line, score(&table, &line.text))));
    }
    let right = scored.iter().filter(|(line, score)| line.is_rule == (*score > 0)).count();
    println!("cross-validation: {right} of {} on the right side of 0", scored.len());
    Ok(())
}

fn read(folder: &str) -> io::Result<Vec<Line>> {
    let entries = fs::read_dir(format!("{ROOT}/examples/learn_rules/{folder}"))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    let mut lines = Vec::new();
    for (file, path) in paths.iter().enumerate() {
        let mut class = None;
        for text in fs::read_to_string(path)?.lines() {
            match text {
                "[rule]" | "[talk]" => class = Some(text == "[rule]"),
                _ => lines.extend(class.map(|is_rule| Line { text: text.into(), is_rule, file })),
            }
        }
    }
    Ok(lines)
}

/// Logistic regression by gradient descent, in a fixed order.
fn learn<'a>(lines: impl Iterator<Item = &'a Line>) -> Box<[u8; SLOTS]> {
    let mut samples: Vec<_> = lines
        .map(|line| {
            let mut slots = Vec::new();
            features(&line.text, |slot| slots.push(slot));
            (line, slots)
        })
        .collect();
    samples.sort_by_key(|(line, slots)| (slots.iter().sum::<usize>() % 1009, line.file));
    let mut weights = vec![0.0; SLOTS];
    for _ in 0..EPOCHS {
        for (line, slots) in &samples {
            let scale = (slots.len() as f64).sqrt().recip();
            let odds = (scale * slots.iter().map(|&slot| weights[slot]).sum::<f64>()).exp();
            let error = f64::from(u8::from(line.is_rule)) - odds / (1.0 + odds);
            slots.iter().for_each(|&slot| weights[slot] += RATE * error * scale);
        }
    }
    Box::new(std::array::from_fn(|slot| ((weights[slot] * 100.0 / STEP).round() as i8).cast_unsigned()))
}

#[test]
fn the_table_is_what_the_data_gives() -> io::Result<()> {
    let stored = fs::read(format!("{ROOT}/src/rules/weights.bin"))?;
    assert!(stored == *learn(read("data")?.iter()), "run this example to learn the table again");
    Ok(())
}
