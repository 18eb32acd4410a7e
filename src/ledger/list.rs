//! A list that an entry can leave in only three ways: superseded, ended, or evicted and counted.

use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Debug)]
pub(crate) struct List<T> {
    /// By the order in which they were added.
    items: BTreeMap<usize, T>,
    places: HashMap<String, usize>,
    added: usize,
    omitted: u64,
}

impl<T> List<T> {
    /// An empty list, of which earlier rounds have evicted `omitted`.
    pub(super) fn new(omitted: u64) -> Self {
        Self { items: BTreeMap::new(), places: HashMap::new(), added: 0, omitted }
    }

    pub(super) fn add(&mut self, item: T) {
        self.items.insert(self.added, item);
        self.added += 1;
    }

    /// Adds an item, in place of any with the same key.
    pub(super) fn supersede(&mut self, key: &str, item: T) {
        self.end(key);
        self.places.insert(key.to_owned(), self.added);
        self.add(item);
    }

    pub(super) fn end(&mut self, key: &str) -> Option<T> {
        self.items.remove(&self.places.remove(key)?)
    }

    /// Evicts all but the newest `most` of the items that are `chosen`.
    pub(super) fn evict(&mut self, most: usize, chosen: impl Fn(&T) -> bool) {
        let chosen = self.items.iter().rev().filter(|(_, item)| chosen(item));
        for place in chosen.skip(most).map(|(place, _)| *place).collect::<Vec<_>>() {
            self.items.remove(&place);
            self.omitted = self.omitted.saturating_add(1);
        }
    }

    pub(super) fn get(&self, key: &str) -> Option<&T> {
        self.items.get(self.places.get(key)?)
    }

    /// Oldest first.
    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.items.values()
    }

    pub(super) fn iter_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut T> {
        self.items.values_mut()
    }

    pub(crate) fn omitted(&self) -> u64 {
        self.omitted
    }
}
