//! A real agent log.

use regex::Regex;

use super::*;
use crate::transcript::Log;
use crate::{Compactor, Limits};

const LARGE_PI_LOG: &str = "../shared/transcripts/pi/pi-mono-large-session.jsonl";
/// What Pi itself sends its summariser for that log.
const PI_REQUEST_BYTES: usize = 343_000;

#[test]
#[ignore = "needs ../shared/transcripts"]
fn the_default_request_is_smaller_than_pis_and_holds_the_users_words_and_the_failures() {
    let file = std::fs::read_to_string(LARGE_PI_LOG).unwrap();
    let (log, compactor) = (Log::read(&file).unwrap(), Compactor::new(Limits::window(200_000)));
    let view = log.view();
    let mut job = compactor.job(&view).unwrap();
    let request = job.request().unwrap();
    let prompt = request.prompt().to_owned();
    assert!(request.system().len() + prompt.len() < PI_REQUEST_BYTES, "{} bytes", prompt.len());

    let edits = job.finish().unwrap().edits(&view).unwrap();
    let removed = edits.iter().find_map(|edit| match edit {
        crate::Edit::Remove { range } => Some(&view.messages()[range.clone()]),
        _ => None,
    });
    let redactor = Redactor::new(true);
    let holds = |text: &str| prompt.contains(quote(&redactor.apply(text)).as_ref());

    let typed: Vec<&str> = removed.unwrap().iter().flat_map(Message::typed).collect();
    assert!(typed.len() > 60);
    assert_eq!(typed.into_iter().find(|words| !holds(words)), None);

    let decisive = Regex::new(r"(?i)error\b.*:|\bFAIL|exited with|not found|no such|could not").unwrap();
    let events = Reader::of(&view, None).events(removed.unwrap());
    let failure = |event: &crate::transcript::events::Event<'_>| match &event.fact {
        crate::transcript::events::Fact::Called(call) if call.failed() => call.returned().map(str::to_owned),
        _ => None,
    };
    let failures: Vec<String> = events.iter().filter_map(failure).collect();
    assert!(failures.len() > 12);
    for failure in failures {
        let shown = crate::bounding::clean(&failure);
        let lines = shown.lines().filter(|line| decisive.is_match(line)).chain(shown.lines().next_back());
        assert_eq!(lines.filter(|line| !holds(line.trim())).collect::<Vec<_>>(), [""; 0]);
    }
}
