//! The smart-compaction command.

mod arguments;
mod compact;
mod console;
mod failure;
mod forecast;
mod input;
mod key;
mod model;
mod replay;
mod serve;

use std::io;
use std::process::ExitCode;

use clap::Parser;
use serde_json::json;
use smart_compaction::recall;

use crate::arguments::Command;
use crate::failure::Failure;
use crate::input::Input;

/// About 4,000 tokens: what an agent can take in as one tool result.
const RECALL_BYTES: usize = 16_000;

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader closed the pipe early, as `head` does. That is no error.
        Err(Failure::Output(cause)) if cause.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(failure) => {
            console::note(format_args!("error: {failure}"));
            failure.status()
        }
    }
}

fn run(command: Command) -> Result<(), Failure> {
    // Each result is printed only once it is whole, so a failure leaves standard output empty.
    let result = match command {
        Command::Compact(arguments) => compact::run(*arguments)?,
        Command::Forecast(arguments) => forecast::run(&arguments)?,
        Command::Replay(arguments) => replay::run(&arguments)?,
        Command::Recall { file, query, message, page } => {
            let arguments = json!({"query": query, "message": message, "page": page});
            recall::answer(&Input::read(&file)?.log()?.whole(), &arguments, RECALL_BYTES)
        }
        Command::Serve => {
            return serve::run(io::stdin().lock(), io::stdout().lock()).map_err(Failure::Output);
        }
    };
    console::print(&result).map_err(Failure::Output)
}
