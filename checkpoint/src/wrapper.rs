//! What hosts put around a summary when they send it to a model.

use std::sync::LazyLock;

use regex::Regex;

use crate::Entry;
use crate::pattern::pattern;

/// Each wrapper's first words, and what follows them up to the summary. The words are compared first, so that an
/// ordinary message compiles no pattern.
static OPENINGS: [(Wrapper, &str, &LazyLock<Regex>); 4] = [
    (Wrapper::WithRecent, "<conversation-checkpoint>", &WITH_RECENT),
    (Wrapper::Summary, "The conversation history before this point was compacted", &SUMMARY),
    (Wrapper::LeadIn, "This session is being continued from a previous conversation", &LEAD_IN),
    (Wrapper::LeadIn, "Another language model started to solve this problem", &LEAD_IN),
];
static WITH_RECENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(?:[^<\n].*\s+){0,3}<summary>\s*"));
static SUMMARY: LazyLock<Regex> = LazyLock::new(|| pattern(r"^.*\s+<summary>\s*"));
static LEAD_IN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^.*\s+(?:Summary:\s+)?"));
static RECENT_LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^\[(?:(User|Assistant|Assistant reasoning|Assistant tool call|Tool result|Tool error|Shell|Synthetic context)\]: |(?:Skill activated|Attached [^\s:]+): .*\]$)",
    )
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wrapper {
    None,
    /// A sentence before the summary.
    LeadIn,
    /// A sentence, then the summary in its element.
    Summary,
    /// An element around the summary and the recent turns.
    WithRecent,
}

/// The wrapper that the text opens with, and all that follows its opening.
pub(crate) fn open(text: &str) -> (Wrapper, &str) {
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let opened = OPENINGS.iter().find_map(|(wrapper, words, opening)| {
        let rest = text.strip_prefix(words)?;
        Some((*wrapper, &rest[opening.find(rest)?.end()..]))
    });
    opened.unwrap_or((Wrapper::None, text))
}

impl Wrapper {
    /// Splits what follows the opening into the summary and the recent context.
    /// `None` if the wrapper is not closed.
    pub(crate) fn close(self, text: &str) -> Option<(&str, &str)> {
        let text = text.trim_end();
        let (summary, recent) = match self {
            Self::None | Self::LeadIn => (text, ""),
            Self::Summary => (text.strip_suffix("</summary>")?, ""),
            Self::WithRecent => {
                let text = text.strip_suffix("</conversation-checkpoint>")?.trim_end();
                match text.split_once("</summary>\n\n<recent-context>\n") {
                    Some((summary, recent)) => (summary, recent.strip_suffix("</recent-context>")?),
                    None => (text.strip_suffix("</summary>")?, ""),
                }
            }
        };
        Some((summary.trim_end(), recent.trim()))
    }
}

/// The wrapper's recent context under our labels.
pub(crate) fn recent_entries(recent: &str) -> Vec<Entry> {
    let mut entries = Vec::new();
    let mut push = |label: &str, text: &str| {
        if !text.trim().is_empty() {
            entries.push(Entry::new(label, text.trim()));
        }
    };
    let mut tool = "tool";
    let (mut label, mut start) = ("Context".to_owned(), 0);
    for found in RECENT_LABEL.captures_iter(recent) {
        let whole = found.get_match();
        push(&label, &recent[start..whole.start()]);
        start = if found.get(1).is_some() { whole.end() } else { whole.start() };
        label = match found.get(1).map_or("", |role| role.as_str()) {
            role @ ("User" | "Assistant") => role.to_owned(),
            "Assistant reasoning" => "Reasoning".to_owned(),
            "Assistant tool call" => {
                let call = recent[start..].lines().next().unwrap_or_default();
                tool = call.split_once('(').map_or("tool", |(name, _)| name);
                format!("Call {tool}")
            }
            "Tool result" => format!("Result {tool}"),
            "Tool error" => format!("Failure {tool}"),
            _ => "Context".to_owned(),
        };
    }
    push(&label, &recent[start..]);
    // The host writes a call as `name(JSON)`; our label has the name already.
    for entry in &mut entries {
        let arguments = entry.label().strip_prefix("Call ").and_then(|name| {
            entry.text().strip_prefix(name)?.strip_prefix('(')?.strip_suffix(')').map(str::to_owned)
        });
        if let Some(arguments) = arguments {
            *entry = Entry::new(entry.label(), arguments);
        }
    }
    entries
}
