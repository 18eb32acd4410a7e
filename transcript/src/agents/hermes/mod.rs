//! Hermes Agent.

use std::sync::LazyLock;

use crate::profile::Mark::{Prompt, Text, Tool};
use crate::profile::Place::Key;
use crate::profile::{Meaning, Profile, Purpose, Sign, ToolRule};

const REPORTS: [&str; 4] = [
    "[IMPORTANT: Background process proc_",
    "[SYSTEM: Background process proc_",
    "[IMPORTANT: … background process results",
    "[ASYNC DELEGATION ",
];
const SUMMARIES: [&str; 2] = ["[CONTEXT COMPACTION", "[CONTEXT SUMMARY]:"];
const NOTES: [&str; 2] = [
    "[Your active task list was preserved across context compression]",
    "You've reached the maximum number of tool-calling iterations allowed.",
];

pub(super) static PROFILE: LazyLock<Profile> = LazyLock::new(|| Profile {
    name: "hermes",
    marks: (REPORTS.into_iter().chain(SUMMARIES).chain(NOTES).map(Text))
        .chain([Prompt("You are Hermes Agent"), Text("…<memory-context>\n[System note:"), Tool("skill_view"), Tool("delegate_task")])
        .collect(),
    tools: [
        ToolRule::new("process").with_purpose(Purpose::Poll, "session_id"),
        ToolRule::new("delegate_task").with_purpose(Purpose::Subagent, "goal|tasks"),
        ToolRule::new("skill_view").with_purpose(Purpose::Skill, "name"),
        ToolRule::new("clarify").asks_user("question"),
        ToolRule::new("web_search|web_extract|skills_list|session_search").read_only(),
    ]
    .into(),
    host_text: [
        Meaning::Report.openings(&REPORTS),
        Meaning::Summary.openings(&SUMMARIES),
        Meaning::Note.openings(&NOTES),
        Meaning::Note.openings(&["[System: "]),
        Meaning::Output.elements("memory-context"),
    ]
    .concat(),
    frames: vec![
        (Key, "status", Sign::Status),
        (Key, "session_id", Sign::Running),
        (Key, "exit_code", Sign::Exit),
        (Key, "error", Sign::Failed),
    ],
    keeps_folder: true,
    notices: vec![("Background process ", " ")],
    ..Profile::default()
});
