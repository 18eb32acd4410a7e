//! Where a URL starts and ends in prose, Markdown and raw JSON.

use crate::pattern::{past_escape, trailing};
use crate::redact::MARK;

const MAX_SCHEME_BYTES: usize = 32;

/// The start of the scheme that ends at `colon`, no earlier than `floor`.
pub(crate) fn scheme_start(text: &str, floor: usize, colon: usize) -> Option<usize> {
    let run =
        trailing(&text[floor..colon], MAX_SCHEME_BYTES, |b| b.is_ascii_alphanumeric() || b"+-".contains(&b));
    // A dash joins `chrome-extension`, but in `see-https` or `--http` it is punctuation.
    let run = match run.rsplit_once('-') {
        Some((_, last @ ("http" | "https"))) => last,
        _ => run,
    };
    let start = past_escape(text, colon - run.len());
    text[start..colon].find(|c: char| c.is_ascii_alphabetic()).map(|letter| start + letter)
}

/// The part of `rest`, the text after `://` or `git@host:`, that belongs to the URL.
pub(crate) fn body(rest: &str) -> &str {
    let mut open = [0usize; 3];
    let mut previous = '/';
    let mut end = rest.len();
    for (at, c) in rest.char_indices() {
        let belongs = if let Some(bracket) = "([{".find(c) {
            open[bracket] += 1;
            true
        } else if let Some(bracket) = ")]}".find(c) {
            open[bracket].checked_sub(1).map(|left| open[bracket] = left).is_some()
        } else if c == ',' || c == ';' {
            !rest[at + 1..].starts_with("http")
        } else if c == '\'' {
            previous.is_alphanumeric() && rest[at + 1..].starts_with("s_")
        } else if c.is_ascii() {
            c.is_ascii_graphic() && !"<>\"`\\|^".contains(c)
        } else {
            // Scripts without spaces run straight on from a URL, so they may only start a segment.
            let ends_word = previous.is_alphanumeric() && !is_unspaced(previous) || ")]}".contains(previous);
            c.is_alphanumeric() && !(is_unspaced(c) && ends_word)
        };
        if !belongs {
            end = at;
            break;
        }
        previous = c;
    }
    let body = rest[..end].trim_end_matches(['.', ',', ';', ':', '!', '?', '*', '~', '(', '[', '{']);
    if body.contains(char::is_alphanumeric) && body != MARK {
        file_of_frame(body).unwrap_or(body)
    } else {
        ""
    }
}

/// A stack trace writes `app.js:12:3`. The line and column are no part of the address.
fn file_of_frame(body: &str) -> Option<&str> {
    fn without_number(text: &str) -> Option<&str> {
        text.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(':')
    }
    let file = without_number(without_number(body)?)?;
    let (stem, extension) = file.rsplit_once('.')?;
    (stem.contains('/') && extension.bytes().all(|b| b.is_ascii_alphabetic())).then_some(file)
}

/// Thai, Lao and the scripts of Chinese, Japanese and Korean, whose particles also attach to a URL.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{2e80}'..)
}
