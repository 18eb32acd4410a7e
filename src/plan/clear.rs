//! Replaces old tool output with stubs, where that alone frees enough.

use std::collections::HashSet;

use crate::config::setup::Setup;
use crate::forecast::stub;
use crate::plan::Plan;
use crate::plan::cut::is_bound;
use crate::tools::{Kind, failed, steps};
use crate::transcript::{Edit, Message, Part, Patch};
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
    let old = view.messages().iter().enumerate().take(plan.first_kept - plan.held.len());
    let answers =
        steps(view.messages()).into_iter().filter(|step| setup.tools.kind(step.name) == Kind::Question);
    let answers: HashSet<_> = answers.filter_map(|step| step.result_at).collect();
    let mut edits = Vec::new();
    for (index, message) in old.filter(|(_, message)| !message.is_pinned()) {
        for (position, part) in message.parts().iter().enumerate() {
            if let Part::ToolResult { id, text, .. } = part
                && meter.text(text) >= MIN_RESULT_TOKENS
                && !failed(part)
                && !answers.contains(&(index, position))
            {
                let text = stub::write(id, view.messages().len() - index - 1, plan.numbering.of(index));
                edits.push(Edit::SetText { message: index, part: position, text });
            }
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
