//! Texts to count with a real tokenizer, each with its importance.

use std::path::{Path, PathBuf};

use smart_compaction::transcript::{Message, Part, View};

type Texts = Vec<(String, f64)>;

const CHUNK_CHARS: usize = 3_000;
const SIDE_IMPORTANCE: f64 = 0.35;

fn chunks(text: &str) -> Vec<String> {
    let chars: Vec<char> = text.chars().collect();
    chars.chunks_exact(CHUNK_CHARS).map(String::from_iter).collect()
}

pub(crate) fn conversation(view: &View<'_>) -> Texts {
    let texts = view.messages().iter().flat_map(Message::parts).filter_map(|part| match part {
        Part::Text { text, .. } | Part::Reasoning { text, .. } | Part::ToolResult { text, .. } => {
            Some(&**text)
        }
        Part::ToolCall { arguments, .. } => Some(&**arguments),
        _ => None,
    });
    chunks(&texts.collect::<Vec<_>>().join("\n")).into_iter().map(|chunk| (chunk, 1.0)).collect()
}

/// About eight chunks of each language that has gettext catalogues under `locales`.
pub(crate) fn translations(locales: &Path) -> Texts {
    let mut texts = Vec::new();
    for language in entries(locales) {
        // These catalogues are lists of names, not sentences.
        let is_prose =
            |file: &PathBuf| !["iso_", "xkeyboard"].iter().any(|name| file.to_string_lossy().contains(name));
        let files = entries(&language.join("LC_MESSAGES")).into_iter().filter(is_prose);
        let sentences: Vec<_> =
            files.filter_map(|file| catalogue(&std::fs::read(file).ok()?)).flatten().collect();
        let chunks = chunks(&sentences.join("\n"));
        let stride = (chunks.len() / 8).max(1);
        texts.extend(chunks.into_iter().step_by(stride).take(8).map(|chunk| (chunk, SIDE_IMPORTANCE)));
    }
    texts
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The longer translations of a little-endian `.mo` file in UTF-8.
fn catalogue(bytes: &[u8]) -> Option<Vec<String>> {
    let number = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let (count, table) = (number(8)?, number(16)?);
    let texts = (1..count).map(|entry| {
        let (length, offset) = (number(table + entry * 8)?, number(table + entry * 8 + 4)?);
        Some(str::from_utf8(bytes.get(offset..offset + length)?).ok()?.replace('\0', "\n"))
    });
    texts.filter(|text| text.as_ref().is_none_or(|text| text.chars().count() > 30)).collect()
}

/// What logs hold too little of: encoded data, numbers, made-up words, emoji, rules and rare scripts.
pub(crate) fn generated() -> Texts {
    let ranges =
        |ranges: &[(char, char)]| ranges.iter().flat_map(|&(first, last)| first..=last).collect::<Vec<_>>();
    // An alphabet, the longest word, and how often each character is repeated.
    let kinds = [
        (ranges(&[('A', 'Z'), ('a', 'z'), ('0', '9'), ('+', '+'), ('/', '/')]), 3_000, 1),
        (ranges(&[('0', '9'), ('a', 'f')]), 3_000, 1),
        (ranges(&[('0', '9'), ('a', 'f')]), 12, 1),
        (ranges(&[('0', '9'), ('A', 'F')]), 64, 1),
        (ranges(&[('0', '9')]), 9, 1),
        (ranges(&[('0', '9')]), 3_000, 1),
        (ranges(&[('a', 'z')]), 12, 1),
        (ranges(&[('A', 'Z')]), 12, 1),
        (ranges(&[('!', '~')]), 40, 1),
        (ranges(&[('\0', '\u{1f}')]), 12, 1),
        (ranges(&[('a', 'z'), ('(', ')')]), 2, 40),
        (ranges(&[('-', '/'), ('=', '='), ('*', '*'), ('#', '#'), ('_', '_')]), 1, 70),
        (ranges(&[('\u{2500}', '\u{2501}'), ('\u{2550}', '\u{2550}'), ('\u{2588}', '\u{2588}')]), 1, 50),
        (ranges(&[('\n', '\n'), ('\t', '\t'), (' ', ' ')]), 1, 200),
        (ranges(&[('\u{1F300}', '\u{1F64F}')]), 4, 1),
        (ranges(&[('\u{2200}', '\u{22FF}'), ('\u{2600}', '\u{26FF}'), ('\u{2800}', '\u{28FF}')]), 4, 1),
        (ranges(&[('\u{700}', '\u{7FF}')]), 8, 1),
        (ranges(&[('\u{1200}', '\u{177F}'), ('\u{3400}', '\u{4DBF}')]), 8, 1),
        (ranges(&[('\u{20000}', '\u{2A6DF}')]), 8, 1),
    ];
    let mut state = 1_u64;
    let mut below = |end: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % end
    };
    let mut texts = Vec::new();
    for (alphabet, longest, repeats) in kinds.iter().cycle().take(kinds.len() * 8) {
        let mut text = String::new();
        while text.len() < CHUNK_CHARS {
            for _ in 0..=below(*longest) {
                text.extend(std::iter::repeat_n(alphabet[below(alphabet.len())], *repeats));
            }
            text.push(' ');
        }
        texts.push((text, SIDE_IMPORTANCE));
    }
    texts
}
