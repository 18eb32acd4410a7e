//! A call, and the rule that fits it.

use std::borrow::Cow;
use std::collections::HashSet;

use super::{Arguments, paths::normalise, readable, shell, tasks};
use crate::profile::keys;
use crate::{Purpose, ToolRule};

/// A header that ends in a line `Output:` is no longer than this.
const HEADER_BYTES: usize = 400;

/// A call of a tool, with what came of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call<'m> {
    /// The tool's name.
    pub name: &'m str,
    /// What it was given.
    pub arguments: Arguments<'m>,
    /// `None` where no rule fits, so that the call may have done anything.
    pub purpose: Option<Purpose>,
    /// The text that came back, with the indices of its message and its part.
    pub result: Option<(&'m str, usize, usize)>,
    /// How it ended.
    pub outcome: Outcome,
    /// The exit code that the host reported.
    pub exit_code: Option<i64>,
    /// The files that it read.
    pub reads: Vec<String>,
    /// The files that it changed, or may have.
    pub changes: Vec<Change>,
    /// The command that it ran or polled.
    pub command: Option<Command>,
    /// The keys of the argument that its rule names.
    pub(super) argument: String,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The host says so.
    Succeeded,
    /// The host says so.
    Failed,
    /// The history does not show it.
    Unknown,
}

/// A file that a call set out to change.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// As the call names it, in one spelling.
    pub path: String,
    /// Whether the history shows that the change was made.
    pub is_confirmed: bool,
    /// The change deletes the file.
    pub deletes: bool,
    pub(super) by_command: bool,
    /// Nothing ran after it, so it was not made if the call failed.
    pub(super) is_last: bool,
}

/// A shell command.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Command {
    /// The command line.
    pub line: String,
    /// The folder that the call names.
    pub folder: Option<String>,
    /// It only lists, searches or prints.
    pub only_looks: bool,
    /// It was still running when the call returned.
    pub stays_running: bool,
    /// The folder that it leaves the shell in: empty for the same, `None` where only a shell could tell.
    pub(super) ends_in: Option<String>,
    /// The processes that it kills.
    pub(super) stops: Vec<String>,
}

impl<'m> Call<'m> {
    pub(super) fn new(name: &'m str, arguments: &'m str) -> Self {
        Self {
            name,
            arguments: Arguments::parse(arguments),
            purpose: None,
            result: None,
            outcome: Outcome::Unknown,
            exit_code: None,
            reads: Vec::new(),
            changes: Vec::new(),
            command: None,
            argument: String::new(),
        }
    }

    /// Takes the rule, if the arguments fit it.
    pub(super) fn fits(&mut self, rule: &ToolRule) -> bool {
        let (arguments, purpose) = (&self.arguments, rule.purpose());
        let free_form = || arguments.free_form().map(str::to_owned);
        let argument = rule.argument.as_deref().unwrap_or_default();
        let paths =
            |keys: &Option<String>| keys.as_deref().map(|keys| arguments.paths(keys)).unwrap_or_default();
        let (reads, mut changes) = (paths(&rule.reads), paths(&rule.changes));
        let line = rule.command.as_deref().and_then(|keys| arguments.command(keys).or_else(free_form));
        // With `is_input` the text goes to a running program.
        let line = line.filter(|line| !line.trim().is_empty() && !arguments.is_true("is_input"));
        let is_whole = match purpose {
            Purpose::Patch => {
                let patch = arguments.text(argument).or_else(free_form).unwrap_or_default();
                changes.extend(shell::patched_files(&patch).map(str::to_owned));
                !changes.is_empty()
            }
            Purpose::Tasks => tasks::list(&arguments.value(argument)).is_some(),
            Purpose::Read | Purpose::Change | Purpose::Command => {
                arguments.has(argument) && (line.is_some() || !reads.is_empty() || !changes.is_empty())
            }
            _ => arguments.has(argument),
        };
        if is_whole {
            (self.purpose, self.argument, self.reads) = (Some(purpose), argument.to_owned(), reads);
            let patch = (purpose == Purpose::Patch).then(|| self.arguments.text(keys::PATCH)).flatten();
            let patch = patch.as_deref().unwrap_or(self.arguments.source());
            let lines = patch.lines().filter(|_| purpose == Purpose::Patch);
            let deleted: HashSet<_> =
                lines.filter_map(|line| line.strip_prefix("*** Delete File: ")).collect();
            let change = |path: String| Change {
                deletes: deleted.contains(path.as_str()),
                path,
                is_confirmed: true,
                by_command: false,
                is_last: true,
            };
            self.changes = changes.into_iter().map(change).collect();
            if let Some(line) = line {
                shell::read(self, line, self.arguments.text(keys::FOLDER));
            }
            self.reads = self.reads.iter().filter_map(|path| normalise(path)).collect();
            self.changes
                .retain_mut(|change| normalise(&change.path).map(|path| change.path = path).is_some());
        }
        is_whole
    }

    /// Whether the host says that it failed.
    pub fn failed(&self) -> bool {
        self.outcome == Outcome::Failed
    }

    /// The text that came back.
    pub fn returned(&self) -> Option<&'m str> {
        self.result.map(|(text, ..)| text)
    }

    /// What came back, without a header above the line `Output:`, and with JSON made [`readable`].
    pub fn output(&self) -> Cow<'m, str> {
        let result = self.returned().unwrap_or_default();
        let header = &result[..result.floor_char_boundary(HEADER_BYTES)];
        let start = header.find("\nOutput:").filter(|_| self.command.is_some());
        readable(start.map_or(result, |at| result[at + "\nOutput:".len()..].trim_start()))
    }

    /// What the call is about: the argument that its rule names, or else one that sounds like a subject.
    pub fn subject(&self) -> Option<String> {
        [&self.argument, keys::PATH, keys::SUBJECT]
            .into_iter()
            .skip(usize::from(self.purpose == Some(Purpose::Change)))
            .find_map(|keys| self.arguments.text(keys))
    }
}
