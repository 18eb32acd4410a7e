//! Splits text into sentences and lines.

use std::ops::Range;

/// Marks that end a sentence even with no space after them.
const FULL_STOPS: [char; 10] = ['。', '！', '？', '｡', '।', '۔', '؟', '։', '።', '။'];
/// What still belongs to a sentence after its mark.
const CLOSERS: &str = ".!?！？\"'”’»)]*」』）";

/// The byte ranges of a text's sentences and lines, in order, without the space around them.
///
/// `.`, `!` and `?` end a sentence only before a space, so paths, versions and URLs stay whole.
///
/// ```
/// let text = "Pin v1.2 in app/go.mod. Ask Dr. Ito first!\n不要提交。谢谢";
/// let found: Vec<_> = smart_compaction_identifiers::sentences(text).map(|range| &text[range]).collect();
/// assert_eq!(found, ["Pin v1.2 in app/go.mod.", "Ask Dr. Ito first!", "不要提交。", "谢谢"]);
/// ```
pub fn sentences(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let rest = text[end..].trim_start();
        let start = text.len() - rest.len();
        end = start + first_sentence(rest).trim_end().len();
        (start < end).then_some(start..end)
    })
}

fn first_sentence(text: &str) -> &str {
    let mut from = 0;
    while let Some((at, mark)) = text[from..].char_indices().find(|&(_, letter)| may_end(letter)) {
        let (before, rest) = text.split_at(from + at);
        if matches!(mark, '\n' | '\r') {
            return before;
        }
        let after = rest[mark.len_utf8()..].trim_start_matches(|letter| CLOSERS.contains(letter));
        from = text.len() - after.len();
        if FULL_STOPS.contains(&mark)
            || after.starts_with(char::is_whitespace) && !(mark == '.' && ends_in_abbreviation(before))
        {
            return &text[..from];
        }
    }
    text
}

fn may_end(letter: char) -> bool {
    matches!(letter, '\n' | '\r' | '.' | '!' | '?') || !letter.is_ascii() && FULL_STOPS.contains(&letter)
}

/// Whether a dot after this text belongs to a title, to "e.g", to the number of a list item, or is a path.
fn ends_in_abbreviation(text: &str) -> bool {
    let word = text.rsplit([' ', '\t', '(']).next().unwrap_or(text);
    let is_item_number = word.len() == text.len() && word.bytes().all(|byte| byte.is_ascii_digit());
    let is_initials = word.contains('.')
        && word.split('.').all(|part| part.chars().count() == 1 && part.starts_with(char::is_alphabetic));
    is_item_number || is_initials || matches!(word, "" | "Dr" | "Mr" | "Mrs" | "Ms" | "Prof" | "St" | "vs")
}
