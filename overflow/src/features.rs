//! What a text is made of. Each character is given one feature, from itself and the two before it.
//!
//! `benches/fit.rs` includes this file to fit the weights, so it refers to nothing else in the crate.

/// A kind of character in its setting, or the markup that a provider puts around a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Feature {
    Space,
    SpaceAfterVowel,
    SecondSpace,
    LaterSpace,
    Newline,
    NewlineAfterMark,
    LaterNewline,
    Control,

    Digit,
    DigitAfterSpace,
    DigitAfterLetter,
    SecondDigit,
    LaterDigit,

    Mark,
    Joiner,
    MarkAfterSpace,
    SecondMark,
    LaterMark,
    Repeat,
    Rule,

    Word,
    CapitalWord,
    RareWord,
    WordOnNewLine,
    WordAfterMark,
    WordAfterJoiner,
    WordAfterMarks,
    WordAfterDigit,
    LetterAfterScript,
    Hump,
    ShortHump,
    SecondCapital,
    SecondCapitalInWord,
    LaterCapital,
    CapitalCluster,
    LowerAfterCapital,
    LowerAfterCapitals,
    SecondLetter,
    LetterE,
    Vowel,
    SecondVowel,
    Consonant,
    SecondConsonant,
    LaterConsonant,
    RareLetter,
    RareThenVowel,
    RareCluster,

    Latin1,
    LatinExtended,
    Combining,
    Vietnamese,
    Greek,
    Cyrillic,
    CyrillicExtended,
    Caucasian,
    Hebrew,
    Arabic,
    NorthIndic,
    Oriya,
    SouthIndic,
    SouthEastAsian,
    Kana,
    Han,
    Hangul,
    WideMark,
    Typographic,
    Arrow,
    BoxDrawing,
    BoxRule,
    Symbol,
    Emoji,
    OtherTwoBytes,
    OtherThreeBytes,
    OtherFourBytes,

    MessageFrame,
    CallFrame,
    ResultFrame,
}

/// Unicode ranges, in whole rows of 16. A later range overrides an earlier one.
const SCRIPTS: [(usize, usize, Feature); 31] = [
    (0x80, 0x7FF, Feature::OtherTwoBytes),
    (0x800, 0xFFFF, Feature::OtherThreeBytes),
    (0xA0, 0xFF, Feature::Latin1),
    (0x100, 0x24F, Feature::LatinExtended),
    (0x300, 0x36F, Feature::Combining),
    (0x370, 0x3FF, Feature::Greek),
    (0x400, 0x45F, Feature::Cyrillic),
    (0x460, 0x52F, Feature::CyrillicExtended),
    (0x530, 0x58F, Feature::Caucasian),
    (0x590, 0x5FF, Feature::Hebrew),
    (0x600, 0x6FF, Feature::Arabic),
    (0x900, 0xAFF, Feature::NorthIndic),
    (0xB00, 0xB7F, Feature::Oriya),
    (0xB80, 0xDFF, Feature::SouthIndic),
    (0xE00, 0xE7F, Feature::SouthEastAsian),
    (0x1000, 0x109F, Feature::SouthEastAsian),
    (0x10A0, 0x10FF, Feature::Caucasian),
    (0x1780, 0x17FF, Feature::SouthEastAsian),
    (0x1E00, 0x1EFF, Feature::Vietnamese),
    (0x2000, 0x206F, Feature::Typographic),
    (0x2070, 0x2BFF, Feature::Symbol),
    (0x2190, 0x219F, Feature::Arrow),
    (0x2500, 0x259F, Feature::BoxDrawing),
    (0x2700, 0x275F, Feature::Arrow),
    (0x3000, 0x303F, Feature::WideMark),
    (0x3040, 0x30FF, Feature::Kana),
    (0x4E00, 0x9FFF, Feature::Han),
    (0xAC00, 0xD7AF, Feature::Hangul),
    (0xFE00, 0xFE0F, Feature::WideMark),
    (0xFF00, 0xFFFF, Feature::WideMark),
    (0x1F000, 0x1FAFF, Feature::Emoji),
];

#[derive(Clone, Copy)]
enum Class {
    Newline,
    Space,
    Control,
    Digit,
    Mark,
    Joiner,
    Capital,
    CapitalVowel,
    E,
    Vowel,
    Consonant,
    Rare,
    Script,
}

const fn class(byte: u8) -> Class {
    match byte {
        b'\n' | b'\r' => Class::Newline,
        b' ' | b'\t' => Class::Space,
        b'0'..=b'9' => Class::Digit,
        b'-' | b'=' | b'_' | b'.' | b'*' | b'#' | b'/' => Class::Joiner,
        b'A' | b'E' | b'I' | b'O' | b'U' => Class::CapitalVowel,
        b'A'..=b'Z' => Class::Capital,
        b'e' => Class::E,
        b'a' | b'i' | b'o' | b'u' => Class::Vowel,
        b'j' | b'k' | b'q' | b'v' | b'x' | b'z' => Class::Rare,
        b'a'..=b'z' => Class::Consonant,
        b'!'..=b'~' => Class::Mark,
        0x80.. => Class::Script,
        _ => Class::Control,
    }
}

/// The feature of an ASCII character of class `this`. Letter patterns that English lacks cost more, which is how
/// other languages, names, hex and base64 are told from words without a vocabulary.
const fn shape(before: Class, last: Class, this: Class, is_third_repeat: bool) -> Feature {
    use Class::*;
    match (before, last, this) {
        // Capital vowels only serve to tell words in capitals from random capitals.
        (Capital, Capital, Capital) if !is_third_repeat => Feature::CapitalCluster,
        _ => plain_shape(plain(before), plain(last), plain(this), is_third_repeat),
    }
}

