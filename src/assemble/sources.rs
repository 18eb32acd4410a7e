//! Decides which messages a round's ledger is built from.

use crate::checkpoint::Checkpoint;
use crate::ledger::History;
use crate::plan::Plan;
use crate::plan::previous::Origin;
use crate::transcript::{Message, Role};

/// All that the last checkpoint has not taken in. Another agent's summary has taken in nothing.
pub(super) fn since_checkpoint<'p>(plan: &'p Plan<'_>) -> History<'p> {
    let (view, messages) = (plan.view, plan.view.messages());
    let (mut removed, mut covered) = (Vec::new(), 0);
    let previous = plan.previous.as_ref();
    if previous.is_none_or(|previous| previous.origin != Origin::Ours) {
        removed.extend(view.earlier());
    }
    if let Some(previous) = previous {
        let revived = &plan.removed[..plan.removed.len() - (plan.first_kept - plan.first_turn)];
        // Turns that are held as text are known already where we held them, or where their originals are here.
        let known = if removed.is_empty() { previous.own_turns } else { previous.held_turns() };
        removed.extend(&messages[view.start().min(previous.index)..previous.index]);
        removed.extend(revived.iter().skip(known));
        covered = if previous.is_covering() { previous.covered(&messages[plan.first_turn..]) } else { 0 };
    }
    history(plan, removed, plan.first_turn + covered)
}

/// The whole conversation, where the host still has it, with any checkpoint of ours that it starts from.
pub(super) fn from_originals<'p>(plan: &'p Plan<'_>) -> Option<(Option<Checkpoint>, History<'p>)> {
    plan.previous.as_ref().filter(|previous| previous.origin == Origin::Ours)?;
    let mut earlier =
        plan.view.earlier().iter().skip_while(|message| message.role() == Role::System).peekable();
    let seed = earlier.peek()?.texts().find_map(|text| Checkpoint::read(text).ok());
    let earlier = earlier.skip(usize::from(seed.is_some())).collect();
    Some((seed, history(plan, earlier, plan.first_turn)))
}

fn history<'p>(plan: &'p Plan<'_>, mut removed: Vec<&'p Message<'p>>, first: usize) -> History<'p> {
    let (view, messages) = (plan.view, plan.view.messages());
    // A host that keeps its turns only for now has them covered too.
    let end = if plan.covers_kept { messages.len() } else { plan.first_kept.max(first) };
    removed.extend(&messages[first..end]);
    let mut history = History::new(&plan.reader, removed, &messages[end..]);
    history.quoted += plan.shortened_prefix();
    history.staying =
        messages[..view.start()].iter().flat_map(Message::texts).chain([view.system()]).collect();
    history.is_handoff = plan.terms.is_handoff;
    history
}
