use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::{Binding, Edit, Error, Message, Part, Role, View};

/// Stands between an inserted user message and a user message of the host's, for providers that need alternation.
pub(crate) const ACKNOWLEDGEMENT: &str = "Understood.";
/// Stands in for a message that has lost all its parts.
const EMPTIED: &str = "[Content removed to save space.]";
/// The same under the user role, where it must not read as the user's word.
const EMPTIED_BY_HOST: &str = "<removed-media>An attachment was removed here to save space.</removed-media>";

/// A change to a history that can be stored and applied later, also after the history has grown.
///
/// It remembers a fingerprint of the messages that it replaces, and refuses a history in which they differ.
/// A serialised patch stays readable by later versions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Patch {
    pub(crate) removed: Range<usize>,
    pub(crate) removed_digest: Digest,
    /// Whether that is only of their outline, as in a patch that an anchor has fitted for one request.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_outlined: bool,
    /// The length of the history that the patch was made from.
    pub(crate) seen: usize,
    /// Of the messages from `removed.end` to `seen`.
    pub(crate) kept_digest: Digest,
    pub(crate) inserted: Vec<(Role, String)>,
    pub(crate) changes: Vec<Change>,
    /// One of the removed messages, which stays after the inserted ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) retained: Option<usize>,
    /// System messages among the removed, which stay as standing ones do.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) spared: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Change {
    pub(crate) message: usize,
    pub(crate) digest: Digest,
    pub(crate) parts: Vec<(usize, Option<String>)>,
}

/// By position of the part: its new text, or `None` to remove it.
pub(crate) type PartChanges = BTreeMap<usize, Option<String>>;

/// A patch fitted to one history. Every index refers to that history before any edit.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub(crate) removed: Range<usize>,
    pub(crate) inserted: Vec<(Role, String)>,
    /// The standing messages among the removed, which follow the first inserted one.
    pub(crate) spared: Vec<usize>,
    pub(crate) retained: Option<usize>,
    pub(crate) changes: BTreeMap<usize, PartChanges>,
}

impl Patch {
    /// A patch that puts `inserted` in the place of the messages `removed`, and makes `changes` to others.
    ///
    /// `changes` are [`Edit::SetText`] and [`Edit::RemovePart`], in any order, with the indices of `view` as it is now.
    /// Other edits are left out, as are those that would remove a call or a result, or rewrite reasoning.
    ///
    /// Where `view` is projected, the patch applies to the full history and takes the place of the earlier patch,
    /// provided that `removed` is empty or reaches the messages that the earlier one inserted.
    pub fn new(
        view: &View<'_>,
        removed: Range<usize>,
        inserted: Vec<(Role, String)>,
        changes: Vec<Edit>,
    ) -> Self {
        let end = removed.end.min(view.messages.len());
        let mut plan = Plan {
            removed: removed.start.min(end)..end,
            inserted,
            spared: Vec::new(),
            retained: None,
            changes: BTreeMap::new(),
        };
        for edit in changes {
            let (message, part, text) = match edit {
                Edit::SetText { message, part, text } => (message, part, Some(text)),
                Edit::RemovePart { message, part } => (message, part, None),
                Edit::Remove { .. } | Edit::Insert { .. } => continue,
            };
            if view.messages.get(message).is_some_and(|message| can_change(message, part, text.as_deref())) {
                plan.changes.entry(message).or_default().insert(part, text);
            }
        }
        let rebased =
            view.projection.as_ref().and_then(|projection| projection.rebase(&plan, view.messages.len()));
        let (messages, plan) = rebased.unwrap_or((view.messages(), plan));
        let changes = plan.changes.into_iter().filter(|(message, _)| !plan.removed.contains(message));
        let changes = changes.map(|(message, parts)| Change {
            message,
            digest: Digest::of(messages.get(message)),
            parts: parts.into_iter().collect(),
        });
        Self {
            removed_digest: Digest::of(messages.get(plan.removed.clone()).unwrap_or_default()),
            is_outlined: false,
            seen: messages.len(),
            kept_digest: Digest::of(messages.iter().skip(plan.removed.end)),
            changes: changes.collect(),
            inserted: plan.inserted,
            removed: plan.removed,
            retained: plan.retained,
            spared: plan.spared,
        }
    }

    /// Lets one of the removed messages stay, just after the inserted ones. `index` is its place in `view`, which is
    /// the view that the patch was made from.
    #[must_use]
    pub fn retaining(self, view: &View<'_>, index: usize) -> Self {
        let index = view.projection.as_ref().map_or(index, |projection| projection.index(index));
        Self { retained: Some(index), ..self }
    }

    pub(crate) fn edits(&self, view: &View<'_>) -> Result<Vec<Edit>, Error> {
        let messages = view.messages();
        if let Some(change) = self.changes.iter().find(|change| !change.fits(messages)) {
            return Err(Error::Changed { message: change.message });
        }
        let mut plan = self.plan(messages)?;
        let later = if self.keeps_the_same(messages) { self.seen } else { self.removed.end };
        for (index, message) in messages.iter().enumerate().skip(later.max(plan.first_edited())) {
            for (position, part) in message.parts.iter().enumerate() {
                if matches!(part, Part::Reasoning { binding: Binding::Prefix, .. }) {
                    plan.changes.entry(index).or_default().insert(position, None);
                }
            }
        }
        Ok(plan.edits(messages))
    }

    /// The text of the first message that the patch inserts.
    pub fn inserted_text(&self) -> Option<&str> {
        self.inserted.first().map(|(_, text)| text.as_str())
    }

    /// The indices of the messages that the patch replaces.
    pub fn replaced(&self) -> Range<usize> {
        self.removed.clone()
    }