const fn plain(class: Class) -> Class {
    if matches!(class, Class::CapitalVowel) { Class::Capital } else { class }
}

const fn plain_shape(before: Class, last: Class, this: Class, is_third_repeat: bool) -> Feature {
    use Class::*;
    match (before, last, this) {
        (_, _, Control | Script) => Feature::Control,
        (Space, Space, Space) => Feature::LaterSpace,
        (_, Space, Space) => Feature::SecondSpace,
        (_, Vowel, Space) => Feature::SpaceAfterVowel,
        (_, _, Space) => Feature::Space,
        (_, Newline, Newline) => Feature::LaterNewline,
        (_, Mark | Joiner, Newline) => Feature::NewlineAfterMark,
        (_, _, Newline) => Feature::Newline,

        (Digit, Digit, Digit) => Feature::LaterDigit,
        (_, Digit, Digit) => Feature::SecondDigit,
        (_, Space, Digit) => Feature::DigitAfterSpace,
        (_, Capital | E | Vowel | Consonant | Rare, Digit) => Feature::DigitAfterLetter,
        (_, _, Digit) => Feature::Digit,

        (_, _, Joiner) if is_third_repeat => Feature::Rule,
        _ if is_third_repeat => Feature::Repeat,
        (Mark | Joiner, Mark | Joiner, Mark | Joiner) => Feature::LaterMark,
        (_, Mark | Joiner, Mark | Joiner) => Feature::SecondMark,
        (_, Space, Mark | Joiner) => Feature::MarkAfterSpace,
        (_, _, Joiner) => Feature::Joiner,
        (_, _, Mark) => Feature::Mark,

        (_, Space, Capital) => Feature::CapitalWord,
        (_, Space, Rare) => Feature::RareWord,
        (_, Space, _) => Feature::Word,
        (_, Newline | Control, _) => Feature::WordOnNewLine,
        (Mark | Joiner | Space, Mark | Joiner, _) => Feature::WordAfterMarks,
        (_, Joiner, _) => Feature::WordAfterJoiner,
        (_, Mark, _) => Feature::WordAfterMark,
        (_, Digit, _) => Feature::WordAfterDigit,
        (_, Script, _) => Feature::LetterAfterScript,

        (Capital, Capital, Capital) => Feature::LaterCapital,
        (E | Vowel | Consonant | Rare, Capital, Capital) => Feature::SecondCapitalInWord,
        (_, Capital, Capital) => Feature::SecondCapital,
        (Capital, _, Capital) => Feature::ShortHump,
        (_, _, Capital) => Feature::Hump,
        (Capital, Capital, _) => Feature::LowerAfterCapitals,
        (_, Capital, _) => Feature::LowerAfterCapital,

        (_, Rare, Consonant | Rare) | (_, Consonant, Rare) => Feature::RareCluster,
        (_, Rare, Vowel) => Feature::RareThenVowel,
        (_, Rare, _) | (_, _, Rare) => Feature::RareLetter,
        (Newline | Space | Control | Digit | Mark | Joiner | Script, _, _) => Feature::SecondLetter,
        (_, _, E) => Feature::LetterE,
        (_, E | Vowel, Vowel) => Feature::SecondVowel,
        (_, _, Vowel) => Feature::Vowel,
        (_, E | Vowel, _) => Feature::Consonant,
        (Consonant | Rare, _, _) => Feature::LaterConsonant,
        _ => Feature::SecondConsonant,
    }
}

static CLASSES: [u8; 128] = {
    let mut table = [0; 128];
    let mut byte = 0;
    while byte < 128 {
        table[byte] = class(byte as u8) as u8;
        byte += 1;
    }
    table
};

/// [`shape`] for every three classes, at four bits each, and again for a third repeat.
static SHAPES: [[Feature; 2]; 1 << 12] = {
    // One character of each class.
    const SAMPLES: &[u8] = b"\n \x000!-ABeabj\x80";
    const N: usize = SAMPLES.len();
    let mut table = [[Feature::Control; 2]; 1 << 12];
    let mut at = 0;
    while at < N * N * N {
        let (a, b, c) = (class(SAMPLES[at / (N * N)]), class(SAMPLES[at / N % N]), class(SAMPLES[at % N]));
        table[(a as usize) << 8 | (b as usize) << 4 | c as usize] =
            [shape(a, b, c, false), shape(a, b, c, true)];
        at += 1;
    }
    table
};

/// The feature of each row of 16 code points, up to the end of the emoji.
static ROWS: [Feature; 0x2000] = {
    let mut table = [Feature::OtherFourBytes; 0x2000];
    let mut at = 0;
    while at < SCRIPTS.len() {
        let (first, last, feature) = SCRIPTS[at];
        let mut row = first / 16;
        while row <= last / 16 {
            table[row] = feature;
            row += 1;
        }
        at += 1;
    }
    table
};

/// The feature of each character of `text`, which is taken to start on a new line.
pub(crate) fn features(text: &str) -> impl Iterator<Item = Feature> {
    let (mut classes, mut before, mut last) = (0, '\n', '\n');
    text.chars().map(move |this| {
        let is_third_repeat = (this == last) & (this == before);
        (before, last) = (last, this);
        if let Some(&class) = CLASSES.get(this as usize) {
            classes = (classes << 4 | usize::from(class)) & 0xFFF;
            return SHAPES[classes][usize::from(is_third_repeat)];
        }
        classes = (classes << 4 | Class::Script as usize) & 0xFFF;
        match ROWS.get(this as usize / 16) {
            Some(Feature::BoxDrawing) if is_third_repeat => Feature::BoxRule,
            Some(&feature) => feature,
            None => Feature::OtherFourBytes,
        }
    })
}
