//! The line that stands in for cleared tool output.
//!
//! It says how long the history was at the clearing, since reports up to there are stale.

use crate::transcript::{Message, Part};

const START: &str = "[Output cleared ";
/// The newest stub is just before the kept turns, so a search for it can stay bounded.
const SEARCHED_MESSAGES: usize = 512;

pub(crate) fn write(messages_later: usize, has_recall: bool) -> String {
    let recall = if has_recall { "; the recall tool can find it" } else { "" };
    format!("{START}{messages_later} messages later{recall}.]")
}

/// The length of the history at its last clearing; 0 where there was none.
pub(crate) fn cleared_at(messages: &[Message<'_>]) -> usize {
    let later = |part: &Part<'_>| match part {
        Part::ToolResult { text, .. } => text.strip_prefix(START)?.split(' ').next()?.parse::<usize>().ok(),
        _ => None,
    };
    let mut recent = messages.iter().enumerate().rev().take(SEARCHED_MESSAGES);
    let found =
        recent.find_map(|(index, message)| message.parts().iter().find_map(later)?.checked_add(index + 1));
    found.unwrap_or(0)
}
