//! Any text is a log or an error, and every view of a log can be walked and written.
#![no_main]

use smart_compaction_transcript::{Log, openai_chat};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(log) = Log::read(text) else { return };
    for round in log.rounds() {
        assert_eq!(round.view().messages().len(), round.indices().len());
    }
    for view in [log.view(), log.whole()] {
        assert!(view.messages().iter().flat_map(|message| message.typed()).all(|typed| !typed.is_empty()));
        std::hint::black_box(openai_chat::write(&view));
    }
});
