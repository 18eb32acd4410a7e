//! Puts the summary and the facts together into a checkpoint that fits, and makes the edits.

pub(crate) mod extract;
pub(crate) mod facts;
pub(crate) mod layout;
pub(crate) mod notes;
pub(crate) mod words;

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::assemble::facts::{Facts, RunningWork};
use crate::assemble::layout::Layout;
use crate::assemble::words::Words;
use crate::checkpoint::{Block, Checkpoint, Number, Summary};
use crate::config::setup::Setup;
use crate::forecast::{ACKNOWLEDGEMENT, native};
use crate::plan::Plan;
use crate::plan::previous::{ENCRYPTED, fingerprint};
use crate::render::redactor::Redactor;
use crate::transcript::{Message, Patch, Role};
use crate::{Attempt, Compaction, Error, Method, Report, render, shares};

/// Short histories get this much whatever their size; for longer ones the cap is a share of what is removed.
const MIN_EXTRACT_TOKENS: u64 = 600;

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
    words: Words,
    facts: Facts,
    /// A rough size of what is removed: optional blocks must not outgrow what they stand for.
    removed_tokens: u64,
    #[cfg(feature = "worktree")]
    worktree: Option<crate::worktree::Snapshot>,
}

impl<'j, 'v> Assembly<'j, 'v> {
    pub(crate) fn new(material: Material<'j, 'v>, host: &HostState) -> Self {
        let Material { setup, plan, redactor, .. } = material;
        let (previous, kept) = (plan.previous_checkpoint(), plan.kept_messages());
        // A kept message that is shortened, here or by the host, may lose a rule: its words are carried too.
        let may_be_cut = if plan.covers_kept { kept.len() } else { plan.shortened_prefix() };
        let (cut, whole) = kept.split_at(may_be_cut);
        let stood_for =
            if cut.is_empty() { Cow::Borrowed(&*plan.removed) } else { [&plan.removed, cut].concat().into() };
        let running = host.running.as_deref();
        let facts = Facts::gather(&stood_for, whole, previous, &setup.tools, running, redactor);
        Self {
            words: Words::gather(&stood_for, whole, previous, redactor),
            removed_tokens: plan.before.at_most().saturating_sub(plan.kept.tokens),
            #[cfg(feature = "worktree")]
            worktree: host
                .worktree
                .clone()
                .map(|worktree| worktree.with_redaction(setup.config.redact).capture(&facts.touched())),
            material,
            facts,
        }
    }

    pub(crate) fn compaction(&self, attempts: Vec<Attempt>) -> Result<Compaction, Error> {
        let Material { plan, setup, redactor, .. } = self.material;
        let (text, omitted) = self.fitted()?;
        let start = plan.view.start();
        let mut inserted = vec![(Role::User, text)];
        if plan.kept_messages().is_empty() && !plan.should_resume() {
            inserted.push((Role::Assistant, ACKNOWLEDGEMENT.to_owned()));
        }
        let patch = Patch::new(plan.view, start..plan.first_kept, inserted, plan.kept.edits.clone());
        let report = Report {
            method: self.material.method,
            round: self.round(),
            tokens_before: plan.before.expected(),
            tokens_after: setup.forecast(&plan.view.clone().project(&patch)?).expected(),
            target_tokens: plan.target_tokens,
            removed_messages: plan.first_kept - start,
            kept_messages: plan.kept_messages().len(),
            shortened_parts: plan.kept.shortened().count(),
            redactions: redactor.count(),
            should_resume: plan.should_resume(),
            warnings: self.warnings(),
            omitted,
            attempts,
        };
        #[cfg(feature = "worktree")]
        let report = self.worktree.iter().fold(report, |mut report, snapshot| {
            report.redactions += snapshot.redactions() as u64;
            report.warnings.extend(snapshot.unavailable().map(|cause| format!("no git state: {cause}")));
            report
        });
        Ok(Compaction::new(patch, report))
    }

