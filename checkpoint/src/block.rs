use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::pattern::pattern;
use crate::quote::{BARE_LABEL, add_backslash, quote, remove_backslash, unquote};

pub(crate) const IDENTIFIERS_HEADING: &str = "### Retained Identifiers";

const NO_LABEL: &str = "[]: ";

// `%` is encoded first and decoded last.
const LABEL_CODES: [(&str, &str); 5] =
    [("%", "%25"), ("\n", "%0A"), ("\r", "%0D"), ("<", "%3C"), ("]:", "%5D:")];

static IS_BARE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^(?:{BARE_LABEL}|)$")));
static PASSAGE_LABEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?m)^\[(?:{BARE_LABEL}|=[^<\r\n]*?|)\]: ?")));
static ITEM_LABEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\[.*?\]: "));

/// A kind of fact that code appends to the summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Block {
    /// Hashes, UUIDs, URLs and addresses that the summary dropped.
    Identifiers,
    /// Text that the host asked to have carried whole.
    Pinned,
    /// What the person typed. A label starts with `earlier` or `open`, and may go on to say who, and to what.
    UserWords,
    /// Files that the agent read.
    ReadFiles,
    /// Files that the agent changed.
    ChangedFiles,
    /// Names that the agent had been using. Only earlier releases wrote it.
    Names,
    /// The latest commands, with their outcome.
    Commands,
    /// Shells and subagents that have not reported back.
    Running,
    /// The state of the git worktree.
    Worktree,
    /// The latest turns as text, labelled by role.
    Recent,
    /// Remarks on the checkpoint itself.
    Notes,
    /// What the host loaded once, the approved plan and the open tasks.
    Instructions,
    /// Calls of other tools that may have had an effect, with their outcome.
    Actions,
    /// Earlier messages that the recall tool can open.
    Index,
    /// What the agent said and saw in the summarised turns, quoted.
    Excerpts,
}

/// One item of a [`Block`]. Any label and any text read back exactly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    label: String,
    text: String,
}

impl Entry {
    /// An entry. The label may be empty.
    pub fn new(label: impl Into<String>, text: impl Into<String>) -> Self {
        Self { label: label.into(), text: text.into() }
    }

    /// The label, or an empty string.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl Block {
    /// In the order in which they are written.
    pub(crate) const ALL: [Self; 15] = [
        Self::Identifiers,
        Self::Pinned,
        Self::UserWords,
        Self::Instructions,
        Self::Actions,
        Self::ReadFiles,
        Self::ChangedFiles,
        Self::Names,
        Self::Commands,
        Self::Running,
        Self::Worktree,
        Self::Index,
        Self::Excerpts,
        Self::Recent,
        Self::Notes,
    ];

    /// The block with no entries and a large omitted count. A written block is never longer than
    /// this and its [rendered entries](Self::render_entry) together, with up to 99,999 omitted.
    pub fn frame(self) -> String {
        self.render(&[], 99_999)
    }

    /// The entry as this block writes it, with its line break.
    pub fn render_entry(self, entry: &Entry) -> String {
        let label = encode_label(&entry.label);
        let text = quote(&entry.text);
        if self.holds_passages() {
            let mark = if IS_BARE.is_match(&label) { "" } else { "=" };
            return format!("[{mark}{label}]: {text}\n");
        }
        let text = text.replace('\n', "\n  ");
        if label.is_empty() {
            format!("- {}\n", add_backslash(&ITEM_LABEL, &text))
        } else {
            format!("- [{label}]: {text}\n")
        }
    }

