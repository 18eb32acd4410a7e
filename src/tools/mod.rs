//! What a tool is for, and what a call does: which files it reads and changes, and which command it runs.

mod arguments;
mod catalogue;
mod outcome;
pub(crate) mod script;
mod shell;
mod shell_syntax;
mod steps;

use serde::{Deserialize, Serialize};

pub(crate) use arguments::{Arguments, Text, readable};
pub(crate) use catalogue::{Kind, RECALL_OPENING, keys, plain_name};
pub(crate) use outcome::{exit_code, failed, is_report, program_output};
pub(crate) use steps::{Step, ends_turn, steps};

/// Describes one of the host's own tools, so that its files and commands reach the checkpoint.
///
/// Each setting names a top-level argument of the call. A rule replaces what is built in for that tool.
///
/// ```
/// use smart_compaction::ToolRule;
///
/// let rule = ToolRule::new("copy_asset").with_reads("source").with_changes("target");
/// let json = r#"{"name": "copy_asset", "reads": "source", "changes": "target"}"#;
/// assert_eq!(serde_json::from_str::<ToolRule>(json).unwrap(), rule);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolRule {
    name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reads: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    changes: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    command: Option<String>,
}

impl ToolRule {
    /// A rule for the tool of exactly this name, which so far touches nothing.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), reads: None, changes: None, command: None }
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

    fn action(&self, arguments: &Arguments) -> Action {
        let command = self.command.as_deref().and_then(|key| arguments.command(key));
        let mut action = command.map(|command| shell::action(command, None, false)).unwrap_or_default();
        action.reads.extend(self.reads.iter().flat_map(|key| arguments.paths(key)));
        action.changes.extend(self.changes.iter().flat_map(|key| arguments.paths(key)));
        action
    }
}

/// What one call does, if it succeeds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Action {
    pub(crate) reads: Vec<String>,
    pub(crate) changes: Vec<String>,
    /// How many of the first changes were made even if the command failed, since it failed after them.
    pub(crate) early_changes: usize,
    pub(crate) command: Option<String>,
    /// The command ends with `&`.
    pub(crate) stays_running: bool,
    /// The command only lists, searches or prints, so running it again does no harm.
    pub(crate) only_looks: bool,
}

/// The tools of the usual agents, and the host's own.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tools {
    rules: Vec<ToolRule>,
}

impl Tools {
    pub(crate) fn new(rules: &[ToolRule]) -> Self {
        Self { rules: rules.to_vec() }
    }

    fn rule(&self, name: &str) -> Option<&ToolRule> {
        self.rules.iter().find(|rule| rule.name == name)
    }

    pub(crate) fn kind(&self, name: &str) -> Kind {
        match self.rule(name) {
            None => Kind::of(name),
            Some(ToolRule { command: Some(_), .. }) => Kind::Command,
            Some(ToolRule { changes: Some(_), .. }) => Kind::Change,
            Some(ToolRule { reads: Some(_), .. }) => Kind::Read,
            Some(_) => Kind::Unknown,
        }
    }

    /// Whether a tool that we know nothing of may do more than look, going by its name.
    pub(crate) fn may_have_effect(&self, name: &str) -> bool {
        self.kind(name) == Kind::Unknown && self.rule(name).is_none() && !catalogue::only_looks(name)
    }

    pub(crate) fn action(&self, name: &str, arguments: &Arguments) -> Action {
        if let Some(rule) = self.rule(name) {
            return rule.action(arguments);
        }
        let paths = || {
            keys::PATH
                .iter()
                .chain(keys::PATHS)
                .flat_map(|key| arguments.paths(key))
                .filter(|path| !path.contains('*'))
        };
        let reading = || Action { reads: paths().collect(), ..Action::default() };
        let changing = || Action { changes: paths().collect(), ..Action::default() };
        match Kind::of(name) {
            _ if is_script(name, arguments) => self.script_action(arguments.source),
            Kind::Read => reading(),
            Kind::Editor if arguments.text(&["command"]).as_deref() == Some("view") => reading(),
            Kind::Change | Kind::Editor => changing(),
            Kind::Patch => {
                let patch = arguments.text(keys::PATCH);
                let mut action = changing();
                action.changes.extend(patched_files(patch.as_deref().unwrap_or(arguments.free_form())));
                action
            }
            // With `is_input` the text goes to a running program, and is no command.
            Kind::Command if !arguments.is_true("is_input") => {
                let command = keys::COMMAND.iter().find_map(|key| arguments.command(key));
                let command = command.unwrap_or_else(|| arguments.free_form().to_owned());
                shell::action(command, arguments.text(keys::FOLDER), plain_name(name) == "powershell")
            }
            _ => Action::default(),
        }
    }

