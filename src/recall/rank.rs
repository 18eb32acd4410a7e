//! Ranks passages by BM25, with some credit for the terms in the text around them.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use super::source::{Archive, Author, Source, topic};
use crate::matching::{Hit, Query, Terms};

/// A passage holds the hits within this distance of its first.
const SPAN_BYTES: usize = 360;
/// Terms this near, in this or another message, are a passage's surroundings: a question, or the call of a result.
const NEAR_BYTES: usize = 700;
const NEAR_WEIGHT: f32 = 0.3;
const PREFIX_WEIGHT: f32 = 0.35;
const PAIR_WEIGHT: f32 = 0.5;
/// A text up to this size gets this share of what its neighbour's score is above its own.
const SHORT_BYTES: usize = 500;
const NEIGHBOUR_WEIGHT: f32 = 0.7;
/// Each better passage of the same text lowers a score by this factor, up to this many times.
const SAME_TEXT_FACTOR: f32 = 0.8;
const SAME_TEXT_TIMES: usize = 4;
/// For a passage whose terms a later one has too, and for one that was rewound.
const OUTDATED_FACTOR: f32 = 0.85;
const REWOUND_FACTOR: f32 = 0.7;
/// BM25's `k1` and `b`.
const SATURATION: f32 = 0.9;
const LENGTH_WEIGHT: f32 = 0.4;

pub(super) struct Passage {
    pub(super) source: usize,
    /// Empty where the passage is the text's start or end, and was chosen for the terms around the text.
    pub(super) range: Range<usize>,
    terms: Terms,
    score: f32,
}

/// Where a term stands in the whole history.
struct Placed {
    hit: Hit,
    source: usize,
    offset: usize,
}

pub(super) struct Ranking {
    /// By term: how rare it is.
    weights: Vec<f32>,
    usual_bytes: f32,
}

impl Ranking {
    /// The `most` best passages of all sources, best first. They may overlap.
    pub(super) fn of(archive: &Archive<'_>, query: &mut Query, most: usize) -> (Self, Vec<Passage>) {
        let sources = &archive.sources[..];
        let (mut hits, mut offset, mut spans) = (Vec::new(), 0, 0);
        let mut holding = vec![(0_usize, usize::MAX); query.terms()];
        for (source, Source { text, .. }) in sources.iter().enumerate() {
            for hit in query.hits(text) {
                let ((count, last), span) = (&mut holding[hit.term], spans + hit.start / SPAN_BYTES);
                *count += usize::from(std::mem::replace(last, span) != span);
                hits.push(Placed { hit, source, offset: offset + hit.start });
            }
            (offset, spans) = (offset + text.len(), spans + text.len().div_ceil(SPAN_BYTES));
        }
        let weight = |(term, &(count, _)): (usize, &(usize, usize))| {
            let rarity = (1.0 + (spans.saturating_sub(count) as f32 + 0.5) / (count as f32 + 0.5)).ln();
            if query.is_pair(term) { rarity * PAIR_WEIGHT } else { rarity }
        };
        let ranking = Self {
            weights: holding.iter().enumerate().map(weight).collect(),
            usual_bytes: offset as f32 / spans.max(1) as f32,
        };
        let topics = topics(sources, query);
        let mut passages = ranking.passages(&hits, |source| (topics[source], sources[source].text.len()));
        prefer_later(sources, &mut passages);
        ranking.add_outcomes(sources, &topics, &mut passages);
        // Two sorted runs, which a stable sort merges.
        passages.sort_by_key(|passage| passage.source);
        passages.chunk_by_mut(|a, b| a.source == b.source).for_each(spread);
        credit_neighbours(archive, &mut passages);
        for passage in &mut passages {
            let source = &sources[passage.source];
            let is_rewound = archive.view.messages()[source.message].is_rewound();
            passage.score *= trust(source) * if is_rewound { REWOUND_FACTOR } else { 1.0 };
        }
        if passages.len() > most {
            passages.select_nth_unstable_by_key(most, place);
            passages.truncate(most);
        }
        passages.sort_unstable_by_key(place);
        (ranking, passages)
    }

