//! Telling a real value from what stands in for one.

use super::MARK;

/// Values that name a type, a state or the thing itself.
const EMPTY_WORDS: &[&str] = &[
    "true",
    "false",
    "null",
    "none",
    "nil",
    "undefined",
    "string",
    "str",
    "bytes",
    "text",
    "bool",
    "boolean",
    "number",
    "unknown",
    "required",
    "optional",
    "include",
    "omit",
    "same-origin",
    "inherit",
    "write",
    "read",
    "password",
    "pass",
    "secret",
    "token",
    "key",
    "value",
    "test",
    "todo",
    "redacted",
    "hidden",
];

/// Whether the writer has already struck the value out, or asks the reader to fill it in.
pub(super) fn is_masked(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    lower.split(['-', '_', ' ', '.']).any(|word| {
        ["your", "placeholder", "dummy", "here"].contains(&word)
            || (word.len() >= 3 && word.bytes().all(|b| b == b'x'))
    }) || ["xxxxxx", "***", "...", "…"].iter().any(|mask| lower.contains(mask))
}

/// Whether `value` is empty, masked, a variable or a template.
pub(super) fn is_placeholder(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with('(') || name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_:".contains(&b))
    });
    let is_constant = value.contains('_') && value.bytes().all(|b| b.is_ascii_uppercase() || b == b'_');
    !value.contains(char::is_alphanumeric)
        || is_variable
        || is_constant
        || value.starts_with(['<', '{', '[', '('])
        || (value.starts_with('%') && (value.len() == 2 || value.ends_with('%') || value.starts_with("%(")))
        || ["${", "{{", "#{", MARK].iter().any(|template| value.contains(template))
        || EMPTY_WORDS.iter().any(|word| value.eq_ignore_ascii_case(word))
        || is_masked(value)
}

/// Whether `value` reads as a machine's choice rather than as words or a number.
pub(super) fn looks_generated(value: &str) -> bool {
    let bytes = value.as_bytes();
    let count = |test: fn(&u8) -> bool| bytes.iter().filter(|b| test(b)).count();
    let (digits, upper, lower) =
        (count(u8::is_ascii_digit), count(u8::is_ascii_uppercase), count(u8::is_ascii_lowercase));
    let mixes_digits = digits > 0 && upper + lower > 0;
    let mixes_case = bytes.len() >= 16 && upper.min(lower) * 3 >= bytes.len();
    bytes.len() >= 8 && !value.contains(' ') && (mixes_digits || mixes_case)
}
