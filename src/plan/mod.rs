//! Everything that is decided before a model is asked: the cut, the budgets, and whether it can fit at all.

pub(crate) mod budget;
pub(crate) mod clear;
pub(crate) mod cut;
pub(crate) mod kept;
pub(crate) mod lead;
pub(crate) mod numbering;
pub(crate) mod previous;
pub(crate) mod recent;
pub(crate) mod trim;

use std::borrow::Cow;
use std::ops::Range;

use crate::checkpoint::{Block, Checkpoint, Entry, Number, Summary};
use crate::config::setup::Setup;
use crate::forecast::meter::Meter;
use crate::forecast::{ACKNOWLEDGEMENT, Forecaster};
use crate::overflow::{Forecast, Limits, ModelError};
use crate::plan::budget::Target;
use crate::plan::cut::{CutPoints, open_attachment};
use crate::plan::kept::Kept;
use crate::plan::numbering::Numbering;
use crate::plan::previous::{Origin, Previous};
use crate::plan::recent::{Recent, Turns};
use crate::transcript::{Message, Role, View};
use crate::{Error, forecast, shares};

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
    /// A summary of the messages before this index is ready, so a cut there needs no model.
    pub(crate) keep_from: Option<usize>,
    /// The plan is made early, and this much will be added to the kept turns before it is due.
    pub(crate) tokens_to_come: u64,
}

pub(crate) struct Plan<'v> {
    pub(crate) view: &'v View<'v>,
    pub(crate) meter: Meter,
    pub(crate) limits: Limits,
    /// A limit that the provider named when it refused the conversation.
    pub(crate) named_limit: Option<u64>,
    pub(crate) before: Forecast,
    pub(crate) previous: Option<Previous>,
    pub(crate) numbering: Numbering<'v>,
    /// All that the new checkpoint stands for: the turns of the last one, then the removed messages.
    pub(crate) removed: Cow<'v, [Message<'v>]>,
    /// The part of `removed` that no summary covers yet, and that is not held as text.
    pub(crate) unsummarised: Range<usize>,
    /// The part of `removed` that is held as text.
    pub(crate) held: Range<usize>,
    /// The index in the view up to which a summary is needed.
    pub(crate) summarised_end: usize,
    pub(crate) first_kept: usize,
    pub(crate) kept: Kept,
    /// The index of a removed request that stays all the same, for the sake of its attachment.
    pub(crate) retained: Option<usize>,
    /// What the removed and the shortened messages took, which the checkpoint must not outgrow.
    pub(crate) freed_tokens: u64,
    pub(crate) terms: Terms,
    /// Whether the kept messages are summarised too.
    pub(crate) covers_kept: bool,
    pub(crate) has_running_call: bool,
    pub(crate) target_tokens: u64,
    pub(crate) checkpoint_tokens: u64,
    pub(crate) held_tokens: u64,
}

