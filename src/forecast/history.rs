//! A history's model, what its checkpoint carries, and from where on its reports still describe it.

use super::learnt::Learnt;
use super::{model, native, stub};
use crate::checkpoint::{Header, Number};
use crate::overflow::{Correction, Estimator, Limits, Tokenizer};
use crate::transcript::{Message, Role, View};

/// How many messages are searched and learnt from, so that a forecast costs the same in any long history.
pub(super) const RECENT_MESSAGES: usize = 64;

/// Follows the checkpoint where the user speaks next, for providers that demand alternation.
pub(crate) const ACKNOWLEDGEMENT: &str = "Understood.";

pub(super) struct History<'v> {
    pub(super) view: &'v View<'v>,
    /// The host's estimator, or the default one with the weights of this history's model.
    pub(super) estimator: Estimator,
    pub(super) model: Option<&'v str>,
    /// What the last round learnt, less what belonged to another model.
    pub(super) carried: Learnt,
    /// Messages before this index were there at the last compaction or clearing.
    pub(super) first_fresh: usize,
}

impl<'v> History<'v> {
    pub(super) fn new(estimator: &Estimator, view: &'v View<'v>) -> Self {
        let (messages, start) = (view.messages(), view.start());
        let marked =
            messages.iter().take(start + RECENT_MESSAGES).rposition(|each| each.role() == Role::Checkpoint);
        let index = marked.unwrap_or(start);
        let first = messages.get(index).filter(|first| first.role() != Role::Tool);
        let header = Header::peek(first.and_then(|first| first.texts().next()).unwrap_or_default());
        let is_added = |each: &&Message<'_>| {
            each.role() == Role::System
                || each.is_standing()
                || each.texts().eq([ACKNOWLEDGEMENT]) && each.usage().is_none()
        };
        let first_kept = index + 1 + messages.iter().skip(index + 1).take_while(is_added).count();
        let first_fresh = header
            .get(Number::Kept)
            .map_or(0, |kept| first_kept.saturating_add(usize::try_from(kept).unwrap_or(usize::MAX)))
            .max(stub::cleared_at(messages));

        // A host may give its own notices the model `<synthetic>`.
        let mut authors = messages.iter().rev().take(RECENT_MESSAGES).filter_map(Message::model);
        let model = view.model().or_else(|| authors.find(|name| !name.starts_with('<')));
        let mut carried = Learnt::read(&header);
        if let Some(name) = model {
            let fingerprint = model::fingerprint(name);
            if ![0, fingerprint].contains(&carried.model) {
                let correction = Correction::default().with_hidden_tokens(carried.correction.hidden_tokens());
                carried = Learnt { correction, ..Learnt::default() };
            }
            carried = Learnt { model: fingerprint, tokenizer: Some(Tokenizer::of_model(name)), ..carried };
        }
        let estimator = fitted_to(estimator, carried.tokenizer);
        Self { view, estimator, model, carried, first_fresh }
    }

    pub(super) fn limits(&self, limits: &Limits) -> Limits {
        let limits = limits.lowered_to(self.carried.limit_tokens);
        self.view.max_output_tokens().map_or(limits, |tokens| limits.with_max_output_tokens(tokens))
    }

    /// Whether the history was compacted or cleared after the message at `index` was written.
    pub(super) fn is_stale(&self, index: usize) -> bool {
        let message = &self.view.messages()[index];
        let is_summary = message.role() == Role::Checkpoint
            || message.usage().is_none() && native::replaces_earlier(message);
        index < self.first_fresh || is_summary
    }

    pub(super) fn is_other_model(&self, reply: &Message<'_>) -> bool {
        reply
            .model()
            .is_some_and(|name| Some(name) != self.model && model::fingerprint(name) != self.carried.model)
    }

    /// The index of the first message of the reply that ends at `last`: in some formats a reply is several.
    pub(super) fn reply_start(&self, last: usize) -> usize {
        let earlier = self.view.messages()[..last].iter().rev().take(RECENT_MESSAGES);
        let is_same_reply = |each: &&Message<'_>| {
            each.role() == Role::Assistant && each.usage().is_none() && !each.is_aborted()
        };
        last - earlier.take_while(is_same_reply).count()
    }
}

/// The estimator with this tokenizer's weights, unless it is a host's counter or Kilo Code's rule.
pub(super) fn fitted_to(estimator: &Estimator, tokenizer: Option<Tokenizer>) -> Estimator {
    estimator.tokenizer().and(tokenizer).map_or_else(|| estimator.clone(), Estimator::fitted)
}
