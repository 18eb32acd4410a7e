//! The edits that make the kept messages valid, and small enough.

use crate::bounding;
use crate::forecast::meter::Sizes;
use crate::plan::cut::is_bound;
use crate::plan::numbering::Numbering;
use crate::transcript::{Edit, Message, Part, Role};

/// Below this a shortened text would be little more than its marker.
const MIN_PART_TOKENS: u64 = 40;

#[derive(Debug, Default)]
pub(crate) struct Kept {
    pub(crate) edits: Vec<Edit>,
    /// The size after the edits. It is over the budget where too little may be edited.
    pub(crate) tokens: u64,
}

impl Kept {
    /// Edits `messages[first..]`: bound reasoning goes, and results and pastes share what `max_tokens` leaves.
    pub(crate) fn new(sizes: &Sizes, numbering: Numbering, first: usize, max_tokens: u64) -> Self {
        let Sizes { messages, meter, .. } = sizes;
        let mut kept = Self::default();
        let mut texts = Vec::new();
        for (index, message) in messages.iter().enumerate().skip(first) {
            let mut tokens = sizes.of(index);
            for (position, part) in message.parts().iter().enumerate() {
                if is_bound(part) {
                    kept.edits.push(Edit::RemovePart { message: index, part: position });
                    tokens = tokens.saturating_sub(meter.part(part));
                } else if let Some(text) = editable(message, part) {
                    texts.push((index, position, part, text));
                }
            }
            kept.tokens = kept.tokens.saturating_add(tokens);
        }
        if kept.tokens <= max_tokens {
            return kept;
        }
        let measured = texts
            .into_iter()
            .map(|(index, position, part, text)| (index, position, part, text, meter.text(text)));
        let long: Vec<_> = measured.filter(|&(.., tokens)| tokens > MIN_PART_TOKENS).collect();
        let fixed =
            kept.tokens.saturating_sub(long.iter().map(|(.., tokens)| tokens - MIN_PART_TOKENS).sum());
        let claims: Vec<_> = long
            .iter()
            .map(|&(_, _, part, _, tokens)| {
                let weight = if matches!(part, Part::Text { .. }) { 4 } else { 1 };
                bounding::Claim::new((tokens - MIN_PART_TOKENS) as usize, weight)
            })
            .collect();
        let shares = bounding::share(max_tokens.saturating_sub(fixed) as usize, &claims);
        for ((index, position, part, text, tokens), share) in long.into_iter().zip(shares) {
            let allowed = MIN_PART_TOKENS + share as u64;
            if tokens > allowed {
                let shorten =
                    if matches!(part, Part::Text { .. }) { bounding::cut } else { bounding::excerpt };
                let rest = numbering
                    .of(index)
                    .map(|number| format!("\n[The recall tool has it all, as message {number}.]"));
                let rest = rest.unwrap_or_default();
                let short = bounding::fit(text, allowed, |text| meter.text(&[text, &rest].concat()), shorten);
                let short = if short.is_empty() { String::new() } else { short.into_owned() + &rest };
                // Providers refuse an empty text block.
                let short = if short.trim().is_empty() { "[omitted]".to_owned() } else { short };
                kept.tokens = kept.tokens.saturating_sub(tokens) + meter.text(&short);
                kept.edits.push(Edit::SetText { message: index, part: position, text: short });
            }
        }
        kept
    }

    /// The messages whose text an edit shortens, once for each part.
    pub(crate) fn shortened(&self) -> impl Iterator<Item = usize> {
        self.edits.iter().filter_map(|edit| match edit {
            Edit::SetText { message, .. } => Some(*message),
            _ => None,
        })
    }
}

/// What the model wrote is never edited: providers sign it.
fn editable<'m>(message: &Message<'_>, part: &'m Part<'_>) -> Option<&'m str> {
    match part {
        _ if message.is_pinned() || matches!(message.role(), Role::Assistant | Role::System) => None,
        Part::Text { text, .. } | Part::ToolResult { text, .. } => Some(text),
        _ => None,
    }
}
