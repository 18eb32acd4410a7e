//! Reads a file of one JSON record a line, and says which lines it could not read.

use serde::Deserialize;

use super::json::Text;

/// Warnings past this many are only counted.
const MAX_WARNINGS: usize = 20;

/// The records of a file, and what went wrong with them.
pub(super) struct Lines<'a> {
    text: &'a str,
    first_line: usize,
    warnings: Vec<String>,
    unreadable: usize,
}

#[derive(Deserialize)]
struct Typed<'a> {
    #[serde(rename = "type", borrow, default)]
    kind: Text<'a>,
}

impl<'a> Lines<'a> {
    /// `text` starts at line `first_line` of its file.
    pub(super) fn new(text: &'a str, first_line: usize) -> Self {
        Self { text, first_line, warnings: Vec::new(), unreadable: 0 }
    }

    /// The lines that are not blank, with their numbers.
    pub(super) fn numbered(&self) -> impl Iterator<Item = (usize, &'a str)> + use<'a> {
        let (text, mut start) = (self.text, 0);
        let lines = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]).map(move |end| {
            let line = &text[std::mem::replace(&mut start, end + 1)..end];
            // Joining files leaves a byte order mark at the start of a line.
            line.trim_start_matches('\u{feff}').trim_ascii()
        });
        (self.first_line..).zip(lines).filter(|(_, line)| !line.is_empty())
    }

    /// Hands over each line's record, or `None` where it has none.
    ///
    /// Records of types outside `needed` may have any shape. Any other line that does not read gets a warning.
    pub(super) fn read<R: Deserialize<'a>>(&mut self, needed: &[&str], mut take: impl FnMut(Option<R>)) {
        self.warnings.clear();
        self.unreadable = 0;
        for (number, line) in self.numbered() {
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

    pub(super) fn into_warnings(mut self) -> Vec<String> {
        if self.unreadable > MAX_WARNINGS {
            self.warnings.push(format!("{} more lines are left out", self.unreadable - MAX_WARNINGS));
        }
        self.warnings
    }
}

/// serde_json's message without its position, which counts from the piece that it was given.
pub(super) fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    if cause == "recursion limit exceeded" {
        return "nested deeper than the limit of 128 levels".into();
    }
    // A wrong type is reported with its value, which may be a whole message.
    cause.chars().take(120).collect()
}
