//! A query's terms, and where they stand in a text.

use std::collections::HashMap;

use aho_corasick::{AhoCorasick, Input, MatchKind};

use crate::fold::{Folder, composed};
use crate::parts::{first_part, first_run, is_letter, is_spaced_letter, is_unspaced, parts, starts_part};
use crate::word::{MIN_SHARED_CHARS, Word};

const MAX_QUERY_BYTES: usize = 400;
/// Each word and each pair of neighbours has a bit in [`Terms`].
const MAX_WORDS: usize = 32;
/// A longer run of letters is data, such as base64, and is compared by its start.
const MAX_WORD_BYTES: usize = 80;
/// Two words this close are side by side, as in `a::b` or `a, b`.
const PAIR_GAP_BYTES: usize = 3;
/// These say what kind of answer is wanted, not what it is about.
const QUESTION_WORDS: &str = "a about after an and any are as at be been before being by can could did do does for from had has \
    have he her hers him his how i if in into is it its many me much my of on or our she should so that the their them there \
    these they this those to us was we were what when where which who whom whose why will with would you your";

/// One term in a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hit {
    /// The offset of its first byte.
    pub start: usize,
    /// The offset after its last byte.
    pub end: usize,
    /// The term's number, below [`Query::terms`].
    pub term: usize,
    /// False where the word is only akin to the term: longer, a compound, or with an unknown ending.
    pub is_whole: bool,
}

/// A set of terms, with one bit for each number.
pub type Terms = u64;

/// What a word of the text matches.
#[derive(Clone, Copy, Debug, Default)]
struct Matches {
    whole: Terms,
    akin: Terms,
    /// It may be the first half of a term that the text writes as two words.
    is_half: bool,
}

/// The terms are the query's words, and then each pair of words that are neighbours in it.
#[derive(Debug)]
pub struct Query {
    words: Vec<Word>,
    pairs: Vec<(usize, usize)>,
    /// Finds the places that are worth a closer look.
    roots: AhoCorasick,
    folder: Folder,
    known: HashMap<String, Matches>,
}

impl Query {
    /// Takes up to 32 words from the first 400 bytes. English question words count only if there are no others.
    /// A query with no letters is looked for as it is, and a blank one gives `None`.
    pub fn new(query: &str) -> Option<Self> {
        let mut folder = Folder::new();
        let query = composed(&folder.fold(&query[..query.floor_char_boundary(MAX_QUERY_BYTES)]).text);
        let is_asking = |word: &&str| {
            QUESTION_WORDS.split(' ').any(|asking| word.trim_end_matches('?').eq_ignore_ascii_case(asking))
        };
        let only_asks = query.split_whitespace().all(|word| is_asking(&word));
        let (mut words, mut pairs, mut last) = (Vec::<Word>::new(), Vec::new(), None);
        let mut place = |text: &str| {
            let word = Word::new(&folder.fold(text).text);
            let known = words.iter().position(|known| known.text == word.text);
            known.or_else(|| (words.len() < MAX_WORDS).then(|| (words.len(), words.push(word)).0))
        };
        let names = query.split_whitespace().filter(|word| only_asks || !is_asking(word));
        for run in names.flat_map(|name| name.trim_end_matches("'s").split(|letter| !is_letter(letter))) {
            let parts = parts(run);
            for word in parts.iter().copied().filter_map(&mut place) {
                pairs.extend(last.replace(word).map(|before| (before, word)));
            }
            match run.chars().collect::<Vec<_>>()[..] {
                // A Korean word of one syllable, with a particle of its own.
                [first @ '가'..='힣', particle] if "은는이가을를에의도".contains(particle) => {
                    _ = place(&first.to_string())
                }
                _ if parts.len() > 1 && !run.contains(is_unspaced) => _ = place(run),
                _ => {}
            }
        }
        if !query.contains(is_letter) && !query.trim().is_empty() {
            place(query.trim());
        }
        pairs.sort_unstable();
        pairs.dedup();
        pairs.truncate(MAX_WORDS);
        let roots = words.iter().flat_map(Word::roots).filter(|root| !root.is_empty()).flat_map(spellings);
        let roots = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(roots).ok()?;
        (!words.is_empty()).then(|| Self { words, pairs, roots, folder, known: HashMap::new() })
    }

    /// How many terms there are: at most 64.
    pub fn terms(&self) -> usize {
        self.words.len() + self.pairs.len()
    }

    /// Whether a term stands for two words side by side.
    pub fn is_pair(&self, term: usize) -> bool {
        term >= self.words.len()
    }

    /// A quick test that is false only if the text has no hit.
    pub fn may_match(&mut self, text: &str) -> bool {
        self.roots.is_match(&plain(&self.folder.fold(text).text))
    }

