use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::events::Reader;
use crate::likeness::{self, Likeness};
use crate::patch::Change;
use crate::{Agent, Digest, Message, Part, Patch, Role, View};

/// How much of a result tells it from another with the same id.
const RESULT_HEAD_BYTES: usize = 64;

/// A place in a history that is found again after the host has edited its past.
///
/// It holds while the user's words, the model's text and the calls are the same, up to the place and on to the user's
/// last word. Results may be blanked, reasoning and media dropped, and system messages and reminders may come and go.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Anchor {
    /// The profile that told the user's words from the host's.
    agent: String,
    before: Likeness,
    after: Likeness,
    /// The system messages that a patch replaced.
    notes: BTreeSet<Digest>,
    retained: Option<Digest>,
    /// For each message that it changes, the turns between the place and that message, and its changed parts.
    changed: Vec<(usize, Vec<Digest>)>,
}

impl Anchor {
    /// The place before the message at `index`.
    pub fn at(view: &View<'_>, index: usize, reader: &Reader) -> Self {
        Self::reaching(view, index, 0, reader)
    }

    /// The place where the messages that `patch` keeps begin. It holds only with all the replies that `view` has,
    /// since the patch's text speaks of them.
    pub fn of_patch(view: &View<'_>, patch: &Patch, reader: &Reader) -> Self {
        let (messages, place) = (view.messages(), patch.removed.end.max(view.start()));
        let kept = messages.get(place..).unwrap_or_default();
        let replied = kept.iter().rposition(|each| each.role == Role::Assistant).map_or(0, |last| last + 1);
        let replaced = patch.replaced().filter(|index| !patch.spared.contains(index));
        let notes = replaced.filter_map(|index| messages.get(index)).filter(|each| each.role == Role::System);
        let turns: Vec<_> = turns_before(kept, reader).collect();
        let changed = patch.changes.iter().map(|change| {
            let key = |(part, _): &(usize, _)| Some(key(messages.get(change.message)?.parts.get(*part)?));
            let turn = turns.get(change.message.wrapping_sub(place)).copied().unwrap_or(usize::MAX);
            (turn, change.parts.iter().filter_map(key).collect())
        });
        Self {
            notes: notes.map(|note| Digest::of([note])).collect(),
            retained: patch.retained.map(|index| Digest::of(messages.get(index))),
            changed: changed.collect(),
            ..Self::reaching(view, place, replied, reader)
        }
    }

    fn reaching(view: &View<'_>, index: usize, after: usize, reader: &Reader) -> Self {
        let turns = &view.messages()[view.start()..];
        let (before, rest) = turns.split_at(index.saturating_sub(view.start()).min(turns.len()));
        Self {
            agent: reader.agent().name().to_owned(),
            before: Likeness::of(before, reader),
            after: Likeness::of(&rest[..after.max(likeness::spoken_len(rest, reader))], reader),
            notes: BTreeSet::new(),
            retained: None,
            changed: Vec::new(),
        }
    }

    /// The index of the place in `view`; `None` where the history is no longer the same. Of `reader`, only
    /// the host's own rules are used.
    pub fn find(&self, view: &View<'_>, reader: Reader) -> Option<usize> {
        self.span(view, &reader.with_agent(Agent::named(&self.agent)?)).map(|(place, _)| place)
    }

    /// The place, and the end of what must follow it.
    fn span(&self, view: &View<'_>, reader: &Reader) -> Option<(usize, usize)> {
        let place = view.start() + self.before.len_in(&view.messages()[view.start()..], reader)?;
        Some((place, place + self.after.len_in(&view.messages()[place..], reader)?))
    }

    /// The patch that this anchor was [made of](Self::of_patch), for `view` as it is now. A system message that has
    /// been put among the replaced ones is in no summary, and so stays.
    pub fn fit(&self, patch: &Patch, view: &View<'_>, reader: Reader) -> Option<Patch> {
        let reader = &reader.with_agent(Agent::named(&self.agent)?);
        let (messages, (place, seen)) = (view.messages(), self.span(view, reader)?);
        let removed = if patch.removed.is_empty() { 0..0 } else { view.start()..place };
        let digest = |index: usize| Digest::of([&messages[index]]);
        let is_new =
            |&index: &usize| messages[index].role == Role::System && !self.notes.contains(&digest(index));
        Some(Patch {
            removed_digest: Digest::outline(&messages[removed.clone()]),
            is_outlined: true,
            seen,
            kept_digest: Digest::of(&messages[removed.end..seen]),
            inserted: patch.inserted.clone(),
            changes: self.changes(patch, messages, place, reader),
            spared: removed.clone().filter(is_new).collect(),
            retained: self
                .retained
                .and_then(|retained| removed.clone().rev().find(|&index| digest(index) == retained)),
            removed,
        })
    }

    fn changes(&self, patch: &Patch, messages: &[Message<'_>], place: usize, reader: &Reader) -> Vec<Change> {
        let turns: Vec<_> = turns_before(&messages[place..], reader).collect();
        let mut changes: Vec<Change> = Vec::new();
        for (change, (turn, keys)) in patch.changes.iter().zip(&self.changed) {
            let first = place + turns.partition_point(|each| each < turn);
            let first = changes.last().map_or(first, |last| first.max(last.message + 1));
            let candidates = first..place + turns.partition_point(|each| each <= turn);
            let mut found = candidates.map(|index| moved(change, keys, index, &messages[index]));
            changes.extend(found.find(|found| !found.parts.is_empty()));
        }
        changes
    }
}

/// For each message, how many turns come before it.
fn turns_before(messages: &[Message<'_>], reader: &Reader) -> impl Iterator<Item = usize> {
    messages.iter().scan(0, |turns, message| {
        let is_turn = likeness::turn(message, reader, None).is_some();
        Some(std::mem::replace(turns, *turns + usize::from(is_turn)))
    })
}

/// What of `change` still holds for `message`. A text that the host has since made shorter itself is left alone.
fn moved(change: &Change, keys: &[Digest], index: usize, message: &Message<'_>) -> Change {
    let (digest, mut parts, mut next) = (Digest::of([message]), Vec::new(), 0);
    if digest == change.digest {
        return Change { message: index, ..change.clone() };
    }
    for ((_, text), wanted) in change.parts.iter().zip(keys) {
        let Some(part) = (next..message.parts.len()).find(|&part| key(&message.parts[part]) == *wanted)
        else {
            continue;
        };
        next = part + 1;
        if text.as_ref().is_none_or(|text| text.len() < message.parts[part].read_texts()[0].len()) {
            parts.push((part, text.clone()));
        }
    }
    Change { message: index, digest, parts }
}

fn key(part: &Part<'_>) -> Digest {
    match part {
        Part::Text { text } => likeness::words(text),
        Part::ToolResult { id, text, .. } => {
            Digest::text(id).bytes(&text.as_bytes()[..text.len().min(RESULT_HEAD_BYTES)])
        }
        _ => Digest::of([&Message::new(Role::User, [part.clone()])]),
    }
}
