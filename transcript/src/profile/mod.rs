//! What a profile can say of an agent: its tools, its host's texts, and how the host frames a result.

mod generic;
mod host_text;
mod spans;
mod tool_rule;

use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

pub(crate) use generic::{GENERIC, keys};
pub use host_text::{HostText, Meaning};
pub(crate) use spans::spans;
pub use tool_rule::{Purpose, ToolRule};

/// In a pattern, this stands for any text.
const ANY: char = '…';
/// How far a pattern reaches into a text.
const PATTERN_BYTES: usize = 2_048;

/// The profile of an agent, by which its histories are read. The default is the generic one.
#[derive(Clone, Copy)]
pub struct Agent(pub(crate) &'static LazyLock<Profile>);

impl Agent {
    /// The name that selects it.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    pub(crate) fn host_text<'r>(self) -> impl Iterator<Item = &'r HostText> {
        self.0.host_text.iter().chain(&GENERIC.host_text)
    }

    /// Whether the user typed any of this text.
    #[cfg(feature = "providers")]
    pub(crate) fn has_words(self, text: &str) -> bool {
        let rules: Vec<_> = self.host_text().collect();
        spans(text, &rules)
            .iter()
            .any(|(meaning, _)| matches!(meaning, Meaning::Words | Meaning::CommandName))
    }
}

impl Default for Agent {
    fn default() -> Self {
        Self(&GENERIC)
    }
}

impl PartialEq for Agent {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// An agent as data. The generic profile's tools and host text apply after its own.
#[derive(Default)]
pub(crate) struct Profile {
    pub(crate) name: &'static str,
    pub(crate) marks: Vec<Mark>,
    pub(crate) tools: Tools,
    pub(crate) host_text: Vec<HostText>,
    /// The first that matches a result counts.
    pub(crate) frames: Vec<(Place, &'static str, Sign)>,
    /// The host flags every failure of its own tools, so that a result with no flag is a success.
    pub(crate) flags_failures: bool,
    /// What stands before the id, and before the status, in a notice about work in the background.
    pub(crate) notices: Vec<(&'static str, &'static str)>,
    /// The element in which the agent proposes a plan, and what the host sends when the user accepts it.
    pub(crate) proposal: Option<(&'static str, &'static str)>,
    /// Its shell stays in the folder that a command has changed to.
    pub(crate) keeps_folder: bool,
    /// The agent has no tool calls: it writes a command in a code fence.
    pub(crate) writes_commands: bool,
    pub(crate) script: Option<Script>,
}

/// Something that only this agent's histories hold.
pub(crate) enum Mark {
    /// A pattern at the start of a text that is neither the agent's nor a tool's.
    Text(&'static str),
    /// The start of a system prompt.
    Prompt(&'static str),
    /// A call of the tool of exactly this name.
    Tool(&'static str),
}

/// Where a host's framing stands in a result. Anywhere else, the same words are the tool's own output.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Start,
    /// At the start of one of the first lines, above any line `Output:`.
    Header,
    /// At the start of one of the last lines.
    Footer,
    /// The pattern is a key, or `key.key`, of a result in JSON.
    Key,
}

/// What a framing means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sign {
    /// An exit code follows.
    Exit,
    /// The id of work that goes on in the background follows.
    Running,
    /// The status of polled work follows.
    Status,
    Failed,
    /// The user stopped the call, so it neither failed nor succeeded, whatever its flag.
    Aborted,
    /// A file was changed.
    Written,
    /// The user refused the call. Any text that follows is theirs.
    Refused,
    /// The user's words end before this, wherever it stands.
    Trailer,
    /// The user approved the plan. Any text that follows is the plan as they left it.
    Approved,
}

/// A tool that calls other tools from a program.
#[derive(Clone, Copy)]
pub(crate) struct Script {
    pub(crate) tool: &'static str,
    /// Each call's tool and arguments.
    pub(crate) calls: fn(&str) -> Vec<(&str, String)>,
    /// The exit code of its commands, where the result shows it.
    pub(crate) exit_code: fn(&str) -> Option<i64>,
}

/// Rules by the plain names of their tools.
#[derive(Default)]
pub(crate) struct Tools(HashMap<String, Vec<ToolRule>>);

impl Tools {
    pub(crate) fn named(&self, plain_name: &str) -> &[ToolRule] {
        self.0.get(plain_name).map_or(&[], Vec::as_slice)
    }
}

impl<const N: usize> From<[ToolRule; N]> for Tools {
    fn from(rules: [ToolRule; N]) -> Self {
        let mut tools = Self::default();
        for rule in &rules {
            rule.names().for_each(|name| tools.0.entry(plain_name(name)).or_default().push(rule.clone()));
        }
        tools
    }
}

/// A name without case or separators: `ReadFile` and `read_file` give `readfile`.
pub(crate) fn plain_name(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// What follows `pattern`, if the text starts with it.
pub(crate) fn after<'t>(pattern: &str, text: &'t str) -> Option<&'t str> {
    if !pattern.starts_with(ANY) && pattern.as_bytes().first() != text.as_bytes().first() {
        return pattern.is_empty().then_some(text);
    }
    let mut pieces = pattern.split(ANY);
    let rest = text.strip_prefix(pieces.next()?)?;
    pieces.try_fold(rest, |rest, piece| {
        let at = rest[..rest.floor_char_boundary(PATTERN_BYTES)].find(piece)?;
        Some(&rest[at + piece.len()..])
    })
}
