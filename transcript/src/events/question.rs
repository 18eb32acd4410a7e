//! The question that gives a short answer its meaning.

/// An answer up to this long, such as "yes" or "the second", may follow a proposal too.
const BARE_ANSWER_BYTES: usize = 16;
/// A longer message stands by itself.
const MAX_ANSWER_BYTES: usize = 160;
const MAX_QUESTION_BYTES: usize = 200;
const MAX_OPTIONS_BYTES: usize = 700;
/// These answer a proposal too, which has no question mark.
const REPLIES: &str = "yes yep yeah no nope ok okay sure agreed approved do option both first second latter former ja nein oui non sí да нет";

/// The end of the agent's `reply`, where the user's `answer` seems to mean nothing without it.
pub fn question<'r>(reply: &'r str, answer: &str) -> Option<&'r str> {
    let reply = reply.trim_end();
    let end = &reply[reply.ceil_char_boundary(reply.len().saturating_sub(MAX_OPTIONS_BYTES))..];
    let first_word =
        answer.split(|letter: char| !letter.is_alphanumeric()).find(|word| !word.is_empty())?.to_lowercase();
    let is_mark = first_word.len() == 1 && matches!(first_word.as_bytes(), [b'0'..=b'9' | b'a'..=b'f']);
    let chooses = is_mark || first_word == "option";
    let is_reply =
        answer.len() <= BARE_ANSWER_BYTES && (chooses || REPLIES.split(' ').any(|word| word == first_word));
    let asks = end.lines().rev().take(8).any(|line| line.trim_end_matches(['*', ' ']).ends_with(['?', '？']));
    if answer.len() > MAX_ANSWER_BYTES || !(asks || is_reply) {
        return None;
    }
    let is_option = |line: &str| {
        line.trim_start_matches(['*', '#', '-', ' '])
            .split_once(['.', ')', ':'])
            .is_some_and(|(mark, _)| mark.trim_start_matches("Option ").len() == 1)
    };
    let lines = || {
        end.split_inclusive('\n').scan(0, |at, line| Some((std::mem::replace(at, *at + line.len()), line)))
    };
    let options =
        lines().find(|(_, line)| is_option(line)).filter(|_| chooses || answer.len() <= BARE_ANSWER_BYTES);
    let last_lines = || lines().find(|(at, _)| end.len() - at <= MAX_QUESTION_BYTES);
    let start = options.or_else(last_lines).map(|(at, _)| at);
    Some(
        &end[start.unwrap_or_else(|| end.ceil_char_boundary(end.len().saturating_sub(MAX_QUESTION_BYTES)))..],
    )
}
