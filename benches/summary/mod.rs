//! A stand-in for a summariser. It borrows its words, since a reply that loops or is off the subject is rejected.

/// Six sections with about this many words of `source` in all.
pub(crate) fn summary(source: &str, words: usize) -> String {
    let is_plain = |word: &&str| word.len() > 2 && word.bytes().all(|byte| byte.is_ascii_lowercase());
    let plain: Vec<_> = source.split_whitespace().filter(is_plain).collect();
    let body = |number: usize| {
        plain.iter().skip((number - 1) * (plain.len() / 6)).take(words / 6).copied().collect::<Vec<_>>()
    };
    (1..=6).map(|number| format!("## {number}. Section\n{}.\n", body(number).join(" "))).collect()
}
