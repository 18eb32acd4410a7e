//! What the searches share: compiling a constant pattern, and knowing where a word may start.

use regex::Regex;

#[allow(clippy::expect_used, reason = "the patterns are constants, and the tests use each of them")]
pub(crate) fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a constant pattern is valid")
}

/// Whether a word may start right after `before`. In raw JSON it may follow `\n`, `\r` or `\t`.
pub(crate) fn starts_word(before: &str) -> bool {
    match before.as_bytes() {
        [.., b'\\', b'n' | b'r' | b't'] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

/// `start`, or the byte after it when `start` is the letter of a JSON escape.
pub(crate) fn past_escape(text: &str, start: usize) -> usize {
    let is_escape = text[..start].ends_with('\\') && text[start..].starts_with(['n', 'r', 't']);
    start + usize::from(is_escape)
}

/// The longest start of `text` made of at most `max_bytes` ASCII bytes that pass `test`.
pub(crate) fn leading(text: &str, max_bytes: usize, test: impl Fn(u8) -> bool) -> &str {
    &text[..text.bytes().take(max_bytes).take_while(|&b| b.is_ascii() && test(b)).count()]
}

/// The longest end of `text` made of at most `max_bytes` ASCII bytes that pass `test`.
pub(crate) fn trailing(text: &str, max_bytes: usize, test: impl Fn(u8) -> bool) -> &str {
    &text[text.len() - text.bytes().rev().take(max_bytes).take_while(|&b| b.is_ascii() && test(b)).count()..]
}
