//! The smart-compaction command.

mod arguments;
mod compact;
mod console;
mod failure;
mod forecast;
mod fork;
mod hook;
mod idle_flags;
mod input;
mod inspect;
mod key;
mod limits;
mod log_folders;
mod mcp;
mod model;
mod recall;
mod replay;
mod serve;
mod stream;

use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use crate::arguments::Command;
use crate::failure::Failure;

fn main() -> ExitCode {
    let matches = Command::command().get_matches();
    idle_flags::warn_of_all(&matches);
    match run(Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())) {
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
        Command::Inspect(arguments) => inspect::run(&arguments)?,
        Command::Compact(arguments) => compact::run(*arguments)?,
        Command::Forecast(arguments) => forecast::run(&arguments)?,
        Command::Replay(arguments) => replay::run(&arguments)?,
        Command::Recall(arguments) => recall::run(arguments)?,
        Command::Hook => hook::run(),
        Command::Serve => {
            return serve::run(io::stdin().lock(), io::stdout().lock()).map_err(Failure::Output);
        }
        Command::Mcp => return mcp::run(io::stdin().lock(), io::stdout().lock()).map_err(Failure::Output),
    };
    console::print(&result).map_err(Failure::Output)
}
