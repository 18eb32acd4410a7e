//! Writes the best passages, each text once.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::rank::Ranking;
use super::source::Archive;
use crate::matching::Query;

const MAX_PASSAGES: usize = 30;
/// How many passages are looked at to find different ones.
const MAX_TRIED: usize = 400;
/// A passage is widened to about this size, more of it after its hits than before.
const SHOWN_BYTES: usize = 340;
/// The best passage gets this much more, the second half of it, and so on: an answer often follows its heading.
const BEST_EXTRA_BYTES: usize = 400;
const LEAST_CONTEXT_BYTES: usize = 120;
/// A passage is a repeat when this much of it has been shown.
const REPEAT_PERCENT: usize = 70;
/// Repeats are found by runs of this many words.
const RUN_WORDS: usize = 4;
const FOOTER: &str = "More passages match. Narrow the query, or open a message by its number.\n";

pub(super) fn passages(archive: &Archive<'_>, mut query: Query, max_bytes: usize) -> String {
    let (ranking, passages) = Ranking::of(archive, &mut query, MAX_TRIED + 1);
    let mut sources: HashMap<usize, (String, Vec<Range<usize>>)> = HashMap::new();
    let (mut answer, mut runs, mut count) = (String::new(), HashSet::new(), 0);
    for (tried, passage) in passages.into_iter().enumerate() {
        let source = &archive.sources[passage.source];
        let (text, shown) =
            sources.entry(passage.source).or_insert_with(|| (archive.shown(source), Vec::new()));
        // Cleaning and redaction move the text by at most what they change in it, and may remove the match.
        let moved = source.text.len().abs_diff(text.len());
        let near = passage.range.start.saturating_sub(moved)..passage.range.end + moved;
        let range = match passage.range {
            range if *text == source.text => Some(range),
            Range { start: 0, end: 0 } => Some(0..0),
            range if range.is_empty() => Some(text.len()..text.len()),
            _ => ranking.best(text, near, &mut query),
        };
        if let Some(range) = range.and_then(|range| unseen(range, shown)) {
            let wide = widen(text, &range, shown, SHOWN_BYTES + BEST_EXTRA_BYTES / (count + 1));
            let entry = archive.entry(source, &text[wide.clone()]);
            if !text[wide.clone()].trim().is_empty() && !is_repeat(&text[wide.clone()], &mut runs) {
                if answer.len() + entry.len() + FOOTER.len() > max_bytes || count == MAX_PASSAGES {
                    // With too little room for any context, begin at the match.
                    let start = if range.is_empty() { wide.start } else { range.start };
                    return if count == 0 {
                        archive.entry(source, &text[start..wide.end])
                    } else {
                        answer + FOOTER
                    };
                }
                (answer, count) = (answer + &entry, count + 1);
            }
            shown.push(wide);
        }
        if tried == MAX_TRIED && count > 0 {
            return answer + FOOTER;
        } else if tried == MAX_TRIED {
            break;
        }
    }
    if count == 0 { "No earlier message matches. Try fewer or other words.\n".to_owned() } else { answer }
}

/// The first stretch of a passage that has not been shown.
fn unseen(range: Range<usize>, shown: &[Range<usize>]) -> Option<Range<usize>> {
    if range.is_empty() {
        return shown.iter().all(|old| range.start < old.start || old.end < range.start).then_some(range);
    }
    let mut start = range.start;
    while let Some(old) = shown.iter().find(|old| old.contains(&start)) {
        start = old.end;
    }
    let end = shown.iter().map(|old| old.start).filter(|&next| next > start).fold(range.end, usize::min);
    (start < end).then_some(start..end)
}

/// The hits with their context, in whole lines or else whole words, and short of what is already shown.
fn widen(text: &str, hits: &Range<usize>, shown: &[Range<usize>], bytes: usize) -> Range<usize> {
    let floor = shown.iter().map(|old| old.end).filter(|&end| end <= hits.start).max().unwrap_or(0);
    let ceiling =
        shown.iter().map(|old| old.start).filter(|&start| start >= hits.end).min().unwrap_or(text.len());
    let context = bytes.saturating_sub(hits.len()).max(LEAST_CONTEXT_BYTES);
    let before = (context / 4).max(context.saturating_sub(ceiling - hits.end)).min(hits.start - floor);
    let start = text.ceil_char_boundary(hits.start - before);
    let end = text.floor_char_boundary((hits.end + context - before).min(ceiling));
    let (head, tail) = (&text[start..hits.start], &text[hits.end..end]);
    let skipped = head.find('\n').or_else(|| head.find(' ')).filter(|_| start > floor).map_or(0, |at| at + 1);
    let kept = tail.rfind('\n').or_else(|| tail.rfind(' ')).filter(|_| end < ceiling).unwrap_or(tail.len());
    start + skipped..hits.end + kept
}

/// A file that is read twice differs in its line numbers and in where it was cut.
fn is_repeat(passage: &str, seen: &mut HashSet<String>) -> bool {
    let lines = passage
        .lines()
        .map(|line| line.trim_start().trim_start_matches(|letter: char| letter.is_ascii_digit()));
    let words: Vec<&str> = lines
        .flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric()))
        .filter(|word| !word.is_empty())
        .collect();
    let runs: Vec<String> =
        words.windows(RUN_WORDS.min(words.len()).max(1)).map(|run| run.join(" ")).collect();
    let known = runs.iter().filter(|run| seen.contains(*run)).count();
    let is_repeat = !runs.is_empty() && known * 100 >= runs.len() * REPEAT_PERCENT;
    if !is_repeat {
        seen.extend(runs);
    }
    is_repeat
}
