//! Decides how much of each of the user's messages a short budget keeps. What may still bind goes last.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::checkpoint::{Block, Entry};
use crate::forecast::meter::Meter;
use crate::identifiers::Passage;
use crate::ledger::{SMALL_TALK_BYTES, Word};

/// Just enough of a message to say what its rules belong to.
const GIST_BYTES: usize = 120;
/// A message up to this long was typed rather than pasted. It is not shortened to make room for chatter.
const TYPED_BYTES: usize = 480;
/// A long run may leave many messages open. This many of the latest count as the open request.
const OPEN_REQUESTS: usize = 3;
/// A word in more messages than this ties none of them to a rule.
const RARE_MESSAGES: usize = 5;
/// No text takes more bytes than this for each token, so a longer one need not be measured.
const MAX_BYTES_PER_TOKEN: u64 = 64;
/// The newest messages rank this much higher, less and less down to the tenth newest.
const RECENCY_SCORE: i32 = 200;

/// The entries that fit, oldest first, with a date wherever the day changes.
pub(super) fn fit(said: &[&Word], tokens: u64, meter: &Meter) -> Vec<Entry> {
    let mut room = tokens;
    loop {
        let mut last_date = None;
        let entries: Vec<Entry> = (said.iter().zip(choose(said, room, meter)))
            .filter_map(|(word, text)| {
                let text = text?;
                Some(word.entry(
                    &text,
                    std::mem::replace(&mut last_date, word.date.as_ref()) != word.date.as_ref(),
                ))
            })
            .collect();
        let cost = meter.entries(Block::UserWords, &entries);
        if cost <= tokens {
            return entries;
        }
        // The dates took the rest.
        room = room.saturating_sub((cost - tokens).max(tokens - room));
    }
}

/// What is kept of each message.
fn choose(said: &[&Word], tokens: u64, meter: &Meter) -> Vec<Option<String>> {
    if said
        .iter()
        .try_fold(tokens, |room, word| room.checked_sub(cost(word, &word.text, room, meter)?))
        .is_some()
    {
        return said.iter().map(|word| Some(word.text.clone())).collect();
    }
    let passages = said.iter().map(|word| Passage::new(&word.text, word.binds)).collect();
    let mut ration = Ration { said, passages, chosen: vec![None; said.len()], room: tokens, meter };
    let requests = requests(said);
    let (bound, rules, chatter) = ration.rank(&requests);
    ration.offer(&requests, 0);
    // Nobody has said which sentence of such a message binds, so all of it comes before any guess.
    [0, TYPED_BYTES, 2 * TYPED_BYTES].into_iter().for_each(|bytes| ration.offer(&bound, bytes));
    let mut essential = [&requests[..], &bound].concat();
    let sequels = Sequels::new(said);
    for rule in bound.into_iter().chain(rules) {
        // A rule without the words that lift it would be worse than no rule.
        let sequel = sequels
            .of(rule, ration.passages[rule].rule())
            .filter(|&(shared, later)| shared > 1 || ration.passages[later].score() > 0);
        if sequel.is_none_or(|(_, later)| ration.grow(later, TYPED_BYTES)) && ration.grow(rule, 0) {
            essential.push(rule);
        }
    }
    ration.offer(&essential, TYPED_BYTES);
    // About a sixth of the budget for each request, at three bytes a token.
    ration.offer(&requests, usize::try_from(tokens / 2).unwrap_or(usize::MAX));
    ration.offer(&chatter, TYPED_BYTES);

    // What is left goes evenly to those that were shortened, so the longest lose most.
    let mut growing = [essential, chatter].concat();
    let mut edge_bytes = TYPED_BYTES;
    while !growing.is_empty() {
        edge_bytes = edge_bytes.saturating_add(edge_bytes / 3);
        growing.retain(|&index| ration.is_shortened(index) && ration.grow(index, edge_bytes));
    }
    ration.chosen.into_iter().map(|chosen| Some(chosen?.0)).collect()
}

/// `None` if the text is far too long for the room.
fn cost(word: &Word, text: &str, room: u64, meter: &Meter) -> Option<u64> {
    let may_fit = text.len() as u64 / MAX_BYTES_PER_TOKEN <= room;
    may_fit.then(|| meter.entries(Block::UserWords, [&word.entry(text, false)]))
}

