//! Keeps account of the room in a checkpoint while its blocks are filled.

use std::collections::BTreeMap;

use crate::checkpoint::{Block, Checkpoint, Entry};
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

    pub(crate) fn tokens(&self, block: Block) -> u64 {
        self.blocks.get(&block).map_or(0, |filled| filled.tokens)
    }

    /// Fills `block` anew under `tokens`, but never with less room than it has. `make` gets the budget for its
    /// entries, and gives them with a count of those that are left out.
    pub(crate) fn fill(
        &mut self,
        block: Block,
        tokens: u64,
        make: impl FnOnce(u64, &Self) -> (Vec<Entry>, u64),
    ) {
        let (had, frame) = (self.tokens(block), self.meter.text(&block.frame()));
        self.left += had;
        let (entries, omitted) = make(tokens.max(had).min(self.left).saturating_sub(frame), self);
        let body = self.meter.entries(block, &entries);
        let tokens = if entries.is_empty() { 0 } else { frame + body };
        self.spend(tokens);
        self.blocks.insert(block, Filled { entries, omitted, tokens });
    }

    /// The prose, and the text of every block but this one.
    pub(crate) fn text(&self, except: Block, prose: &str) -> String {
        let others = self.blocks.iter().filter(|(block, _)| **block != except);
        let texts =
            others.flat_map(|(_, filled)| &filled.entries).flat_map(|entry| [entry.label(), entry.text()]);
        texts.chain([prose]).collect::<Vec<_>>().join("\n")
    }

    /// Writes the blocks, and gives the omitted counts by block.
    pub(crate) fn write(self, checkpoint: &mut Checkpoint) -> BTreeMap<String, u64> {
        let mut counts = BTreeMap::new();
        for (block, Filled { entries, omitted, .. }) in self.blocks {
            counts.extend((omitted > 0).then(|| (block.key().to_owned(), omitted)));
            checkpoint.set_block(block, entries, omitted);
        }
        counts
    }
}
