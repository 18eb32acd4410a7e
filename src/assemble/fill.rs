//! Fills the blocks in order of rank, each under a share, so that the lowest give way first.

use super::layout::Layout;
use super::{Assembly, Material, Omitted, extract, index, lists, words};
use crate::checkpoint::{Block, Checkpoint, Entry, Summary};
use crate::ledger::Ledger;
use crate::shares::{self, Row};
use crate::transcript::{Message, Role, utc_date};
use crate::{Method, render};

/// Short histories get this much whatever their size; for longer ones the cap is a share of what is removed.
const MIN_EXTRACT_TOKENS: u64 = 600;

impl Assembly<'_, '_> {
    /// `for_hook` leaves out the summary, and the blocks that make sense only beside ours.
    pub(super) fn checkpoint(&self, tokens: u64, for_hook: bool) -> (Checkpoint, Omitted) {
        let Material { plan, setup, .. } = self.material;
        let mut summary = Summary::new(&setup.sections, Vec::new());
        let (headings, mut prose) = (plan.meter.text(&summary.to_string()), String::new());
        let mut layout = Layout::new(&plan.meter, tokens);
        layout.spend(
            plan.meter.message(&Message::text(Role::User, self.with_header(summary.clone()).to_string())),
        );
        for row in shares::ROWS.iter().filter(|row| row.for_hook || !for_hook) {
            let Some(block) = row.block else {
                summary = self.summary(headings, row.share.of(layout.left()));
                prose = summary.to_string();
                layout.spend(plan.meter.text(&prose).saturating_sub(headings));
                continue;
            };
            if !row.only_to_mend || layout.omitted(block) > self.ledger.counts(block).1 {
                let tokens = row.share.of(layout.left() + layout.tokens(block)).min(self.cap(block, row));
                layout.fill(block, tokens, |tokens, layout| self.entries(block, tokens, layout, &prose));
            }
        }
        let mut checkpoint = self.with_header(summary);
        let omitted = layout.write(&mut checkpoint);
        (checkpoint, omitted)
    }

    fn cap(&self, block: Block, row: &Row) -> u64 {
        let plan = self.material.plan;
        let most = match block {
            Block::Recent => return plan.held_tokens,
            Block::Excerpts if self.material.method == Method::Model => {
                shares::BESIDE_SUMMARY.of(row.max_tokens)
            }
            Block::Excerpts | Block::ReadFiles => row.max_tokens,
            _ => return row.max_tokens,
        };
        // What recall can find need not be listed.
        let most = if plan.numbering.has_recall() { shares::BESIDE_RECALL.of(most) } else { most };
        if block == Block::Excerpts {
            most.min(shares::EXCERPTS_OF_REMOVED.of(self.removed_tokens))
        } else {
            most
        }
    }

    /// The entries of a block that fit, and how many all rounds have left out. Quotations and pointers are only a
    /// selection, and count nothing.
    fn entries(&self, block: Block, tokens: u64, layout: &Layout<'_>, prose: &str) -> (Vec<Entry>, u64) {
        let Material { plan, redactor, .. } = self.material;
        let (meter, ledger) = (&plan.meter, &self.ledger);
        let selection = |entries| (lists::fit(block, entries, tokens, meter), 0);
        let entries = match block {
            Block::Notes => return selection(self.notes()),
            Block::Index if plan.numbering.has_recall() => {
                return selection(index::entries(plan, self.clipper()));
            }
            Block::Recent => {
                return (
                    render::recent(&plan.removed[plan.held.clone()], &plan.reader, redactor, meter, tokens),
                    0,
                );
            }
            Block::Excerpts => return (self.excerpts.fit(&layout.text(block, prose), tokens, meter), 0),
            Block::Identifiers => {
                return self.identifiers.fit(prose, layout.entries(Block::UserWords), tokens, meter);
            }
            #[cfg(feature = "worktree")]
            Block::Worktree => return self.worktree_state(tokens),
            Block::Pinned => ledger.pinned.iter().cloned().collect(),
            Block::UserWords => words::fit(&ledger.words.iter().collect::<Vec<_>>(), tokens, meter),
            Block::Instructions => {
                lists::instructions(&ledger.instructions.iter().collect::<Vec<_>>(), tokens, meter)
            }
            _ => {
                let newest_first = ledger.list(block).into_iter().flat_map(|list| list.iter().rev().cloned());
                let gives_way = |entry: &Entry| block == Block::Actions && Ledger::seems_to_look(entry);
                lists::fit_ranked(block, newest_first.collect(), gives_way, tokens, meter)
            }
        };
        let (count, before) = ledger.counts(block);
        let omitted = before.saturating_add((count - entries.len()) as u64);
        (entries, omitted)
    }

    fn notes(&self) -> Vec<Entry> {
        let Material { plan, method, .. } = self.material;
        let today = plan.view.messages().iter().rev().find_map(Message::time).map(utc_date);
        let is_news = |today: &String| {
            self.ledger.words.iter().any(|word| word.date.as_ref().is_some_and(|date| date != today))
        };
        let notes = [
            (method == Method::Extract).then(|| "No model wrote this summary: it was extracted from the history.".to_owned()),
            plan.numbering.has_recall().then(|| {
                "The `recall` tool searches and opens the removed messages. Use it before you redo work or ask again.".to_owned()
            }),
            today.filter(is_news).map(|today| format!("The latest turn is of {today}.")),
        ];
        notes.into_iter().flatten().map(|note| Entry::new("", note)).collect()
    }

    #[cfg(feature = "worktree")]
    fn worktree_state(&self, tokens: u64) -> (Vec<Entry>, u64) {
        let Some(snapshot) = &self.worktree else { return (Vec::new(), 0) };
        let cost = |state: &str| self.material.plan.meter.entries(Block::Worktree, [&Entry::new("", state)]);
        // The conversation may know secrets that the files alone do not give away.
        let render = |bytes| self.clipper().whole(&snapshot.render(bytes));
        let whole = render(usize::MAX);
        let state = crate::bounding::fit(&whole, tokens, cost, |whole, bytes| {
            if bytes < whole.len() { render(bytes).into() } else { whole.into() }
        });
        if state.is_empty() { (Vec::new(), 1) } else { (vec![Entry::new("", state)], 0) }
    }

    fn summary(&self, headings: u64, room: u64) -> Summary {
        let Material { plan, setup, method, summarised, .. } = self.material;
        let (sections, tokens) = (&setup.sections, plan.summary_tokens().min(room));
        if let (Method::Model, Some(summary)) = (method, &self.summary) {
            return render::notes::shorten(summary, sections, headings + tokens, &plan.meter);
        }
        // Leave room for the whole previous summary, so that a round with no model does not shorten it.
        let earlier = self.summary.as_ref().map_or(0, |summary| plan.meter.text(&summary.to_string()));
        let own = shares::EXTRACT_OF_REMOVED.of(self.removed_tokens).min(shares::EXTRACTED_SECTIONS.of(room));
        let tokens = headings + tokens.min(own.max(earlier + MIN_EXTRACT_TOKENS));
        let messages = plan.to_summarise();
        let events = plan.reader.events(messages.iter().skip(summarised));
        let turns_follow = !plan.covers_kept && plan.held.len() + plan.kept_messages().len() > 0;
        let notes = extract::notes(
            &events,
            &self.ledger,
            self.summary.as_ref(),
            turns_follow,
            sections,
            self.clipper(),
        );
        render::notes::fit(&notes, sections, tokens, &plan.meter)
    }
}
