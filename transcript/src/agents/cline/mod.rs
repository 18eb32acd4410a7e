//! Cline.

use std::sync::LazyLock;

use crate::profile::Mark::{Prompt, Text, Tool};
use crate::profile::Place::Start;
use crate::profile::Sign::{Exit, Failed, Written};
use crate::profile::{HostText, Meaning, Profile, ToolRule};

pub(super) static PROFILE: LazyLock<Profile> = LazyLock::new(|| {
    let words = |opening: &str, element| HostText::starting_with(opening).with_inner(element).with_meaning(Meaning::Words);
    Profile {
        name: "cline",
        marks: vec![
            Text("<environment_details>\n# "),
            Text("<task>…</task>…<environment_details>"),
            Text("[TASK RESUMPTION] This task was interrupted"),
            Text("<user_input mode="),
            Text("[read_file for '…'] Result:"),
            Text("[execute_command for '…'] Result:"),
            Prompt("You are Cline"), Tool("write_to_file"),
            Tool("replace_in_file"),
            Tool("attempt_completion"),
            Tool("ask_followup_question"),
            Tool("run_commands"),
        ],
        tools: [
            ToolRule::new("ask_followup_question").asks_user("question"),
            ToolRule::new("list_code_definition_names|web_fetch|plan_mode_respond|focus_chain").read_only(),
        ]
        .into(),
        host_text: [
            vec![
                words("[ask_followup_question", "answer"),
                words("[plan_mode_respond", "user_message"),
                words("[attempt_completion", "feedback"),
                words("[TASK RESUMPTION]", "user_message"),
                words("The user has provided feedback on the results.", "feedback"),
                words("The user denied this operation", "feedback"),
            ],
            Meaning::Output.openings(&["[… for '…] Result:"]),
            Meaning::Note.openings(&[
                "[ERROR] You did not use a tool",
                "# task_progress",
                "# TODO LIST UPDATE",
                "# TODO LIST CREATION",
                "# TODO List (Optional",
                "# Context Window Usage",
            ]),
            Meaning::Words.elements("task user_input user_message feedback answer"),
            Meaning::Standing.elements("explicit_instructions"),
            Meaning::Output.elements("environment_details folder_content"),
        ]
        .concat(),
        frames: vec![
            (Start, "[…] Result:\nThe tool execution failed", Failed),
            (Start, "[…] Result:\nCommand failed with exit code", Exit),
            (Start, "[…] Result:\nThe content was successfully saved", Written),
        ],
        ..Profile::default()
    }
});
