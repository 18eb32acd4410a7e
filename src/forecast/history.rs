//! Which of a history's reports describe it as it now is.

use super::learnt::{Learnt, Scale};
use super::{model, size};
use crate::checkpoint::Checkpoint;
use crate::forecast::stub;
use crate::overflow::{Basis, Estimator, Tokenizer, Usage};
use crate::transcript::{Message, Role, View};

/// How many messages are searched and learnt from, so that a forecast costs the same in any long history.
pub(super) const STRETCH: usize = 64;
/// No system prompt and tools are this large: a wider gap is a log that starts in mid-conversation.
const MAX_HIDDEN_TOKENS: u64 = 80_000;

/// A usage report, and the index of the reply that it came with.
#[derive(Clone, Copy)]
pub(super) struct Report {
    pub(super) index: usize,
    pub(super) usage: Usage,
}

pub(crate) struct History<'v> {
    pub(super) view: &'v View<'v>,
    /// The host's estimator, or the default one with the weights of this history's model.
    pub(crate) estimator: Estimator,
    pub(super) model: Option<&'v str>,
    /// What the last round learnt, less what belonged to another model.
    pub(super) carried: Learnt,
    /// Messages before this index were there at the last compaction or clearing.
    first_fresh: usize,
}

impl<'v> History<'v> {
    pub(crate) fn new(estimator: &Estimator, view: &'v View<'v>) -> Self {
        let (messages, start) = (view.messages(), view.start());
        let marked = messages.iter().take(start + STRETCH).rposition(|each| each.role() == Role::Checkpoint);
        let index = marked.unwrap_or(start);
        let first = messages.get(index).filter(|first| first.role() != Role::Tool);
        let header = first.and_then(|first| first.texts().next()).unwrap_or_default();
        let first_fresh = Checkpoint::peek_number(header, "kept")
            .map_or(0, |kept| (index + 1).saturating_add(usize::try_from(kept).unwrap_or(usize::MAX)))
            .max(stub::cleared_at(messages));

        // Claude Code gives its own notices the model `<synthetic>`.
        let mut authors = messages.iter().rev().take(STRETCH).filter_map(Message::model);
        let model = view.model().or_else(|| authors.find(|name| !name.starts_with('<')));
        let mut carried = Learnt::read(header);
        if let Some(name) = model {
            let mark = model::mark(name);
            if ![0, mark].contains(&carried.model) {
                carried = Learnt { hidden_tokens: carried.hidden_tokens, ..Learnt::default() };
            }
            carried = Learnt { model: mark, tokenizer: Some(Tokenizer::of_model(name)), ..carried };
        }
        let estimator = fitted_to(estimator, carried.tokenizer);
        if estimator.tokenizer().is_none() {
            carried.scale = Scale::default();
        }
        Self { view, estimator, model, carried, first_fresh }
    }

    /// The last report before the message at `end` that can be trusted, or why there is none.
    pub(super) fn report_before(&self, end: usize) -> Result<Report, Basis> {
        self.report_in(0, end)
    }

    pub(super) fn report_in(&self, start: usize, end: usize) -> Result<Report, Basis> {
        let mut why = Basis::NoReport;
        for (index, message) in self.view.messages()[..end].iter().enumerate().skip(start).rev() {
            if index < self.first_fresh || message.role() == Role::Checkpoint {
                return Err(Basis::Compacted);
            }
            match usage(message) {
                Some(_) if self.is_other_model(message) => return Err(Basis::OtherModel),
                Some(usage) => return Ok(Report { index, usage }),
                None if message.is_aborted() => why = Basis::Aborted,
                None => {}
            }
            if self.estimator.is_kilo() && (message.is_aborted() || message.usage().is_some()) {
                break;
            }
        }
        Err(why)
    }

    fn is_other_model(&self, reply: &Message<'_>) -> bool {
        reply.model().is_some_and(|name| Some(name) != self.model && model::mark(name) != self.carried.model)
    }

    /// The index of the first message of the reply that ends at `last`: in some formats a reply is several.
    pub(super) fn reply_start(&self, last: usize) -> usize {
        let earlier = self.view.messages()[..last].iter().rev().take(STRETCH);
        let is_same_reply = |each: &&Message<'_>| {
            each.role() == Role::Assistant && each.usage().is_none() && !each.is_aborted()
        };
        last - earlier.take_while(is_same_reply).count()
    }

    pub(crate) fn learnt(&self, scale: Scale) -> Learnt {
        let hidden_tokens = self.hidden_tokens(scale).unwrap_or(self.carried.hidden_tokens);
        let hidden_tokens = if self.estimator.is_kilo() { 0 } else { hidden_tokens };
        Learnt { scale, hidden_tokens, ..self.carried }
    }

    /// What the round's first report counted beyond the view. Little comes before it, so little is misjudged.
    fn hidden_tokens(&self, scale: Scale) -> Option<u64> {
        let messages = self.view.messages();
        let marked = messages.iter().rposition(|each| each.role() == Role::Checkpoint).unwrap_or(0);
        let mut early = messages.iter().enumerate().skip(self.first_fresh.max(marked)).take(STRETCH);
        let (index, reply, usage) = early.find_map(|(index, each)| Some((index, each, usage(each)?)))?;
        let estimator = fitted_to(&self.estimator, reply.model().map(Tokenizer::of_model));
        let sent = messages.get(self.view.start()..self.reply_start(index))?;
        let seen = size::preamble(&estimator, self.view) + size::messages(&estimator, sent);
        let hidden = usage.prompt_tokens().saturating_sub(scale.apply(seen).expected());
        (hidden <= MAX_HIDDEN_TOKENS).then_some(hidden)
    }
}

/// Zero means unknown, and an aborted reply's counts are partial.
fn usage(message: &Message<'_>) -> Option<Usage> {
    message.usage().filter(|usage| usage.prompt_tokens() > 0 && !message.is_aborted())
}

fn fitted_to(estimator: &Estimator, tokenizer: Option<Tokenizer>) -> Estimator {
    estimator.tokenizer().and(tokenizer).map_or_else(|| estimator.clone(), Estimator::fitted)
}
