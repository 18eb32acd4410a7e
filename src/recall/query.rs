//! A query's terms, and where they stand in a text.

use std::collections::HashMap;

use regex::{Regex, RegexBuilder};
use rust_stemmers::{Algorithm, Stemmer};

const MAX_QUERY_BYTES: usize = 400;
/// Each word and each pair of neighbours has a bit in a `u64`.
const MAX_WORDS: usize = 32;
/// A shorter word matches only whole.
const MIN_PREFIX_CHARS: usize = 3;
/// A longer run of letters is data, such as base64, and is compared by its start.
const MAX_WORD_BYTES: usize = 80;
/// Two words this close are side by side, as in `a::b` or `a, b`.
const PAIR_GAP_BYTES: usize = 3;
/// These say what kind of answer is wanted, not what it is about.
const QUESTION_WORDS: &str = "a about after an and any are as at be been before being by can could did do does for from had has \
    have he her hers him his how i if in into is it its many me much my of on or our she should so that the their them there \
    these they this those to us was we were what when where which who whom whose why will with would you your";

/// One term in a text.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) term: usize,
    /// False where the term is only the start of a longer word.
    pub(super) is_whole: bool,
}

struct Word {
    /// In lower case.
    text: String,
    stem: String,
    /// What every form of it starts with.
    root: String,
}

/// The terms are the query's words, and then each pair of words that are neighbours in it.
pub(super) struct Query {
    words: Vec<Word>,
    pairs: Vec<(usize, usize)>,
    roots: Regex,
    /// For each word of the text so far: the terms that it is a form of, and those that it starts with.
    known: HashMap<String, (u64, u64)>,
}

impl Query {
    pub(super) fn new(query: &str) -> Option<Self> {
        let query = &query[..query.floor_char_boundary(MAX_QUERY_BYTES)];
        let is_asking = |word: &&str| {
            QUESTION_WORDS.split(' ').any(|asking| word.trim_end_matches('?').eq_ignore_ascii_case(asking))
        };
        let only_asks = query.split_whitespace().all(|word| is_asking(&word));
        let (mut words, mut pairs, mut last) = (Vec::<Word>::new(), Vec::new(), None);
        let mut place = |text: &str| {
            let text = text.to_lowercase();
            let known = words.iter().position(|word| word.text == text);
            known.or_else(|| (words.len() < MAX_WORDS).then(|| (words.len(), words.push(Word::new(text))).0))
        };
        let names = query.split_whitespace().filter(|word| only_asks || !is_asking(word));
        for run in
            names.flat_map(|name| name.trim_end_matches("'s").split(|letter: char| !letter.is_alphanumeric()))
        {
            let parts = parts(run);
            if parts.len() > 1 && !run.contains(is_unspaced) {
                place(run);
            }
            for word in parts.into_iter().filter_map(&mut place) {
                pairs.extend(last.replace(word).map(|before| (before, word)));
            }
        }
        if words.is_empty() && !query.trim().is_empty() {
            words.push(Word::new(query.trim().to_owned()));
        }
        pairs.sort_unstable();
        pairs.dedup();
        pairs.truncate(MAX_WORDS);
        let roots: Vec<String> = words.iter().map(|word| regex::escape(&word.root)).collect();
        let roots = RegexBuilder::new(&roots.join("|")).case_insensitive(true).build().ok()?;
        (!words.is_empty()).then(|| Self { words, pairs, roots, known: HashMap::new() })
    }

    pub(super) fn terms(&self) -> usize {
        self.words.len() + self.pairs.len()
    }

    pub(super) fn is_pair(&self, term: usize) -> bool {
        term >= self.words.len()
    }

    /// In the order of their starts.
    pub(super) fn hits(&mut self, text: &str) -> Vec<Hit> {
        let (mut hits, mut from) = (Vec::new(), 0);
        while let Some(found) = self.roots.find_at(text, from) {
            let (start, rest) = (found.start(), &text[found.start()..]);
            from = text.ceil_char_boundary(start + 1);
            if rest.starts_with(|letter: char| is_unspaced(letter) || !letter.is_alphanumeric()) {
                let terms = self.words.iter().enumerate().filter(|(_, word)| rest.starts_with(&word.text));
                hits.extend(terms.map(|(term, word)| Hit {
                    start,
                    end: start + word.text.len(),
                    term,
                    is_whole: true,
                }));
            } else if starts_part(text[..start].chars().next_back(), rest) {
                self.add_words(start, rest, &mut hits);
            }
        }
        self.with_pairs(hits)
    }

