//! Warns of flags that have no effect.

use clap::ArgMatches;
use clap::parser::ValueSource;

use crate::arguments::Emit;
use crate::console;

/// Flags by their id in the parser, and as they are typed.
type Flags = &'static [(&'static str, &'static str)];

const SHAPE_THE_REQUEST: Flags = &[("focus", "--focus"), ("model_window", "--model-window")];
const SEND_THE_REQUEST: Flags = &[("url", "--model-url"), ("api", "--model-api"), ("timeout", "--timeout")];
const SHAPE_THE_CHECKPOINT: Flags = &[("repo", "--repo"), ("on_failure", "--on-failure")];
const SET_THE_THRESHOLD: Flags =
    &[("percent", "--percent"), ("input_limit", "--input-limit"), ("max_output", "--max-output")];

pub(crate) fn warn(flag: &str, why: impl std::fmt::Display) {
    console::warn(format_args!("{flag} has no effect {why}"));
}

/// Those that the command line alone shows. A limit that does not bind shows only once the file is read.
pub(crate) fn warn_of_all(matches: &ArgMatches) {
    let Some((command, matches)) = matches.subcommand() else { return };
    let is_given = |id| matches.value_source(id) == Some(ValueSource::CommandLine);
    let (idle, why): (&[Flags], _) = match command {
        "compact" if matches.get_one("emit") == Some(&Emit::Prompt) => {
            (&[SEND_THE_REQUEST, SHAPE_THE_CHECKPOINT], "with --emit prompt, which only prints the request")
        }
        "compact" if !is_given("url") => (&[SHAPE_THE_REQUEST, SEND_THE_REQUEST], "without --model-url"),
        "replay" => (&[SET_THE_THRESHOLD], "on replay, which compares sizes and uses no threshold"),
        _ => return,
    };
    idle.iter().copied().flatten().filter(|(id, _)| is_given(id)).for_each(|(_, flag)| warn(flag, why));
}
