//! The requests of a log whose size the provider reported.

use smart_compaction::overflow::Usage;
use smart_compaction::transcript::{Message, Round};

/// A reply that came with a report.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub(crate) reply: usize,
    pub(crate) usage: Usage,
    /// The reply and report of the request before, where that went to the same model.
    pub(crate) previous: Option<(usize, Usage)>,
}

/// The requests that were first made in this round.
pub(crate) fn requests(round: &Round<'_>) -> Vec<Request> {
    let messages = round.view().messages();
    let usage = |message: &Message<'_>| message.usage().filter(|usage| usage.prompt_tokens() > 0);
    let mut last: Option<(usize, Usage)> = None;
    let reports = messages.iter().enumerate().filter_map(|(reply, message)| Some((reply, usage(message)?)));
    let requests = reports.map(|(reply, usage)| {
        let previous = last.replace((reply, usage));
        let previous = previous.filter(|&(index, _)| messages[index].model() == messages[reply].model());
        Request { reply, usage, previous }
    });
    requests.filter(|request| request.reply >= round.first_new()).collect()
}
