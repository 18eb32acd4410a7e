//! Decides a compaction in three steps: the target, the cut, and whether it gains anything.

use std::ops::Range;

use crate::checkpoint::{Block, Checkpoint, Entry, Number, Summary};
use crate::config::setup::Setup;
use crate::forecast::meter::Meter;
use crate::forecast::{ACKNOWLEDGEMENT, Forecaster};
use crate::overflow::{Forecast, Limits, ModelError};
use crate::plan::budget::{self, Target};
use crate::plan::cut::{CutPoints, open_attachment};
use crate::plan::kept::Kept;
use crate::plan::numbering::Numbering;
use crate::plan::previous::Previous;
use crate::plan::recent::{Recent, Turns};
use crate::plan::{Terms, removed};
use crate::transcript::events::Reader;
use crate::transcript::{Message, Role, View};
use crate::{Error, shares};

/// The decisions, as indices and sizes. It borrows nothing, so a job can hold it beside its view.
pub(crate) struct Outline {
    /// Chosen once, since that may take a search of the whole history for an agent's marks.
    pub(crate) reader: Reader,
    pub(crate) terms: Terms,
    pub(crate) meter: Meter,
    pub(crate) limits: Limits,
    /// A limit that the provider named when it refused the conversation.
    pub(crate) named_limit: Option<u64>,
    pub(crate) before: Forecast,
    pub(crate) previous: Option<Previous>,
    /// The part of the plan's `removed` that no summary covers yet, and that is not held as text.
    pub(crate) unsummarised: Range<usize>,
    /// The part of the plan's `removed` that is held as text.
    pub(crate) held: Range<usize>,
    /// The index in the view of the first message that the previous checkpoint does not stand for.
    pub(crate) first_turn: usize,
    /// The index in the view up to which a summary is needed.
    pub(crate) summarised_end: usize,
    pub(crate) first_kept: usize,
    pub(crate) kept: Kept,
    /// The index of a removed request that stays all the same, for the sake of its attachment.
    pub(crate) retained: Option<usize>,
    /// What the removed and the shortened messages took, which the checkpoint must not outgrow.
    pub(crate) freed_tokens: u64,
    /// Whether the kept messages are summarised too.
    pub(crate) covers_kept: bool,
    pub(crate) has_running_call: bool,
    pub(crate) target_tokens: u64,
    pub(crate) checkpoint_tokens: u64,
    pub(crate) held_tokens: u64,
}

/// What a compaction aims at, wherever it cuts.
struct Aim {
    meter: Meter,
    limits: Limits,
    named_limit: Option<u64>,
    before: Forecast,
    previous: Option<Previous>,
    first_turn: usize,
    /// The size of the messages that no compaction removes.
    standing_tokens: u64,
    target: Target,
}

impl Aim {
    fn new(setup: &Setup, view: &View<'_>, terms: &Terms) -> Result<Self, Error> {
        setup.limits.validate()?;
        let forecaster = Forecaster::new(&setup.estimator, view);
        let before = forecaster.forecast(&setup.limits);
        // A gateway may route to a somewhat smaller window. A number far under what was accepted is of something else.
        let is_plausible = |limit: &u64| *limit >= forecaster.accepted_tokens() / 2;
        let named_limit = terms.refusal.as_ref().and_then(ModelError::limit_tokens).filter(is_plausible);
        let limits = forecaster.limits(&setup.limits).lowered_to(named_limit.unwrap_or(0));
        let threshold = match (&terms.refusal, limits.threshold()) {
            (Some(error), _) if !budget::is_overflow(error, budget::is_nearly_full(&before)) => {
                return Err(Error::NotAnOverflow);
            }
            // Whatever the real limit is, the request that was refused is over it.
            (Some(_), threshold) => threshold.min(before.at_most()),
            // With no limit at all, the history's own size is the only scale there is.
            (None, u64::MAX) => before.at_most().max(200_000),
            (None, threshold) => threshold,
        };
        let meter = forecaster.meter().within(threshold);

        let previous = Previous::find(view, &setup.sections);
        let first_turn = previous.as_ref().map_or(view.start(), Previous::next_turn);
        let messages = &view.messages()[first_turn..];
        let standing = messages.iter().filter(|message| message.is_standing());
        let standing_tokens = standing.map(|message| meter.message(message)).sum();
        let target = Target::new(
            threshold,
            meter.overhead(view).saturating_add(standing_tokens),
            pinned_tokens(previous.as_ref().map(|previous| &previous.checkpoint), messages, &meter),
            frame_tokens(setup, &meter),
            setup.config.target_tokens,
        )?;
        Ok(Self { meter, limits, named_limit, before, previous, first_turn, standing_tokens, target })
    }
}

