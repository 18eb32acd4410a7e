//! Replaces old tool output with stubs, where that alone frees enough.

use crate::config::setup::Setup;
use crate::forecast::stub;
use crate::plan::cut::{CutPoints, is_bound};
use crate::plan::{Plan, should_resume};
use crate::transcript::events::Fact;
use crate::transcript::{Edit, Message, Part, Patch, Purpose, View};
use crate::{Compaction, Method, Report, shares};

/// Short results cost little, and hold the ids of running work.
const MIN_RESULT_TOKENS: u64 = 150;

pub(crate) fn attempt(setup: &Setup, plan: &Plan<'_>) -> Option<Compaction> {
    let (view, meter) = (plan.view, &plan.meter);
    if view.messages().iter().flat_map(Message::parts).any(is_bound) || !plan.kept.edits.is_empty() {
        return None;
    }
    let mut edits = Vec::new();
    for event in plan.reader.events(&view.messages()[..plan.first_kept - plan.held.len()]) {
        // A failure, an answer, an approved plan and a skill cannot be fetched again.
        if let Fact::Called(call) = event.fact
            && !call.failed()
            && !matches!(call.purpose, Some(Purpose::Question | Purpose::Plan | Purpose::Skill))
            && let Some((text, index, part)) = call.result
            && let Part::ToolResult { id, .. } = &view.messages()[index].parts()[part]
            && !view.messages()[index].is_pinned()
            && meter.text(text) >= MIN_RESULT_TOKENS
        {
            let text = stub::write(id, view.messages().len() - index - 1, plan.numbering.of(index));
            edits.push(Edit::SetText { message: index, part, text });
        }
    }
    let allowed = shares::CLEARED.of(plan.limits.threshold().min(plan.before.expected()));
    let report = Report { shortened_parts: edits.len(), target_tokens: allowed, ..Report::default() };
    let cleared = compaction(setup, view, edits, report)?;
    let after = setup.forecast(&view.clone().project(&cleared).ok()?);
    (cleared.report().shortened_parts > 0 && !after.is_due() && after.expected() <= allowed)
        .then_some(cleared)
}

/// A compaction of these edits alone, with no checkpoint.
pub(super) fn compaction(
    setup: &Setup,
    view: &View<'_>,
    edits: Vec<Edit>,
    report: Report,
) -> Option<Compaction> {
    let patch = Patch::new(view, 0..0, Vec::new(), edits);
    let report = Report {
        method: Method::Clear,
        agent: setup.reader(view, None).agent().name().to_owned(),
        tokens_before: setup.forecast(view).expected(),
        tokens_after: setup.forecast(&view.clone().project(&patch).ok()?).expected(),
        kept_messages: view.messages().len() - view.start(),
        should_resume: should_resume(view, CutPoints::find(view.messages()).has_running_call()),
        ..report
    };
    Some(Compaction::new(patch, report))
}
