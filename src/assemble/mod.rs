//! Puts the summary and the facts together into a checkpoint that fits, and makes the edits.

pub(crate) mod extract;
pub(crate) mod facts;
pub(crate) mod layout;
pub(crate) mod notes;
pub(crate) mod words;

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::assemble::facts::Facts;
use crate::assemble::layout::Layout;
use crate::assemble::words::Words;
use crate::checkpoint::{Block, Checkpoint, Summary};
use crate::plan::ACKNOWLEDGEMENT;
use crate::plan::previous::{COVERED, KEPT, THROUGH, mark};
use crate::transcript::{Message, Patch, Role};
use crate::{Attempt, Compaction, Error, Job, Method, Report, render};

/// Room above these is of more use to the conversation.
const MAX_NAMES_TOKENS: u64 = 6_000;
#[cfg(feature = "worktree")]
const MAX_WORKTREE_TOKENS: u64 = 5_000;
/// Short histories get this much whatever their size; for longer ones the cap is a share of what is removed.
const MIN_EXTRACT_TOKENS: u64 = 600;

pub(crate) struct Assembly<'j, 'v> {
    job: &'j Job<'v>,
    method: Method,
    words: Words,
    facts: Facts,
    /// A rough size of what is removed: optional blocks must not outgrow what they stand for.
    removed_tokens: u64,
    #[cfg(feature = "worktree")]
    worktree: Option<crate::worktree::Snapshot>,
}

impl<'j, 'v> Assembly<'j, 'v> {
    pub(crate) fn new(job: &'j Job<'v>, method: Method) -> Self {
        let (plan, previous) = (&job.plan, job.plan.previous_checkpoint());
        let kept = plan.kept_messages();
        // A kept message that is shortened, here or by the host, may lose a rule: its words are carried too.
        let may_be_cut = if plan.covers_kept { kept.len() } else { plan.shortened_prefix() };
        let (cut, whole) = kept.split_at(may_be_cut);
        let stood_for =
            if cut.is_empty() { Cow::Borrowed(&*plan.removed) } else { [&plan.removed, cut].concat().into() };
        let running = job.options.running.as_deref();
        let facts = Facts::gather(&stood_for, whole, previous, &job.compactor.tools, running, &job.redactor);
        Self {
            words: Words::gather(&stood_for, whole, previous, &job.redactor),
            removed_tokens: plan.before.at_most().saturating_sub(plan.kept.tokens),
            #[cfg(feature = "worktree")]
            worktree: job.options.worktree.clone().map(|worktree| {
                worktree.with_redaction(job.compactor.config.redact).capture(&facts.touched())
            }),
            job,
            method,
            facts,
        }
    }

