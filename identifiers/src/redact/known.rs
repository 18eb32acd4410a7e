//! A value that one place shows to be a secret is one in every place.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::{Redacted, answer, redact};
use crate::pattern::starts_word;

const MAX_VALUES: usize = 500;
const MAX_BYTES: usize = 256;
/// Each look reads all earlier texts, so the cap keeps the whole linear.
const MAX_LOOKS_BACK: usize = 32;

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
        Self::of_answers(texts.into_iter().map(|text| ("", text)))
    }

    /// As [`of`](Self::of), for a conversation's texts in order, each after the question that it answers, or `""`.
    ///
    /// Where the question asks for a password, PIN, token or key, the value that the answer hands over is learnt too.
    /// A plain word is learnt only if it is the whole answer and no earlier text holds it.
    ///
    /// ```
    /// use smart_compaction_identifiers::KnownSecrets;
    ///
    /// let known = KnownSecrets::of_answers([("What is the PIN?", "It's 4821."), ("And the token?", "No idea.")]);
    /// assert_eq!(known.redact("No idea if 4821 works.").text(), "No idea if [REDACTED] works.");
    /// ```
    pub fn of_answers<'t>(texts: impl IntoIterator<Item = (&'t str, &'t str)>) -> Self {
        let (mut values, mut earlier) = (BTreeSet::new(), Vec::<&str>::new());
        let mut looks_back = 0..MAX_LOOKS_BACK;
        for (question, text) in texts {
            let is_new =
                |word: &str| looks_back.next().is_none() || !earlier.iter().any(|text| text.contains(word));
            let answers = answer::secrets(question, text, is_new).into_iter().map(str::to_owned);
            let found = redact(text).secrets.into_iter().filter(|value| is_distinct(value));
            for value in answers.chain(found) {
                if values.len() < MAX_VALUES && value.len() <= MAX_BYTES {
                    values.insert(value);
                }
            }
            earlier.push(text);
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

/// `None` only for gigabytes of literals.
fn search_for(literals: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Option<AhoCorasick> {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::NoncontiguousNFA));
    builder.build(literals).ok()
}

fn is_distinct(value: &str) -> bool {
    let is_words = value.chars().all(|letter| letter.is_alphabetic() || " -_.".contains(letter));
    let is_long_phrase = value.len() >= 20 || super::value::looks_generated(value);
    value.len() >= 6 && value.contains(char::is_alphabetic) && (!is_words || is_long_phrase)
}
