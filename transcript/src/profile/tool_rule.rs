use serde::{Deserialize, Serialize};

/// Says what a tool does. A call that no rule fits is listed as an action.
///
/// Each setting names a top-level argument, and the rule fits only a call that has one of them. `a|b` names
/// alternatives, for the tool too. A host's rules replace what is built in for that tool.
///
/// ```
/// use smart_compaction_transcript::ToolRule;
///
/// let rule = ToolRule::new("copy_asset").with_reads("source").with_changes("target");
/// let json = r#"{"name": "copy_asset", "reads": "source", "changes": "target"}"#;
/// assert_eq!(serde_json::from_str::<ToolRule>(json).unwrap(), rule);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolRule {
    name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reads: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) changes: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) command: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) purpose: Option<Purpose>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) argument: Option<String>,
}

/// What a tool is for, and what the rule's argument then holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Purpose {
    /// Has no effect.
    ReadOnly,
    /// Lists or searches files: the pattern or the folder.
    Search,
    /// Reads files.
    Read,
    /// Changes files: the new text.
    Change,
    /// Changes the files that a patch names: the patch.
    Patch,
    /// Runs a shell command.
    Command,
    /// Fetches more output of work in the background: its id.
    Poll,
    /// Stops work in the background: its id.
    Stop,
    /// Hands work to a subagent: the task.
    Subagent,
    /// Waits for subagents: their ids.
    Await,
    /// Asks the user, whose words are its result: the question, or a list of them.
    Question,
    /// Puts a plan before the user: the plan.
    Plan,
    /// Writes the to-do list: its items.
    Tasks,
    /// Adds one to-do item: its text.
    AddTask,
    /// Sets the `status` of one to-do item: its id.
    UpdateTask,
    /// Loads instructions, which are its result: their name.
    Skill,
    /// Hands the turn back to the user: the last words.
    Finish,
    /// Searches this conversation.
    Recall,
}

impl ToolRule {
    /// A rule for the tool of exactly this name, which so far touches nothing.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Names the argument that holds the path, or the list of paths, that the tool reads.
    #[must_use]
    pub fn with_reads(self, argument: impl Into<String>) -> Self {
        Self { reads: Some(argument.into()), ..self }
    }

    /// Names the argument that holds the path, or the list of paths, that the tool changes.
    #[must_use]
    pub fn with_changes(self, argument: impl Into<String>) -> Self {
        Self { changes: Some(argument.into()), ..self }
    }

    /// Names the argument that holds the shell command that the tool runs.
    #[must_use]
    pub fn with_command(self, argument: impl Into<String>) -> Self {
        Self { command: Some(argument.into()), ..self }
    }

    /// Says what the tool is for, and names the argument that a call must have for that.
    #[must_use]
    pub fn with_purpose(self, purpose: Purpose, argument: impl Into<String>) -> Self {
        Self { purpose: Some(purpose), argument: Some(argument.into()), ..self }
    }

    /// Says that the tool has no effect, so that its calls are not listed as actions.
    #[must_use]
    pub fn read_only(self) -> Self {
        Self { purpose: Some(Purpose::ReadOnly), ..self }
    }

    /// Says that the tool puts this argument to the user, and that its result is the user's own words.
    #[must_use]
    pub fn asks_user(self, argument: impl Into<String>) -> Self {
        self.with_purpose(Purpose::Question, argument)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.name.split('|')
    }

    pub(crate) fn purpose(&self) -> Purpose {
        self.purpose.unwrap_or(match self {
            Self { command: Some(_), .. } => Purpose::Command,
            Self { changes: Some(_), .. } => Purpose::Change,
            Self { reads: Some(_), .. } => Purpose::Read,
            _ => Purpose::ReadOnly,
        })
    }
}
