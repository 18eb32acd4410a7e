//! Any text can be read, judged as a reply, and written into a checkpoint that reads back.
#![no_main]

use smart_compaction_checkpoint::{Block, Checkpoint, Entry, Sections, Summary};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let sections = Sections::default();
    let summary = sections.accept(text).unwrap_or_else(|_| Summary::from_prose(&sections, text));
    let mut checkpoint = Checkpoint::read(text).unwrap_or_else(|_| Checkpoint::new(1, summary));
    for block in [Block::Pinned, Block::Commands] {
        checkpoint.set_block(block, vec![Entry::new(text.lines().next().unwrap_or_default(), text)], 0);
    }
    assert_eq!(Checkpoint::read(&checkpoint.to_string()), Ok(checkpoint));
});
