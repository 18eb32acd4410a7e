//! Replaces old tool output with stubs, where that alone frees enough.

use crate::config::setup::Setup;
use crate::forecast::stub;
use crate::plan::Plan;
use crate::plan::cut::is_bound;
use crate::transcript::events::Fact;
use crate::transcript::{Edit, Message, Part, Patch, Purpose};
use crate::{Compaction, Method, Report};

/// Short results cost little, and hold the ids of running work.
const MIN_RESULT_TOKENS: u64 = 150;
/// Every clearing loses the prompt cache, so it must buy room for many steps.
const MAX_PERCENT_OF_THRESHOLD: u128 = 60;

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
    let shortened_parts = edits.len();
    let patch = Patch::new(view, 0..0, Vec::new(), edits);
    let after = setup.forecast(&view.clone().project(&patch).ok()?);
    let allowed =
        u128::from(plan.limits.threshold().min(plan.before.expected())) * MAX_PERCENT_OF_THRESHOLD / 100;
    if shortened_parts == 0 || after.is_due() || u128::from(after.expected()) > allowed {
        return None;
    }
    let report = Report {
        method: Method::Clear,
        agent: plan.reader.agent().name().to_owned(),
        tokens_before: plan.before.expected(),
        tokens_after: after.expected(),
        target_tokens: u64::try_from(allowed).unwrap_or(u64::MAX),
        kept_messages: view.messages().len() - view.start(),
        shortened_parts,
        should_resume: plan.should_resume(),
        ..Report::default()
    };
    Some(Compaction::new(patch, report))
}
