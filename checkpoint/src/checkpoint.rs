use std::collections::BTreeMap;
use std::fmt;

use crate::{Block, Entry, Header, Summary};

pub(crate) const VERSION: u64 = 1;
pub(crate) const OPENING: &str = "<context-checkpoint v";
pub(crate) const CLOSING: &str = "</context-checkpoint>";

/// After a block's key in the first line, it counts the entries of a block that has none left.
pub(crate) const OMITTED: &str = "_omitted";

pub(crate) const LEAD_IN: &str =
    "This record replaces the earlier conversation. Carry on from it without redoing finished work.";

/// A summary and the facts appended to it. [`Display`](fmt::Display) writes it, and
/// [`Checkpoint::read`] reads it back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    round: u32,
    header: Header,
    summary: Summary,
    blocks: BTreeMap<Block, (Vec<Entry>, u64)>,
}

impl Checkpoint {
    /// A checkpoint with no blocks. The first compaction of a conversation is round 1.
    pub fn new(round: u32, summary: Summary) -> Self {
        Self { round, header: Header::default(), summary, blocks: BTreeMap::new() }
    }

    /// Replaces a block. `omitted` counts the entries that a budget forced out. A block with no
    /// entries is not written, and has its count in the first line.
    pub fn set_block(&mut self, block: Block, entries: Vec<Entry>, omitted: u64) {
        if entries.is_empty() && omitted == 0 {
            self.blocks.remove(&block);
        } else {
            self.blocks.insert(block, (entries, omitted));
        }
    }

    /// How many compactions the conversation has had, this one included.
    pub fn round(&self) -> u32 {
        self.round
    }

    /// The prose.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The entries of a block, in order.
    pub fn entries(&self, block: Block) -> &[Entry] {
        self.blocks.get(&block).map_or(&[], |(entries, _)| entries)
    }

    /// How many entries a budget forced out of a block.
    pub fn omitted(&self, block: Block) -> u64 {
        self.blocks.get(&block).map_or(0, |(_, omitted)| *omitted)
    }

    /// The numbers in the first line.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The numbers in the first line, to set them.
    pub fn header_mut(&mut self) -> &mut Header {
        &mut self.header
    }

    /// A number from the first line, by its key.
    pub fn number(&self, key: &str) -> Option<u64> {
        self.header.numbers.get(key).copied()
    }
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let blocks = Block::ALL.iter().filter_map(|block| self.blocks.get_key_value(block));
        let (empty, written): (Vec<_>, Vec<_>) = blocks.partition(|(_, (entries, _))| entries.is_empty());
        let counts: String =
            empty.iter().map(|(block, (_, count))| format!(" {}{OMITTED}={count}", block.key())).collect();
        writeln!(out, "{OPENING}{VERSION} round={}{}{counts}>", self.round, self.header)?;
        writeln!(out, "{LEAD_IN}\n\n{}", self.summary)?;
        for (block, (entries, omitted)) in written {
            out.write_str(&block.render(entries, *omitted))?;
        }
        out.write_str(CLOSING)
    }
}
