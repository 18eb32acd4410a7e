//! Reasoning is counted as output, but is not always part of the next request.

use crate::overflow::{Retention, Tokenizer};
use crate::transcript::{Binding, Message, Part};

/// The usual rule for this model and these messages, until reports show otherwise.
pub(super) fn usual_retention(model: &str, recent: &[Message<'_>]) -> Retention {
    if matches!(Tokenizer::of_model(model), Tokenizer::Claude4 | Tokenizer::Claude5 | Tokenizer::Gemini) {
        return Retention::Always;
    }
    let binding = recent.iter().flat_map(Message::parts).rev().find_map(|part| match part {
        Part::Reasoning { binding, .. } => Some(*binding),
        _ => None,
    });
    let gpt_version = model.split_once("gpt-").and_then(|(_, rest)| {
        let mut numbers =
            rest.split(|letter: char| letter != '.' && !letter.is_ascii_digit()).next()?.split('.');
        Some((
            numbers.next()?.parse::<u32>().ok()?,
            numbers.next().and_then(|minor| minor.parse().ok()).unwrap_or(0),
        ))
    });
    match (binding, gpt_version) {
        (None, _) => Retention::Never,
        (_, Some(version)) if version >= (5, 6) => Retention::Always,
        (Some(Binding::Next), _) | (_, Some(_)) => Retention::UntilNextTurn,
        _ if model.contains("gpt-oss") => Retention::UntilNextTurn,
        _ => Retention::Always,
    }
}
