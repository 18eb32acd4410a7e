//! The forms of one word.

use rust_stemmers::{Algorithm, Stemmer};

/// A shorter word matches only whole, and no affix is taken off to leave one.
const MIN_STEM_CHARS: usize = 3;
/// In a language with no stemmer here, two words are akin if they start with this many of the same letters, and
/// have only a few more between them.
pub(crate) const MIN_SHARED_CHARS: usize = 5;
const MAX_ENDING_CHARS: usize = 3;
/// A word this long also matches inside a compound.
const MIN_INNER_CHARS: usize = 6;
/// The articles, conjunctions and prepositions that Arabic and Hebrew join to a word, and their common endings.
const PARTICLES: &str = "ال وال بال كال فال لل ولل وبال و ب ل ف ה ו ב ל מ ש כ וה וב ול ומ מה שה שב של כש";
const ENDINGS: &str = "ات ون ين ها ه ימ ות ה ת";

/// A word that is folded and in lower case.
#[derive(Debug)]
pub(crate) struct Word {
    pub(crate) text: String,
    stem: String,
    /// Its stems if its first letters are particles.
    bare: Vec<String>,
}

impl Word {
    pub(crate) fn new(text: &str) -> Self {
        let text = text.to_ascii_lowercase();
        let is_long = |rest: &&str| rest.chars().count() >= MIN_STEM_CHARS;
        let stemmed = |algorithm| Stemmer::create(algorithm).stem(&text).into_owned();
        let (stem, bare) = match text.chars().next() {
            Some('\u{590}'..='\u{6ff}') => {
                let stem = |word: &str| {
                    let mut stems = ENDINGS.split(' ').filter_map(|ending| word.strip_suffix(ending));
                    stems.find(is_long).unwrap_or(word).to_owned()
                };
                let bare = PARTICLES.split(' ').filter_map(|particle| text.strip_prefix(particle));
                (stem(&text), bare.filter(is_long).map(stem).collect())
            }
            Some('а'..='я') => (stemmed(Algorithm::Russian), Vec::new()),
            _ => (stemmed(Algorithm::English), Vec::new()),
        };
        Self { text, stem, bare }
    }

    /// Every word that it matches holds one of these.
    pub(crate) fn roots(&self) -> impl Iterator<Item = &str> {
        // "study" has the stem "studi", and "hoping" the stem "hope".
        let root = self.stem.strip_suffix(['e', 'i']).filter(|root| root.len() >= MIN_STEM_CHARS);
        let root = root.unwrap_or(&self.stem);
        let root = if self.text.starts_with(root) { root } else { &self.text };
        let shared = self.text.chars().count().saturating_sub(MAX_ENDING_CHARS).max(MIN_SHARED_CHARS);
        let end = root.char_indices().nth(shared).map_or(root.len(), |(at, _)| at);
        [&root[..end]].into_iter().chain(self.bare.iter().map(String::as_str))
    }

    pub(crate) fn is_form_of(&self, other: &Self) -> bool {
        self.stem == other.stem
            || self.bare.contains(&other.stem)
            || other.bare.iter().any(|stem| {
                *stem == self.stem || stem.chars().count() > MIN_STEM_CHARS && self.bare.contains(stem)
            })
    }

    /// Whether `found` starts with this word, holds it, numbers it as `TS2305` does, or differs only in its ending.
    pub(crate) fn is_akin_to(&self, found: &Self) -> bool {
        let length = |text: &str| text.chars().count();
        let shared = self.text.chars().zip(found.text.chars()).take_while(|(a, b)| a == b).count();
        let mut stems = [&found.text].into_iter().chain(&found.bare);
        length(&self.stem) >= MIN_STEM_CHARS && stems.any(|stem| stem.starts_with(&self.stem))
            || length(&self.stem) >= MIN_INNER_CHARS && found.text.contains(&self.stem)
            || found.text.trim_end_matches(|letter: char| letter.is_ascii_digit()) == self.text
            || shared >= MIN_SHARED_CHARS
                && length(&self.text) + length(&found.text) <= 2 * shared + MAX_ENDING_CHARS
                && !self.text.contains(char::is_numeric)
    }
}
