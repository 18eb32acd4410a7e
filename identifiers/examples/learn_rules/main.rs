//! Learns the table behind `rule_score` from `data`, writes it, and measures it on `held_out`.
//!
//! `cargo run -p smart-compaction-identifiers --example learn_rules`
//!
//! A data file holds one language, a sentence to a line, under the headings `[rule]` and `[talk]`. Rules with no
//! cue word may stand apart, under `[implied]`. Lines before the first heading are comments.

#[path = "../../src/rules/features.rs"]
mod features;

use std::{fs, io};

use features::{SLOTS, STEP, features, score};
use smart_compaction_identifiers::sentences;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const EPOCHS: u32 = 6;
const RATE: f64 = 0.5;
const BAYES_SCALE: f64 = 0.8;
const RULE: &str = "[rule]";
const IMPLIED: &str = "[implied]";
const TALK: &str = "[talk]";

struct Line {
    text: String,
    class: &'static str,
    file: String,
}

fn main() -> io::Result<()> {
    let table = learn(&read("data")?);
    fs::write(format!("{ROOT}/src/rules/weights.bin"), *table)?;
    let held_out = read("held_out")?;
    let best = |line: &Line| sentences(&line.text).map(|range| score(&table, &line.text[range])).max();
    for lines in held_out.chunk_by(|a, b| a.file == b.file) {
        let scores = |class| lines.iter().filter(move |line| line.class == class).map(best);
        let mut talk: Vec<_> = scores(TALK).collect();
        talk.sort();
        let bar = talk[talk.len() * 85 / 100];
        for class in [RULE, IMPLIED] {
            let (above, all) = (scores(class).filter(|score| *score > bar).count(), scores(class).count());
            println!("{} {class}: {above} of {all} above 85% of {} talk", lines[0].file, talk.len());
        }
    }
    Ok(())
}

fn read(folder: &str) -> io::Result<Vec<Line>> {
    let entries = fs::read_dir(format!("{ROOT}/examples/learn_rules/{folder}"))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    let mut lines = Vec::new();
    for path in &paths {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let mut class = None;
        for text in fs::read_to_string(path)?.lines() {
            match [RULE, IMPLIED, TALK].into_iter().find(|heading| *heading == text) {
                None => {
                    lines.extend(class.map(|class| Line { text: text.into(), class, file: file.to_string() }))
                }
                heading => class = heading,
            }
        }
    }
    Ok(lines)
}

/// The mean of two models: logistic regression, and naive Bayes, which makes more of a word that was seen once.
fn learn(lines: &[Line]) -> Box<[u8; SLOTS]> {
    let mut samples: Vec<_> = lines.iter().map(|line| (line, features(&line.text))).collect();
    // Mixes classes and languages in a fixed order.
    samples.sort_by_key(|(_, slots)| slots.iter().sum::<usize>() % 1009);
    let mut weights = vec![0.0; SLOTS];
    for _ in 0..EPOCHS {
        for (line, slots) in &samples {
            let scale = (slots.len() as f64).sqrt().recip();
            let odds = (scale * slots.iter().map(|&slot| weights[slot]).sum::<f64>()).exp();
            let error = f64::from(u8::from(line.class != TALK)) - odds / (1.0 + odds);
            slots.iter().for_each(|&slot| weights[slot] += RATE * error * scale);
        }
    }
    let mut counts = vec![[1.0_f64; 2]; SLOTS];
    for (line, slots) in &samples {
        slots.iter().for_each(|&slot| counts[slot][usize::from(line.class != TALK)] += 1.0);
    }
    let [all_talk, all_rules] = [0, 1].map(|class| counts.iter().map(|count| count[class]).sum::<f64>());
    Box::new(std::array::from_fn(|slot| {
        let [talk, rules] = counts[slot];
        let bayes = if talk + rules > 2.0 { (rules / all_rules * all_talk / talk).ln() } else { 0.0 };
        ((f64::midpoint(weights[slot], BAYES_SCALE * bayes) * 100.0 / STEP).round() as i8).cast_unsigned()
    }))
}

#[test]
fn the_table_is_what_the_data_gives() -> io::Result<()> {
    let stored = fs::read(format!("{ROOT}/src/rules/weights.bin"))?;
    assert!(stored == *learn(&read("data")?), "run this example to learn the table again");
    Ok(())
}
