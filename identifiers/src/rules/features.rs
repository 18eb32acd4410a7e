//! What the table knows a sentence by. The recipe that learns the table includes this file.

/// The number of weights in the table.
pub(crate) const SLOTS: usize = 1 << 17;

/// A stored weight counts this many points of score.
pub(crate) const STEP: f64 = 4.0;

/// A longer sentence is judged by its start.
const MAX_LETTERS: usize = 1_000;

/// The sum of a sentence's weights, scaled so that length alone does not make a score extreme.
pub(crate) fn score(weights: &[u8; SLOTS], sentence: &str) -> i32 {
    let slots = features(sentence);
    let sum: i64 = slots.iter().map(|&slot| i64::from(weights[slot].cast_signed())).sum();
    (sum as f64 * STEP / (slots.len() as f64).sqrt()) as i32
}

/// The slot of each token, pair of tokens and piece of a word. Each counts once, so repeating a word gains nothing.
pub(crate) fn features(sentence: &str) -> Vec<usize> {
    let mut slots = Vec::new();
    let mut emit = |kind: u32, hash: u32| slots.push((mix(hash, kind) >> (32 - SLOTS.ilog2())) as usize);
    let mut letters = sentence.chars().take(MAX_LETTERS).map(fold).peekable();
    let (mut last, mut second_last) = (0, 0);
    while let Some(first) = letters.next() {
        if first.is_whitespace() {
            continue;
        }
        let mut token = mix(1, first.into());
        if is_in_word(first) {
            // Runs of four letters match other forms of the word, and its kin in related languages.
            let mut run = [0, 0, 1, u32::from(first)];
            while let Some(letter) = letters.next_if(|&letter| is_in_word(letter)) {
                token = mix(token, letter.into());
                run = [run[1], run[2], run[3], letter.into()];
                emit(1, run.into_iter().fold(1, mix));
            }
            emit(2, run[1..].iter().copied().fold(1, mix));
            emit(3, run[2..].iter().copied().fold(1, mix));
        } else {
            emit(4, mix(mix(second_last, last), token));
        }
        emit(5, token);
        emit(6, token);
        emit(7, mix(last, token));
        // How a sentence opens and ends tells an order from a story or a question.
        if last == 0 {
            emit(9, token);
            emit(10, token);
        }
        (second_last, last) = (last, token);
    }
    emit(8, last);
    emit(11, last);
    emit(12, mix(second_last, last));
    slots.sort_unstable();
    slots.dedup();
    slots
}

/// Scripts that put no space between words, and Korean, are read a character at a time.
fn is_in_word(letter: char) -> bool {
    match letter {
        '\u{300}'..='\u{36f}' | '\u{900}'..='\u{963}' | '\u{970}'..='\u{dff}' | '\'' => true,
        '\u{e00}'..='\u{10ff}' | '\u{2000}'.. => false,
        _ => letter.is_alphanumeric(),
    }
}

fn fold(letter: char) -> char {
    match letter {
        '0'..='9' => '0',
        '’' => '\'',
        '？' | '؟' => '?',
        '，' | '،' | '、' => ',',
        '。' | '।' | '۔' => '.',
        _ if letter.is_ascii() => letter.to_ascii_lowercase(),
        _ => letter.to_lowercase().next().unwrap_or(letter),
    }
}

fn mix(hash: u32, value: u32) -> u32 {
    (hash.rotate_left(13) ^ value).wrapping_mul(0x9e37_79b1)
}
