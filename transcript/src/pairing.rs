use std::cmp::Reverse;
use std::collections::BTreeSet;

/// Pairs results with their calls, while a history is read from its start.
///
/// Ids repeat in real histories. A result answers the latest message that still has an open call with its id, and
/// within that message the first such call.
#[derive(Clone, Debug, Default)]
pub struct OpenCalls<'m>(BTreeSet<(&'m str, Reverse<usize>, usize)>);

impl<'m> OpenCalls<'m> {
    /// Adds a call of the message at index `message`. `number` is the caller's own, and grows within a message.
    pub fn open(&mut self, id: &'m str, message: usize, number: usize) {
        self.0.insert((id, Reverse(message), number));
    }

    /// Closes the call that a result answers, and returns its number.
    pub fn answer(&mut self, id: &'m str) -> Option<usize> {
        let call = *self.0.range((id, Reverse(usize::MAX), 0)..).next().filter(|call| call.0 == id)?;
        self.0.take(&call).map(|(_, _, number)| number)
    }

    /// The message index and id of each call that has no result yet.
    pub fn waiting(&self) -> impl Iterator<Item = (usize, &'m str)> {
        self.0.iter().map(|&(id, Reverse(message), _)| (message, id))
    }
}
