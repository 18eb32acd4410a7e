//! Terminal clean-up and cuts never lengthen a text, and never pass their budget.
#![no_main]

use smart_compaction_bounding::{clean, cut, excerpt};

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert!(clean(text).len() <= text.len());
    for max_bytes in [text.len() / 9, text.len() / 2, text.len()] {
        assert!(cut(text, max_bytes).len() <= max_bytes);
        assert!(excerpt(text, max_bytes).len() <= max_bytes);
    }
});
