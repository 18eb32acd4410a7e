//! Keeps account of the room in a checkpoint while its blocks are filled.

use std::collections::BTreeMap;

use crate::checkpoint::{Block, Checkpoint, Entry, Number};
use crate::forecast::meter::Meter;

#[derive(Default)]
struct Filled {
    entries: Vec<Entry>,
    omitted: u64,
    /// Zero for a block that is not written.
    tokens: u64,
}

pub(crate) struct Layout<'m> {
    meter: &'m Meter,
    left: u64,
    blocks: BTreeMap<Block, Filled>,
}

impl<'m> Layout<'m> {
    pub(crate) fn new(meter: &'m Meter, tokens: u64) -> Self {
        Self { meter, left: tokens, blocks: BTreeMap::new() }
    }

    pub(crate) fn left(&self) -> u64 {
        self.left
    }

    pub(crate) fn spend(&mut self, tokens: u64) {
        self.left = self.left.saturating_sub(tokens);
    }

    pub(crate) fn entries(&self, block: Block) -> &[Entry] {
        self.blocks.get(&block).map_or(&[], |filled| &filled.entries)
    }

    pub(crate) fn omitted(&self, block: Block) -> u64 {
        self.blocks.get(&block).map_or(0, |filled| filled.omitted)
    }

    /// Fills `block` anew under `tokens`, or under what is left. `make` gets the budget for its entries,
    /// and gives them with a count of those that it left out.
    pub(crate) fn fill(&mut self, block: Block, tokens: u64, make: impl FnOnce(u64) -> (Vec<Entry>, u64)) {
        self.left += self.blocks.remove(&block).map_or(0, |filled| filled.tokens);
        let frame = self.meter.text(&block.frame());
        let allowed = tokens.min(self.left);
        let (entries, omitted) = make(allowed.saturating_sub(frame));
        let body: u64 = entries.iter().map(|entry| self.meter.text(&block.render_entry(entry))).sum();
        let is_written = !entries.is_empty() || omitted > 0 && frame <= allowed;
        let tokens = if is_written { frame + body } else { 0 };
        self.spend(tokens);
        self.blocks.insert(block, Filled { entries, omitted, tokens });
    }

    /// As [`fill`](Self::fill), but never with less room than the block has.
    pub(crate) fn grow(&mut self, block: Block, tokens: u64, make: impl FnOnce(u64) -> (Vec<Entry>, u64)) {
        if self.blocks.get(&block).is_none_or(|filled| filled.tokens < tokens) {
            self.fill(block, tokens, make);
        }
    }

    /// Fills a block that is of use but promises nothing, so that what it leaves out is not counted.
    pub(crate) fn offer(&mut self, block: Block, tokens: u64, make: impl FnOnce(u64) -> Vec<Entry>) {
        self.fill(block, tokens, |tokens| (make(tokens), 0));
    }

    /// The text of every entry so far.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        self.blocks
            .values()
            .flat_map(|filled| &filled.entries)
            .flat_map(|entry| [entry.label(), entry.text()])
    }

    /// Writes the blocks, and gives the omitted counts by block.
    pub(crate) fn write(self, checkpoint: &mut Checkpoint) -> BTreeMap<String, u64> {
        let mut counts = BTreeMap::new();
        let mut unwritten = 0;
        for (block, filled) in self.blocks {
            if filled.omitted > 0 {
                counts.insert(key(block).to_owned(), filled.omitted);
            }
            match filled.tokens {
                0 => unwritten += filled.omitted,
                _ => checkpoint.set_block(block, filled.entries, filled.omitted),
            }
        }
        if unwritten > 0 {
            checkpoint.header_mut().set(Number::Omitted, unwritten);
        }
        counts
    }
}

fn key(block: Block) -> &'static str {
    match block {
        Block::Identifiers => "identifiers",
        Block::UserWords => "user_words",
        Block::Instructions => "instructions",
        Block::Actions => "actions",
        Block::ReadFiles => "read_files",
        Block::ChangedFiles => "changed_files",
        Block::Commands => "commands",
        Block::Running => "running",
        Block::Worktree => "worktree",
        _ => "notes",
    }
}
