//! Puts the summary and the facts together into a checkpoint that fits, and makes the edits.

mod excerpts;
mod extract;
mod fill;
mod identifiers;
mod index;
mod layout;
mod lists;
mod sources;
mod words;

use std::collections::BTreeMap;

use crate::assemble::excerpts::Excerpts;
use crate::assemble::identifiers::Retained;
use crate::checkpoint::{Checkpoint, Marks, Number, Summary};
use crate::config::setup::{Setup, agent_number};
use crate::forecast::{ACKNOWLEDGEMENT, native};
use crate::ledger::{Ledger, RunningWork};
use crate::plan::Plan;
use crate::plan::previous::{ENCRYPTED, fingerprint};
use crate::render::clip::Clipper;
use crate::render::redactor::Redactor;
use crate::transcript::events::Fact;
use crate::transcript::{Agent, Message, Patch, Role};
use crate::{Attempt, Compaction, Error, Method, Report};

/// By block, how many entries a budget forced out.
type Omitted = BTreeMap<String, u64>;

/// What only the host can know.
#[derive(Clone, Debug, Default)]
pub(crate) struct HostState {
    pub(crate) running: Option<Vec<RunningWork>>,
    #[cfg(feature = "worktree")]
    pub(crate) worktree: Option<crate::worktree::Worktree>,
}

/// What the earlier stages hand over.
#[derive(Clone, Copy)]
pub(crate) struct Material<'j, 'v> {
    pub(crate) setup: &'j Setup,
    pub(crate) plan: &'j Plan<'v>,
    pub(crate) redactor: &'j Redactor,
    pub(crate) method: Method,
    /// The prose so far, and how many of the messages to summarise it covers.
    pub(crate) summary: Option<&'j Summary>,
    pub(crate) summarised: usize,
    pub(crate) covers_kept: bool,
}

pub(crate) struct Assembly<'j, 'v> {
    material: Material<'j, 'v>,
    /// The prose, without the summariser's lines of numbers.
    summary: Option<Summary>,
    ledger: Ledger,
    identifiers: Retained,
    /// Tools were called, and no rule fitted any of them.
    lacks_tool_rules: bool,
    excerpts: Excerpts,
    /// A rough size of what is removed: optional blocks must not outgrow what they stand for.
    removed_tokens: u64,
    #[cfg(feature = "worktree")]
    worktree: Option<crate::worktree::Snapshot>,
}

impl<'j, 'v> Assembly<'j, 'v> {
    pub(crate) fn new(material: Material<'j, 'v>, host: &HostState) -> Self {
        let Material { setup, plan, redactor, .. } = material;
        let (previous, clipper, mut marks) =
            (plan.previous_checkpoint(), Clipper::new(redactor), Marks::default());
        let summary = material.summary.map(|summary| marks.take(summary, &setup.sections));
        let history = sources::since_checkpoint(plan);
        let mut ledger = Ledger::new(previous, &history, clipper);
        ledger.mark(&marks);
        if let Some((seed, originals)) = sources::from_originals(plan) {
            ledger.restore(Ledger::new(seed.as_ref(), &originals, clipper));
        }
        if let Some(running) = &host.running {
            ledger.set_running(running, clipper);
        }
        let staying = plan.held.len() + plan.kept_messages().len();
        let summarised = history.before(history.messages.len().saturating_sub(staying));
        let purposes = summarised.iter().filter_map(|event| match &event.fact {
            Fact::Called(call) => Some(call.purpose.is_none()),
            _ => None,
        });
        Self {
            identifiers: Retained::gather(&ledger, previous, clipper),
            excerpts: Excerpts::gather(summarised, previous, clipper),
            lacks_tool_rules: purposes.min() == Some(true),
            removed_tokens: plan.before.at_most().saturating_sub(plan.kept.tokens),
            #[cfg(feature = "worktree")]
            worktree: host.worktree.clone().map(|worktree| {
                let touched: Vec<String> =
                    ledger.changed.iter().rev().map(|entry| entry.text().to_owned()).collect();
                worktree.with_redaction(setup.config.redact).capture(&touched)
            }),
            material,
            summary,
            ledger,
        }
    }

