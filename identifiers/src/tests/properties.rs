use crate::{dropped, find, names, redact};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Texts dense in the pieces that the rules look for.
fn text() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "http",
        "://",
        "git@",
        "a.io",
        "/",
        ":",
        "::",
        "@",
        ".",
        "-",
        "_",
        "=",
        "?",
        "&",
        " ",
        "\n",
        "\\n",
        "\\",
        "\"",
        "'",
        "(",
        ")",
        "[",
        "]",
        ",",
        "é",
        "東",
        "10.0.0.1",
        "fe80",
        "4f2a9c1",
        "fooBar",
        "main.rs",
        "password",
        "TOKEN",
        "key",
        "--",
        "sk-",
        "AKIA",
        "Bearer ",
        "Authorization: ",
        "curl -u ",
        "q7Zp2Lm9Xc4Vb8Nw",
        "[REDACTED]",
        "-----BEGIN PRIVATE KEY-----",
    ];
    prop::collection::vec(prop::sample::select(PIECES), 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn identifiers_are_in_order_and_apart(text in text()) {
        let mut end = 0;
        for found in find(&text) {
            prop_assert!(end <= found.range().start);
            prop_assert_eq!(&text[found.range()], found.text());
            end = found.range().end;
        }
    }

    #[test]
    fn a_text_drops_nothing_of_its_own(text in text()) {
        prop_assert!(dropped(find(&text).chain(names(&text)).map(|found| found.text()), &text).is_empty());
    }

    #[test]
    fn redaction_is_marked_counted_and_idempotent(text in text()) {
        let once = redact(&text);
        prop_assert_eq!(once.count() == 0, once.text() == text);
        prop_assert!(once.text().matches("[REDACTED]").count() >= once.count());
        prop_assert_eq!(redact(once.text()).into_text(), once.text());
    }
}
