//! `smart-compaction recall`.

use serde_json::json;
use smart_compaction::recall;

use crate::arguments::Recall;
use crate::failure::Failure;

pub(crate) fn run(mut arguments: Recall) -> Result<String, Failure> {
    let usage = |cause: &str| Err(Failure::Usage(format!("{cause}; see `smart-compaction recall --help`")));
    // With `--last` there is no FILE, so the first word is the query.
    let query = match (arguments.query, &mut arguments.file, arguments.last) {
        (Some(_), _, true) => {
            return usage("--last takes the place of FILE; put a QUERY of several words in quotes");
        }
        (None, file, true) => file.take().map(|word| word.to_string_lossy().into_owned()),
        (query, _, false) => query,
    };
    let query = query.unwrap_or_default();
    if query.trim().is_empty() && arguments.message.is_none() {
        return usage("expected a QUERY to look for, or --message");
    }
    let input = crate::input::Input::open(arguments.file.as_deref(), arguments.last)?;
    let call = json!({"query": query, "message": arguments.message, "page": arguments.page});
    Ok(recall::answer(&input.log()?.whole(), &call, recall::ANSWER_BYTES))
}
