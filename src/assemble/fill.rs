//! Fills the blocks in order of rank, each under a share, so that the lowest give way first.

use super::layout::Layout;
use super::{Assembly, Material, Omitted, extract, index, notes};
use crate::checkpoint::{Block, Checkpoint, Summary};
use crate::render::clip::Clipper;
use crate::transcript::{Message, Role};
use crate::{Method, render, shares};

/// Short histories get this much whatever their size; for longer ones the cap is a share of what is removed.
const MIN_EXTRACT_TOKENS: u64 = 600;

impl<'j> Assembly<'j, '_> {
    pub(super) fn checkpoint(&self, tokens: u64) -> (Checkpoint, Omitted) {
        let Material { plan, setup, redactor, method, .. } = self.material;
        let (meter, facts) = (&plan.meter, &self.facts);
        let mut layout = self.layout(tokens);
        let remarks =
            notes::Remarks { no_model: method == Method::Extract, recall: plan.numbering.has_recall() };
        layout.fill(Block::Notes, shares::BLOCK.of(layout.left()), |tokens| {
            notes::block(plan, remarks, redactor, tokens)
        });
        let held = &plan.removed[plan.held.clone()];
        let held_tokens = plan.held_tokens.min(shares::HELD_TURNS.of(layout.left()));
        layout.offer(Block::Recent, held_tokens, |tokens| render::recent(held, redactor, meter, tokens));

        let base = layout.left();
        self.fill_essentials(&mut layout);
        let tokens = shares::BLOCK.of(layout.left());
        self.fill_identifiers(&mut layout, "", tokens);
        let headings = meter.text(&Summary::new(&setup.sections, Vec::new()).to_string());
        let summary = self.summary(headings, layout.left());
        let prose = summary.to_string();
        layout.spend(meter.text(&prose).saturating_sub(headings));
        self.fill_identifiers(&mut layout, &prose, shares::BLOCK.of(base));
        self.fill_lists(&mut layout);
        self.mend_omissions(&mut layout);
        self.fill_identifiers(&mut layout, &prose, shares::BLOCK.of(base));

        if plan.numbering.has_recall() {
            let index = index::listing(plan, &setup.tools, &Clipper::new(redactor, 0));
            layout.offer(Block::Index, shares::LIST.of(layout.left()), |tokens| {
                index.fit(Block::Index, tokens, meter).0
            });
        }
        let shown =
            |layout: &Layout<'_>| layout.texts().chain([prose.as_str()]).collect::<Vec<_>>().join("\n");
        let names_cap =
            shares::NAMES.of(plan.target_tokens).min(shares::NAMES_OF_REMOVED.of(self.removed_tokens));
        let names_tokens = names_cap.min(shares::MAX_NAMES_TOKENS).min(shares::BLOCK.of(layout.left()));
        let excerpts_cap =
            shares::EXCERPTS_OF_REMOVED.of(self.removed_tokens).min(shares::MAX_EXCERPTS_TOKENS);
        let before = shown(&layout);
        let excerpts_tokens = excerpts_cap.min(layout.left() - names_tokens);
        layout.offer(Block::Excerpts, excerpts_tokens, |tokens| self.excerpts.fit(&before, tokens, meter));
        let before = shown(&layout);
        layout.offer(Block::Names, names_tokens, |tokens| facts.names(&before, tokens, meter).0);

        // What is left over goes to the user's long pastes.
        layout.grow(Block::UserWords, shares::USER_WORDS_AT_MOST.of(base), |tokens| {
            self.words.block(tokens, meter)
        });
        self.fill_identifiers(&mut layout, &prose, shares::BLOCK.of(base));
        self.write(summary, layout)
    }

    pub(super) fn without_prose(&self, tokens: u64) -> (Checkpoint, Omitted) {
        let Material { plan, setup, .. } = self.material;
        let mut layout = self.layout(tokens);
        self.fill_essentials(&mut layout);
        self.fill_lists(&mut layout);
        self.mend_omissions(&mut layout);
        layout.grow(Block::UserWords, u64::MAX, |tokens| self.words.block(tokens, &plan.meter));
        self.write(Summary::new(&setup.sections, Vec::new()), layout)
    }

    /// The room beside the frame and the pinned text.
    fn layout(&self, tokens: u64) -> Layout<'j> {
        let Material { plan, setup, .. } = self.material;
        let frame = self.with_header(Summary::new(&setup.sections, Vec::new())).to_string();
        let mut layout = Layout::new(&plan.meter, tokens);
        layout.spend(plan.meter.message(&Message::text(Role::User, frame)));
        layout.offer(Block::Pinned, u64::MAX, |_| self.words.pinned());
        layout
    }

    /// Only the threat of losing a message outright lets the user's words take room from the rest.
    fn fill_essentials(&self, layout: &mut Layout<'_>) {
        let (base, words) = (layout.left(), |tokens| self.words.block(tokens, &self.material.plan.meter));
        layout.fill(Block::UserWords, shares::USER_WORDS.of(base), words);
        if layout.omitted(Block::UserWords) > self.words.omitted_before() {
            layout.fill(Block::UserWords, shares::USER_WORDS_AT_MOST.of(base), words);
        }
        let instructions = shares::INSTRUCTIONS.of(layout.left()).min(shares::MAX_INSTRUCTIONS_TOKENS);
        self.fill_fact(layout, Block::Instructions, instructions);
        self.fill_fact(layout, Block::Running, shares::BLOCK.of(layout.left()));
    }

    /// Those in the user's words are not listed again, so this follows every change to that block.
    fn fill_identifiers(&self, layout: &mut Layout<'_>, prose: &str, tokens: u64) {
        let (words, meter) = (layout.entries(Block::UserWords).to_vec(), &self.material.plan.meter);
        layout
            .fill(Block::Identifiers, tokens, |tokens| self.facts.identifiers(prose, &words, tokens, meter));
    }

    fn fill_lists(&self, layout: &mut Layout<'_>) {
        self.fill_fact(layout, Block::Actions, shares::BLOCK.of(layout.left()));
        self.fill_fact(layout, Block::ChangedFiles, shares::BLOCK.of(layout.left()));
        self.fill_fact(layout, Block::ReadFiles, shares::BLOCK.of(layout.left()));
        #[cfg(feature = "worktree")]
        if let Some(snapshot) = &self.worktree {
            let tokens = shares::BLOCK.of(layout.left()).min(shares::MAX_WORKTREE_TOKENS);
            layout.fill(Block::Worktree, tokens, |tokens| {
                let entry = |state: &str| crate::checkpoint::Entry::new("", state);
                let cost =
                    |state: &str| self.material.plan.meter.text(&Block::Worktree.render_entry(&entry(state)));
                // The conversation may know secrets that the files alone do not give away.
                let render = |bytes| self.material.redactor.apply(&snapshot.render(bytes)).into_owned();
                let whole = render(usize::MAX);
                let state = crate::bounding::fit(&whole, tokens, cost, |whole, bytes| {
                    if bytes < whole.len() { render(bytes).into() } else { whole.into() }
                });
                if state.is_empty() { (Vec::new(), 1) } else { (vec![entry(&state)], 0) }
            });
        }
        self.fill_fact(layout, Block::Commands, shares::LIST.of(layout.left()));
    }

    /// Before any block that promises nothing, the room goes to those that have had to leave something out.
    fn mend_omissions(&self, layout: &mut Layout<'_>) {
        let meter = &self.material.plan.meter;
        if layout.omitted(Block::UserWords) > self.words.omitted_before() {
            layout.fill(Block::UserWords, u64::MAX, |tokens| self.words.block(tokens, meter));
        }
        for block in
            [Block::Instructions, Block::Running, Block::Actions, Block::ChangedFiles, Block::ReadFiles]
        {
            if layout.omitted(block) > 0 {
                layout.grow(block, shares::MAX_INSTRUCTIONS_TOKENS, |tokens| {
                    self.facts.block(block, tokens, meter)
                });
            }
        }
    }

    fn fill_fact(&self, layout: &mut Layout<'_>, block: Block, tokens: u64) {
        layout.fill(block, tokens, |tokens| self.facts.block(block, tokens, &self.material.plan.meter));
    }

    fn summary(&self, headings: u64, left: u64) -> Summary {
        let Material { plan, setup, redactor, method, summary, summarised, .. } = self.material;
        let (sections, tokens) = (&setup.sections, plan.summary_tokens().min(shares::SECTIONS.of(left)));
        if let (Method::Model, Some(summary)) = (method, summary) {
            return render::notes::shorten(summary, sections, headings + tokens, &plan.meter);
        }
        let messages = plan.to_summarise();
        let rest = messages.get(summarised..).unwrap_or_default();
        // Earlier prose may be a model's, and is not worn away for want of one now.
        let earlier = summary.map_or(0, |summary| plan.meter.text(&summary.to_string()));
        let own = shares::EXTRACT_OF_REMOVED.of(self.removed_tokens).min(shares::EXTRACTED_SECTIONS.of(left));
        let tokens = headings + tokens.min(own.max(MIN_EXTRACT_TOKENS).max(earlier + MIN_EXTRACT_TOKENS));
        extract::summary(
            (rest, &self.facts.todos),
            summary,
            sections,
            &setup.tools,
            redactor,
            tokens,
            &plan.meter,
        )
    }

    fn write(&self, summary: Summary, layout: Layout<'_>) -> (Checkpoint, Omitted) {
        let mut checkpoint = self.with_header(summary);
        let omitted = layout.write(&mut checkpoint);
        (checkpoint, omitted)
    }
}
