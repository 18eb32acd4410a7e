//! Decides how much of each message a short budget keeps.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::passage::Passage;
use super::rules::{FIRM, LEANING, shape};
use super::{SMALL_TALK_BYTES, is_open};
use crate::checkpoint::{Block, Entry};
use crate::forecast::meter::Meter;

/// Just enough of a message to say what its rules belong to.
const GIST_BYTES: usize = 120;
const REMARK_BYTES: usize = 60;
/// A message up to this long was typed rather than pasted. It is not shortened to make room for chatter.
const TYPED_BYTES: usize = 480;
/// A long run may leave many messages open. This many of the latest count as the open request.
const OPEN_REQUESTS: usize = 3;
/// A word in more messages than this ties none of them to a rule.
const RARE_MESSAGES: usize = 5;
const MAX_SEQUELS: usize = 2;
/// No text takes more bytes than this for each token, so a longer one need not be measured.
const MAX_BYTES_PER_TOKEN: u64 = 64;

pub(super) fn fit(said: &[Entry], budget_tokens: u64, meter: &Meter) -> Vec<Entry> {
    let whole =
        said.iter().try_fold(budget_tokens, |room, entry| room.checked_sub(cost(entry, room, meter)?));
    if whole.is_some() {
        return said.to_vec();
    }
    let mut ration = Ration {
        said,
        passages: said.iter().map(|entry| Passage::new(entry.text())).collect(),
        chosen: vec![None; said.len()],
        room: budget_tokens,
        meter,
    };
    let requests = requests(said);
    let (rules, chatter) = ration.rank(&requests);
    let mut essential = requests.clone();
    ration.offer(&requests, 0);
    let sequels = Sequels::new(said);
    for rule in rules {
        // A rule without the words that lift it would be worse than no rule.
        let group = [sequels.of(rule, ration.passages[rule].rule()), vec![rule]].concat();
        let offered = group
            .iter()
            .copied()
            .take_while(|&index| ration.grow(index, if index == rule { 0 } else { TYPED_BYTES }));
        essential.extend(offered.collect::<Vec<_>>());
    }
    ration.offer(&essential, GIST_BYTES);
    ration.offer(&essential, TYPED_BYTES);
    // About a sixth of the budget for each request, at three bytes a token.
    ration.offer(&requests, usize::try_from(budget_tokens / 2).unwrap_or(usize::MAX));
    ration.offer(&chatter, TYPED_BYTES);

    // What is left goes evenly to those that were shortened, so the longest lose most.
    let mut growing = [essential, chatter].concat();
    let mut edge_bytes = TYPED_BYTES;
    while !growing.is_empty() {
        edge_bytes = edge_bytes.saturating_add(edge_bytes / 3);
        growing.retain(|&index| ration.is_shortened(index) && ration.grow(index, edge_bytes));
    }
    ration.chosen.into_iter().flatten().map(|(entry, _)| entry).collect()
}

/// `None` if the entry is far too long for the room.
fn cost(entry: &Entry, room: u64, meter: &Meter) -> Option<u64> {
    let may_fit = entry.text().len() as u64 / MAX_BYTES_PER_TOKEN <= room;
    may_fit.then(|| meter.text(&Block::UserWords.render_entry(entry)))
}

/// The latest open request, the first request, and the open ones just before the latest.
fn requests(said: &[Entry]) -> Vec<usize> {
    let first = said.iter().position(|entry| entry.text().len() > SMALL_TALK_BYTES).unwrap_or(0);
    let open = (0..said.len()).rev().filter(|&index| index != first && is_open(&said[index]));
    let mut requests: Vec<usize> = open.take(OPEN_REQUESTS).collect();
    requests.insert(requests.len().min(1), first);
    // What came before the first request may be one too, and costs next to nothing.
    requests.extend((first > 0 && !requests.contains(&0)).then_some(0));
    requests
}

/// Finds the later messages that take up the subject of a rule, in whatever words.
struct Sequels(HashMap<String, Vec<usize>>);