    fn script_action(&self, source: &str) -> Action {
        let (mut whole, mut commands) = (Action { only_looks: true, ..Action::default() }, Vec::new());
        for (name, arguments) in script::calls(source).into_iter().filter(|(name, _)| *name != "exec") {
            let action = self.action(name, &Arguments::parse(&arguments));
            // A command's failure does not stop the script.
            let is_sure = whole.early_changes == whole.changes.len();
            let early = if action.command.is_some() { action.early_changes } else { action.changes.len() };
            whole.early_changes += if is_sure { early } else { 0 };
            whole.reads.extend(action.reads);
            whole.changes.extend(action.changes);
            whole.only_looks &= action.only_looks || action.command.is_none();
            commands.extend(action.command);
        }
        let command = (!commands.is_empty()).then(|| commands.join("\n"));
        Action { only_looks: whole.only_looks && command.is_some(), command, ..whole }
    }
}

impl Action {
    /// The files that this step did change.
    pub(crate) fn changed_by(&self, step: &Step) -> &[String] {
        match step.result {
            Some(_) if !step.failed => &self.changes,
            Some(result) if outcome::ran(result) => &self.changes[..self.early_changes],
            // A call without a result was interrupted, and most likely never ran.
            _ => &[],
        }
    }
}

/// Codex's `exec` takes JavaScript. OpenClaw's takes JSON, with a shell command in it.
pub(crate) fn is_script(name: &str, arguments: &Arguments) -> bool {
    name == "exec" && arguments.members.is_none()
}

/// Some agents open every command with the same change of folder.
pub(crate) fn without_cd(command: &str) -> &str {
    let after = command.strip_prefix("cd ").and_then(|rest| rest.split_once(' ')?.1.strip_prefix("&& "));
    after.unwrap_or(command)
}

fn patched_files(patch: &str) -> impl Iterator<Item = String> {
    patch.lines().filter_map(|line| {
        let (verb, path) = line.strip_prefix("*** ")?.split_once(": ")?;
        matches!(verb, "Add File" | "Update File" | "Delete File" | "Move to").then(|| path.trim().to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn action(name: &str, arguments: &str) -> Action {
        Tools::default().action(name, &Arguments::parse(arguments))
    }

    #[test]
    fn knows_how_the_usual_agents_read() {
        for (name, arguments) in [
            ("Read", r#"{"file_path": "a.rs", "limit": 5}"#),
            ("read", r#"{"filePath": "a.rs"}"#),
            ("read_file", r#"{"absolute_path": "a.rs"}"#),
            ("read_files", r#"{"files": [{"path": "a.rs", "start_line": 1}]}"#),
            ("mcp__fs__read_multiple_files", r#"{"paths": ["a.rs"]}"#),
            ("str_replace_editor", r#"{"command": "view", "path": "a.rs"}"#),
            ("shell", r#"{"command": ["bash", "-lc", "sed -n '1,9p' a.rs"]}"#),
            ("shell", r#"{"command": ["cat", "a.rs"]}"#),
            ("exec_command", r#"{"cmd": "nl -ba a.rs | head -n 20"}"#),
            ("run_commands", r#"{"commands": ["ls", "cat a.rs"]}"#),
            ("bash", "cat a.rs"),
        ] {
            let action = action(name, arguments);
            assert_eq!((action.reads, action.changes), (vec!["a.rs".to_owned()], vec![]), "{arguments}");
        }
    }

    #[test]
    fn knows_how_the_usual_agents_write() {
        for (name, arguments) in [
            ("MultiEdit", r#"{"file_path": "a.rs", "edits": []}"#),
            ("replace", r#"{"file_path": "a.rs", "old_string": "x"}"#),
            ("editor", r#"{"path": "a.rs", "new_text": "x"}"#),
            ("str_replace_editor", r#"{"command": "create", "path": "a.rs"}"#),
            ("apply_patch", "*** Begin Patch\r\n*** Update File: a.rs\r\n+*** Add File: b.rs\r\n"),
            ("apply_patch", r#"{"patchText": "*** Begin Patch\n*** Delete File: a.rs"}"#),
            ("shell", r#"{"command": ["apply_patch", "*** Begin Patch\n*** Add File: a.rs\n+x"]}"#),
        ] {
            let action = action(name, arguments);
            assert_eq!((action.reads, action.changes), (vec![], vec!["a.rs".to_owned()]), "{arguments}");
        }
    }

    #[test]
    fn unknown_tools_and_broken_arguments_do_nothing() {
        assert_eq!(action("Grep", r#"{"path": "src"}"#), Action::default());
        assert_eq!(action("Read", r#"{"file_path": "a"#), Action::default());
        assert_eq!(action("Bash", r#"{"command": "rm a"#), Action::default());
        assert_eq!(action("execute_bash", r#"{"command": "y", "is_input": "true"}"#), Action::default());
    }

    #[test]
    fn a_rule_adds_a_tool_or_replaces_a_known_one() {
        let tools = Tools::new(&[
            ToolRule::new("ship").with_changes("to").with_command("then"),
            ToolRule::new("read"),
        ]);
        let shipped = tools.action("ship", &Arguments::parse(r#"{"to": ["a", "b"], "then": "make"}"#));
        assert_eq!(shipped.changes, ["a", "b"]);
        assert_eq!(shipped.command.as_deref(), Some("make"));
        assert_eq!(tools.action("read", &Arguments::parse(r#"{"path": "inbox"}"#)), Action::default());
    }
}
