//! mini-swe-agent, which has no tool calls: it writes a command, and the next message is the output.

use std::sync::LazyLock;

use crate::profile::{Mark, Meaning, Place, Profile, Sign};

const OUTPUT: &str = "<returncode>";
const TIMED_OUT: &str = "The last command <command>";

pub(super) static PROFILE: LazyLock<Profile> = LazyLock::new(|| Profile {
    name: "mini-swe-agent",
    marks: vec![Mark::Text("<returncode>…</returncode>")],
    host_text: [
        Meaning::Output.openings(&[OUTPUT, TIMED_OUT]),
        Meaning::Note.openings(&["Please always provide EXACTLY ONE action"]),
    ]
    .concat(),
    frames: vec![(Place::Start, OUTPUT, Sign::Exit), (Place::Start, TIMED_OUT, Sign::Failed)],
    writes_commands: true,
    ..Profile::default()
});