    /// The block's name in a report and in a checkpoint's first line.
    pub fn key(self) -> &'static str {
        match self {
            Self::Identifiers => "identifiers",
            Self::Pinned => "pinned",
            Self::UserWords => "user_words",
            Self::Instructions => "instructions",
            Self::Actions => "actions",
            Self::ReadFiles => "read_files",
            Self::ChangedFiles => "changed_files",
            Self::Names => "names",
            Self::Commands => "commands",
            Self::Running => "running",
            Self::Worktree => "worktree",
            Self::Index => "index",
            Self::Excerpts => "excerpts",
            Self::Recent => "recent",
            Self::Notes => "notes",
        }
    }

    /// Passages keep their lines as they are. The other blocks are Markdown lists.
    fn holds_passages(self) -> bool {
        matches!(
            self,
            Self::Pinned
                | Self::UserWords
                | Self::Instructions
                | Self::Worktree
                | Self::Excerpts
                | Self::Recent
        )
    }

    pub(crate) fn tag(self) -> Option<&'static str> {
        Some(match self {
            Self::Identifiers => return None,
            Self::Pinned => "pinned-text",
            Self::UserWords => "user-words",
            Self::Instructions => "standing-instructions",
            Self::Actions => "actions-taken",
            Self::Index => "recall-index",
            Self::Excerpts => "earlier-excerpts",
            Self::ReadFiles => "read-files",
            Self::ChangedFiles => "changed-files",
            Self::Names => "working-names",
            Self::Commands => "recent-commands",
            Self::Running => "running-work",
            Self::Worktree => "worktree-state",
            Self::Recent => "recent-turns",
            Self::Notes => "checkpoint-notes",
        })
    }

    /// Notes share the opening tag's line, which a reader skips, so their wording is free to change.
    fn note(self) -> &'static str {
        match self {
            Self::UserWords => {
                " Verbatim, oldest first. Earlier rules hold unless later words change them. \
                 Do not redo earlier requests; open ones are not finished."
            }
            Self::Instructions => {
                " Later turns take precedence. What is of an earlier request may be finished."
            }
            Self::Actions => " Newest first, with what came back. Do not repeat one that took effect.",
            Self::Index => " Open one by its number with the `recall` tool.",
            Self::Excerpts => {
                " Some of what the agent said and saw, oldest first. Later ones may correct earlier ones."
            }
            Self::Commands => " Newest first.",
            Self::Running => " Not seen to end. Check before you start one again.",
            _ => "",
        }
    }

    /// The whole block, after a blank line and up to its last line break.
    pub(crate) fn render(self, entries: &[Entry], omitted: u64) -> String {
        let body: String = entries.iter().map(|entry| self.render_entry(entry)).collect();
        let Some(tag) = self.tag() else {
            let count = if omitted > 0 { format!("({omitted} more omitted)\n") } else { String::new() };
            return format!("\n{IDENTIFIERS_HEADING}\n{body}{count}");
        };
        let count = if omitted > 0 { format!(" omitted={omitted}") } else { String::new() };
        let body = body.strip_prefix(NO_LABEL).unwrap_or(&body);
        format!("\n<{tag}{count}>{}\n{body}</{tag}>\n", self.note())
    }

    /// Reads what [`Self::render`] wrote between the first and the last line. `None` if it is no list.
    pub(crate) fn read_entries(self, body: &str) -> Option<Vec<Entry>> {
        if body.is_empty() {
            return Some(Vec::new());
        }
        if self.holds_passages() {
            return Some(read_passages(body));
        }
        let items = body.strip_prefix("- ")?.strip_suffix('\n')?;
        Some(items.split("\n- ").map(read_item).collect())
    }
}

fn read_passages(body: &str) -> Vec<Entry> {
    let passage = |label: &str, text: &str| {
        Entry::new(decode_label(label), unquote(text.strip_suffix('\n').unwrap_or(text)))
    };
    let mut entries = Vec::new();
    let (mut label, mut start) = ("", 0);
    for found in PASSAGE_LABEL.find_iter(body) {
        if found.start() > 0 {
            entries.push(passage(label, &body[start..found.start()]));
        }
        let inner = found.as_str()[1..].trim_end_matches(' ').strip_suffix("]:").unwrap_or_default();
        (label, start) = (inner.strip_prefix('=').unwrap_or(inner), found.end());
    }
    entries.push(passage(label, &body[start..]));
    entries
}

fn read_item(item: &str) -> Entry {
    let (label, text) = match ITEM_LABEL.find(item) {
        Some(found) if !item.starts_with("[\\") => {
            (&item[1..found.end() - "]: ".len()], Cow::Borrowed(&item[found.end()..]))
        }
        _ => ("", remove_backslash(&ITEM_LABEL, item)),
    };
    Entry::new(decode_label(label), unquote(&text.replace("\n  ", "\n")))
}

fn encode_label(label: &str) -> String {
    let label = LABEL_CODES.iter().fold(label.to_owned(), |label, (raw, code)| label.replace(raw, code));
    // A backslash in front would read as the mark of text that only looks like a label.
    label.strip_prefix('\\').map_or_else(|| label.clone(), |rest| format!("%5C{rest}"))
}

fn decode_label(label: &str) -> String {
    LABEL_CODES.iter().rev().fold(label.replace("%5C", "\\"), |label, (raw, code)| label.replace(code, raw))
}
