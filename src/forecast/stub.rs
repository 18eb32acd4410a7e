//! The line that stands in for cleared tool output.
//!
//! It says how long the history was at the clearing, since reports up to there are stale. It ends with a hash of the
//! call's id, which a tool does not know, so that no output passes for a stub.

use crate::transcript::{Message, Part};

const START: &str = "[Output cleared ";
/// The newest stub is just before the kept turns, so a search for it can stay bounded.
const SEARCHED_MESSAGES: usize = 512;

/// `number` is the one under which the recall tool opens the output.
pub(crate) fn write(call_id: &str, messages_later: usize, number: Option<usize>) -> String {
    let recall =
        number.map(|number| format!("; the recall tool has it as message {number}")).unwrap_or_default();
    format!("{START}{messages_later} messages later{recall}{}", ending(call_id))
}

fn ending(call_id: &str) -> String {
    let hash = call_id.bytes().fold(0x811c_u16, |hash, byte| (hash ^ u16::from(byte)).wrapping_mul(0x0193));
    format!(". #{hash:04x}]")
}

/// The length of the history at its last clearing; 0 where there was none.
pub(crate) fn cleared_at(messages: &[Message<'_>]) -> usize {
    let later = |part: &Part<'_>| match part {
        Part::ToolResult { id, text, .. } => {
            text.strip_prefix(START)?.strip_suffix(&ending(id))?.split(' ').next()?.parse::<usize>().ok()
        }
        _ => None,
    };
    let mut recent = messages.iter().enumerate().rev().take(SEARCHED_MESSAGES);
    let found =
        recent.find_map(|(index, message)| message.parts().iter().find_map(later)?.checked_add(index + 1));
    found.unwrap_or(0)
}
