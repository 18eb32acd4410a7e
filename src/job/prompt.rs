//! Builds a job's next request, inside the summariser's window.

use crate::checkpoint::{Block, Marks, RequestParts, Summary};
use crate::config::setup::Setup;
use crate::job::ladder::{Ladder, Sent};
use crate::plan::Plan;
use crate::plan::budget;
use crate::render::redactor::Redactor;
use crate::{ModelChoice, Request, render, shares};

/// The summariser's window where the host states none.
pub(crate) const ASSUMED_WINDOW: u64 = 128_000;
/// What a chat template puts around the two messages.
const FRAMING_TOKENS: u64 = 48;
/// With less room than this, a summary would say nothing of the conversation.
const MIN_CONVERSATION_TOKENS: u64 = 100;
/// A summariser with less room than this is not asked which messages bind.
const MIN_ROOM_TO_POINT: u64 = 2_500;
const MAX_WORDS: u64 = 3_000;

/// How far the summary has come.
pub(crate) struct Progress {
    /// The previous round's prose, then that of each accepted reply.
    pub(crate) summary: Option<Summary>,
    /// How many of the messages to summarise it covers.
    pub(crate) done: usize,
    pub(crate) tries_history: bool,
    /// Whether the finished summary covers the kept messages too.
    pub(crate) covers_kept: bool,
}

/// A request that awaits its answer.
pub(crate) struct Asked {
    pub(crate) request: Request,
    pub(crate) sent: Sent,
    /// The progress that an accepted reply makes.
    pub(crate) through: usize,
}

/// What the requests of one job are made from.
pub(crate) struct Sources<'s, 'v> {
    pub(crate) setup: &'s Setup,
    pub(crate) plan: &'s Plan<'v>,
    pub(crate) redactor: &'s Redactor,
    pub(crate) focus: Option<&'s str>,
}

pub(crate) fn next(
    sources: &Sources,
    ladder: &Ladder,
    progress: &Progress,
    calls_left: usize,
) -> Option<Asked> {
    let Sources { setup, plan, redactor, focus } = *sources;
    let (model, meter) = (ladder.rung?, &plan.meter);
    let all = plan.to_summarise();
    let messages = all.get(progress.done..).filter(|messages| !messages.is_empty())?;
    let (room, output_tokens) = (ladder.prompt_tokens(), ladder.output_tokens());

    let focus = focus.map(|focus| budget::shrink(&redactor.apply(focus), shares::FOCUS.of(room), meter));
    let max_words = shares::WORDS.of(ladder.summary_tokens()).clamp(1, MAX_WORDS);
    let mut parts = RequestParts::default();
    (parts.focus, parts.max_words) = (focus.as_deref(), max_words);
    let system = setup.prompts.system();
    let asked = |prompt: String, tokens: u64, through: usize, follows_history: bool| Asked {
        sent: Sent { prompt_tokens: tokens.saturating_add(FRAMING_TOKENS), output_tokens },
        request: Request {
            system: system.to_owned(),
            prompt: prompt.into(),
            max_output_tokens: output_tokens,
            model: if follows_history { ModelChoice::Conversation } else { model },
            delay: ladder.delay,
            follows_history,
        },
        through,
    };

    if progress.tries_history && calls_left > 1 {
        let prompt = setup.prompts.request(&setup.sections, parts);
        let tokens = plan.before.at_most().saturating_add(meter.text(&prompt));
        let asked = asked(prompt, tokens, all.len(), true);
        if asked.sent.prompt_tokens.saturating_add(output_tokens)
            <= plan.limits.window_tokens().min(ladder.window)
            && asked.sent.prompt_tokens <= plan.limits.with_max_output_tokens(output_tokens).ceiling()
        {
            return Some(asked);
        }
    }

    let previous = progress.summary.as_ref().map(|summary| {
        render::notes::shorten(summary, &setup.sections, shares::PREVIOUS_SUMMARY.of(room), meter)
    });
    parts.previous = previous.as_ref();
    parts.defects = ladder.defects.as_deref();
    let bound = (room >= MIN_ROOM_TO_POINT)
        .then(|| budget::shrink(&bound_so_far(plan), shares::FOCUS.of(room), meter));
    parts.binding = bound.as_deref();
    parts.conversation = Some("");
    let frame = meter.text(system) + meter.text(&setup.prompts.request(&setup.sections, parts));
    // Joined, the frame and the transcript may cost a few tokens more than apart.
    let tokens =
        room.checked_sub(frame + FRAMING_TOKENS + 8).filter(|&tokens| tokens >= MIN_CONVERSATION_TOKENS)?;

    let most = setup.config.max_transcript_tokens.unwrap_or(u64::MAX);
    let kept_budget = shares::KEPT_IN_REQUEST.of(tokens.min(most)).min(shares::MAX_KEPT_IN_REQUEST_TOKENS);
    let kept = (kept_budget >= MIN_CONVERSATION_TOKENS && !plan.covers_kept).then(|| {
        render::transcript(&plan.after_summary(), &plan.reader, false, redactor, meter, kept_budget).0
    });
    parts.kept = kept.as_deref();
    let with_kept = meter.text(system) + meter.text(&setup.prompts.request(&setup.sections, parts));
    let tokens = tokens.saturating_sub(with_kept.saturating_sub(frame));

    // Half of the calls are left for retries.
    let stretch = render::stretches(messages, meter, tokens, (calls_left / 2).max(1));
    let end = stretch.first().map_or(messages.len(), |stretch| stretch.end).clamp(1, messages.len());
    let (conversation, tokens) = render::transcript(
        &messages[..end],
        &plan.reader,
        bound.is_some(),
        redactor,
        meter,
        tokens.min(most),
    );
    parts.conversation = Some(&conversation);
    parts.kept = parts.kept.filter(|_| end == messages.len());
    Some(asked(
        setup.prompts.request(&setup.sections, parts),
        if parts.kept.is_some() { with_kept } else { frame } + tokens,
        progress.done + end,
        false,
    ))
}

/// The user's messages that an earlier round judged to bind, one a line after its number.
fn bound_so_far(plan: &Plan<'_>) -> String {
    let words =
        plan.previous_checkpoint().into_iter().flat_map(|previous| previous.entries(Block::UserWords));
    let line = |text: &str| format!("#{} {}", Marks::number(text), text.replace('\n', " "));
    words
        .filter(|entry| entry.label().contains(Marks::LABEL))
        .map(|entry| line(entry.text()))
        .collect::<Vec<_>>()
        .join("\n")
}