    /// The terms that the first part of `rest` matches, or its whole run of letters.
    fn add_words(&mut self, start: usize, rest: &str, hits: &mut Vec<Hit>) {
        let rest = &rest[..rest.floor_char_boundary(MAX_WORD_BYTES)];
        let run = &rest[..rest
            .find(|letter: char| !letter.is_alphanumeric() || is_unspaced(letter))
            .unwrap_or(rest.len())];
        let part = &run[..part_length(run)];
        let of_part = self.terms_of(part);
        let of_run = if part.len() < run.len() { self.terms_of(run) } else { of_part };
        for term in bits(of_part.1 | of_run.1) {
            let end = start + if of_part.1 >> term & 1 == 1 { part.len() } else { run.len() };
            hits.push(Hit { start, end, term, is_whole: (of_part.0 | of_run.0) >> term & 1 == 1 });
        }
    }

    fn terms_of(&mut self, found: &str) -> (u64, u64) {
        if let Some(&terms) = self.known.get(found) {
            return terms;
        }
        let Word { text, stem, .. } = Word::new(found.to_lowercase());
        let mask = |matches: &dyn Fn(&Word) -> bool| {
            self.words
                .iter()
                .enumerate()
                .filter(|(_, word)| matches(word))
                .map(|(term, _)| 1 << term)
                .sum::<u64>()
        };
        let whole = mask(&|word| word.stem == stem);
        let started =
            mask(&|word| word.stem.chars().count() >= MIN_PREFIX_CHARS && text.starts_with(&word.stem));
        *self.known.entry(found.to_owned()).or_insert((whole, whole | started))
    }

    fn with_pairs(&self, words: Vec<Hit>) -> Vec<Hit> {
        let mut hits = Vec::with_capacity(words.len());
        for (index, first) in words.iter().enumerate() {
            hits.push(*first);
            let next = words[index + 1..].iter().take_while(|next| next.start <= first.end + PAIR_GAP_BYTES);
            for next in next.filter(|next| next.start > first.start && first.is_whole && next.is_whole) {
                if let Ok(pair) = self.pairs.binary_search(&(first.term, next.term)) {
                    hits.push(Hit { end: next.end, term: self.words.len() + pair, ..*first });
                }
            }
        }
        hits
    }
}

impl Word {
    fn new(text: String) -> Self {
        let is_cyrillic = text.starts_with(|letter| matches!(letter, 'а'..='я'));
        let stemmer = Stemmer::create(if is_cyrillic { Algorithm::Russian } else { Algorithm::English });
        let stem = stemmer.stem(&text).into_owned();
        // "study" has the stem "studi", and "hoping" the stem "hope".
        let root =
            stem.strip_suffix(['e', 'i']).filter(|root| root.len() >= MIN_PREFIX_CHARS).unwrap_or(&stem);
        let root = if text.starts_with(root) { root } else { &text }.to_owned();
        Self { text, stem, root }
    }
}

pub(super) fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(bit)
    })
}

/// Thai, Chinese and Japanese have no spaces, and Korean joins particles to its words.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// Whether a word or a part of a code name starts at `rest`: `parseHTTPDate` has three parts.
fn starts_part(before: Option<char>, rest: &str) -> bool {
    let mut letters = rest.chars();
    let (Some(before), Some(first)) = (before, letters.next()) else { return true };
    let mut is_hump =
        || first.is_uppercase() && (!before.is_uppercase() || letters.next().is_some_and(char::is_lowercase));
    !before.is_alphanumeric() || is_unspaced(before) || is_unspaced(first) || is_hump()
}

fn part_length(run: &str) -> usize {
    let mut inner = run.chars().zip(run.char_indices().skip(1));
    inner
        .find(|&(before, (at, _))| starts_part(Some(before), &run[at..]))
        .map_or(run.len(), |(_, (at, _))| at)
}

/// The parts of a run of letters. In a script without spaces, each two neighbouring characters serve as a word.
fn parts(run: &str) -> Vec<&str> {
    let (mut parts, mut rest, mut follows_unspaced) = (Vec::new(), run, false);
    while !rest.is_empty() {
        let (part, after) = rest.split_at(part_length(rest));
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