impl Sequels {
    fn new(said: &[Entry]) -> Self {
        let mut places: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, entry) in said.iter().enumerate().filter(|(_, entry)| entry.text().len() <= TYPED_BYTES) {
            stems(entry.text()).into_iter().for_each(|stem| places.entry(stem).or_default().push(index));
        }
        Self(places)
    }

    /// The latest of those that share most of its rare words.
    fn of(&self, index: usize, rule: &str) -> Vec<usize> {
        let mut shared: HashMap<usize, usize> = HashMap::new();
        let rare = stems(rule)
            .into_iter()
            .filter_map(|stem| self.0.get(&stem))
            .filter(|places| places.len() <= RARE_MESSAGES);
        rare.flatten()
            .filter(|&&later| later > index)
            .for_each(|&later| *shared.entry(later).or_default() += 1);
        let mut sequels: Vec<_> = shared.into_iter().map(|(later, count)| Reverse((count, later))).collect();
        sequels.sort_unstable();
        sequels.into_iter().take(MAX_SEQUELS).map(|Reverse((_, later))| later).collect()
    }
}

/// The starts of the longer words, so that "editing" meets "edit".
fn stems(text: &str) -> HashSet<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| word.len() >= 3);
    words.map(|word| word.chars().take(4).flat_map(char::to_lowercase).collect()).collect()
}

struct Ration<'a> {
    said: &'a [Entry],
    passages: Vec<Passage<'a>>,
    /// What is kept of each message so far, with its cost.
    chosen: Vec<Option<(Entry, u64)>>,
    room: u64,
    meter: &'a Meter,
}

impl Ration<'_> {
    /// The other messages, best first: those with a rule, and the rest. A message that a later one
    /// repeats but for its numbers comes last, and among equals the newest comes first.
    fn rank(&self, requests: &[usize]) -> (Vec<usize>, Vec<usize>) {
        let mut shapes = HashSet::new();
        let others = (0..self.said.len()).rev().filter(|index| !requests.contains(index));
        let mut ranked: Vec<_> = others
            .map(|index| {
                let is_echo = !shapes.insert(shape(self.said[index].text()));
                let weight = if self.is_rule(index) { self.passages[index].weight() } else { 0 };
                // What is left of a finished request matters less than a short remark, which may be a rule.
                let is_long = weight == 0 && self.said[index].text().len() > REMARK_BYTES;
                (is_echo, Reverse(weight), is_long, Reverse(index))
            })
            .collect();
        ranked.sort_unstable();
        ranked.into_iter().map(|(.., Reverse(index))| index).partition(|&index| self.is_rule(index))
    }

    fn is_rule(&self, index: usize) -> bool {
        self.passages[index].weight()
            >= if self.said[index].text().len() <= GIST_BYTES { LEANING } else { FIRM }
    }

    fn offer(&mut self, indices: &[usize], edge_bytes: usize) {
        for &index in indices {
            // Without a rule, nothing but the edges would be left of a message.
            let least = if self.passages[index].weight() >= FIRM { 0 } else { GIST_BYTES };
            self.grow(index, edge_bytes.max(least));
        }
    }

    fn is_shortened(&self, index: usize) -> bool {
        self.chosen[index].as_ref().is_some_and(|(entry, _)| entry.text() != self.said[index].text())
    }

    /// Keeps more of a message. False if there is no room for it.
    fn grow(&mut self, index: usize, edge_bytes: usize) -> bool {
        // Cutting a few words from a short message saves little, and may change what it means.
        let is_short = self.said[index].text().len() <= 2 * GIST_BYTES;
        let text = self.passages[index].shortened(if is_short { TYPED_BYTES } else { edge_bytes });
        let (kept_bytes, paid) =
            self.chosen[index].as_ref().map_or((0, 0), |(entry, paid)| (entry.text().len(), *paid));
        if text.len() <= kept_bytes {
            return true;
        }
        let entry = Entry::new(self.said[index].label(), text);
        let room = self.room + paid;
        let Some(cost) = cost(&entry, room, self.meter).filter(|cost| *cost <= room) else { return false };
        self.room = room - cost;
        self.chosen[index] = Some((entry, cost));
        true
    }
}