impl<'v> Plan<'v> {
    pub(crate) fn new(setup: &Setup, view: &'v View<'v>, terms: &Terms) -> Result<Self, Error> {
        setup.limits.validate()?;
        let config = &setup.config;
        let forecaster = Forecaster::new(&setup.estimator, view);
        let before = forecaster.forecast(&setup.limits);
        let (limits, threshold) = aim(setup, view, terms, &before)?;
        let meter = forecaster.meter().within(threshold);

        let previous = Previous::find(view, &setup.sections);
        let first = previous.as_ref().map_or(view.start(), Previous::next_turn);
        let messages = &view.messages()[first..];
        let cut_points = CutPoints::find(messages);
        let pinned = pinned_tokens(previous.as_ref().map(|previous| &previous.checkpoint), messages, &meter);
        let standing = messages
            .iter()
            .filter(|message| message.is_standing())
            .map(|message| meter.message(message))
            .sum();
        let target = Target::new(
            threshold,
            meter.overhead(view).saturating_add(standing),
            pinned,
            frame_tokens(setup, &meter),
            config.target_tokens,
        )?;
        let numbering = Numbering::new(view, previous.as_ref(), config.recall, terms.is_handoff);
        let turns = Turns {
            history: view.messages(),
            first,
            numbering,
            cut_points: &cut_points,
            meter: &meter,
            target,
        };
        let Recent { cut, kept, kept_tokens, held_tokens, target_tokens } = match terms.fixed_cut {
            Some(index) => turns.fixed_cut(index, setup)?,
            None => turns.choose_cut(config, terms)?,
        };

        // The last step is kept even when it is too large; as text it is then cut, so it is summarised too.
        let held_size = total(&messages[cut.text..cut.kept], &meter);
        let is_ready = terms.keep_from.is_some_and(|ready| ready >= first + cut.text);
        let summarised_to = if held_size > held_tokens && !is_ready { cut.kept } else { cut.text };
        let (removed, known, covered) =
            removed(view, previous.as_ref(), first..first + cut.kept, &config.injected_prefixes);
        let earlier = removed.len() - cut.kept;
        let covers_kept = terms.fixed_cut.is_some() && config.max_recent_tokens > 0;

        let removes_nothing = summarised_to + earlier == known
            && kept.shortened().next().is_none()
            && !(covers_kept && kept_tokens > 0);
        let asks_for_less = config.keep_tokens.is_some() || terms.fixed_cut.is_some();
        let gains_nothing =
            removes_nothing || !asks_for_less && is_just_compacted(previous.as_ref(), messages);
        let is_needed = || {
            terms.refusal.is_some()
                || before.is_due()
                || total_up_to(&view.messages()[view.start()..], &meter, target.tokens + 1) > target.tokens
        };
        let acknowledgement = meter.message(&Message::text(Role::Assistant, ACKNOWLEDGEMENT));
        let mut checkpoint_tokens = (target_tokens - kept_tokens).saturating_sub(acknowledgement);
        let retained =
            open_attachment(messages, cut.kept).filter(|_| terms.fixed_cut.is_none() && !terms.is_handoff);
        let retained =
            retained.map(|index| (first + index, meter.message(&messages[index]))).filter(|&(_, tokens)| {
                tokens
                    <= shares::OPEN_REQUEST
                        .of(target_tokens)
                        .min(checkpoint_tokens.saturating_sub(target.floor + held_tokens))
            });
        let retained_tokens = retained.map_or(0, |(_, tokens)| tokens);
        checkpoint_tokens -= retained_tokens;
        let staying = [kept.tokens, standing, retained_tokens, acknowledgement]
            .into_iter()
            .fold(0, u64::saturating_add);
        let freed_tokens = match terms.is_handoff || before.is_due() || terms.refusal.is_some() {
            true => u64::MAX,
            false => total_up_to(
                &view.messages()[view.start()..],
                &meter,
                staying.saturating_add(checkpoint_tokens.max(target.floor)),
            )
            .saturating_sub(staying),
        };
        let is_too_short = freed_tokens < target.floor && !(covers_kept && kept_tokens > target.floor);
        if messages.is_empty() && previous.is_none()
            || is_too_short
            || gains_nothing && !terms.is_handoff && !is_needed()
        {
            return Err(Error::NothingToCompact);
        }

        let unsummarised_to = earlier + summarised_to;
        Ok(Self {
            unsummarised: if covered == 0 { known } else { (earlier + covered).min(unsummarised_to) }
                ..unsummarised_to,
            held: earlier + cut.text..removed.len(),
            held_tokens,
            checkpoint_tokens,
            retained: retained.map(|(index, _)| index),
            freed_tokens: if covers_kept { u64::MAX } else { freed_tokens },
            terms: terms.clone(),
            summarised_end: first + summarised_to,
            first_kept: first + cut.kept,
            named_limit: terms.refusal.as_ref().and_then(ModelError::limit_tokens),
            has_running_call: cut_points.has_running_call(),
            view,
            meter,
            limits,
            before,
            previous,
            numbering,
            removed,
            kept,
            covers_kept,
            target_tokens,
        })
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

    /// False after a finished answer: the agent then waits for the user.
    pub(crate) fn should_resume(&self) -> bool {
        let last = self.view.messages().iter().rfind(|message| message.role() != Role::System);
        self.has_running_call || last.is_none_or(|last| last.role() != Role::Assistant)
    }

    /// The messages that the summary must cover.
    pub(crate) fn to_summarise(&self) -> Cow<'_, [Message<'v>]> {
        let messages = &self.removed[self.unsummarised.clone()];
        if self.covers_kept { [messages, self.kept_messages()].concat().into() } else { messages.into() }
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

/// The limits in force, and the size that the compacted request must stay below.
fn aim(setup: &Setup, view: &View<'_>, terms: &Terms, before: &Forecast) -> Result<(Limits, u64), Error> {
    let mut limits = forecast::limits_for(&setup.limits, view);
    let mut threshold = limits.threshold();
    if let Some(error) = &terms.refusal {
        limits = budget::after_refusal(limits, before, error)?;
        // Whatever the real limit is, the request that was refused is over it.
        threshold = limits.threshold().min(before.at_most());
    }
    // With no limit at all, the history's own size is the only scale there is.
    Ok((limits, if threshold == u64::MAX { before.at_most().max(200_000) } else { threshold }))
}

fn is_just_compacted(previous: Option<&Previous>, following: &[Message<'_>]) -> bool {
    previous.is_some_and(|previous| {
        previous.checkpoint.header().get(Number::Kept) == Some(following.len() as u64)
    })
}

fn total(messages: &[Message<'_>], meter: &Meter) -> u64 {
    messages.iter().map(|message| meter.message(message)).fold(0, u64::saturating_add)
}

/// As [`total`], but it stops counting at `most`.
fn total_up_to(messages: &[Message<'_>], meter: &Meter, most: u64) -> u64 {
    let add = |sum: u64, message| Some(sum.saturating_add(meter.message(message))).filter(|&sum| sum < most);
    messages.iter().try_fold(0, add).unwrap_or(most)
}

/// The checkpoint with nothing in it, under the longest header.
fn frame_tokens(setup: &Setup, meter: &Meter) -> u64 {
    let mut blank = Checkpoint::new(u32::MAX, Summary::new(&setup.sections, Vec::new()));
    meter.write_learnt(blank.header_mut());
    for number in
        [Number::Kept, Number::Covered, Number::Through, Number::Limit, Number::Omitted, Number::Archived]
    {
        blank.header_mut().set(number, u32::MAX.into());
    }
    meter.message(&Message::text(Role::User, blank.to_string()))
        + meter.message(&Message::text(Role::Assistant, ACKNOWLEDGEMENT))
}

fn pinned_tokens(previous: Option<&Checkpoint>, messages: &[Message<'_>], meter: &Meter) -> u64 {
    let carried = previous.into_iter().flat_map(|previous| previous.entries(Block::Pinned)).cloned();
    let new = messages.iter().filter(|message| message.is_pinned()).flat_map(Message::texts);
    let entries = carried.chain(new.map(|text| Entry::new("", text)));
    match entries.map(|entry| meter.text(&Block::Pinned.render_entry(&entry))).sum() {
        0 => 0,
        tokens => tokens + meter.text(&Block::Pinned.frame()),
    }
}

/// The messages that the new checkpoint stands for; how many of the first are there for their facts alone; and how
/// many of those in `range` are already summarised.
fn removed<'v>(
    view: &'v View<'v>,
    previous: Option<&Previous>,
    range: Range<usize>,
    injected_prefixes: &[String],
) -> (Cow<'v, [Message<'v>]>, usize, usize) {
    let messages = view.messages();
    let mut removed = Cow::Borrowed(&messages[range.clone()]);
    let has_facts = previous.is_some_and(|previous| previous.origin == Origin::Ours);
    let mut earlier = if has_facts { Vec::new() } else { view.earlier().to_vec() };
    let (mut known, mut covered) = (earlier.len(), 0);
    if let Some(previous) = previous {
        covered = previous.covered(&messages[range.start..]);
        earlier.extend_from_slice(&messages[view.start().min(previous.index)..previous.index]);
        known = if previous.origin == Origin::Provider { earlier.len() } else { known };
        earlier.extend(previous.turns(view));
    }
    if !earlier.is_empty() {
        earlier.extend_from_slice(&removed);
        removed = earlier.into();
    }
    for index in 0..removed.len() {
        let message = &removed[index];
        let is_hosts =
            |text: &str| injected_prefixes.iter().any(|prefix| text.trim_start().starts_with(prefix));
        if message.role() == Role::User
            && !message.is_pinned()
            && message.texts().next().is_some_and(is_hosts)
        {
            removed.to_mut()[index] = Message::new(Role::Injected, message.parts().to_vec());
        }
    }
    (removed, known, covered)
}
