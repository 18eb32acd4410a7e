//! The parts of a history that a summary or a compaction was made from, and where they are now.
//!
//! A position counts from the first message after the system prompt.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Compaction;
use crate::config::setup::Setup;
use crate::transcript::events::Reader;
use crate::transcript::{Anchor, Digest, Message, Part, Role, View};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Stretch {
    range: Range<usize>,
    digest: Digest,
    /// Sessions that were stored without one hold only for the very same messages.
    anchor: Option<Anchor>,
}

impl Stretch {
    /// The messages before `end`.
    pub(super) fn up_to(setup: &Setup, history: &View<'_>, end: usize) -> Self {
        let anchor = Anchor::at(history, history.start() + end, &setup.reader(history, None));
        Self::new(history, 0..end, anchor)
    }

    /// The messages that `compaction` keeps.
    pub(super) fn kept_by(setup: &Setup, history: &View<'_>, compaction: &Compaction) -> Self {
        let anchor = Anchor::of_patch(history, compaction.as_ref(), &setup.reader(history, None));
        Self::new(history, compaction.replaced().len()..turns(history).len(), anchor)
    }

    fn new(history: &View<'_>, range: Range<usize>, anchor: Anchor) -> Self {
        let digest = Digest::of(turns(history).get(range.clone()).unwrap_or_default());
        Self { range, digest, anchor: Some(anchor) }
    }

    /// Where messages [up to](Self::up_to) a position end in this history, if it still begins with them.
    pub(super) fn end_in(&self, setup: &Setup, history: &View<'_>) -> Option<usize> {
        match &self.anchor {
            Some(anchor) => Some(anchor.find(history, rules(setup))? - history.start()),
            None => self.is_untouched(history).then_some(self.range.end),
        }
    }

    /// The compaction that [keeps](Self::kept_by) these messages, as it fits this history, and what the model gets.
    pub(super) fn fit<'v>(
        &self,
        setup: &Setup,
        compaction: &Compaction,
        history: &View<'v>,
    ) -> Option<(Compaction, View<'v>)> {
        let fitted = match &self.anchor {
            Some(anchor) => compaction.with_patch(anchor.fit(compaction.as_ref(), history, rules(setup))?),
            None => self.is_untouched(history).then(|| compaction.clone())?,
        };
        history.clone().project(&fitted).ok().map(|view| (fitted, view))
    }

    fn is_untouched(&self, history: &View<'_>) -> bool {
        turns(history).get(self.range.clone()).is_some_and(|messages| Digest::of(messages) == self.digest)
    }
}

pub(super) fn turns<'h, 'v>(history: &'h View<'v>) -> &'h [Message<'v>] {
    &history.messages()[history.start()..]
}

/// Fingerprints of the user's first words and of the first reply, once there is one. Only texts and calls count, so
/// that a later release may read other parts differently.
pub(super) fn opening(history: &View<'_>) -> Option<(Digest, Digest)> {
    let of_text = |text: &str| Digest::of([&Message::text(Role::User, text)]);
    let replies = turns(history).iter().filter(|message| message.role() == Role::Assistant);
    let reply = replies.flat_map(Message::parts).find_map(|part| match part {
        Part::Text { text, .. } => Some(of_text(text)),
        Part::ToolCall { id, arguments, .. } => Some(of_text(&format!("{id}{arguments}"))),
        _ => None,
    })?;
    Some((of_text(turns(history).iter().flat_map(Message::typed).next().unwrap_or_default()), reply))
}

/// The host's rules. An anchor remembers the agent, so the history need not be searched for its marks.
fn rules(setup: &Setup) -> Reader {
    setup.reader(&View::default(), None)
}
