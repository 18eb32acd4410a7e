use crate::bounding;
use crate::checkpoint::{Block, Entry};
use crate::forecast::meter::Meter;

/// The entries of one block, best first, and how many were already left out.
#[derive(Clone, Debug)]
pub(crate) struct Listing {
    entries: Vec<Entry>,
    omitted: u64,
}

impl Listing {
    pub(crate) fn new(entries: Vec<Entry>, omitted: u64) -> Self {
        Self { entries, omitted }
    }

    /// The entries that fit, and the count of all others. One that is too long does not hold back the rest.
    pub(crate) fn fit(&self, block: Block, mut budget_tokens: u64, meter: &Meter) -> (Vec<Entry>, u64) {
        let mut entries = self.entries.clone();
        entries.retain(|entry| spend(&mut budget_tokens, cost(block, entry, meter)));
        let left_out = (self.entries.len() - entries.len()) as u64;
        (entries, self.omitted.saturating_add(left_out))
    }
}

pub(super) fn cost(block: Block, entry: &Entry, meter: &Meter) -> u64 {
    meter.text(&block.render_entry(entry))
}

/// Takes `cost` from the budget if it is there.
pub(super) fn spend(budget: &mut u64, cost: u64) -> bool {
    budget.checked_sub(cost).map(|left| *budget = left).is_some()
}

/// The start of a text, on one line. Redact first.
pub(super) fn one_line(text: &str, max_bytes: usize) -> String {
    const MORE: &str = " ...";
    let start = &text[..text.floor_char_boundary(max_bytes.saturating_mul(4))];
    let cleaned = bounding::clean(start);
    let lines = cleaned.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut line = lines.collect::<Vec<_>>().join(" ⏎ ");
    if line.len() > max_bytes || start.len() < text.len() {
        line.truncate(line.floor_char_boundary(max_bytes.saturating_sub(MORE.len())));
        // Half a word could be taken for a whole name.
        line.truncate(line.rfind(' ').filter(|&space| space > max_bytes / 2).unwrap_or(line.len()));
        line.push_str(MORE);
    }
    line
}
