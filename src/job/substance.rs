//! Tells a summary from six headings over nothing, by what its words have to do with the conversation.

use std::collections::{HashMap, HashSet};

use crate::checkpoint::{Sections, Summary};

/// A shorter word says little about the subject.
const MIN_WORD_BYTES: usize = 5;
/// A word is a subject of the conversation where it is one of every so many.
const SUBJECT_EVERY: usize = 200;
/// With fewer different words than this, a summary has nothing to lose.
const MIN_WORDS_TO_LOSE: usize = 12;
/// A section of fewer words than this is "None." or a pointer to the earlier one.
const MIN_SECTION_WORDS: usize = 5;

/// The summary to store, or why there is none in the reply. `source` is what the model was asked to summarise.
pub(super) fn judge(
    reply: Summary,
    previous: Option<&Summary>,
    source: &str,
    sections: &Sections,
) -> Result<Summary, String> {
    let different: HashSet<_> = reply.bodies().iter().map(|body| body.to_lowercase()).collect();
    let new = vocabulary(&reply);
    if reply.bodies().len() > 2 && different.len() == 1 && !names_a_subject(&new, source) {
        return Err("every section says the same, and nothing of the conversation".to_owned());
    }
    let Some(previous) = previous else { return Ok(reply) };
    let old = vocabulary(previous);
    if old.len() >= MIN_WORDS_TO_LOSE
        && new.len() < old.len() / 2
        && new.intersection(&old).count() <= old.len() / 20
    {
        return Err("it has next to nothing of the previous summary, which it replaces".to_owned());
    }
    // The last section says where to resume, which would now mislead.
    let last = reply.bodies().len() - 1;
    let earlier = |index: usize| {
        previous.bodies().get(index).filter(|old| index < last && words(old).count() >= MIN_WORDS_TO_LOSE)
    };
    let is_blank = |body: &str| {
        body.split_whitespace().count() < MIN_SECTION_WORDS && body.chars().count() < 8 * MIN_SECTION_WORDS
    };
    let bodies = reply.bodies().iter().enumerate().map(|(index, body)| match earlier(index) {
        Some(old) if is_blank(body) => old.clone(),
        _ => body.clone(),
    });
    Ok(Summary::new(sections, bodies.collect()))
}

fn names_a_subject(reply: &HashSet<String>, source: &str) -> bool {
    let (mut counts, mut total) = (HashMap::<_, usize>::new(), 0);
    for word in words(source) {
        total += 1;
        if reply.contains(&word) {
            *counts.entry(word).or_default() += 1;
        }
    }
    counts.into_values().any(|count| count >= 3 && count * SUBJECT_EVERY >= total)
}

fn vocabulary(summary: &Summary) -> HashSet<String> {
    summary.bodies().iter().flat_map(|body| words(body)).collect()
}

/// In scripts without spaces, each two characters count as a word.
fn words(text: &str) -> impl Iterator<Item = String> {
    let runs = text.split(|letter: char| !letter.is_alphanumeric()).filter(|run| run.len() >= MIN_WORD_BYTES);
    runs.flat_map(|run| {
        let letters: Vec<char> = run.to_lowercase().chars().collect();
        let is_unspaced = letters.iter().any(|letter| letter.len_utf8() > 2);
        letters
            .windows(if is_unspaced { 2 } else { letters.len() })
            .map(String::from_iter)
            .collect::<Vec<_>>()
    })
}