    pub(crate) fn plan(&self, messages: &[Message<'_>]) -> Result<Plan, Error> {
        let digest = |removed| if self.is_outlined { Digest::outline(removed) } else { Digest::of(removed) };
        if messages.get(self.removed.clone()).map(digest) != Some(self.removed_digest) {
            return Err(Error::Changed { message: self.removed.start });
        }
        let next = messages.iter().skip(self.removed.end).find(|message| message.role != Role::System);
        let answers_a_removed_call = !self.removed.is_empty()
            && next.is_some_and(|next| next.parts.iter().any(|part| matches!(part, Part::ToolResult { .. })));
        if answers_a_removed_call && (self.seen <= self.removed.end || !self.keeps_the_same(messages)) {
            return Err(Error::Changed { message: self.removed.end });
        }
        let changes = self.changes.iter().filter(|change| !self.removed.contains(&change.message));
        let changes = changes.filter(|change| change.fits(messages));
        let is_spared = |index: &usize| messages[*index].standing || self.spared.binary_search(index).is_ok();
        let spared: Vec<usize> = self.removed.clone().filter(is_spared).collect();
        // Edits cannot move it past a standing message.
        let retained =
            self.retained.filter(|index| self.removed.contains(index) && spared.last() < Some(index));
        let next = retained.map(|index| &messages[index]).or(next);
        Ok(Plan {
            retained,
            removed: self.removed.clone(),
            spared,
            inserted: self.inserted_before(next.map(Message::role)),
            changes: changes.map(|change| (change.message, change.parts.iter().cloned().collect())).collect(),
        })
    }

    fn keeps_the_same(&self, messages: &[Message<'_>]) -> bool {
        messages.get(self.removed.end..self.seen).map(Digest::of) == Some(self.kept_digest)
    }

    /// The inserted messages, with an acknowledgement added or dropped so that roles alternate at the seam.
    fn inserted_before(&self, next: Option<Role>) -> Vec<(Role, String)> {
        let mut inserted: Vec<_> =
            self.inserted.iter().map(|(role, text)| (side(*role), text.clone())).collect();
        match (inserted.as_slice(), next) {
            ([.., (Role::User, _)], Some(Role::User | Role::Injected | Role::Checkpoint)) => {
                inserted.push((Role::Assistant, ACKNOWLEDGEMENT.to_owned()));
            }
            ([.., (Role::User, _), (Role::Assistant, _)], Some(Role::Assistant)) => {
                inserted.pop();
            }
            _ => {}
        }
        inserted
    }
}

impl AsRef<Patch> for Patch {
    fn as_ref(&self) -> &Patch {
        self
    }
}

impl Change {
    fn fits(&self, messages: &[Message<'_>]) -> bool {
        messages.get(self.message).is_some_and(|message| {
            Digest::of([message]) == self.digest
                && self.parts.iter().all(|(part, text)| can_change(message, *part, text.as_deref()))
        })
    }
}

impl Plan {
    pub(crate) fn splices(&self) -> bool {
        !self.removed.is_empty() || !self.inserted.is_empty()
    }

    /// The index, after the edits, of the first message that followed the removed ones.
    pub(crate) fn seam(&self) -> usize {
        self.removed.start + self.inserted.len() + self.spared.len() + usize::from(self.retained.is_some())
    }

    /// The index from which the history differs; `usize::MAX` for a plan that does nothing.
    pub(crate) fn first_edited(&self) -> usize {
        let first_change = self.changes.keys().next().copied().unwrap_or(usize::MAX);
        if self.splices() { first_change.min(self.removed.start) } else { first_change }
    }

    /// Changes come first and keep every index as it is; within a message they run from the last part back.
    pub(crate) fn edits(self, messages: &[Message<'_>]) -> Vec<Edit> {
        let mut edits = Vec::new();
        for (message, parts) in self.changes {
            if let Some((role, text)) = messages.get(message).and_then(|original| stand_in(original, &parts))
            {
                edits.push(Edit::Remove { range: message..message + 1 });
                edits.push(Edit::Insert { at: message, role, text: text.to_owned() });
                continue;
            }
            edits.extend(parts.into_iter().rev().map(|(part, text)| match text {
                Some(text) => Edit::SetText { message, part, text },
                None => Edit::RemovePart { message, part },
            }));
        }
        let start = self.removed.start;
        let mut end = self.removed.end;
        for first in self.spared.iter().chain(&self.retained).rev().map(|spared| spared + 1).chain([start]) {
            edits.extend((first < end).then_some(Edit::Remove { range: first..end }));
            end = first.saturating_sub(1);
        }
        let places = std::iter::once(start).chain(start + 1 + self.spared.len()..);
        edits.extend(places.zip(self.inserted).map(|(at, (role, text))| Edit::Insert { at, role, text }));
        edits
    }
}

/// The message that takes the place of one which `changes` would leave empty. Dropping it could join two turns.
pub(crate) fn stand_in(message: &Message<'_>, changes: &PartChanges) -> Option<(Role, &'static str)> {
    let emptied = changes.values().filter(|text| text.is_none()).count() == message.parts.len();
    emptied.then_some(if message.role == Role::Assistant {
        (Role::Assistant, EMPTIED)
    } else {
        (Role::User, EMPTIED_BY_HOST)
    })
}

fn side(role: Role) -> Role {
    if role == Role::Assistant { Role::Assistant } else { Role::User }
}

fn can_change(message: &Message<'_>, part: usize, text: Option<&str>) -> bool {
    match message.parts.get(part) {
        Some(Part::Text { .. }) => true,
        Some(Part::ToolCall { .. } | Part::ToolResult { .. }) => text.is_some(),
        Some(Part::Reasoning { .. } | Part::Media { .. } | Part::Opaque { .. } | Part::Hosted { .. }) => {
            text.is_none()
        }
        None => false,
    }
}
