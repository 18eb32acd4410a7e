use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr2};

const ESCAPE: u8 = 0x1b;
const BELL: u8 = 0x07;

/// Removes escape sequences, carriage-return redraws and runs of one line. The result is never longer.
///
/// A redrawn line keeps its last frame that is not blank. A run of one line becomes the line and a count, where
/// that is shorter. An escape sequence that is never closed loses only its opening, not the text after it.
pub fn clean(output: &str) -> Cow<'_, str> {
    if memchr2(ESCAPE, b'\r', output.as_bytes()).is_none() {
        return fold_repeats(output);
    }
    let shown = shown(output);
    match fold_repeats(&shown) {
        Cow::Borrowed(_) => Cow::Owned(shown),
        Cow::Owned(folded) => Cow::Owned(folded),
    }
}

fn shown(output: &str) -> String {
    let mut shown = String::new();
    for line in output.split_inclusive('\n') {
        let start = shown.len();
        for frame in line.trim_end_matches('\n').rsplit('\r') {
            shown.truncate(start);
            push_without_escapes(&mut shown, frame);
            if !shown[start..].trim_start().is_empty() {
                break;
            }
        }
        if line.ends_with('\n') {
            shown.push('\n');
        }
    }
    shown
}

fn push_without_escapes(shown: &mut String, mut frame: &str) {
    while let Some(at) = memchr(ESCAPE, frame.as_bytes()) {
        shown.push_str(&frame[..at]);
        frame = &frame[at + 1..];
        frame = &frame[sequence_len(frame.as_bytes())..];
    }
    shown.push_str(frame);
}

/// The length of the ECMA-48 sequence after an escape byte. It always ends after an ASCII byte.
fn sequence_len(sequence: &[u8]) -> usize {
    let up_to_final = |start: usize, last_inner: u8| {
        let end =
            start + sequence[start..].iter().take_while(|byte| (0x20..=last_inner).contains(byte)).count();
        end + usize::from(matches!(sequence.get(end), Some(0x30..=0x7e)))
    };
    match sequence.first() {
        Some(b'[') => up_to_final(1, 0x3f),
        Some(b']' | b'P' | b'X' | b'^' | b'_') => match memchr2(BELL, ESCAPE, sequence) {
            Some(end) if sequence[end] == BELL => end + 1,
            Some(end) if sequence[end..].starts_with(b"\x1b\\") => end + 2,
            _ => 1,
        },
        _ => up_to_final(0, 0x2f),
    }
}

fn fold_repeats(text: &str) -> Cow<'_, str> {
    let mut folded = String::new();
    let mut copied = 0;
    let mut start = 0;
    let mut ends = memchr_iter(b'\n', text.as_bytes()).chain([text.len()]).peekable();
    while let Some(first_end) = ends.next() {
        let line = &text[start..first_end];
        let mut end = first_end;
        let mut repeats = 0;
        while let Some(next) = ends.next_if(|&next| text.get(end + 1..next) == Some(line)) {
            end = next;
            repeats += 1;
        }
        if repeats > 0 && !line.trim_start().is_empty() {
            let note = format!("\n[same line {} times]", repeats + 1);
            if note.len() < end - first_end {
                folded.push_str(&text[copied..first_end]);
                folded.push_str(&note);
                copied = end;
            }
        }
        start = end + 1;
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(folded + &text[copied..]) }
}