    fn clipper(&self) -> Clipper<'j> {
        Clipper::new(self.material.redactor)
    }

    pub(crate) fn compaction(&self, attempts: Vec<Attempt>) -> Result<Compaction, Error> {
        let Material { plan, setup, redactor, .. } = self.material;
        let mut fitted = self.fitted(plan.checkpoint_tokens, false)?;
        if plan.meter.message(&Message::text(Role::User, fitted.0.as_str())) > plan.freed_tokens {
            fitted = self.fitted(plan.freed_tokens, false)?;
        }
        let (text, omitted) = fitted;
        let start = plan.view.start();
        let mut inserted = vec![(Role::User, text)];
        if plan.kept_messages().is_empty() && !plan.should_resume() && plan.retained.is_none() {
            inserted.push((Role::Assistant, ACKNOWLEDGEMENT.to_owned()));
        }
        let patch = |edits| {
            let patch = Patch::new(plan.view, start..plan.first_kept, inserted.clone(), edits);
            plan.retained.into_iter().fold(patch, |patch, index| patch.retaining(plan.view, index))
        };
        // A host that fixes the cut takes only the checkpoint, unless it says otherwise.
        let takes_edits = plan.terms.fixed_cut.is_none() || plan.terms.takes_edits;
        let after = setup.forecast(&plan.view.clone().project(&patch(if takes_edits {
            plan.kept.edits.clone()
        } else {
            Vec::new()
        }))?);
        let mut warnings = self.warnings();
        if !takes_edits && after.at_most() >= after.ceiling() {
            warnings.push("there is no room for the kept messages, unless they are shortened".to_owned());
        }
        let report = Report {
            method: self.material.method,
            agent: plan.reader.agent().name().to_owned(),
            round: self.round(),
            tokens_before: plan.before.expected(),
            tokens_after: after.expected(),
            target_tokens: plan.target_tokens,
            removed_messages: plan.first_kept - start,
            kept_messages: plan.kept_messages().len(),
            shortened_parts: plan.kept.shortened().count(),
            removed_media: 0,
            redactions: redactor.count(),
            should_resume: plan.should_resume(),
            warnings,
            omitted,
            attempts,
        };
        #[cfg(feature = "worktree")]
        let report = self.worktree.iter().fold(report, |mut report, snapshot| {
            report.redactions += snapshot.redactions() as u64;
            report.warnings.extend(snapshot.unavailable().map(|cause| format!("no git state: {cause}")));
            report
        });
        Ok(Compaction::new(patch(plan.kept.edits.clone()), report))
    }

    fn warnings(&self) -> Vec<String> {
        let unknown_tools = self.lacks_tool_rules.then(|| {
            "no tool is known, so every call is listed as an action; `agent` or `tool_rules` can describe them"
                .to_owned()
        });
        let previous = self.material.plan.previous.as_ref().and_then(|previous| previous.warning.clone());
        let plan = self.material.plan;
        let is_lost = |message: &Message<'_>| !message.is_standing() && native::summary(message) == Some("");
        let encrypted =
            plan.view.messages()[..plan.first_kept].iter().any(is_lost).then(|| ENCRYPTED.to_owned());
        previous
            .into_iter()
            .chain(encrypted)
            .chain(unknown_tools)
            .chain(plan.view.warnings().to_vec())
            .collect()
    }

    /// The blocks alone, to go beside a host's own summary.
    pub(crate) fn blocks(mut self) -> Result<String, Error> {
        self.ledger.drop_loaded_instructions();
        let (text, _) = self.fitted(self.material.plan.checkpoint_tokens, true)?;
        let blank = Summary::new(&self.material.setup.sections, Vec::new()).to_string();
        let blocks = text.split_once(&blank).and_then(|(_, rest)| rest.rsplit_once('\n'));
        Ok(blocks.map_or("", |(blocks, _)| blocks.trim()).to_owned())
    }

    /// The pieces are measured apart, and may cost a little more together; then the budget is lowered.
    fn fitted(&self, most: u64, for_hook: bool) -> Result<(String, Omitted), Error> {
        let mut tokens = most;
        loop {
            let (checkpoint, omitted) = self.checkpoint(tokens, for_hook);
            let text = checkpoint.to_string();
            let size = self.material.plan.meter.message(&Message::text(Role::User, text.as_str()));
            if size <= most || tokens == 0 {
                return Error::unless_room("the checkpoint's fixed parts", size, most)
                    .map(|()| (text, omitted));
            }
            tokens = tokens.saturating_sub((size - most).max(most - tokens) + 4);
        }
    }

    fn round(&self) -> u32 {
        self.material.plan.previous_checkpoint().map_or(1, |previous| previous.round().saturating_add(1))
    }

    fn with_header(&self, summary: Summary) -> Checkpoint {
        let Material { plan, covers_kept, .. } = self.material;
        let mut checkpoint = Checkpoint::new(self.round(), summary);
        checkpoint
            .header_mut()
            .set(Number::Kept, (plan.kept_messages().len() + usize::from(plan.retained.is_some())) as u64);
        if plan.covers_kept {
            checkpoint.header_mut().set(Number::Covered, 1);
        }
        if let Some(last) = plan.kept_messages().last().filter(|_| covers_kept) {
            checkpoint.header_mut().set(Number::Through, fingerprint(last));
        }
        if plan.numbering.has_recall() && plan.view.number(0).is_none() {
            let archived = plan.numbering.archived.saturating_add(plan.first_kept - plan.view.start());
            checkpoint.header_mut().set(Number::Archived, archived as u64);
        }
        if plan.reader.agent() != Agent::default() {
            checkpoint.header_mut().set(Number::Agent, agent_number(plan.reader.agent()));
        }
        if let Some(count) =
            plan.previous_checkpoint().and_then(|previous| previous.header().get(Number::Omitted))
        {
            checkpoint.header_mut().set(Number::Omitted, count);
        }
        plan.meter.write_learnt(checkpoint.header_mut());
        if let Some(tokens) = plan.named_limit {
            checkpoint.header_mut().set(Number::Limit, tokens);
        }
        checkpoint
    }
}
