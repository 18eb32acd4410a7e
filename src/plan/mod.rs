//! Everything that is decided before a model is asked: the cut, the budgets, and whether it can fit at all.

pub(crate) mod budget;
pub(crate) mod clear;
pub(crate) mod cut;
pub(crate) mod kept;
pub(crate) mod lead;
pub(crate) mod media;
pub(crate) mod numbering;
pub(crate) mod outline;
pub(crate) mod previous;
pub(crate) mod recent;
pub(crate) mod trim;

use std::borrow::Cow;
use std::ops::{Deref, Range};

use crate::checkpoint::Checkpoint;
use crate::config::setup::Setup;
use crate::overflow::ModelError;
use crate::plan::numbering::Numbering;
use crate::plan::outline::Outline;
use crate::plan::previous::Previous;
use crate::shares;
use crate::transcript::{Message, Role, View};

/// What a host asks of one compaction's cut and size.
#[derive(Clone, Debug, Default)]
pub(crate) struct Terms {
    pub(crate) fixed_cut: Option<usize>,
    /// The error with which the provider refused the conversation.
    pub(crate) refusal: Option<ModelError>,
    /// Whether a host that fixes the cut also makes the edits to the kept messages.
    pub(crate) takes_edits: bool,
    /// The checkpoint is for another agent, and must hold all.
    pub(crate) is_handoff: bool,
    /// The summary has a focus, so turns that the last one covered are read again.
    pub(crate) has_focus: bool,
    /// How many of the view's last earlier messages no summary covers, since the checkpoint holds them as text.
    pub(crate) folded: usize,
    /// The plan is made early, and this much will be added to the kept turns before it is due.
    pub(crate) tokens_to_come: u64,
}

/// An [`Outline`] beside the view that it was made from.
pub(crate) struct Plan<'v> {
    outline: &'v Outline,
    pub(crate) view: &'v View<'v>,
    pub(crate) numbering: Numbering<'v>,
    /// What the summary has yet to take in: the turns that the last checkpoint held as text, then the removed messages.
    pub(crate) removed: Cow<'v, [Message<'v>]>,
}

impl Deref for Plan<'_> {
    type Target = Outline;

    fn deref(&self) -> &Outline {
        self.outline
    }
}

impl<'v> Plan<'v> {
    pub(crate) fn new(setup: &Setup, view: &'v View<'v>, outline: &'v Outline) -> Self {
        let (previous, config) = (outline.previous.as_ref(), &setup.config);
        Self {
            numbering: Numbering::new(view, previous, config.recall, outline.terms.is_handoff),
            removed: removed(view, previous, outline.first_turn..outline.first_kept),
            outline,
            view,
        }
    }

    pub(crate) fn previous_checkpoint(&self) -> Option<&Checkpoint> {
        self.previous.as_ref().map(|previous| &previous.checkpoint)
    }

    pub(crate) fn kept_messages(&self) -> &'v [Message<'v>] {
        &self.view.messages()[self.first_kept..]
    }

    /// How many of the kept messages reach up to the last one that an edit shortens.
    pub(crate) fn shortened_prefix(&self) -> usize {
        self.kept.shortened().max().map_or(0, |last| last + 1 - self.first_kept)
    }

    pub(crate) fn should_resume(&self) -> bool {
        should_resume(self.view, self.has_running_call)
    }

    /// The messages that the summary must cover.
    pub(crate) fn to_summarise(&self) -> Cow<'_, [Message<'v>]> {
        let messages = &self.removed[self.unsummarised.clone()];
        let folded = &self.view.earlier()[self.view.earlier().len() - self.terms.folded..];
        let kept = if self.covers_kept { self.kept_messages() } else { &[] };
        if folded.is_empty() && kept.is_empty() {
            messages.into()
        } else {
            [folded, messages, kept].concat().into()
        }
    }

    /// The turns that the summary does not cover: those held as text, and the kept messages.
    pub(crate) fn after_summary(&self) -> Vec<Message<'v>> {
        [&self.removed[self.unsummarised.end..], self.kept_messages()].concat()
    }

    /// The summary's share of the target.
    pub(crate) fn summary_tokens(&self) -> u64 {
        let most = shares::SUMMARY_AT_MOST.of(self.checkpoint_tokens).min(shares::MAX_SUMMARY_TOKENS);
        shares::SUMMARY.of(self.target_tokens).min(most)
    }
}

/// False after a finished answer: the agent then waits for the user.
fn should_resume(view: &View<'_>, has_running_call: bool) -> bool {
    let last = view.messages().iter().rfind(|message| message.role() != Role::System);
    has_running_call || last.is_none_or(|last| last.role() != Role::Assistant)
}

fn removed<'v>(
    view: &'v View<'v>,
    previous: Option<&Previous>,
    range: Range<usize>,
) -> Cow<'v, [Message<'v>]> {
    let (held, removed) =
        (previous.map(|previous| previous.turns(view)).unwrap_or_default(), &view.messages()[range]);
    if held.is_empty() { removed.into() } else { [&held, removed].concat().into() }
}