    /// Each place of each term, in the order of their starts.
    pub fn hits(&mut self, original: &str) -> Vec<Hit> {
        let folded = self.folder.fold(original);
        let (text, plain) = (&*folded.text, plain(&folded.text));
        // No word is looked at twice.
        let (mut hits, mut from) = (Vec::new(), 0);
        while let Some(found) = self.roots.find(Input::new(&plain).range(from..)) {
            let (start, rest) = (found.start(), &text[found.start()..]);
            let is_start = |at: usize| starts_part(text[..at].chars().next_back(), &text[at..]);
            let next = text.ceil_char_boundary(start + 1);
            from = if !rest.starts_with(is_spaced_letter) {
                let terms = self.words.iter().enumerate().filter(|(_, word)| rest.starts_with(&word.text));
                hits.extend(terms.map(|(term, word)| Hit {
                    start,
                    end: start + word.text.len(),
                    term,
                    is_whole: true,
                }));
                next
            } else if is_start(start) {
                self.add_words(text, start, &mut hits)
            } else if found.len() >= MIN_SHARED_CHARS {
                // The root may follow a particle, or the first part of a compound.
                let mut before = (from.max(start.saturating_sub(MAX_WORD_BYTES / 2))..start).rev();
                let word = before.find(|&at| text.is_char_boundary(at) && is_start(at));
                word.map_or(next, |word| self.add_words(text, word, &mut hits).max(next))
            } else {
                next
            };
        }
        let mut hits = self.with_pairs(hits);
        for hit in &mut hits {
            let place = folded.in_original(hit.start..hit.end);
            (hit.start, hit.end) = (place.start, place.end);
        }
        hits
    }

    /// Adds the terms that match at `start`, and returns the end of the part of a name that stands there.
    fn add_words(&mut self, text: &str, start: usize, hits: &mut Vec<Hit>) -> usize {
        let rest = &text[start..text.floor_char_boundary(start + MAX_WORD_BYTES)];
        let run = first_run(rest);
        let part = first_part(run);
        let of_part = self.matches(part);
        let of_run = if part.len() < run.len() { self.matches(run) } else { of_part };
        let second =
            rest[run.len()..].strip_prefix([' ', '_', '-']).filter(|_| of_run.is_half).map(first_run);
        let of_both = second.map_or(0, |second| self.matches(&[run, second].concat()).whole);
        let mut added = 0;
        for (terms, bytes, is_whole) in [
            (of_part.whole, part.len(), true),
            (of_run.whole, run.len(), true),
            (of_both, run.len() + second.map_or(0, |second| 1 + second.len()), true),
            (of_part.akin, part.len(), false),
            (of_run.akin, run.len(), false),
        ] {
            let mut new = terms & !added;
            added |= terms;
            while new != 0 {
                hits.push(Hit { start, end: start + bytes, term: new.trailing_zeros() as usize, is_whole });
                new &= new - 1;
            }
        }
        start + part.len()
    }

    fn matches(&mut self, found: &str) -> Matches {
        if let Some(&matches) = self.known.get(found) {
            return matches;
        }
        let (word, mut matches) = (Word::new(found), Matches::default());
        for (term, wanted) in self.words.iter().enumerate() {
            matches.whole |= Terms::from(wanted.is_form_of(&word)) << term;
            matches.akin |= Terms::from(wanted.is_akin_to(&word)) << term;
            matches.is_half |= wanted.text.len() > word.text.len() && wanted.text.starts_with(&word.text);
        }
        // The text may write two of the query's words as one.
        for (pair, &(first, second)) in self.pairs.iter().enumerate() {
            let rest = word.text.strip_prefix(&self.words[first].text);
            if rest.is_some_and(|rest| self.words[second].is_form_of(&Word::new(rest))) {
                matches.whole |= 1 << first | 1 << second | 1 << (self.words.len() + pair);
            }
        }
        *self.known.entry(found.to_owned()).or_insert(matches)
    }

    fn with_pairs(&self, words: Vec<Hit>) -> Vec<Hit> {
        let mut hits = Vec::with_capacity(words.len());
        for (index, first) in words.iter().enumerate() {
            hits.push(*first);
            let next = words[index + 1..].iter().take_while(|next| next.start <= first.end + PAIR_GAP_BYTES);
            for next in next.filter(|next| next.start > first.start && first.is_whole && next.is_whole) {
                let term =
                    self.pairs.binary_search(&(first.term, next.term)).map(|pair| self.words.len() + pair);
                // A name such as `readMe` has matched as a whole already.
                let mut here = words[index..].iter().take_while(|hit| hit.start == first.start);
                if let Ok(term) = term
                    && !here.any(|hit| hit.term == term)
                {
                    hits.push(Hit { end: next.end, term, ..*first });
                }
            }
        }
        hits
    }
}

/// The same bytes in lower case, with a space for each mark that parts a name.
fn plain(text: &str) -> Vec<u8> {
    text.bytes()
        .map(|byte| if matches!(byte, b'_' | b'-') { b' ' } else { byte.to_ascii_lowercase() })
        .collect()
}

/// A root, and the root as two words.
fn spellings(root: &str) -> impl Iterator<Item = Vec<u8>> {
    let splits =
        (2..root.len()).filter(|_| root.len() > 3 && root.bytes().all(|byte| byte.is_ascii_lowercase()));
    splits.map(|at| [&root[..at], " ", &root[at..]].concat().into_bytes()).chain([plain(root)])
}
