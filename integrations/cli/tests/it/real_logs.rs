//! Every recorded transcript in `../shared/transcripts`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use smart_compaction::transcript::{Format, Log, anthropic, gemini, openai_chat, openai_responses};

use crate::run::run;

fn transcripts() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/transcripts");
    let entries =
        |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let is_json =
        |path: &PathBuf| path.extension().is_some_and(|ending| ending == "json" || ending == "jsonl");
    let mut paths: Vec<PathBuf> = entries(root).flat_map(entries).filter(is_json).collect();
    assert!(!paths.is_empty(), "no transcripts in ../shared/transcripts");
    paths.sort();
    paths
}

fn check(format: Format, history: &Value) -> Result<(), smart_compaction::transcript::Error> {
    match format {
        Format::Anthropic => anthropic::check(history),
        Format::Gemini => gemini::check(history),
        Format::OpenAiResponses => openai_responses::check(history),
        _ => openai_chat::check(history),
    }
}

#[test]
#[ignore = "needs ../shared/transcripts"]
fn each_compacts_to_a_valid_history_three_times() {
    for path in transcripts() {
        let mut text = fs::read_to_string(&path).unwrap();
        let log = Log::read(&text).unwrap();
        assert_eq!(log.warnings(), [""; 0], "{path:?}");
        let (format, size) = (log.format(), Value::from(log.history()).to_string().len());
        for keep in ["15000", "4000", "1000"] {
            let result = run(&["compact", "-", "--keep", keep, "--emit", "history"], &text);
            assert_eq!(result.status, Some(0), "{path:?}, keeping {keep}: {}", result.stderr);
            assert_eq!(check(format, &result.json()), Ok(()), "{path:?}, keeping {keep}");
            text = result.json().to_string();
        }
        assert!(
            text.len() < 100_000 && (text.len() < size || size < 50_000),
            "{path:?}: {size} -> {} bytes",
            text.len()
        );
    }
}

#[test]
#[ignore = "needs ../shared/transcripts"]
fn each_replays_every_report_once() {
    for path in transcripts() {
        let text = fs::read_to_string(&path).unwrap();
        let log = Log::read(&text).unwrap();
        let whole = log.whole();
        let expected = whole
            .messages()
            .iter()
            .zip(0..)
            .filter_map(|(message, index)| Some((index, message.usage()?.prompt_tokens())));
        let step = |line| {
            let step: Value = serde_json::from_str(line).unwrap();
            (step["message"].as_u64().unwrap(), step["reported"].as_u64().unwrap())
        };
        let replay = run(&["replay", path.to_str().unwrap(), "--json"], "");
        assert!(replay.ok().lines().map(step).eq(expected), "{path:?}");
    }
}
