//! Codex.

#[cfg(feature = "logs")]
mod log;
mod script;

use std::sync::LazyLock;

use crate::profile::Mark::{Prompt, Text, Tool};
use crate::profile::Place::{Header, Key, Start};
use crate::profile::Sign::{Aborted, Exit, Failed, Running, Written};
use crate::profile::{HostText, Meaning, Profile, Purpose, Script, ToolRule};
#[cfg(feature = "logs")]
pub(super) use log::READER;

const SUMMARY: &str = "Another language model started to solve this problem";
const INSTRUCTIONS: &str = "# AGENTS.md instructions";
const REQUEST: &str = "## My request for Codex:";

pub(super) static PROFILE: LazyLock<Profile> = LazyLock::new(|| Profile {
    name: "codex",
    marks: vec![
        Text(SUMMARY),
        Text("# AGENTS.md instructions…<INSTRUCTIONS>"),
        Text("<environment_context>…<cwd>"),
        Text("<permissions instructions>\nFilesystem sandboxing"), Prompt("You are Codex"),
        Text("<codex_internal_context"),
        Text("<user_shell_command>"),
        Text("<turn_aborted>"),
        Text("# Context from my IDE setup:…## My request for Codex:"),
        Tool("exec_command"),
        Tool("write_stdin"),
    ],
    tools: [
        ToolRule::new("write_stdin").with_purpose(Purpose::Poll, "session_id"),
        ToolRule::new("spawn_agent").with_purpose(Purpose::Subagent, "message|task_name"),
        ToolRule::new("wait|wait_agent").with_purpose(Purpose::Await, "ids|targets"),
        ToolRule::new("close_agent").with_purpose(Purpose::Stop, "id|target"),
        ToolRule::new("web_search|tool_search|get_goal|list_mcp_resources|read_mcp_resource").read_only(),
    ]
    .into(),
    host_text: [
        vec![
            HostText::starting_with(INSTRUCTIONS).until("</INSTRUCTIONS>").standing(),
            HostText::starting_with(format!("{INSTRUCTIONS} for ")).standing(),
            HostText::starting_with("# Context from my IDE setup:").until(REQUEST).with_meaning(Meaning::Output),
            HostText::starting_with("# Files mentioned by the user:").until(REQUEST),
            HostText::starting_with("<image").until(">"),
            HostText::starting_with("</image>"),
            HostText::element("codex_internal_context").with_inner("objective|untrusted_objective").with_meaning(Meaning::Goal),
            HostText::element("goal_context").with_inner("objective|untrusted_objective").with_meaning(Meaning::Goal),
        ],
        Meaning::Summary.openings(&[SUMMARY]),
        // The last three are developer messages, which it sends again after each compaction.
        Meaning::Note.openings(&[
            "Warning: apply_patch was requested via",
            "Warning: The maximum number of unified exec",
            "<permissions instructions>",
            "<collaboration_mode>",
            "<model_switch>",
        ]),
        Meaning::Standing.elements("user_instructions"),
        Meaning::Skill.elements("skill"),
        Meaning::Interruption.elements("turn_aborted"),
        Meaning::Words.elements("send_user_message_question_reply"),
        Meaning::Report.elements("subagent_notification"),
        Meaning::Output.elements("user_shell_command user_action agent_message_board_notification"),
        Meaning::Note.elements(
            "environment_context recommended_plugins codex_delegation hook_prompt image_resize_notice \
             current_time_reminder context_window_reminder rollout_budget startup_context user_verification_notice \
             apps_instructions skills_instructions plugins_instructions personality_spec app-context",
        ),
    ]
    .concat(),
    frames: vec![
        (Header, "Exit code:", Exit),
        (Header, "Process exited with code", Exit),
        (Key, "metadata.exit_code", Exit),
        (Header, "Process running with session ID", Running),
        (Key, "agent_id", Running),
        (Start, "Success. Updated the following files", Written),
        (Start, "Script completed", Written),
        (Start, "Script failed", Failed),
        (Start, "apply_patch verification failed", Failed),
        (Start, "aborted", Aborted),
    ],
    notices: vec![("\"agent_id\":", "\"status\":"), ("\"agent_path\":", "\"status\":")],
    proposal: Some(("proposed_plan", "Implement the plan.")),
    script: Some(Script { tool: "exec", calls: script::calls, exit_code: script::exit_code }),
    ..Profile::default()
});
