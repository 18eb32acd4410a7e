//! Gemini CLI.

#[cfg(feature = "logs")]
mod log;

use std::sync::LazyLock;

use crate::profile::Mark::{Text, Tool};
use crate::profile::Place::{Footer, Start};
use crate::profile::Sign::{Aborted, Approved, Exit, Failed, Refused, Running, Trailer, Written};
use crate::profile::{HostText, Meaning, Profile, Purpose, ToolRule};
#[cfg(feature = "logs")]
pub(super) use log::READER;

const SUMMARY: &str = "<state_snapshot>";
const GREETING: &str = "This is the Gemini CLI. We are setting up the context";

pub(super) static PROFILE: LazyLock<Profile> = LazyLock::new(|| Profile {
    name: "gemini-cli",
    marks: vec![Text(SUMMARY), Text(GREETING), Text("<session_context>…This is the Gemini CLI"), Tool("run_shell_command")],
    tools: [
        ToolRule::new("exit_plan_mode").with_purpose(Purpose::Plan, "plan|"),
        ToolRule::new("google_web_search|web_fetch|get_internal_docs|enter_plan_mode").read_only(),
    ]
    .into(),
    host_text: [
        vec![
            HostText::starting_with("--- Content from referenced files ---")
                .until("--- End of content ---")
                .with_meaning(Meaning::Output),
        ],
        Meaning::Summary.openings(&[SUMMARY]),
        Meaning::Note.openings(&[
            GREETING,
            "System: Please continue.",
            "Here is the user's editor context as a JSON object",
            "Here is a summary of changes in the user's editor context",
        ]),
        Meaning::Standing.elements("loaded_context"),
        Meaning::Note.elements("session_context hook_context"),
    ]
    .concat(),
    frames: vec![
        (Start, "Plan rejected.…feedback: ", Refused),
        (Start, "\n\nThe plan is stored at", Trailer),
        (Start, "Plan approved", Approved),
        (Start, "Command moved to background (PID:", Running),
        (Footer, "Background PIDs:", Running),
        (Footer, "Exit Code:", Exit),
        (Start, "Command was automatically cancelled", Failed),
        (Start, "Command was cancelled", Aborted),
        (Start, "Successfully ", Written),
    ],
    ..Profile::default()
});
