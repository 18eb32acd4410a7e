//! The profile of an agent that we do not know. It trusts no name alone: a tool's arguments must fit too.

use std::sync::LazyLock;

use super::Place::{Footer, Header, Key};
use super::Sign::Exit;
use super::{Meaning, Profile, Purpose, ToolRule};

/// The usual names of arguments, by what they hold.
pub(crate) mod keys {
    pub(crate) const PATH: &str = "path|file_path|filePath|absolute_path|notebook_path|target_file|filename|file|paths|files|file_paths|include";
    pub(crate) const COMMAND: &str = "command|cmd|commands";
    pub(crate) const FOLDER: &str = "workdir|cwd|dir_path|directory";
    pub(crate) const OLD_TEXT: &str = "old_string|oldString|old_str|oldText|old_text";
    pub(crate) const NEW_TEXT: &str = "new_string|newString|new_str|newText|new_text|new_source|code_edit";
    pub(crate) const WHOLE_FILE: &str = "content|file_text";
    pub(crate) const PATCH: &str = "patchText|patch|input";
    /// What any call is about.
    pub(crate) const SUBJECT: &str = "description|label|pattern|query|url|skill|name|path|task";
}

const SHELLS: &str = "bash|shell|powershell|terminal|exec|exec_command|shell_command|local_shell|run_shell_command|\
    run_command|run_commands|run_terminal_cmd|run_in_terminal|execute_bash|execute_command";
const READERS: &str = "read|read_file|read_files|read_many_files|read_text_file|read_multiple_files|view|view_file|\
    view_image|open_file|notebook_read";
const WRITERS: &str = "write|create|edit|multi_edit|notebook_edit|replace|str_replace|search_replace|\
    search_and_replace|insert_content|apply_diff|patch";
const FILE_WRITERS: &str =
    "write_file|write_to_file|create_file|edit_file|replace_in_file|str_replace_file|delete_file";
/// Their `command` argument says whether they read or change.
const EDITORS: &str = "editor|file_editor|text_editor|str_replace_editor|str_replace_based_edit_tool";
const SEARCHES: &str = "grep|glob|ls|list_dir|list_directory|list_files|search_files|search_file_content|\
    search_codebase|grep_search";
const TASK_LISTS: &str = "todo|todo_write|write_todos|update_plan|set_todo_list|task_tracker|update_todo_list|manage_todo_list|update_todos";

pub(crate) static GENERIC: LazyLock<Profile> = LazyLock::new(|| {
    let new_text = [keys::NEW_TEXT, keys::OLD_TEXT, keys::WHOLE_FILE, "edits|diff"].join("|");
    Profile {
        name: "generic",
        tools: [
            ToolRule::new(SHELLS).with_command(keys::COMMAND),
            ToolRule::new([WRITERS, EDITORS].join("|"))
                .with_changes(keys::PATH)
                .with_purpose(Purpose::Change, new_text),
            ToolRule::new(FILE_WRITERS).with_changes(keys::PATH),
            ToolRule::new([READERS, EDITORS].join("|")).with_reads(keys::PATH),
            ToolRule::new("apply_patch|patch").with_purpose(Purpose::Patch, keys::PATCH),
            ToolRule::new(SEARCHES)
                .with_purpose(Purpose::Search, "pattern|regex|query|queries|path|dir_path"),
            ToolRule::new("ask_user|ask_human|ask_user_question|request_user_input")
                .asks_user("question|questions|prompt|message"),
            ToolRule::new(TASK_LISTS).with_purpose(Purpose::Tasks, "todos|plan|task_list|items|tasks"),
            ToolRule::new("skill|activate_skill|use_skill|load_skill")
                .with_purpose(Purpose::Skill, "name|skill"),
            ToolRule::new("finish|attempt_completion|final_answer")
                .with_purpose(Purpose::Finish, "message|result|answer"),
            ToolRule::new("recall").with_purpose(Purpose::Recall, "query|message"),
        ]
        .into(),
        host_text: [
            Meaning::Reminder.reminders(&[""]),
            Meaning::Attachment.elements("file_content"),
            Meaning::Note.elements("removed-media"),
        ]
        .concat(),
        frames: vec![
            (Header, "Exit code", Exit),
            (Header, "Process exited with code", Exit),
            (Footer, "Exit code", Exit),
            (Footer, "Exit Code", Exit),
            (Footer, "Command exited with code", Exit),
            (Footer, "[Command finished with exit code", Exit),
            (Footer, "[The command completed with exit code", Exit),
            (Key, "exit_code", Exit),
            (Key, "metadata.exit_code", Exit),
        ],
        ..Profile::default()
    }
});
