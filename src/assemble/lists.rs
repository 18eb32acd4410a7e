//! Chooses the entries of a list that fit a budget.

use crate::bounding::{self, Claim};
use crate::checkpoint::{Block, Entry};
use crate::forecast::meter::Meter;
use crate::ledger::weight;

/// With less room than this, an instruction is left out rather than cut.
const MIN_CUT_TOKENS: u64 = 60;

/// Takes `cost` from the budget if it is there.
pub(super) fn spend(budget: &mut u64, cost: u64) -> bool {
    budget.checked_sub(cost).map(|left| *budget = left).is_some()
}

/// The first entries that fit. One that is too long does not hold back the rest.
pub(super) fn fit(block: Block, entries: Vec<Entry>, tokens: u64, meter: &Meter) -> Vec<Entry> {
    fit_ranked(block, entries, |_| false, tokens, meter)
}

/// As [`fit`], but those that give way get only the room that the others leave.
pub(super) fn fit_ranked(
    block: Block,
    entries: Vec<Entry>,
    gives_way: impl Fn(&Entry) -> bool,
    mut tokens: u64,
    meter: &Meter,
) -> Vec<Entry> {
    let mut ranked: Vec<_> = entries.into_iter().enumerate().collect();
    ranked.sort_by_key(|(_, entry)| gives_way(entry));
    ranked.retain(|(_, entry)| spend(&mut tokens, meter.entries(block, [entry])));
    ranked.sort_by_key(|(place, _)| *place);
    ranked.into_iter().map(|(_, entry)| entry).collect()
}

/// The long texts are cut first.
pub(super) fn instructions(entries: &[&Entry], tokens: u64, meter: &Meter) -> Vec<Entry> {
    let size = |entry: &Entry| meter.entries(Block::Instructions, [entry]);
    let claims: Vec<_> =
        entries.iter().map(|entry| Claim::new(size(entry) as usize, weight(entry))).collect();
    let shares = bounding::share(usize::try_from(tokens).unwrap_or(usize::MAX), &claims);
    let fitted = entries.iter().zip(shares).filter_map(|(entry, share)| {
        let text = bounding::fit(
            entry.text(),
            share as u64,
            |text| size(&Entry::new(entry.label(), text)),
            bounding::cut,
        );
        let is_readable = text == entry.text() || share as u64 >= MIN_CUT_TOKENS && !text.is_empty();
        is_readable.then(|| Entry::new(entry.label(), text))
    });
    fitted.collect()
}
