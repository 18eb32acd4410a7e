//! Finds logs, and the requests in them whose size the provider reported.

use std::path::{Path, PathBuf};

use smart_compaction::overflow::Usage;
use smart_compaction::transcript::{Message, Round};

/// The command's arguments, without the flag that Cargo adds.
pub(crate) fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|argument| argument != "--bench").collect()
}

/// The JSON files at or under `path`, in order. Schema samplers are left out: their usage is invented.
pub(crate) fn files(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(path) else {
        let name = path.to_string_lossy();
        let is_log = (name.ends_with(".json") || name.ends_with(".jsonl")) && !name.contains("sampler");
        return Vec::from_iter(is_log.then(|| path.to_owned()));
    };
    let mut found: Vec<_> = entries.flatten().flat_map(|entry| files(&entry.path())).collect();
    found.sort();
    found
}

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
