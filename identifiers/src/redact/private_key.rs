//! PEM and PGP private keys: whole, cut off at the end, inside JSON, or behind a diff's or a listing's prefixes.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::pattern::{compile, trailing};

pub(super) const CLUE: &str = "PRIVATE KEY";

/// What may stand between two lines of a key: line breaks, escaped or not, quotes, diff signs, line numbers
/// and headers.
const GAP: &str = r#"(?:[\s"',+>*\#|:-] | \\+[nrt"] | [0-9]+(?:\t|\\t|(?u:→)|[:|])
    | (?:Proc-Type|DEK-Info|Version|Comment):[\x20-\[\]-~]*)"#;

/// The rest of the `BEGIN` line, then lines of base64. Only the last, and PGP's checksum, may be short.
static BODY: LazyLock<Regex> = LazyLock::new(|| {
    let digit = "[0-9A-Za-z+/=]";
    let line = format!("[0-9A-Za-z/]{digit}{{15,}}");
    compile(&format!(
        r"(?x-u) \A (?:\x20BLOCK)? ----- {GAP}* ({line} (?:{GAP}+ {digit}{{16,}})*)
          (?: ((?:{GAP}+ [0-9A-Za-z/=]{digit}*){{1,2}}?) {GAP}*? -----END | ((?:\r?\n|\\n) {digit}+=) )?"
    ))
});

pub(super) fn body(text: &str, clue: Range<usize>) -> Option<Range<usize>> {
    let label =
        trailing(&text[..clue.start], 32, |b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b' ');
    if !label.contains("BEGIN ") {
        return None;
    }
    // Stopping at the next clue keeps a text of nothing but `BEGIN` lines linear.
    let rest = &text[clue.end..];
    let parts = BODY.captures(&rest[..rest.find(CLUE).unwrap_or(rest.len())])?;
    let lines = parts.get(1)?;
    let last = parts.get(2).or(parts.get(3)).unwrap_or(lines);
    Some(clue.end + lines.start()..clue.end + last.end())
}
