//! PEM and PGP private keys: whole, cut off at the end, inside JSON, or behind a diff's or a listing's prefixes.

use std::ops::Range;

use once_cell::sync::Lazy;
use regex::Regex;

use crate::pattern::{compile, trailing};

pub(super) const CLUE: &str = "PRIVATE KEY";

/// The rest of the `BEGIN` line, then lines of base64. Between them may stand line breaks, escaped or not,
/// quotes, diff signs, line numbers and headers. Only the last line may be short.
static BODY: Lazy<Regex> = Lazy::new(|| {
    let gap = r#"(?:[\s"',+>*\#|:-]|\\+[nrt"]|(?:\n|\\n)[ ]*[0-9]+(?:\t|\\t|\xE2\x86\x92|[:|])|(?:Proc-Type|DEK-Info|Version|Comment):[ -\[\]-~]*)"#
        .replace(r"\xE2\x86\x92", "(?u:→)");
    let line = "[0-9A-Za-z+/=]";
    compile(&format!(
        r"(?-u)\A(?: BLOCK)?-----{gap}{{0,}}?({line}{{16,}}(?:{gap}+{line}{{16,}})*)(?:((?:{gap}+{line}+){{1,2}}?){gap}*-----END|((?:\r?\n|\\n)[+-]?{line}+=))?"
    ))
});

pub(super) fn body(text: &str, clue: Range<usize>) -> Option<Range<usize>> {
    let label =
        trailing(&text[..clue.start], 32, |b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b' ');
    if !label.contains("BEGIN ") {
        return None;
    }
    // Stopping at the next key's first line keeps a text of nothing but such lines linear.
    let rest = &text[clue.end..];
    let parts = BODY.captures(&rest[..rest.find(CLUE).unwrap_or(rest.len())])?;
    let lines = parts.get(1)?;
    let last = parts.get(2).or(parts.get(3)).unwrap_or(lines);
    Some(clue.end + lines.start()..clue.end + last.end())
}
