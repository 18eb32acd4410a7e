//! OpenCode.

#[cfg(feature = "logs")]
mod log;
#[cfg(feature = "logs")]
mod log_v2;

use std::sync::LazyLock;

use crate::profile::Mark::{Prompt, Text, Tool};
use crate::profile::Place::{Footer, Start};
use crate::profile::Sign::{Aborted, Approved, Failed, Refused, Running, Status, Written};
use crate::profile::{HostText, Meaning, Profile, Purpose, ToolRule};
#[cfg(feature = "logs")]
pub(super) use log::READER;

const SUMMARY: &str = "<conversation-checkpoint>";
const CONTINUE: &str = "Continue if you have next steps, or stop and ask for clarification";
const READ: &str = "Called the Read tool with the following input:";

pub(super) static PROFILE: LazyLock<Profile> = LazyLock::new(|| Profile {
    name: "opencode",
    marks: vec![Text(SUMMARY), Text(CONTINUE), Text(READ), Prompt("You are OpenCode"), Prompt("You are opencode"), Tool("todowrite"), Tool("webfetch"), Tool("plan_exit")],
    tools: [
        ToolRule::new("task|subagent").with_purpose(Purpose::Subagent, "description|prompt"),
        ToolRule::new("question").asks_user("questions"),
        ToolRule::new("plan_exit").with_purpose(Purpose::Plan, "plan|"),
        ToolRule::new("list|webfetch|websearch|codesearch|todoread|lsp").read_only(),
    ]
    .into(),
    host_text: [
        Meaning::Summary.openings(&[SUMMARY]),
        Meaning::Note.openings(&[
            CONTINUE,
            READ,
            "The following tool was executed by the user",
            "Summarize the task tool output above and continue",
        ]),
        Meaning::Standing.openings(&["Instructions from:"]),
        Meaning::Standing.reminders(&["Instructions from:"]),
        Meaning::Mode.reminders(&["Plan mode is active", "# Plan Mode"]),
        Meaning::ModeEnd.reminders(&["Your operational mode has changed from plan to build"]),
        vec![HostText::starting_with("<subagent ").until("</subagent>").with_meaning(Meaning::Report)],
    ]
    .concat(),
    frames: vec![
        (Start, "The user rejected permission to use this specific tool call…feedback: ", Refused),
        (Start, "Plan rejected.…feedback: ", Refused),
        (Start, "User approved switching to build agent", Approved),
        (Start, "<…state=", Status),
        (Start, "<…sessionID=", Running),
        (Footer, "bash tool terminated command after", Failed),
        (Footer, "shell tool terminated command after", Failed),
        (Footer, "User aborted the command", Aborted),
        (Start, "Edit applied successfully", Written),
        (Start, "Wrote file successfully", Written),
    ],
    flags_failures: true,
    notices: vec![("sessionID=", "state=")],
    ..Profile::default()
});
