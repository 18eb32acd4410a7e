use regex::Regex;

/// Compiles a pattern that is a constant of this crate. The tests use every one.
#[allow(clippy::expect_used)]
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a constant pattern is valid")
}
