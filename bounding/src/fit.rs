use std::borrow::Cow;

/// The first cut allows this many bytes for each token, which is more than most text takes.
const BYTES_PER_TOKEN: u64 = 6;
/// Each further cut aims a little below the budget, so that few are needed.
const AIM_PERCENT: u128 = 97;

/// Shortens a text until `measure` gives at most `max_tokens` for it.
///
/// `shorten` takes the text and a budget in bytes: pass [`excerpt`](crate::excerpt) for a program's output,
/// [`cut_lines`](crate::cut_lines) for a file, or [`cut`](crate::cut). The result is empty where nothing fits.
///
/// ```
/// use smart_compaction_bounding::{cut_lines, fit};
///
/// let words = |text: &str| text.split_whitespace().count() as u64;
/// let file = "let total = 1;\n".repeat(500);
/// assert!(words(&fit(&file, 100, words, cut_lines)) <= 100);
/// assert_eq!(fit(&file, 2_000, words, cut_lines), file);
/// ```
pub fn fit<'t>(
    text: &'t str,
    max_tokens: u64,
    measure: impl Fn(&str) -> u64,
    shorten: impl Fn(&'t str, usize) -> Cow<'t, str>,
) -> Cow<'t, str> {
    let first_cut = usize::try_from(max_tokens.saturating_mul(BYTES_PER_TOKEN)).unwrap_or(usize::MAX);
    let mut max_bytes = text.len();
    while max_bytes > 0 {
        let short = shorten(text, max_bytes);
        let tokens = measure(&short);
        if tokens <= max_tokens {
            return short;
        }
        let bytes = short.len().min(max_bytes) as u128;
        let scaled = bytes * u128::from(max_tokens) * AIM_PERCENT / (u128::from(tokens) * 100);
        let scaled = usize::try_from(scaled).unwrap_or(0);
        max_bytes =
            if max_bytes == text.len() && max_bytes > first_cut { first_cut.max(scaled) } else { scaled };
    }
    Cow::Borrowed("")
}
