//! Identifiers that must outlive a summary which drops them.

use std::collections::HashSet;

use super::lists::spend;
use crate::checkpoint::{Block, Checkpoint, Entry};
use crate::forecast::meter::Meter;
use crate::identifiers;
use crate::ledger::Ledger;
use crate::render::clip::Clipper;

const MAX_ENTRIES: usize = 200;
/// For how many rounds an identifier is kept that only a summary vouches for.
const SUMMARY_ROUNDS: u32 = 2;
const SUMMARY_LABEL: &str = "from the summary of round ";

#[derive(Clone, Debug, Default)]
pub(super) struct Retained {
    /// What the user gave, oldest first.
    given: Vec<String>,
    /// How many of them are from the first request.
    first: usize,
    /// What earlier summaries held, with the last round that did.
    summarised: Vec<(String, u32)>,
    omitted: u64,
}

impl Retained {
    pub(super) fn gather(ledger: &Ledger, previous: Option<&Checkpoint>, clipper: Clipper<'_>) -> Self {
        let entries = |block| previous.map_or(&[][..], |previous| previous.entries(block)).iter();
        let round_of = |entry: &Entry| entry.label().strip_prefix(SUMMARY_LABEL)?.parse::<u32>().ok();
        let mut seen = HashSet::new();
        let mut new_in = |text: &str| -> Vec<String> {
            // Most texts hold none, and need not be redacted.
            if identifiers::find(text).next().is_none() {
                return Vec::new();
            }
            let text = clipper.whole(text);
            identifiers::find(&text)
                .map(|found| found.text().to_owned())
                .filter(|id| seen.insert(id.clone()))
                .collect()
        };

        let mut words = ledger.words.iter().map(|word| word.text.as_str());
        let mut given = words.next().map(&mut new_in).unwrap_or_default();
        let first = given.len();
        let listed = entries(Block::Identifiers).filter(|entry| round_of(entry).is_none());
        given.extend(listed.chain(ledger.pinned.iter()).map(Entry::text).chain(words).flat_map(&mut new_in));

        let Some(previous) = previous else { return Self { given, first, ..Self::default() } };
        let prose = previous.summary().bodies().iter().map(|body| (body.as_str(), previous.round()));
        let older = entries(Block::Identifiers).filter_map(|entry| Some((entry.text(), round_of(entry)?)));
        let summarised = (prose.chain(older))
            .filter(|&(_, round)| previous.round().saturating_sub(round) < SUMMARY_ROUNDS)
            .flat_map(|(text, round)| new_in(text).into_iter().map(move |id| (id, round)))
            .collect();
        Self { given, first, summarised, omitted: previous.omitted(Block::Identifiers) }
    }

    /// Those that `summary` dropped. One of the user's is also listed when `words` does not hold it, since the next
    /// round could not otherwise tell it from a model's invention.
    pub(super) fn fit(
        &self,
        summary: &str,
        words: &[Entry],
        mut budget_tokens: u64,
        meter: &Meter,
    ) -> (Vec<Entry>, u64) {
        let all = || self.given.iter().chain(self.summarised.iter().map(|(id, _)| id)).map(String::as_str);
        let dropped_by = |text: &str| identifiers::dropped(all(), text).into_iter().collect::<HashSet<_>>();
        let not_in_summary = dropped_by(summary);
        let not_in_words = dropped_by(&words.iter().map(Entry::text).collect::<Vec<_>>().join("\n"));

        // The first request's, then the oldest and the newest by turns: the middle gives way.
        let count = self.given.len();
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_by_key(|&index| index.checked_sub(self.first).map(|later| later.min(count - 1 - index)));
        let given = (order.into_iter().map(|index| (index, self.given[index].as_str())))
            .filter(|(_, id)| not_in_summary.contains(id) || not_in_words.contains(id))
            .map(|(index, id)| (index, Entry::new("", id)));
        let summarised = (self.summarised.iter().filter(|(id, _)| not_in_summary.contains(id.as_str())))
            .map(|(id, round)| (count, Entry::new(format!("{SUMMARY_LABEL}{round}"), id.as_str())));

        let (mut entries, mut omitted) = (Vec::new(), self.omitted);
        for (index, entry) in given.chain(summarised) {
            if entries.len() < MAX_ENTRIES
                && spend(&mut budget_tokens, meter.entries(Block::Identifiers, [&entry]))
            {
                entries.push((index, entry));
            } else if not_in_summary.contains(entry.text()) && not_in_words.contains(entry.text()) {
                omitted = omitted.saturating_add(1);
            }
        }
        entries.sort_by_key(|&(index, _)| index);
        (entries.into_iter().map(|(_, entry)| entry).collect(), omitted)
    }
}
