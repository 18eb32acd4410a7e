//! Shortens kept turns that a host sends as text, where a checkpoint covers them.

use std::borrow::Cow;

use crate::checkpoint::{Header, Number};
use crate::overflow::Estimator;

const NOTE: &str = "[Older turns are left out here; the summary above covers them.]\n";
/// A result never starts a turn: it would stand without its call.
const TURN_LABELS: [&str; 6] =
    ["[User]", "[Assistant", "[Call ", "[Shell]", "[Synthetic context]", "[Skill "];

pub(crate) fn recent<'t>(
    checkpoint: &str,
    text: &'t str,
    max_tokens: u64,
    estimator: &Estimator,
) -> Cow<'t, str> {
    // Hosts state this limit at four characters a token, so it holds by that rule too.
    let cost = |text: &str| estimator.tokens(text).max(text.chars().count().div_ceil(4) as u64);
    if max_tokens == 0 || Header::peek(checkpoint).get(Number::Covered) != Some(1) || cost(text) <= max_tokens
    {
        return text.into();
    }
    let Some(room) = max_tokens.checked_sub(cost(NOTE) + 1) else {
        return "".into();
    };
    let (mut low, mut high) = (text.len().saturating_sub((room as usize).saturating_mul(16)), text.len());
    while low < high {
        let middle = low + (high - low) / 2;
        if cost(&text[text.ceil_char_boundary(middle)..]) <= room {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    let start = text.ceil_char_boundary(high);
    let from = text.floor_char_boundary(start.saturating_sub(1));
    let lines = || {
        text[from..].match_indices('\n').map(|(at, _)| &text[from + at + 1..]).filter(|rest| !rest.is_empty())
    };
    let turn = lines().find(|rest| TURN_LABELS.iter().any(|label| rest.starts_with(label)));
    format!("{NOTE}{}", turn.or_else(|| lines().next()).unwrap_or(&text[start..])).into()
}
