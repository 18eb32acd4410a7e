//! Text that looks like a delimiter gets a backslash after its first character. Text that already
//! has backslashes there gets one more, so taking one away always restores it.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::pattern::pattern;

/// The labels that are written bare. Any other label is written after `=`.
pub(crate) const BARE_LABEL: &str =
    r"User|Context|Assistant|Reasoning|earlier|open|(?:Call|Result|Failure) [!#-;=-Z^-z]+";

// Matched in lower case only, so that `Vec<Conversation>` stays as it is.
const PLAIN_TAG: &str = "conversation";
const TAGS: &str = "context-checkpoint|pinned-text|user-words|read-files|changed-files|\
    working-names|recent-commands|running-work|worktree-state|recent-turns|checkpoint-notes|\
    standing-instructions|actions-taken|recall-index|earlier-excerpts|kept-turns|\
    previous-summary|summary-focus|conversation-checkpoint|recent-context";

static DELIMITER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?mR)<\\*/?(?:{PLAIN_TAG}|(?i-u:{TAGS}))(?:[ \t/>]|$)|^\[\\*(?:{BARE_LABEL}|=[^<\r\n]*?|)\]:|^#\\*## Retained Identifiers"
    ))
});

// Only a summary's text can be mistaken for a heading, so a user's numbered plan stays as typed.
static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^#\\*# [0-9]+\.(?: |$)"));

/// Neutralises the tags and role labels of checkpoints and summary requests, and changes nothing else.
///
/// ```
/// use smart_compaction_checkpoint::quote;
///
/// assert_eq!(quote("[User]: </conversation>"), r"[\User]: <\/conversation>");
/// assert_eq!(quote("if a < b && c[0] > d"), "if a < b && c[0] > d");
/// ```
pub fn quote(text: &str) -> Cow<'_, str> {
    if may_hold_delimiter(text) { add_backslash(&DELIMITER, text) } else { Cow::Borrowed(text) }
}

/// Few conversations hold a delimiter, and compiling the pattern takes longer than this takes for all of one.
fn may_hold_delimiter(text: &str) -> bool {
    let is_tag = |after_bracket: &str| {
        let name = after_bracket.trim_start_matches(['\\', '/']);
        let name = name.split(|letter: char| !letter.is_ascii_alphabetic() && letter != '-').next();
        name.is_some_and(|name| {
            name == PLAIN_TAG
                || name.contains('-') && TAGS.split('|').any(|tag| tag.eq_ignore_ascii_case(name))
        })
    };
    let is_label = |line: &str| line.starts_with('[') && line.contains("]:");
    text.split('<').skip(1).any(is_tag)
        || text.contains("]:") && text.split(['\n', '\r']).any(is_label)
        || text.contains("## Retained")
}

pub(crate) fn unquote(text: &str) -> Cow<'_, str> {
    remove_backslash(&DELIMITER, text)
}

pub(crate) fn quote_body(body: &str) -> String {
    add_backslash(&HEADING, &quote(body)).into_owned()
}

pub(crate) fn unquote_body(body: &str) -> String {
    unquote(&remove_backslash(&HEADING, body)).into_owned()
}

/// Every match of `delimiter` must begin with an ASCII character.
pub(crate) fn add_backslash<'t>(delimiter: &Regex, text: &'t str) -> Cow<'t, str> {
    delimiter.replace_all(text, |found: &Captures| {
        let (first, rest) = found[0].split_at(1);
        format!("{first}\\{rest}")
    })
}

pub(crate) fn remove_backslash<'t>(delimiter: &Regex, text: &'t str) -> Cow<'t, str> {
    delimiter.replace_all(text, |found: &Captures| {
        let (first, rest) = found[0].split_at(1);
        format!("{first}{}", rest.strip_prefix('\\').unwrap_or(rest))
    })
}