    pub(crate) fn compaction(&self, attempts: Vec<Attempt>) -> Result<Compaction, Error> {
        let Job { plan, compactor, redactor, .. } = self.job;
        let (text, omitted) = self.fitted()?;
        let start = plan.view.start();
        let mut inserted = vec![(Role::User, text)];
        if plan.kept_messages().is_empty() && !plan.should_resume() {
            inserted.push((Role::Assistant, ACKNOWLEDGEMENT.to_owned()));
        }
        let patch = Patch::new(plan.view, start..plan.first_kept, inserted, plan.kept.edits.clone());
        let report = Report {
            method: self.method,
            round: self.round(),
            tokens_before: plan.before.expected(),
            tokens_after: compactor.forecast(&plan.view.clone().project(&patch)?).expected(),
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
        let previous = self.job.plan.previous.as_ref().and_then(|previous| previous.warning.clone());
        previous.into_iter().chain(unknown_tools).collect()
    }

    /// The pieces are measured apart, and may cost a little more together; then the budget is lowered.
    fn fitted(&self) -> Result<(String, BTreeMap<String, u64>), Error> {
        let plan = &self.job.plan;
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
        let Job { plan, compactor, redactor, .. } = self.job;
        let (meter, facts) = (&plan.meter, &self.facts);
        let blank = Summary::new(&compactor.sections, Vec::new());
        let headings = meter.text(&blank.to_string());
        let mut layout = Layout::new(meter, tokens);
        layout.spend(meter.message(&Message::text(Role::User, self.with_header(blank).to_string())));

        layout.fill(Block::Pinned, u64::MAX, |_| (self.words.pinned(), 0));
        layout.fill(Block::Notes, layout.left() / 16, |tokens| notes::block(self.job, self.method, tokens));
        let held = &plan.removed[plan.held.clone()];
        let held_tokens = plan.held_tokens.min(layout.left() / 3 * 2);
        layout.fill(Block::Recent, held_tokens, |tokens| (render::recent(held, redactor, meter, tokens), 0));

        // Only the threat of losing an entry outright lets these three take room from the rest.
        let base = layout.left();
        let words = |tokens| self.words.block(tokens, meter);
        let fact = |block| move |tokens| facts.block(block, tokens, meter);
        layout.fill(Block::UserWords, base * 2 / 5, words);
        if layout.omitted(Block::UserWords) > 0 {
            layout.fill(Block::UserWords, base * 7 / 10, words);
        }
        layout.fill(Block::Running, layout.left() / 2, fact(Block::Running));
        let carried = layout.entries(Block::UserWords).to_vec();
        layout.fill(Block::Identifiers, layout.left() / 2, |tokens| {
            facts.identifiers("", &carried, tokens, meter)
        });

        let summary = self.summary(headings + plan.summary_tokens().min(layout.left() * 3 / 5));
        let prose = summary.to_string();
        layout.spend(meter.text(&prose).saturating_sub(headings));
        layout
            .fill(Block::Identifiers, base / 2, |tokens| facts.identifiers(&prose, &carried, tokens, meter));

        let names_cap = (plan.target_tokens / 5).min(MAX_NAMES_TOKENS).min(self.removed_tokens / 10);
        let names_share = names_cap.min(layout.left() / 2);
        let spare = |layout: &Layout<'_>| layout.left().saturating_sub(names_share);
        layout.fill(Block::ChangedFiles, spare(&layout) / 2, fact(Block::ChangedFiles));
        layout.fill(Block::ReadFiles, spare(&layout) / 2, fact(Block::ReadFiles));
        #[cfg(feature = "worktree")]
        if let Some(snapshot) = &self.worktree {
            layout.fill(Block::Worktree, (layout.left() / 2).min(MAX_WORKTREE_TOKENS), |tokens| {
                let state = crate::plan::budget::fit(usize::MAX, tokens / 20 * 19, meter, |bytes| {
                    snapshot.render(bytes)
                });
                if state.is_empty() {
                    (Vec::new(), 1)
                } else {
                    (vec![crate::checkpoint::Entry::new("", state)], 0)
                }
            });
        }
        layout.fill(Block::Commands, spare(&layout).max(layout.left() / 5), fact(Block::Commands));
        let shown = layout.texts().chain([prose.as_str()]).collect::<Vec<_>>().join("\n");
        layout.fill(Block::Names, names_cap, |tokens| facts.names(&shown, tokens, meter));

        // What is left over goes back up.
        layout.fill(Block::UserWords, base * 7 / 10, words);
        for block in [Block::ChangedFiles, Block::ReadFiles] {
            layout.fill(block, u64::MAX, fact(block));
        }
        let mut checkpoint = self.with_header(summary);
        let omitted = layout.write(&mut checkpoint);
        (checkpoint, omitted)
    }

    fn summary(&self, tokens: u64) -> Summary {
        let Job { plan, compactor, redactor, progress, .. } = self.job;
        let sections = &compactor.sections;
        if let (Method::Model, Some(summary)) = (self.method, &progress.summary) {
            return extract::shorten(summary, sections, tokens, &plan.meter);
        }
        let messages = plan.to_summarise();
        let rest = messages.get(progress.done..).unwrap_or_default();
        let tokens = tokens.min((self.removed_tokens / 5).max(MIN_EXTRACT_TOKENS));
        extract::summary(
            rest,
            progress.summary.as_ref(),
            sections,
            &compactor.tools,
            redactor,
            tokens,
            &plan.meter,
        )
    }

    fn round(&self) -> u32 {
        self.job.plan.previous_checkpoint().map_or(1, |previous| previous.round().saturating_add(1))
    }

    fn with_header(&self, summary: Summary) -> Checkpoint {
        let Job { plan, progress, options, .. } = self.job;
        let mut checkpoint = Checkpoint::new(self.round(), summary);
        checkpoint.set_number(KEPT, plan.kept_messages().len() as u64);
        if plan.covers_kept {
            checkpoint.set_number(COVERED, 1);
        }
        if let Some(last) = plan.kept_messages().last().filter(|_| progress.covers_kept) {
            checkpoint.set_number(THROUGH, mark(last));
        }
        let named_limit = options.refusal.as_ref().and_then(|error| error.limit_tokens());
        for (key, value) in plan.meter.learnt().into_iter().chain(named_limit.map(|tokens| ("limit", tokens)))
        {
            checkpoint.set_number(key, value);
        }
        checkpoint
    }
}
