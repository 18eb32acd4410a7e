use std::ops::Range;
use std::sync::Arc;

use crate::patch::{PartChanges, Plan, stand_in};
use crate::{Edit, Error, Message, Part, Patch, View};

/// What a projected view keeps of its origin, so that the next patch can refer to the full history.
#[derive(Debug)]
pub(crate) struct Projection<'a> {
    full: Arc<Vec<Message<'a>>>,
    plan: Plan,
    /// The view's own earlier messages, then the replaced ones; empty where it has none of its own.
    joined: Vec<Message<'a>>,
}

impl View<'_> {
    /// The view of a full history as the model gets it under `patch`, for a host that never changes its own list.
    ///
    /// A patch made from the result applies to the full history and replaces this one. Projecting a view that is
    /// already projected starts again from the full history. Usage that measured the history before the patch is
    /// dropped, so call [`with_usage`](Self::with_usage) afterwards.
    ///
    /// # Errors
    /// [`Error::Changed`] if a message that the patch replaces differs, as after an undo that reaches into them.
    pub fn project(self, patch: &impl AsRef<Patch>) -> Result<Self, Error> {
        let patch = patch.as_ref();
        let full = match &self.projection {
            Some(projection) => projection.origin(self.messages.len()).to_vec().into(),
            None => self.messages,
        };
        let plan = patch.plan(&full)?;
        let stale = plan.first_edited()..patch.seen;
        let kept = |(index, original)| {
            let mut message = changed(original, plan.changes.get(&index));
            message.usage = message.usage.filter(|_| !stale.contains(&index));
            message
        };
        let before = full.iter().enumerate().take(plan.removed.start).map(kept);
        let mut inserted = plan.inserted.iter().map(|(role, text)| Message::text(*role, text.clone()));
        let spared = plan.spared.iter().map(|&index| full[index].clone());
        let after = full.iter().enumerate().skip(plan.removed.end).map(kept);
        let messages = before
            .chain(inserted.next())
            .chain(spared)
            .chain(inserted)
            .chain(plan.retained.map(|index| full[index].clone()))
            .chain(after)
            .collect::<Vec<_>>()
            .into();
        let replaced = &full[plan.removed.clone()];
        let joined =
            if self.earlier.is_empty() { Vec::new() } else { [&self.earlier[..], replaced].concat() };
        Ok(Self { messages, projection: Some(Arc::new(Projection { full, plan, joined })), ..self })
    }

    /// The edits for a host that changes its own list by `patch`, once. Replies added since the patch was made lose
    /// reasoning that is bound to the old prefix.
    ///
    /// # Errors
    /// [`Error::Changed`] if a message that the patch replaces or edits differs, as after the patch was applied.
    pub fn edits(&self, patch: &impl AsRef<Patch>) -> Result<Vec<Edit>, Error> {
        patch.as_ref().edits(self)
    }

    /// The edits that turn the full history into this view; none where it is not projected.
    ///
    /// Later replies keep their reasoning, since they answered the edited history. So put a patch in force before the
    /// next request. An edit of a kept message that has since been undone is left out.
    pub fn projected_edits(&self) -> Vec<Edit> {
        self.projection.as_ref().map_or_else(Vec::new, |origin| origin.plan.clone().edits(&origin.full))
    }
}

impl<'a> Projection<'a> {
    pub(crate) fn copied<'t>(&self, copy: impl Fn(&[Message<'_>]) -> Vec<Message<'t>>) -> Projection<'t> {
        Projection { full: copy(&self.full).into(), plan: self.plan.clone(), joined: copy(&self.joined) }
    }

    pub(crate) fn earlier(&self) -> &[Message<'a>] {
        if self.joined.is_empty() { &self.full[self.plan.removed.clone()] } else { &self.joined }
    }

    pub(crate) fn replaced(&self) -> Range<usize> {
        self.plan.removed.clone()
    }

    /// The full history behind the first `len` projected messages.
    fn origin(&self, len: usize) -> &[Message<'a>] {
        self.full.get(..self.boundary(len)).unwrap_or(&self.full)
    }

    /// Maps a position between projected messages to one in the full history.
    fn boundary(&self, position: usize) -> usize {
        if position <= self.plan.removed.start { position } else { self.kept_index(position) }
    }

    /// The index in the full history of a message that the projection shows.
    pub(crate) fn index(&self, position: usize) -> usize {
        let retained = self.plan.retained.filter(|_| position + 1 == self.plan.seam());
        retained.unwrap_or(if position < self.plan.removed.start {
            position
        } else {
            self.kept_index(position)
        })
    }

    fn kept_index(&self, position: usize) -> usize {
        self.plan.removed.end + position.saturating_sub(self.plan.seam())
    }

    /// Joins a plan for the projected view to the one in force. `None` if they splice in two separate places.
    pub(crate) fn rebase(&self, next: &Plan, len: usize) -> Option<(&[Message<'a>], Plan)> {
        let mut plan = self.plan.clone();
        let start = plan.removed.start;
        let end = plan.seam();
        let spared = plan.spared.len();
        let inserted_before = |position: usize| {
            (position.clamp(start, end) - start).saturating_sub(spared).max(usize::from(position > start))
        };
        if len < end
            || (plan.splices() && next.splices() && (next.removed.start > end || next.removed.end < start))
        {
            return None;
        }
        for (&position, changes) in &next.changes {
            if (start..end).contains(&position) {
                if let (Some((_, text)), Some(Some(new))) =
                    (plan.inserted.get_mut(inserted_before(position)), changes.get(&0))
                {
                    text.clone_from(new);
                }
            } else {
                let index = if position < start { position } else { self.kept_index(position) };
                compose(plan.changes.entry(index).or_default(), changes, self.full.get(index)?.parts.len());
            }
        }
        if next.splices() && plan.splices() {
            let most = plan.inserted.len();
            let replaced =
                inserted_before(next.removed.start).min(most)..inserted_before(next.removed.end).min(most);
            plan.spared.clear();
            plan.retained = plan.retained.filter(|_| next.removed.end < end);
            plan.inserted.splice(replaced, next.inserted.iter().cloned());
            plan.removed = next.removed.start.min(start)..self.kept_index(next.removed.end);
        } else if next.splices() {
            plan.removed = next.removed.clone();
            plan.inserted = next.inserted.clone();
        }
        let full = self.full.get(..self.kept_index(len))?;
        plan.changes.retain(|index, _| *index < full.len());
        Some((full, plan))
    }
}

/// Adds `later`, whose positions count only the parts that `earlier` left.
fn compose(earlier: &mut PartChanges, later: &PartChanges, parts: usize) {
    let left: Vec<usize> = (0..parts).filter(|part| earlier.get(part) != Some(&None)).collect();
    earlier.extend(later.iter().filter_map(|(position, text)| Some((*left.get(*position)?, text.clone()))));
}

fn changed<'a>(original: &Message<'a>, changes: Option<&PartChanges>) -> Message<'a> {
    let mut message = original.clone();
    let Some(changes) = changes else { return message };
    if let Some((role, text)) = stand_in(original, changes) {
        return Message::text(role, text);
    }
    let parts = message.parts.into_iter().enumerate().filter_map(|(position, mut part)| {
        if let Some(change) = changes.get(&position) {
            let new = change.clone()?;
            if let Part::Text { text }
            | Part::ToolResult { text, .. }
            | Part::ToolCall { arguments: text, .. } = &mut part
            {
                *text = new.into();
            }
        }
        Some(part)
    });
    message.parts = parts.collect();
    message
}