    /// A result seldom repeats the words of its call. A command that runs something ends with its verdict, and
    /// any other result starts with what it is.
    fn add_outcomes(&self, sources: &[Source<'_>], topics: &[Terms], passages: &mut Vec<Passage>) {
        for (at, (source, &terms)) in sources.iter().zip(topics).enumerate() {
            if terms != 0 && source.is_result() && !source.is_receipt() {
                let command = source.call.and_then(|call| call.command.as_ref());
                let place =
                    if command.is_some_and(|command| !command.only_looks) { source.text.len() } else { 0 };
                let score = self.weight_of(terms);
                passages.push(Passage { source: at, range: place..place, terms, score });
            }
        }
    }

    fn weight_of(&self, terms: Terms) -> f32 {
        bits(terms).map(|term| self.weights[term]).sum()
    }

    /// The best passage that starts in `text`, which is a source as it is shown.
    pub(super) fn best(&self, text: &str, within: Range<usize>, query: &mut Query) -> Option<Range<usize>> {
        let hits = query.hits(text).into_iter().filter(|hit| within.contains(&hit.start));
        let hits: Vec<_> = hits.map(|hit| Placed { hit, source: 0, offset: hit.start }).collect();
        let passages = self.passages(&hits, |_| (0, text.len()));
        passages.into_iter().rev().max_by(|a, b| a.score.total_cmp(&b.score)).map(|passage| passage.range)
    }

    fn passages(&self, hits: &[Placed], describe: impl Fn(usize) -> (Terms, usize)) -> Vec<Passage> {
        let (mut passages, mut counts) = (Vec::<Passage>::new(), vec![0.0; self.weights.len()]);
        let (mut near, mut near_from, mut near_to) = (vec![0_u32; self.weights.len()], 0, 0);
        let mut last_end = 0;
        for (index, first) in hits.iter().enumerate() {
            let is_inside =
                |next: &&Placed| next.source == first.source && next.offset < first.offset + SPAN_BYTES;
            // A passage that reaches no further than the one before it holds nothing new.
            let end = last_end.max(index) + hits[last_end.max(index)..].iter().take_while(is_inside).count();
            if std::mem::replace(&mut last_end, end) == end {
                continue;
            }
            while let Some(next) =
                hits.get(near_to).filter(|next| next.offset < first.offset + SPAN_BYTES + NEAR_BYTES)
            {
                (near[next.hit.term], near_to) = (near[next.hit.term] + 1, near_to + 1);
            }
            while let Some(old) = hits.get(near_from).filter(|old| old.offset + NEAR_BYTES < first.offset) {
                (near[old.hit.term], near_from) = (near[old.hit.term] - 1, near_from + 1);
            }
            let (mut held, mut range) = (0_u64, first.hit.start..first.hit.end);
            for Placed { hit, .. } in &hits[index..end] {
                counts[hit.term] += if hit.is_whole { 1.0 } else { PREFIX_WEIGHT };
                (held, range.end) = (held | 1 << hit.term, range.end.max(hit.end));
            }
            let (topic, bytes) = describe(first.source);
            let length =
                1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * bytes.min(SPAN_BYTES) as f32 / self.usual_bytes;
            let around = (0..near.len()).filter(|&term| near[term] > 0 && (held | topic) >> term & 1 == 0);
            let mut score = around.map(|term| self.weights[term] * NEAR_WEIGHT).sum::<f32>();
            score += self.weight_of(topic & !held);
            for term in bits(held) {
                let count = std::mem::take(&mut counts[term]);
                score += self.weights[term] * count * (SATURATION + 1.0) / (count + SATURATION * length);
            }
            passages.push(Passage { source: first.source, range, terms: held | topic, score });
        }
        passages
    }
}

fn bits(terms: Terms) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(terms), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

/// By source: the terms in its call's topic.
fn topics(sources: &[Source<'_>], query: &mut Query) -> Vec<Terms> {
    let mut terms = |call| {
        query.hits(&topic(call)).iter().filter(|hit| hit.is_whole).fold(0, |terms, hit| terms | 1 << hit.term)
    };
    let steps = sources.chunk_by(Source::is_beside);
    steps.flat_map(|step| std::iter::repeat_n(step[0].call.map_or(0, &mut terms), step.len())).collect()
}

/// Of two passages with the same terms and the same kind of author, the later may correct the earlier.
fn prefer_later(sources: &[Source<'_>], in_order: &mut [Passage]) {
    let mut later = HashSet::new();
    for passages in in_order.chunk_by_mut(|a, b| a.source == b.source).rev() {
        let author = sources[passages[0].source].author;
        let outdated = passages.iter_mut().filter(|passage| later.contains(&(author, passage.terms)));
        outdated.for_each(|passage| passage.score *= OUTDATED_FACTOR);
        later.extend(passages.iter().map(|passage| (author, passage.terms)));
    }
}

/// Best first, and then latest first. The bits of positive floats sort as the floats do.
fn place(passage: &Passage) -> impl Ord + use<> {
    (Reverse((passage.score.to_bits(), passage.source)), passage.range.start)
}

/// Keeps one long text from filling the answer.
fn spread(of_one_text: &mut [Passage]) {
    of_one_text.sort_unstable_by_key(place);
    let mut better: Vec<Range<usize>> = Vec::new();
    for Passage { range, score, .. } in of_one_text {
        *score *= SAME_TEXT_FACTOR.powi(better.len() as i32);
        if better.len() < SAME_TEXT_TIMES
            && better.iter().all(|old| old.end <= range.start || range.end <= old.start)
        {
            better.push(range.clone());
        }
    }
}

/// An answer seldom repeats the words of its question, nor a result those of its call. So a short one shares in the
/// score of the turn before or after it, of its call, or of the result that it remarks on.
fn credit_neighbours(archive: &Archive<'_>, passages: &mut Vec<Passage>) {
    let sources = &archive.sources;
    let mut best = vec![0.0_f32; sources.len()];
    passages.iter().for_each(|passage| best[passage.source] = best[passage.source].max(passage.score));
    let said: Vec<usize> = (0..sources.len())
        .filter(|&at| matches!(sources[at].author, Author::User | Author::Assistant))
        .collect();
    let voice = |at: usize| (sources[at].author, archive.view.messages()[sources[at].message].speaker());
    let turns = said.windows(2).filter(|pair| voice(pair[0]) != voice(pair[1]));
    let results = (1..sources.len()).filter(|&at| {
        sources[at].is_result() && !sources[at].is_receipt() && sources[at].is_beside(&sources[at - 1])
    });
    let remarks = (1..sources.len())
        .filter(|&at| sources[at].author == Author::Assistant && sources[at - 1].is_result());
    let pairs = turns
        .flat_map(|pair| [(pair[0], pair[1]), (pair[1], pair[0])])
        .chain(results.chain(remarks).map(|at| (at, at - 1)));
    for (source, neighbour) in pairs {
        let (bytes, lead) = (sources[source].text.len(), best[neighbour] - best[source]);
        if lead > 0.0 && bytes <= SHORT_BYTES {
            passages.push(Passage {
                source,
                range: 0..0,
                terms: 0,
                score: best[source] + lead * NEIGHBOUR_WEIGHT,
            });
        }
    }
}

/// What was said outranks what was only thought, replaced or repeated.
fn trust(source: &Source<'_>) -> f32 {
    match source.author {
        Author::User => 1.3,
        Author::Assistant => 1.25,
        _ if source.is_receipt() || source.is_in_heading() => 0.8,
        Author::Reasoning | Author::OldText | Author::Context => 0.85,
        _ => 1.0,
    }
}
