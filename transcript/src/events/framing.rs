//! Reads how a call ended from the host's error flag and from what the host wrote around the output.

use std::cell::OnceCell;

use serde_json::Value;

use super::{Call, Outcome};
use crate::Purpose;
use crate::profile::{Place, Sign, after};

/// Hosts frame a result within this many lines and bytes of its ends.
const EDGE_LINES: usize = 5;
const EDGE_BYTES: usize = 400;

/// What the framing of one result says.
#[derive(Default)]
pub(super) struct Framing<'m> {
    pub(super) running: Option<String>,
    /// Polled work has a final status.
    pub(super) has_ended: bool,
    pub(super) refusal: Option<&'m str>,
    pub(super) approval: Option<&'m str>,
}

/// Settles the call's outcome and its changes. `flag` is the host's error flag, where that can be relied on.
pub(super) fn settle<'m>(
    call: &mut Call<'m>,
    frames: &[(Place, &str, Sign)],
    flag: Option<bool>,
) -> Framing<'m> {
    use Purpose::{Change, Command, Patch, Plan, Poll, Subagent};
    let Some(result) = call.returned() else {
        // It was interrupted, and may or may not have run.
        call.changes.iter_mut().for_each(|change| change.is_confirmed = false);
        return Framing::default();
    };
    let runs = call.command.is_some() || call.purpose == Some(Poll);
    let is = |purposes: &[Purpose]| call.purpose.is_some_and(|purpose| purposes.contains(&purpose));
    let json: Value = match result.starts_with('{') && (runs || is(&[Subagent, Change, Patch])) {
        true => serde_json::from_str(result).unwrap_or_default(),
        false => Value::Null,
    };
    let edges = Edges::of(result);
    let texts = |sign| {
        let frames = frames.iter().filter(move |(.., each)| *each == sign);
        frames.filter_map(|&(place, pattern, _)| edges.find(place, pattern))
    };
    let word = |sign| {
        let keys = frames.iter().filter(|(place, _, each)| matches!(place, Place::Key) && *each == sign);
        let values =
            keys.filter_map(|(_, key, _)| key.split('.').try_fold(&json, |value, key| value.get(key)));
        let values = values
            .filter(|value| !value.is_null() && *value != "")
            .map(|value| first_word(&value.to_string()).to_owned());
        texts(sign).map(|rest| first_word(rest).to_owned()).chain(values).next()
    };

    let is_aborted = runs && texts(Sign::Aborted).next().is_some();
    let flag = flag.filter(|_| !is_aborted);
    // Where the host says that a command succeeded, an exit code in its text is the program's own.
    let exit_code = word(Sign::Exit).filter(|_| runs || is(&[Patch])).and_then(|code| code.parse().ok());
    let exit_code =
        call.exit_code.or(exit_code.filter(|&code| code == 0 || flag != Some(false) || is(&[Poll])));
    let status = word(Sign::Status).filter(|_| is(&[Poll, Subagent]));
    let has_ended = status.as_deref().map_or(exit_code.is_some(), is_final);
    let may_be_framed =
        is(&[Change, Patch, Command, Poll, Plan]) || flag == Some(true) && call.purpose.is_some();
    let refusal =
        texts(Sign::Refused).next().filter(|_| may_be_framed && exit_code.is_none() && flag != Some(false));
    let failed = flag == Some(true)
        || exit_code.is_some_and(|code| code != 0)
        || refusal.is_some()
        || may_be_framed && word(Sign::Failed).is_some();
    let running = word(Sign::Running).filter(|id| !id.is_empty() && !failed && (runs || is(&[Subagent])));
    let running = running.filter(|_| !(is(&[Poll, Subagent]) && has_ended));
    let is_written = !failed && texts(Sign::Written).next().is_some();
    let approval = texts(Sign::Approved).next().filter(|_| is(&[Plan]) && !failed);

    let in_background =
        running.is_some() || call.command.as_ref().is_some_and(|command| command.stays_running);
    let is_success = exit_code == Some(0) || flag == Some(false) && !is(&[Poll]) || is_written && !runs;
    call.outcome = match () {
        () if failed => Outcome::Failed,
        () if is_success && !in_background => Outcome::Succeeded,
        () => Outcome::Unknown,
    };
    call.exit_code = exit_code;
    call.changes.retain(|change| !(failed && (change.is_last || refusal.is_some())));
    for change in &mut call.changes {
        change.is_confirmed &= call.outcome == Outcome::Succeeded || is_written && !change.by_command;
    }
    if failed {
        call.reads.clear();
    }
    // A command can print anything, but the results of these tools are the host's own.
    let is_hosts = flag == Some(true) || matches!(call.purpose, Some(Plan | Change | Patch));
    let trailers = || frames.iter().filter(|(.., sign)| *sign == Sign::Trailer);
    let words = |rest: &'m str| {
        trailers().find_map(|(_, text, _)| rest.rsplit_once(text)).map_or(rest, |(words, _)| words)
    };
    Framing { running, has_ended, refusal: refusal.filter(|_| is_hosts).map(words), approval }
}

/// The lines at both ends of a result, which are split once for all patterns.
struct Edges<'t> {
    result: &'t str,
    header: OnceCell<Vec<&'t str>>,
    footer: OnceCell<Vec<&'t str>>,
}

impl<'t> Edges<'t> {
    fn of(result: &'t str) -> Self {
        Self { result, header: OnceCell::new(), footer: OnceCell::new() }
    }

    /// What follows the pattern, where it stands in its place.
    fn find(&self, place: Place, pattern: &str) -> Option<&'t str> {
        let result = self.result;
        let lines = match place {
            Place::Start => return after(pattern, result),
            Place::Header => self.header.get_or_init(|| {
                let header = &result[..result.floor_char_boundary(EDGE_BYTES)];
                header.lines().take(EDGE_LINES).take_while(|line| *line != "Output:").collect()
            }),
            Place::Footer => self.footer.get_or_init(|| {
                let footer = &result[result.ceil_char_boundary(result.len().saturating_sub(EDGE_BYTES))..];
                footer.lines().rev().take(EDGE_LINES).collect()
            }),
            Place::Key => return None,
        };
        lines.iter().find_map(|line| after(pattern, line))
    }
}

pub(super) fn is_final(status: &str) -> bool {
    !matches!(status, "running" | "pending" | "queued" | "started" | "in_progress" | "accepted" | "matched")
}

/// The id, status or number that a text opens with.
pub(super) fn first_word(text: &str) -> &str {
    let text = text.trim_start_matches([' ', ':', '"', '{']);
    let end = text.find(|letter: char| !letter.is_alphanumeric() && !"_-:/".contains(letter));
    text[..end.unwrap_or(text.len())].trim_end_matches(':')
}
