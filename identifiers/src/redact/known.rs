//! A value that one place shows to be a secret is one in every place.

use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;

use super::{Redacted, redact, search_for};
use crate::pattern::starts_word;

const MAX_VALUES: usize = 500;
const BYTES: std::ops::RangeInclusive<usize> = 6..=256;

/// The secrets of a whole conversation, so that each goes even where nothing around it gives it away.
///
/// ```
/// use smart_compaction_identifiers::KnownSecrets;
///
/// let password = ["otter", "41"].concat();
/// let known = KnownSecrets::of([format!("DB_PASSWORD={password}").as_str()]);
/// assert_eq!(known.redact(&format!("Try {password}.")).text(), "Try [REDACTED].");
/// ```
#[derive(Clone, Default)]
pub struct KnownSecrets(Option<AhoCorasick>);

impl KnownSecrets {
    /// Learns the first 500 values that [`redact`] finds. A plain word, as in `password: postgres`, has other uses,
    /// and is not learnt.
    pub fn of<'t>(texts: impl IntoIterator<Item = &'t str>) -> Self {
        let mut values = BTreeSet::new();
        for value in texts.into_iter().flat_map(|text| redact(text).secrets) {
            if values.len() < MAX_VALUES && BYTES.contains(&value.len()) && is_distinct(&value) {
                values.insert(value);
            }
        }
        Self((!values.is_empty()).then(|| search_for(values)).flatten())
    }

    /// As [`redact`], and also replaces each known value that is not part of a longer word.
    pub fn redact<'t>(&self, text: &'t str) -> Redacted<'t> {
        let redacted = redact(text);
        let text = redacted.text();
        let found = self.0.iter().flat_map(|values| values.find_iter(text)).map(|found| found.range());
        let stands_alone = |found: &std::ops::Range<usize>| {
            found.len() >= 10
                || starts_word(&text[..found.start])
                    && !text[found.end..].starts_with(|letter: char| letter.is_ascii_alphanumeric())
        };
        let places: Vec<_> = found.filter(stands_alone).collect();
        redacted.without(&places)
    }
}

impl std::fmt::Debug for KnownSecrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("KnownSecrets(..)")
    }
}

fn is_distinct(value: &str) -> bool {
    let is_words = value.chars().all(|letter| letter.is_alphabetic() || " -_.".contains(letter));
    let is_long_phrase = value.len() >= 20 || super::value::looks_generated(value);
    value.contains(char::is_alphabetic) && (!is_words || is_long_phrase)
}
