//! Reads a file of one JSON record a line, and says which lines it could not read.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::json::Text;

/// Warnings past this many are only counted.
const MAX_WARNINGS: usize = 20;

/// The records of a file, and what went wrong with them.
pub(crate) struct Lines<'a> {
    /// Each record's text, with the number of its first line.
    records: Vec<(usize, &'a str)>,
    warnings: Vec<String>,
    unreadable: usize,
}

#[derive(Deserialize)]
struct Typed<'a> {
    #[serde(rename = "type", borrow, default)]
    kind: Text<'a>,
}

impl<'a> Lines<'a> {
    /// The lines that are not blank. `text` starts at line `first_line` of its file.
    pub(crate) fn new(text: &'a str, first_line: usize) -> Self {
        let mut start = 0;
        let lines = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]).map(|end| {
            let line = &text[std::mem::replace(&mut start, end + 1)..end];
            // Joining files leaves a byte order mark at the start of a line.
            line.trim_start_matches('\u{feff}').trim_ascii()
        });
        let records = (first_line..).zip(lines).filter(|(_, line)| !line.is_empty()).collect();
        Self { records, warnings: Vec::new(), unreadable: 0 }
    }

    /// The records of a log that `jq` has indented or put in a list. They are pieces of `text`, in order.
    pub(crate) fn of_values(text: &'a str, first_line: usize, values: Vec<&'a RawValue>) -> Self {
        let (mut line, mut counted) = (first_line, 0);
        let number = |value: &'a RawValue| {
            let start = value.get().as_ptr().addr() - text.as_ptr().addr();
            line += text[std::mem::replace(&mut counted, start)..start].matches('\n').count();
            (line, value.get())
        };
        Self { records: values.into_iter().map(number).collect(), warnings: Vec::new(), unreadable: 0 }
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.records.iter().map(|&(_, text)| text)
    }

    /// Hands over each line's record, or `None` where it has none.
    ///
    /// Records of types outside `needed` may have any shape. Any other line that does not read gets a warning.
    pub(crate) fn read<R: Deserialize<'a>>(&mut self, needed: &[&str], mut take: impl FnMut(Option<R>)) {
        self.warnings.clear();
        self.unreadable = 0;
        for at in 0..self.records.len() {
            let (number, line) = self.records[at];
            let record = serde_json::from_str(line);
            if let Err(error) = &record
                && serde_json::from_str(line)
                    .ok()
                    .is_none_or(|typed: Typed<'_>| needed.contains(&&*typed.kind))
            {
                self.warn(number, error);
            }
            take(record.ok());
        }
    }

    fn warn(&mut self, number: usize, error: &serde_json::Error) {
        self.unreadable += 1;
        if self.unreadable <= MAX_WARNINGS {
            let cause = if error.is_eof() { "it is cut off".into() } else { cause(error) };
            self.warnings.push(format!("line {number} is left out: {cause} (column {})", error.column()));
        }
    }

    pub(crate) fn into_warnings(mut self) -> Vec<String> {
        if self.unreadable > MAX_WARNINGS {
            self.warnings.push(format!("{} more lines are left out", self.unreadable - MAX_WARNINGS));
        }
        self.warnings
    }
}

/// serde_json's message without its position, which counts from the piece that it was given.
pub(crate) fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    if cause == "recursion limit exceeded" {
        return "nested deeper than the limit of 128 levels".into();
    }
    // A wrong type is reported with its value, which may be a whole message.
    cause.chars().take(120).collect()
}
