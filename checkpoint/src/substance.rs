//! Tells a summary from six headings over something else. It compares words, and knows no language.

use std::collections::{HashMap, HashSet};

use crate::{Marks, Rejection, Sections, Summary};

/// Words are compared by this many letters, so that their forms match. A shorter one says little about the subject.
const STEM_LETTERS: usize = 5;
/// A stem is a subject of the conversation where it is one of every so many.
const SUBJECT_EVERY: usize = 200;
/// A text with fewer different stems than this is too short to judge by them.
const MIN_STEMS: usize = 12;
/// A text with fewer words than this is too short to loop.
const MIN_LOOP_WORDS: usize = 60;
/// The labels of a transcript are ours, not the conversation's.
const LABELS: [&str; 5] = ["assis", "conte", "reaso", "resul", "failu"];

impl Sections {
    /// As [`accept`](Self::accept), but also rejects a reply that loops, repeats the `instructions`, is not about the
    /// `conversation`, or drops the `previous` summary. A reply is accepted or rejected whole.
    pub fn judge(
        &self,
        reply: &str,
        conversation: &str,
        instructions: &str,
        previous: Option<&Summary>,
    ) -> Result<Summary, Rejection> {
        // The marks of earlier stretches hold, whether or not the model repeats them.
        let mut marks = Marks::default();
        let previous =
            previous.map(|previous| marks.take(previous, self).bodies().join("\n")).unwrap_or_default();
        let reply = marks.take(&self.accept(reply)?, self);
        let bodies: HashSet<&str> =
            reply.bodies().iter().map(String::as_str).filter(|body| *body != "None.").collect();
        let text = bodies.iter().copied().collect::<Vec<_>>().join("\n");
        let (new, old) = (HashSet::from_iter(stems(&text)), HashSet::<_>::from_iter(stems(&previous)));

        let defect = if bodies.iter().any(|body| loops(body)) {
            "it says the same thing over and over"
        } else if repeats(&text, instructions) {
            "it only repeats the instructions"
        } else if !is_about(
            &text,
            &new,
            &[conversation, &previous].join("\n"),
            bodies.len() < 2 && reply.bodies().len() > 2,
        ) {
            "it says nothing of this conversation; use the conversation's own language, names and values"
        } else if old.len() >= MIN_STEMS
            && new.len() < old.len() / 2
            && new.intersection(&old).count() <= old.len() / 20
        {
            "it has next to nothing of the previous summary, which it replaces"
        } else {
            return Ok(marks.put(&reply, self));
        };
        Err(Rejection { defects: vec![defect.to_owned()] })
    }
}

fn loops(body: &str) -> bool {
    let words: Vec<_> = words(body).collect();
    words.len() >= MIN_LOOP_WORDS && words.windows(3).collect::<HashSet<_>>().len() * 5 < words.len()
}

fn repeats(text: &str, instructions: &str) -> bool {
    let (own, ours): (Vec<_>, Vec<_>) = (words(text).collect(), words(instructions).collect());
    let ours: HashSet<_> = ours.windows(3).collect();
    own.windows(3).filter(|run| ours.contains(run)).count() * 2 > own.len()
}

/// Any long conversation has most common words, so a reply is judged by its names and by the subjects that it takes up.
fn is_about(text: &str, own: &HashSet<String>, source: &str, says_one_thing: bool) -> bool {
    let names = text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_.".contains(letter));
    let names: Vec<_> =
        names.map(|name| name.trim_matches(['.', '_'])).filter(|name| is_name(name)).collect();
    if names.iter().take(50).any(|name| source.contains(name)) {
        return true;
    }
    let (mut counts, mut total) = (HashMap::<_, usize>::new(), 0);
    for stem in stems(source) {
        total += 1;
        if own.contains(&stem) && !LABELS.contains(&stem.as_str()) {
            *counts.entry(stem).or_default() += 1;
        }
    }
    let typed: HashSet<_> =
        source.lines().filter(|line| line.starts_with("[User]")).flat_map(stems).collect();
    let subjects =
        counts.iter().filter(|&(stem, count)| count * SUBJECT_EVERY >= total || typed.contains(stem)).count();
    match (says_one_thing, names.is_empty()) {
        // A refusal has a word or two in common with anything.
        (true, _) => subjects * 3 >= own.len().clamp(1, 9) && counts.len() * 4 > own.len().max(4),
        (false, true) => subjects > 0 && counts.len() * 8 >= own.len() || own.len().min(total) < MIN_STEMS,
        // Every file and code name in it is made up.
        (false, false) => subjects >= 3 && counts.len() * 2 >= own.len(),
    }
}

/// Such as `parse_date` or `lexer.rs`.
fn is_name(word: &str) -> bool {
    let is_file = word
        .rsplit_once('.')
        .is_some_and(|(stem, ending)| stem.len() > 2 && ending.starts_with(char::is_lowercase));
    word.contains('_') || is_file
}

/// In scripts without spaces, each character counts as a word.
fn words(text: &str) -> impl Iterator<Item = &str> {
    runs(text).flat_map(|run| run.split_inclusive(is_unspaced))
}

/// In scripts without spaces, each two characters count as one.
fn stems(text: &str) -> impl Iterator<Item = String> {
    // Hiragana spells the endings and particles between Japanese words.
    runs(text).flat_map(|run| run.split(|letter| matches!(letter, 'ぁ'..='ゟ'))).flat_map(|run| {
        let size = if run.contains(is_unspaced) { 2 } else { STEM_LETTERS };
        let letters: Vec<char> = run
            .chars()
            .flat_map(char::to_lowercase)
            .take(if size == 2 { usize::MAX } else { size })
            .collect();
        letters.windows(size).map(String::from_iter).collect::<Vec<_>>()
    })
}

fn runs(text: &str) -> impl Iterator<Item = &str> {
    let is_gap = |letter: char| letter.is_whitespace() || !letter.is_alphanumeric() && !is_unspaced(letter);
    text.split(is_gap).filter(|run| !run.is_empty())
}

/// The scripts of South and East Asia, with their vowel signs. Two of their characters say as much as a short word.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{900}'..='\u{17ff}' | '\u{3040}'..='\u{d7af}')
}
