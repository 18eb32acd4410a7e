//! Where words, and the parts of code names, start and end.

/// Chinese, Japanese and the scripts of South-East Asia have no spaces, and Korean joins particles to its words.
pub(crate) fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{e00}'..='\u{109f}' | '\u{1100}'..='\u{11ff}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7ff}' | '\u{20000}'..='\u{3ffff}')
}

/// Indic words hold marks that Unicode does not count as letters.
pub(crate) fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric()
        || is_unspaced(letter)
        || matches!(letter, '\u{900}'..='\u{963}' | '\u{971}'..='\u{dff}')
}

#[inline]
pub(crate) fn is_spaced_letter(letter: char) -> bool {
    if letter.is_ascii() { letter.is_ascii_alphanumeric() } else { is_letter(letter) && !is_unspaced(letter) }
}

/// Whether a word or a part of a code name starts at `rest`: `parseHTTPDate` has three parts.
pub(crate) fn starts_part(before: Option<char>, rest: &str) -> bool {
    let mut letters = rest.chars();
    let (Some(before), Some(first)) = (before, letters.next()) else { return true };
    let mut is_hump = || {
        first.is_ascii_uppercase()
            && (!before.is_ascii_uppercase() || letters.next().is_some_and(|next| next.is_ascii_lowercase()))
    };
    !is_spaced_letter(before) || is_unspaced(first) || is_hump()
}

/// The letters that a text starts with, up to a script without spaces.
pub(crate) fn first_run(text: &str) -> &str {
    &text[..text.find(|letter| !is_spaced_letter(letter)).unwrap_or(text.len())]
}

pub(crate) fn first_part(run: &str) -> &str {
    if run.bytes().skip(1).all(|byte| byte.is_ascii_lowercase()) && run.is_ascii() {
        return run;
    }
    let mut inner = run.chars().zip(run.char_indices().skip(1));
    inner
        .find(|&(before, (at, _))| starts_part(Some(before), &run[at..]))
        .map_or(run, |(_, (at, _))| &run[..at])
}

/// The parts of a run of letters. In a script without spaces, each two neighbouring characters serve as a word.
pub(crate) fn parts(run: &str) -> Vec<&str> {
    let (mut parts, mut rest, mut follows_unspaced) = (Vec::new(), run, false);
    while !rest.is_empty() {
        let (part, after) = rest.split_at(first_part(rest).len());
        let is_character = part.starts_with(is_unspaced);
        match after.chars().next().filter(|&next| is_character && is_unspaced(next)) {
            Some(next) => parts.push(&rest[..part.len() + next.len_utf8()]),
            None if is_character && follows_unspaced => {}
            None => parts.push(part),
        }
        (rest, follows_unspaced) = (after, is_character);
    }
    parts
}
