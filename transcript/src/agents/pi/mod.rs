//! Pi, and OpenClaw, which is built on it and writes the same log.

#[cfg(feature = "logs")]
mod log;

use std::sync::LazyLock;

use crate::profile::Mark::{Prompt, Text, Tool};
use crate::profile::Place::{Footer, Key, Start};
use crate::profile::Sign::{Aborted, Exit, Failed, Running, Written};
use crate::profile::{HostText, Meaning, Profile, Purpose, ToolRule};
#[cfg(feature = "logs")]
pub(super) use log::READER;

const SUMMARY: &str = "The conversation history before this point was compacted";
const INTERNAL: &str = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>";
const UNTRUSTED_END: &str = "<<<END_EXTERNAL_UNTRUSTED_CONTENT…>>>";
const HEARTBEATS: [&str; 2] = ["[OpenClaw heartbeat poll]", "Read HEARTBEAT.md if it exists"];
/// Each stands above a block of JSON about a message from a chat channel.
const ENVELOPES: [&str; 6] = [
    "Conversation info (untrusted",
    "Sender (untrusted",
    "Thread starter (untrusted",
    "Replied message (untrusted",
    "Forwarded message context (untrusted",
    "Chat history since last reply (untrusted",
];

pub(super) static PROFILE: LazyLock<Profile> = LazyLock::new(|| Profile {
    name: "pi",
    marks: ([SUMMARY, INTERNAL].into_iter().chain(HEARTBEATS).chain(ENVELOPES).map(Text))
        .chain([Text("Task: …<<<EXTERNAL_UNTRUSTED_CONTENT"), Text("<relevant-memories>\nTreat every memory"), Prompt("You are a personal assistant running inside OpenClaw"), Tool("sessions_spawn")])
        .collect(),
    tools: [
        ToolRule::new("find").with_purpose(Purpose::Search, "pattern"),
        ToolRule::new("process").with_purpose(Purpose::Poll, "sessionId"),
        ToolRule::new("sessions_spawn|subagent").with_purpose(Purpose::Subagent, "label|task"),
        ToolRule::new(
            "web_search|web_fetch|memory_search|memory_get|session_status|sessions_history|sessions_list|sessions_yield",
        )
        .read_only(),
    ]
    .into(),
    host_text: [
        ENVELOPES.map(|opening| HostText::starting_with(opening).until("\n```\n")).to_vec(),
        vec![
            HostText::starting_with(INTERNAL).until("<<<END_OPENCLAW_INTERNAL_CONTEXT>>>").with_meaning(Meaning::Report),
            HostText::starting_with("Task: … | Received: ").until("\n"),
            HostText::starting_with("SECURITY NOTICE:").until(UNTRUSTED_END).with_meaning(Meaning::Output),
            HostText::starting_with("<<<EXTERNAL_UNTRUSTED_CONTENT").until(UNTRUSTED_END).with_meaning(Meaning::Output),
            HostText::starting_with("Untrusted context (metadata,").until("\n"),
            HostText::starting_with("System: [").until("\n"),
            HostText::starting_with("System (untrusted):").until("\n"),
        ],
        Meaning::Summary.openings(&[SUMMARY]),
        Meaning::Note.openings(&HEARTBEATS),
        Meaning::Note.openings(&[
            "The following is a summary of a branch",
            "A new session was started via /new or /reset",
            "Pre-compaction memory flush",
            "System: [",
        ]),
        Meaning::Skill.elements("skill"),
        Meaning::Attachment.elements("file"),
        Meaning::Output.elements("relevant-memories"),
    ]
    .concat(),
    frames: vec![
        (Start, "Command still running (session", Running),
        (Key, "childSessionKey", Running),
        (Footer, "Command exited with code", Exit),
        (Footer, "(Command exited with code", Exit),
        (Footer, "Process exited with code", Exit),
        (Footer, "Command timed out", Failed),
        (Footer, "Command aborted", Aborted),
        (Start, "Successfully ", Written),
    ],
    flags_failures: true,
    notices: vec![("session_key:", "status:"), ("Exec completed (", ", code"), ("Exec failed (", ", code")],
    ..Profile::default()
});