/// The latest open request, the first request, and the open ones just before the latest.
fn requests(said: &[&Word]) -> Vec<usize> {
    let first = said.iter().position(|word| word.text.len() > SMALL_TALK_BYTES).unwrap_or(0);
    let open = (0..said.len()).rev().filter(|&index| index != first && said[index].is_open);
    let mut requests: Vec<usize> = open.take(OPEN_REQUESTS).collect();
    requests.insert(requests.len().min(1), first);
    // What came before the first request may be one too, and costs next to nothing.
    requests.extend((first > 0 && !requests.contains(&0)).then_some(0));
    requests
}

/// Finds the later message that takes up the subject of a rule, in whatever words.
struct Sequels(HashMap<String, Vec<usize>>);

impl Sequels {
    fn new(said: &[&Word]) -> Self {
        let mut places: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, word) in said.iter().enumerate().filter(|(_, word)| word.text.len() <= TYPED_BYTES) {
            stems(&word.text).into_iter().for_each(|stem| places.entry(stem).or_default().push(index));
        }
        Self(places)
    }

    /// The latest of those that share most of its rare words: how many, and its index.
    fn of(&self, index: usize, rule: &str) -> Option<(usize, usize)> {
        let mut shared: HashMap<usize, usize> = HashMap::new();
        let rare = stems(rule)
            .into_iter()
            .filter_map(|stem| self.0.get(&stem))
            .filter(|places| places.len() <= RARE_MESSAGES);
        rare.flatten()
            .filter(|&&later| later > index)
            .for_each(|&later| *shared.entry(later).or_default() += 1);
        shared.into_iter().map(|(later, count)| (count, later)).max()
    }
}

/// The starts of the longer words, so that "editing" meets "edit".
fn stems(text: &str) -> HashSet<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| word.len() >= 3);
    words.map(|word| word.chars().take(4).flat_map(char::to_lowercase).collect()).collect()
}

struct Ration<'a> {
    said: &'a [&'a Word],
    passages: Vec<Passage<'a>>,
    /// What is kept of each message so far, with its cost.
    chosen: Vec<Option<(String, u64)>>,
    room: u64,
    meter: &'a Meter,
}

impl Ration<'_> {
    /// The other messages, best first: those that a summariser pointed at, those that read as rules, and the rest.
    /// One that a later message repeats but for its numbers comes last.
    fn rank(&self, requests: &[usize]) -> (Vec<usize>, Vec<usize>, Vec<usize>) {
        let mut shapes = HashSet::new();
        let others = (0..self.said.len()).rev().filter(|index| !requests.contains(index));
        let mut ranked: Vec<_> = (0..)
            .zip(others)
            .map(|(age, index)| {
                let is_echo = !shapes.insert(self.passages[index].shape());
                let score = self.passages[index].score() + (RECENCY_SCORE - age * RECENCY_SCORE / 10).max(0);
                (is_echo, Reverse(score), Reverse(index))
            })
            .collect();
        ranked.sort_unstable();
        let (bound, rest): (Vec<_>, Vec<_>) =
            ranked.into_iter().partition(|(.., index)| self.said[index.0].binds);
        let (rules, chatter): (Vec<_>, Vec<_>) =
            rest.into_iter().partition(|(is_echo, _, index)| !is_echo && self.passages[index.0].score() > 0);
        [bound, rules, chatter].map(|ranked| ranked.into_iter().map(|(.., index)| index.0).collect()).into()
    }

    fn offer(&mut self, indices: &[usize], edge_bytes: usize) {
        for &index in indices {
            self.grow(index, edge_bytes);
        }
    }

    fn is_shortened(&self, index: usize) -> bool {
        self.chosen[index].as_ref().is_some_and(|(text, _)| *text != self.said[index].text)
    }

    /// Keeps more of a message. False if there is no room for it.
    fn grow(&mut self, index: usize, edge_bytes: usize) -> bool {
        let (word, passage) = (self.said[index], &self.passages[index]);
        // Cutting a few words from a short message saves little, and may change what it means.
        let least = if word.text.len() <= 2 * GIST_BYTES { TYPED_BYTES } else { GIST_BYTES };
        let text = passage.shortened(edge_bytes.max(least));
        let (kept_bytes, paid) =
            self.chosen[index].as_ref().map_or((0, 0), |(text, paid)| (text.len(), *paid));
        if text.len() <= kept_bytes {
            return true;
        }
        let room = self.room + paid;
        let Some(cost) = cost(word, &text, room, self.meter).filter(|cost| *cost <= room) else {
            return false;
        };
        (self.room, self.chosen[index]) = (room - cost, Some((text.into_owned(), cost)));
        true
    }
}