impl Outline {
    pub(crate) fn new(setup: &Setup, view: &View<'_>, terms: &Terms) -> Result<Self, Error> {
        let aim = Aim::new(setup, view, terms)?;
        let (target, standing_tokens) = (aim.target, aim.standing_tokens);
        let (mut outline, removes_nothing) = Self::cut(setup, view, terms, aim)?;
        let Self { meter, previous, kept, .. } = &outline;
        let (all, turns) = (&view.messages()[view.start()..], &view.messages()[outline.first_turn..]);

        let is_pressed = outline.before.is_due() || terms.refusal.is_some();
        let retained = outline.retained.map_or(0, |index| meter.message(&view.messages()[index]));
        let staying = [standing_tokens, retained, acknowledgement_tokens(meter)]
            .into_iter()
            .fold(kept.tokens, u64::saturating_add);
        let freed_tokens = if terms.is_handoff || is_pressed {
            u64::MAX
        } else {
            let enough = staying.saturating_add(outline.checkpoint_tokens.max(target.floor));
            total_up_to(all, meter, enough).saturating_sub(staying)
        };
        let is_too_short =
            freed_tokens < target.floor && !(outline.covers_kept && kept.tokens > target.floor);
        let asks_for_less = setup.config.keep_tokens.is_some() || terms.fixed_cut.is_some();
        let gains_nothing = removes_nothing || !asks_for_less && is_just_compacted(previous.as_ref(), turns);
        let is_needed = || is_pressed || total_up_to(all, meter, target.tokens + 1) > target.tokens;
        if turns.is_empty() && previous.is_none()
            || is_too_short
            || gains_nothing && !terms.is_handoff && !is_needed()
        {
            return Err(Error::NothingToCompact);
        }
        outline.freed_tokens = if outline.covers_kept { u64::MAX } else { freed_tokens };
        Ok(outline)
    }

    /// Takes the last `count` messages from the summary, for the checkpoint to hold as text.
    pub(crate) fn hold_as_text(&mut self, count: usize) {
        self.unsummarised.end -= count;
        self.summarised_end = self.summarised_end.saturating_sub(count);
        self.held.start = self.held.start.min(self.unsummarised.end);
        self.held_tokens += shares::FOLDED_TURNS.of(self.checkpoint_tokens);
    }

