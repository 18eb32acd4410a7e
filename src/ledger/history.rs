//! The events that a ledger takes in.

use crate::transcript::events::{Event, Reader};
use crate::transcript::{Message, Role};

/// Messages with their events: first those that are removed, then those that stay.
pub(crate) struct History<'m> {
    pub(crate) messages: Vec<&'m Message<'m>>,
    pub(crate) events: Vec<Event<'m>>,
    /// How many of the messages the checkpoint stands for.
    pub(crate) removed: usize,
    /// How many have their words carried. A kept message that is shortened may lose a rule, so it counts too.
    pub(crate) quoted: usize,
    /// The system texts that the request has anyway.
    pub(crate) staying: Vec<&'m str>,
    /// Another agent has a system prompt of its own.
    pub(crate) is_handoff: bool,
}

impl<'m> History<'m> {
    pub(crate) fn new(reader: &Reader, mut removed: Vec<&'m Message<'m>>, kept: &'m [Message<'m>]) -> Self {
        let count = removed.len();
        removed.extend(kept);
        let events = reader.events(removed.iter().copied());
        Self {
            messages: removed,
            events,
            removed: count,
            quoted: count,
            staying: Vec::new(),
            is_handoff: false,
        }
    }

    /// The events of the messages before `end`.
    pub(crate) fn before(&self, end: usize) -> &[Event<'m>] {
        &self.events[..self.events.partition_point(|event| event.message < end)]
    }

    /// Whether the instructions in a removed message are carried.
    pub(super) fn takes(&self, message: &Message<'_>) -> bool {
        message.role() != Role::System || !self.is_handoff && !message.is_standing()
    }
}
