//! The tools of the usual agents, by name, and the names that they give their arguments.

/// How the recall tool's description starts, by which it is known among a request's tools.
pub(crate) const RECALL_OPENING: &str =
    "Searches this whole conversation, with the earlier part that a summary has replaced";

/// What a tool is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Read,
    /// Lists or searches files.
    Search,
    Change,
    /// Its `command` argument decides between reading and changing.
    Editor,
    /// Changes the files that its text names.
    Patch,
    Command,
    /// Fetches more output of a command that runs in the background.
    Poll,
    Subagent,
    AwaitSubagents,
    ListSubagents,
    /// Asks the person, so its result holds their answer.
    Question,
    /// Puts a plan before the person for approval.
    Plan,
    /// Writes the whole to-do list.
    TodoList,
    TodoCreate,
    TodoUpdate,
    /// Loads instructions.
    Skill,
    /// Hands the turn back to the person.
    Finish,
    /// Our own search of the history.
    Recall,
    Unknown,
}

impl Kind {
    /// The built-in kind. [`Tools::kind`](super::Tools::kind) heeds the host's rules too.
    pub(crate) fn of(name: &str) -> Self {
        match plain_name(name).as_str() {
            "read" | "readfile" | "readfiles" | "readmanyfiles" | "readtextfile" | "readmultiplefiles"
            | "view" | "viewfile" | "viewimage" | "open" | "openfile" | "notebookread" => Self::Read,
            "grep" | "glob" | "ls" | "find" | "list" | "listdir" | "listdirectory" | "listfiles"
            | "searchfiles" | "searchfilecontent" | "searchcodebase" | "grepsearch" => Self::Search,
            "write" | "writefile" | "writetofile" | "create" | "createfile" | "edit" | "editfile"
            | "multiedit" | "notebookedit" | "replace" | "replaceinfile" | "strreplace"
            | "strreplacefile" | "searchreplace" | "searchandreplace" | "insertcontent" | "applydiff"
            | "deletefile" => Self::Change,
            "editor" | "fileeditor" | "texteditor" | "strreplaceeditor" | "strreplacebasededittool" => {
                Self::Editor
            }
            "patch" | "applypatch" => Self::Patch,
            "bash" | "shell" | "powershell" | "terminal" | "exec" | "execcommand" | "shellcommand"
            | "localshell" | "runshellcommand" | "runcommand" | "runcommands" | "runterminalcmd"
            | "runinterminal" | "executebash" | "executecommand" => Self::Command,
            "bashoutput" | "writestdin" => Self::Poll,
            "task" | "agent" | "subagent" | "sessionsspawn" | "spawnagent" => Self::Subagent,
            "wait" | "waitagent" => Self::AwaitSubagents,
            "subagents" => Self::ListSubagents,
            "askuserquestion"
            | "askuser"
            | "askquestion"
            | "askhuman"
            | "question"
            | "askfollowupquestion"
            | "requestuserinput" => Self::Question,
            "exitplanmode" | "planexit" => Self::Plan,
            "todowrite" | "writetodos" | "updateplan" | "settodolist" | "tasktracker" | "updatetodolist"
            | "managetodolist" | "updatetodos" | "todo" => Self::TodoList,
            "taskcreate" => Self::TodoCreate,
            "taskupdate" => Self::TodoUpdate,
            "skill" | "activateskill" | "useskill" | "loadskill" => Self::Skill,
            "finish" | "attemptcompletion" | "finalanswer" | "submitandexit" => Self::Finish,
            "recall" => Self::Recall,
            _ => Self::Unknown,
        }
    }
}

/// Whether a name's first or last word says that the tool only looks, as in `get_order` and `WebSearch`.
pub(super) fn only_looks(name: &str) -> bool {
    const OPENING: &str = "get list search read fetch find lookup view describe show think retrieve browse enterplanmode taskoutput taskget tasklist todoread lsp";
    const CLOSING: &str = "search fetch lookup snapshot screenshot thinking";
    let name = plain_name(name);
    let also_acts = ["orcreate", "andsend", "andupdate", "anddelete", "andreplace"]
        .iter()
        .any(|words| name.contains(words));
    !also_acts
        && (OPENING.split(' ').any(|verb| name.starts_with(verb))
            || CLOSING.split(' ').any(|verb| name.ends_with(verb)))
}

/// A tool's name without its namespace, case or separators: `mcp__fs__read_file` gives `readfile`.
pub(crate) fn plain_name(name: &str) -> String {
    let name = name.rsplit("__").next().and_then(|name| name.rsplit('.').next()).unwrap_or(name);
    name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// The names of arguments, by what they hold.
pub(crate) mod keys {
    type Keys = &'static [&'static str];

    pub(crate) const PATH: Keys = &[
        "path",
        "file_path",
        "filePath",
        "absolute_path",
        "notebook_path",
        "target_file",
        "filename",
        "file",
    ];
    pub(crate) const PATHS: Keys = &["paths", "files", "file_paths", "include"];
    pub(crate) const COMMAND: Keys = &["command", "cmd", "commands"];
    pub(crate) const FOLDER: Keys = &["workdir", "cwd", "dir_path", "directory"];
    pub(crate) const PATCH: Keys = &["patchText", "patch", "input"];
    pub(crate) const OLD_TEXT: Keys = &["old_string", "oldString", "old_str", "oldText", "old_text"];
    pub(crate) const NEW_TEXT: Keys =
        &["new_string", "newString", "new_str", "newText", "new_text", "new_source", "code_edit"];
    pub(crate) const WHOLE_FILE: Keys = &["content", "file_text"];
    /// What a subagent is asked to do, the shortest wording first.
    pub(crate) const TASK: Keys = &["description", "label", "task", "message", "prompt"];
    pub(crate) const PLAN: Keys = &["plan"];
    /// What any other call is about.
    pub(crate) const SUBJECT: Keys =
        &["description", "label", "pattern", "query", "url", "skill", "name", "path", "task"];
    /// The id of a background shell or a subagent.
    pub(crate) const WORK_ID: Keys =
        &["bash_id", "shell_id", "task_id", "session_id", "sessionId", "sessionID", "agent_id", "id"];
}