    /// Also says whether the cut leaves nothing to summarise or shorten.
    fn cut(setup: &Setup, view: &View<'_>, terms: &Terms, aim: Aim) -> Result<(Self, bool), Error> {
        let Aim { meter, limits, named_limit, before, previous, first_turn: first, target, .. } = aim;
        let (config, messages) = (&setup.config, &view.messages()[first..]);
        let cut_points = CutPoints::find(messages);
        let turns = Turns {
            history: view.messages(),
            first,
            numbering: Numbering::new(view, previous.as_ref(), config.recall, terms.is_handoff),
            cut_points: &cut_points,
            meter: &meter,
            target,
        };
        let Recent { cut, kept, kept_tokens, held_tokens, target_tokens } = match terms.fixed_cut {
            Some(index) => turns.fixed_cut(index, setup)?,
            None => turns.choose_cut(config, terms)?,
        };

        // The last step is kept even when it is too large; as text it is then cut, so it is summarised too.
        let is_cut_as_text = total_up_to(&messages[cut.text..cut.kept], &meter, u64::MAX) > held_tokens;
        let summarised_to = if is_cut_as_text { cut.kept } else { cut.text };
        let removed = removed(view, previous.as_ref(), first..first + cut.kept);
        let covered =
            previous.as_ref().filter(|_| !terms.has_focus).map_or(0, |previous| previous.covered(messages));
        let folded = if covered == 0 { terms.folded.min(view.earlier().len()) } else { 0 };
        let earlier = removed.len() - cut.kept;
        let end = earlier + summarised_to;
        let covers_kept = terms.fixed_cut.is_some() && config.max_recent_tokens > 0;
        let removes_nothing =
            end == 0 && kept.shortened().next().is_none() && !(covers_kept && kept_tokens > 0);

        let room = (target_tokens - kept_tokens).saturating_sub(acknowledgement_tokens(&meter));
        let most_retained =
            shares::OPEN_REQUEST.of(target_tokens).min(room.saturating_sub(target.floor + held_tokens));
        let retained = open_attachment(messages, cut.kept)
            .filter(|_| terms.fixed_cut.is_none() && !terms.is_handoff)
            .map(|index| (first + index, meter.message(&messages[index])))
            .filter(|&(_, tokens)| tokens <= most_retained);
        let outline = Self {
            reader: setup.reader(view, previous.as_ref().map(|previous| &previous.checkpoint)),
            terms: Terms { folded, ..terms.clone() },
            // The originals of folded turns stand in for those that the last checkpoint held as text.
            unsummarised: if covered + folded == 0 { 0 } else { (earlier + covered).min(end) }..end,
            held: earlier + cut.text..removed.len(),
            first_turn: first,
            summarised_end: first + summarised_to,
            first_kept: first + cut.kept,
            retained: retained.map(|(index, _)| index),
            freed_tokens: u64::MAX,
            has_running_call: cut_points.has_running_call(),
            checkpoint_tokens: room - retained.map_or(0, |(_, tokens)| tokens),
            meter,
            limits,
            named_limit,
            before,
            previous,
            kept,
            covers_kept,
            target_tokens,
            held_tokens,
        };
        Ok((outline, removes_nothing))
    }
}

fn acknowledgement_tokens(meter: &Meter) -> u64 {
    meter.message(&Message::text(Role::Assistant, ACKNOWLEDGEMENT))
}

fn is_just_compacted(previous: Option<&Previous>, following: &[Message<'_>]) -> bool {
    previous.is_some_and(|previous| {
        previous.checkpoint.header().get(Number::Kept) == Some(following.len() as u64)
    })
}

/// The size of `messages`. It stops counting at `most`.
fn total_up_to(messages: &[Message<'_>], meter: &Meter, most: u64) -> u64 {
    let add = |sum: u64, message| Some(sum.saturating_add(meter.message(message))).filter(|&sum| sum < most);
    messages.iter().try_fold(0, add).unwrap_or(most)
}

/// The checkpoint with nothing in it, under the longest header.
fn frame_tokens(setup: &Setup, meter: &Meter) -> u64 {
    let mut blank = Checkpoint::new(u32::MAX, Summary::new(&setup.sections, Vec::new()));
    meter.write_learnt(blank.header_mut());
    for number in
        [Number::Kept, Number::Covered, Number::Through, Number::Limit, Number::Agent, Number::Archived]
    {
        blank.header_mut().set(number, u32::MAX.into());
    }
    for block in [Block::UserWords, Block::Instructions, Block::Actions, Block::ChangedFiles, Block::Running]
    {
        blank.set_block(block, Vec::new(), 99_999);
    }
    meter.message(&Message::text(Role::User, blank.to_string())) + acknowledgement_tokens(meter)
}

fn pinned_tokens(previous: Option<&Checkpoint>, messages: &[Message<'_>], meter: &Meter) -> u64 {
    let carried = previous.into_iter().flat_map(|previous| previous.entries(Block::Pinned)).cloned();
    let new = messages.iter().filter(|message| message.is_pinned()).flat_map(Message::texts);
    let entries = carried.chain(new.map(|text| Entry::new("", text)));
    match meter.entries(Block::Pinned, &Vec::from_iter(entries)) {
        0 => 0,
        tokens => tokens + meter.text(&Block::Pinned.frame()),
    }
}
