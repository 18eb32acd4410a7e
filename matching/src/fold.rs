//! One spelling for letters that readers take as the same.

use std::borrow::Cow;
use std::ops::Range;

const MEMO_SLOTS: usize = 512;
/// Letters with a stroke, the forms that end a Greek, Hebrew or Arabic word, and Persian's forms of Arabic letters.
#[rustfmt::skip]
const VARIANTS: [(char, char); 14] = [
    ('ø', 'o'), ('ł', 'l'), ('đ', 'd'), ('ı', 'i'), ('ς', 'σ'),
    ('\u{5da}', '\u{5db}'), ('\u{5dd}', '\u{5de}'), ('\u{5df}', '\u{5e0}'), ('\u{5e3}', '\u{5e4}'), ('\u{5e5}', '\u{5e6}'),
    ('\u{649}', '\u{64a}'), ('\u{6cc}', '\u{64a}'), ('\u{6a9}', '\u{643}'), ('\u{629}', '\u{647}'),
];

/// A text without accents, and in lower case outside ASCII. ASCII keeps its case, which parts code names.
pub(crate) struct Folded<'t> {
    pub(crate) text: Cow<'t, str>,
    original: &'t str,
    /// After each character whose length changed: the offset here, and that in the original.
    shifts: Vec<(usize, usize)>,
}

impl Folded<'_> {
    /// Where a range of the folded text stands in the original, in whole characters.
    pub(crate) fn in_original(&self, range: Range<usize>) -> Range<usize> {
        let place = |offset: usize| {
            let next = self.shifts.partition_point(|&(folded, _)| folded <= offset);
            let (folded, original) = next.checked_sub(1).map_or((0, 0), |last| self.shifts[last]);
            // Inside a character that grew, stay inside that character.
            (original + offset - folded).min(self.shifts.get(next).map_or(usize::MAX, |&(_, end)| end - 1))
        };
        self.original.floor_char_boundary(place(range.start))
            ..self.original.ceil_char_boundary(place(range.end))
    }
}

/// Remembers how recent characters fold, since the Unicode tables are slow.
#[derive(Debug)]
pub(crate) struct Folder(Vec<(char, String)>);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(vec![Default::default(); MEMO_SLOTS])
    }

    pub(crate) fn fold<'t>(&mut self, original: &'t str) -> Folded<'t> {
        if original.is_ascii() {
            return Folded { text: original.into(), original, shifts: Vec::new() };
        }
        let (mut text, mut shifts, mut rest) = (String::with_capacity(original.len()), Vec::new(), original);
        loop {
            let (ascii, others) = rest.split_at(ascii_length(rest.as_bytes()));
            text.push_str(ascii);
            let Some(letter) = others.chars().next() else { break };
            rest = &others[letter.len_utf8()..];
            let before = text.len();
            if letter == '\u{306}' && text.ends_with('и') {
                text.replace_range(before - 'и'.len_utf8().., "й");
            } else {
                text.push_str(self.letter(letter));
            }
            if text.len() - before != letter.len_utf8() {
                shifts.push((text.len(), original.len() - rest.len()));
            }
        }
        Folded { text: text.into(), original, shifts }
    }

    fn letter(&mut self, letter: char) -> &str {
        let (known, folded) = &mut self.0[letter as usize % MEMO_SLOTS];
        if std::mem::replace(known, letter) != letter {
            folded.clear();
            match letter {
                // It is a letter of its own, which the Russian stemmer needs.
                'й' | 'Й' => folded.push('й'),
                _ => decompose(letter, |part| push_plain(part, folded)),
            }
        }
        folded
    }
}

fn ascii_length(bytes: &[u8]) -> usize {
    let blocks = bytes.as_chunks::<16>().0.iter().take_while(|block| block.is_ascii()).count() * 16;
    blocks + bytes[blocks..].iter().take_while(|byte| byte.is_ascii()).count()
}

/// Maps what Unicode does not decompose. The marks of Indic scripts, Thai and kana stay, since they tell words apart.
fn push_plain(letter: char, out: &mut String) {
    if letter.is_ascii() {
        return out.push(letter);
    }
    for letter in letter.to_lowercase() {
        match letter {
            // Accents, the optional vowels of Hebrew and Arabic, and characters that are not seen.
            '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5bd}' | '\u{5bf}'..='\u{5c2}' | '\u{5c7}' => {}
            '\u{640}'
            | '\u{64b}'..='\u{65f}'
            | '\u{670}'
            | '\u{ad}'
            | '\u{200d}'..='\u{200f}'
            | '\u{fe0f}' => {}
            'ß' => out.push_str("ss"),
            'æ' => out.push_str("ae"),
            'œ' => out.push_str("oe"),
            _ => out.push(VARIANTS.iter().find(|(from, _)| *from == letter).map_or(letter, |&(_, to)| to)),
        }
    }
}

#[cfg(feature = "unicode")]
use unicode_normalization::char::decompose_compatible as decompose;

#[cfg(not(feature = "unicode"))]
fn decompose(letter: char, mut emit: impl FnMut(char)) {
    emit(letter);
}

/// The text with each syllable as one character.
pub(crate) fn composed(text: &str) -> String {
    let letters = text.chars();
    #[cfg(feature = "unicode")]
    let letters = unicode_normalization::UnicodeNormalization::nfc(letters);
    letters.collect()
}
