//! Which of the newest turns stay, and how the target is shared between them and the checkpoint.

use std::ops::Range;

use crate::Error;
use crate::config::settings::Settings;
use crate::config::setup::Setup;
use crate::forecast::meter::{Meter, Sizes};
use crate::plan::Terms;
use crate::plan::budget::{MIN_CHECKPOINT_TOKENS, Target};
use crate::plan::cut::{Cut, CutPoints};
use crate::plan::kept::Kept;
use crate::plan::numbering::Numbering;
use crate::transcript::Message;

const DEFAULT_KEEP_TOKENS: u64 = 10_000;
/// A history this short is not worth a checkpoint, unless the host asks to keep less.
const SHORT_HISTORY_TOKENS: u64 = 2_000;

/// The turns since the last checkpoint, and the room that a compaction of them has.
pub(crate) struct Turns<'t, 'v> {
    pub(crate) history: &'t [Message<'v>],
    pub(crate) first: usize,
    pub(crate) numbering: Numbering<'t>,
    pub(crate) cut_points: &'t CutPoints,
    pub(crate) meter: &'t Meter,
    pub(crate) target: Target,
}

pub(crate) struct Recent {
    /// Counted from the first of the turns.
    pub(crate) cut: Cut,
    pub(crate) kept: Kept,
    /// What the kept messages take of the target.
    pub(crate) kept_tokens: u64,
    /// What turns held as text may take of it.
    pub(crate) held_tokens: u64,
    pub(crate) target_tokens: u64,
}

impl Turns<'_, '_> {
    pub(crate) fn choose_cut(&self, config: &Settings, terms: &Terms) -> Result<Recent, Error> {
        let Self { history, first, numbering, cut_points, meter, target } = *self;
        let messages = &history[first..];
        let sizes = Sizes::new(history, meter);
        let size_of =
            |turns: Range<usize>| turns.map(|index| sizes.of(first + index)).fold(0, u64::saturating_add);
        let keep = config.keep_tokens.unwrap_or_else(|| default_keep(&sizes, first..history.len()));
        let keep = keep.min(target.recent).min(config.max_recent_tokens);
        // Any size above zero keeps the last step.
        let keep = keep.saturating_sub(terms.tokens_to_come).max(keep.min(1));
        let mut cut = cut_points.cut(messages, cut_points.keep_from(size_of, keep), config.recent_turns);
        if terms.is_handoff {
            cut.kept = messages.len();
        }
        let max_tokens = target.recent.min(config.max_recent_tokens);
        // What must stay a message gets a little room even under a limit of zero.
        let edited_tokens = target.recent.min(config.max_recent_tokens.max(MIN_CHECKPOINT_TOKENS));
        let mut kept = Kept::new(&sizes, numbering, first + cut.kept, edited_tokens);
        if kept.tokens > edited_tokens {
            // What no edit can shorten is held as text instead, where it is not awaited.
            cut.kept = cut_points.must_keep_from(messages);
            kept = Kept::new(&sizes, numbering, first + cut.kept, edited_tokens);
        }
        Ok(Recent {
            kept_tokens: kept.tokens,
            held_tokens: max_tokens.saturating_sub(kept.tokens),
            target_tokens: target.beside(kept.tokens, target.most)?,
            cut,
            kept,
        })
    }

    pub(crate) fn fixed_cut(&self, index: usize, setup: &Setup) -> Result<Recent, Error> {
        let Self { history, first, numbering, cut_points, meter, target } = *self;
        let cut = index.checked_sub(first).filter(|&cut| cut_points.keeps_pairs(cut));
        let cut = cut.ok_or(Error::Cut { index })?;
        let limit = |tokens| if tokens == 0 { u64::MAX } else { tokens };
        let kept = Kept::new(
            &Sizes::new(history, meter),
            numbering,
            index,
            limit(setup.trimmed_tokens()).min(target.room - target.floor),
        );
        let kept_tokens = kept.tokens.min(limit(setup.config.max_recent_tokens));
        Ok(Recent {
            cut: Cut { text: cut, kept: cut },
            held_tokens: 0,
            target_tokens: target.beside(kept_tokens, target.room)?,
            kept,
            kept_tokens,
        })
    }
}

/// Half of a history that is little longer than the usual keep, so that compacting it saves something.
fn default_keep(sizes: &Sizes, turns: Range<usize>) -> u64 {
    let mut size = 0;
    for index in turns.rev() {
        size += sizes.of(index);
        if size >= DEFAULT_KEEP_TOKENS * 3 / 2 {
            return DEFAULT_KEEP_TOKENS;
        }
    }
    if size < SHORT_HISTORY_TOKENS { DEFAULT_KEEP_TOKENS } else { size / 2 }
}
