//! Compacts a conversation with no model, no key and no network, and prints the checkpoint.
//!
//! `cargo run --release --example compact [LOG]`. Without a log it uses an invented conversation.

use std::process::ExitCode;

use smart_compaction::transcript::Log;
use smart_compaction::{Compactor, Config};

fn compact() -> Result<(), Box<dyn std::error::Error>> {
    let (text, config) = match std::env::args().nth(1) {
        Some(path) => {
            (std::fs::read_to_string(&path).map_err(|cause| format!("{path}: {cause}"))?, Config::default())
        }
        None => {
            println!("Compacting an invented conversation. Give the path of a log to use a real one.\n");
            (include_str!("sample.json").to_owned(), Config::default().with_keep_tokens(200))
        }
    };
    let log = Log::read(&text)?;
    let compaction = Compactor::from_config(config)?.job(&log.view())?.finish()?;

    let report = compaction.report();
    println!("{}\n", compaction.checkpoint());
    println!("Tokens before: {}\nTokens after:  {}", report.tokens_before(), report.tokens_after());
    println!("{} messages replaced, {} kept.", report.removed_messages(), report.kept_messages());
    Ok(())
}

fn main() -> ExitCode {
    compact().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