    fn warnings(&self) -> Vec<String> {
        let unknown_tools = self.facts.lacks_tool_rules.then(|| {
            "no tool call was recognised as a read, a change or a command; `tool_rules` can describe them"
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

    /// The pieces are measured apart, and may cost a little more together; then the budget is lowered.
    fn fitted(&self) -> Result<(String, BTreeMap<String, u64>), Error> {
        let plan = self.material.plan;
        let mut tokens = plan.checkpoint_tokens;
        loop {
            let (checkpoint, omitted) = self.checkpoint(tokens);
            let text = checkpoint.to_string();
            let size = plan.meter.message(&Message::text(Role::User, text.as_str()));
            if size <= plan.checkpoint_tokens || tokens == 0 {
                return Error::unless_room("the checkpoint's fixed parts", size, plan.checkpoint_tokens)
                    .map(|()| (text, omitted));
            }
            let lowered_before = plan.checkpoint_tokens - tokens;
            tokens = tokens.saturating_sub((size - plan.checkpoint_tokens).max(lowered_before) + 4);
        }
    }

    /// Blocks are filled in order of rank, each under a share, so that the lowest give way first.
    fn checkpoint(&self, tokens: u64) -> (Checkpoint, BTreeMap<String, u64>) {
        let Material { plan, setup, redactor, .. } = self.material;
        let (meter, facts) = (&plan.meter, &self.facts);
        let blank = Summary::new(&setup.sections, Vec::new());
        let headings = meter.text(&blank.to_string());
        let mut layout = Layout::new(meter, tokens);
        layout.spend(meter.message(&Message::text(Role::User, self.with_header(blank).to_string())));

        layout.fill(Block::Pinned, u64::MAX, |_| (self.words.pinned(), 0));
        let remarks = notes::Remarks {
            no_model: self.material.method == Method::Extract,
            recall: plan.numbering.has_recall(),
        };
        layout.fill(Block::Notes, shares::NOTES.of(layout.left()), |tokens| {
            notes::block(plan, remarks, redactor, tokens)
        });
        let held = &plan.removed[plan.held.clone()];
        let held_tokens = plan.held_tokens.min(shares::HELD_TURNS.of(layout.left()));
        layout.fill(Block::Recent, held_tokens, |tokens| (render::recent(held, redactor, meter, tokens), 0));

        // Only the threat of losing an entry outright lets these three take room from the rest.
        let base = layout.left();
        let words = |tokens| self.words.block(tokens, meter);
        let fact = |block| move |tokens| facts.block(block, tokens, meter);
        layout.fill(Block::UserWords, shares::USER_WORDS.of(base), words);
        if layout.omitted(Block::UserWords) > 0 {
            layout.fill(Block::UserWords, shares::USER_WORDS_AT_MOST.of(base), words);
        }
        layout.fill(Block::Running, shares::BLOCK.of(layout.left()), fact(Block::Running));
        let carried = layout.entries(Block::UserWords).to_vec();
        layout.fill(Block::Identifiers, shares::BLOCK.of(layout.left()), |tokens| {
            facts.identifiers("", &carried, tokens, meter)
        });

        let summary = self.summary(headings + plan.summary_tokens().min(shares::SECTIONS.of(layout.left())));
        let prose = summary.to_string();
        layout.spend(meter.text(&prose).saturating_sub(headings));
        layout.fill(Block::Identifiers, shares::BLOCK.of(base), |tokens| {
            facts.identifiers(&prose, &carried, tokens, meter)
        });

        let names_cap = shares::NAMES
            .of(plan.target_tokens)
            .min(shares::MAX_NAMES_TOKENS)
            .min(shares::NAMES_OF_REMOVED.of(self.removed_tokens));
        let names_share = names_cap.min(shares::BLOCK.of(layout.left()));
        let spare = |layout: &Layout<'_>| layout.left().saturating_sub(names_share);
        layout.fill(Block::ChangedFiles, shares::BLOCK.of(spare(&layout)), fact(Block::ChangedFiles));
        layout.fill(Block::ReadFiles, shares::BLOCK.of(spare(&layout)), fact(Block::ReadFiles));
        #[cfg(feature = "worktree")]
        if let Some(snapshot) = &self.worktree {
            let tokens = shares::BLOCK.of(layout.left()).min(shares::MAX_WORKTREE_TOKENS);
            layout.fill(Block::Worktree, tokens, |tokens| {
                let entry = |state: &str| crate::checkpoint::Entry::new("", state);
                let cost = |state: &str| meter.text(&Block::Worktree.render_entry(&entry(state)));
                let whole = snapshot.render(usize::MAX);
                let state = crate::bounding::fit(&whole, tokens, cost, |whole, bytes| {
                    if bytes < whole.len() { snapshot.render(bytes).into() } else { whole.into() }
                });
                if state.is_empty() { (Vec::new(), 1) } else { (vec![entry(&state)], 0) }
            });
        }
        layout.fill(
            Block::Commands,
            spare(&layout).max(shares::COMMANDS_AT_LEAST.of(layout.left())),
            fact(Block::Commands),
        );
        let shown = layout.texts().chain([prose.as_str()]).collect::<Vec<_>>().join("\n");
        layout.fill(Block::Names, names_cap, |tokens| facts.names(&shown, tokens, meter));

        // What is left over goes back up.
        layout.fill(Block::UserWords, shares::USER_WORDS_AT_MOST.of(base), words);
        for block in [Block::ChangedFiles, Block::ReadFiles] {
            layout.fill(block, u64::MAX, fact(block));
        }
        let mut checkpoint = self.with_header(summary);
        let omitted = layout.write(&mut checkpoint);
        (checkpoint, omitted)
    }

    fn summary(&self, tokens: u64) -> Summary {
        let Material { plan, setup, redactor, method, summary, summarised, .. } = self.material;
        let sections = &setup.sections;
        if let (Method::Model, Some(summary)) = (method, summary) {
            return render::notes::shorten(summary, sections, tokens, &plan.meter);
        }
        let messages = plan.to_summarise();
        let rest = messages.get(summarised..).unwrap_or_default();
        let tokens = tokens.min(shares::EXTRACT_OF_REMOVED.of(self.removed_tokens).max(MIN_EXTRACT_TOKENS));
        extract::summary(rest, summary, sections, &setup.tools, redactor, tokens, &plan.meter)
    }

    fn round(&self) -> u32 {
        self.material.plan.previous_checkpoint().map_or(1, |previous| previous.round().saturating_add(1))
    }

    fn with_header(&self, summary: Summary) -> Checkpoint {
        let Material { plan, covers_kept, .. } = self.material;
        let mut checkpoint = Checkpoint::new(self.round(), summary);
        checkpoint.header_mut().set(Number::Kept, plan.kept_messages().len() as u64);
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
        plan.meter.write_learnt(checkpoint.header_mut());
        if let Some(tokens) = plan.named_limit {
            checkpoint.header_mut().set(Number::Limit, tokens);
        }
        checkpoint
    }
}
