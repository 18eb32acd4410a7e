//! The provider's own token count. It shares no code with the estimator, so reports disagree with forecasts as
//! real ones do.

use smart_compaction::{Part, View};

use super::case::count;

const MESSAGE_TOKENS: u64 = 5;
const IMAGE_TOKENS: u64 = 800;
/// What the provider adds to every request, unseen by the host.
const HIDDEN_TOKENS: u64 = 40;

/// The size of a request. A host with an exact counter has the provider's tokenizer, but not its framing.
pub(crate) fn tokens(view: &View<'_>, is_exact: bool) -> u64 {
    let text = if is_exact { count } else { word_pieces };
    let part = |part: &Part<'_>| match part {
        Part::Text { text: body, .. }
        | Part::Reasoning { text: body, .. }
        | Part::ToolResult { text: body, .. } => text(body),
        Part::ToolCall { name, arguments, .. } => text(name) + text(arguments),
        Part::Media { .. } => IMAGE_TOKENS,
        _ => 0,
    };
    let messages = view.messages().iter();
    let messages = messages.map(|message| MESSAGE_TOKENS + message.parts().iter().map(part).sum::<u64>());
    HIDDEN_TOKENS + text(view.system()) + text(view.tools()) + messages.sum::<u64>()
}

/// A token for every five letters or digits of a word, and one for each other character but a space.
fn word_pieces(text: &str) -> u64 {
    let is_mark = |character: char| !character.is_ascii_alphanumeric();
    let words: usize = text.split(is_mark).map(|word| word.len().div_ceil(5)).sum();
    (words + text.chars().filter(|&character| is_mark(character) && character != ' ').count()) as u64
}
