//! What is found stands in the text, and redaction leaves a text without secrets alone.
#![no_main]

use smart_compaction_identifiers::{KnownSecrets, find, names, redact};

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert!(find(text).chain(names(text)).all(|found| text.get(found.range()) == Some(found.text())));
    let redacted = redact(text);
    assert!(redacted.count() > 0 || redacted.text() == text);
    assert!(KnownSecrets::of([text]).redact(text).count() >= redacted.count());
    // Redaction follows a chain of secrets for four links.
    assert!(redacted.count() >= 4 || redact(redacted.text()).text() == redacted.text());
});
