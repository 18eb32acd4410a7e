//! Finds the JSON in a text, and hands it to the reader of its format.

use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

use super::{Format, recognise};
use crate::agents::logs::json::{Keys, without_lone_surrogates};
use crate::agents::logs::lines::{self, Lines};
use crate::agents::logs::tree::Tree;
use crate::agents::logs::{LogReader, ReadDocument};
use crate::{Agent, Error};

#[derive(Debug)]
pub(super) enum Source<'a> {
    /// A provider's list or request body, kept whole so that it can be written back.
    Body(Value),
    Tree(Box<Tree<'a>>),
}

/// The format, the messages and the warnings.
type Read<'a> = (Format, Source<'a>, Vec<String>);

/// The text from where its JSON starts.
#[derive(Clone, Copy)]
struct Json<'a> {
    text: &'a str,
    lines_above: usize,
}

pub(super) fn read(text: &str) -> Result<Read<'_>, Error> {
    let Some(start) = recognise::start(text) else {
        let content = text.trim_start_matches('\u{feff}');
        if content.trim().is_empty() {
            return Err(Error::Empty { warning: None });
        }
        let error = serde_json::from_str::<&RawValue>(content).err();
        return Err(error.map_or(Error::UnknownFormat, |error| Json { text, lines_above: 0 }.error(&error)));
    };
    let (banner, text) = text.split_at(start);
    let text = text.trim_end().strip_suffix("```").filter(|_| banner.contains("```")).unwrap_or(text);
    let (format, source, mut warnings) = Json { text, lines_above: banner.matches('\n').count() }.read()?;
    // What `tail -c` leaves of a record is no banner.
    if let Some(line) = banner.lines().position(|line| line.contains("\":") || line.ends_with('}')) {
        warnings.insert(0, format!("line {} is left out: it is not a whole record", line + 1));
    }
    Ok((format, source, warnings))
}

impl<'a> Json<'a> {
    fn read(self) -> Result<Read<'a>, Error> {
        if self.text.starts_with('[') {
            return match recognise::log_of_list(self.text) {
                Some((agent, &LogReader { lines: None, document: Some(read), .. })) => {
                    self.document(agent, read)
                }
                _ => self.values(serde_json::from_str(self.text)),
            };
        }
        let mut values = Deserializer::from_str(self.text).into_iter::<Keys<'a>>();
        let first = values.next().and_then(Result::ok).unwrap_or_default();
        let is_alone = self.text[values.byte_offset()..].trim_start().is_empty();
        let listed = first.get("messages").and_then(|list| recognise::log_of_list(list.get()));
        match (is_alone, listed.or_else(|| recognise::log_of(&first))) {
            (_, Some((agent, &LogReader { lines, document: Some(read), .. })))
                if lines.is_none() || is_alone && first.contains_key("messages") =>
            {
                self.document(agent, read)
            }
            (true, None) => self.provider(),
            _ => Self::records(Lines::new(self.text, self.lines_above + 1))
                .map_or_else(|| self.values(Deserializer::from_str(self.text).into_iter().collect()), Ok),
        }
    }

    fn document(self, agent: Agent, read: ReadDocument) -> Result<Read<'a>, Error> {
        let tree = read(self.text).map_err(|error| self.error(&error))?;
        Ok((Format::Log(agent), Source::Tree(Box::new(tree)), Vec::new()))
    }

    /// Reads a log whose records are not one a line. Where there is none, the text must be a provider's.
    fn values(self, values: serde_json::Result<Vec<&'a RawValue>>) -> Result<Read<'a>, Error> {
        let lines = values.ok().map(|values| Lines::of_values(self.text, self.lines_above + 1, values));
        lines.and_then(Self::records).map_or_else(|| self.provider(), Ok)
    }

    /// Reads the records as the log of the first record that only one agent writes.
    fn records(mut lines: Lines<'a>) -> Option<Read<'a>> {
        let records = lines.texts().filter_map(|record| serde_json::from_str::<Keys<'a>>(record).ok());
        let (agent, reader) = records
            .take_while(|keys| !keys.contains_key("role"))
            .find_map(|keys| recognise::log_of(&keys))?;
        let tree = reader.lines?(&mut lines);
        Some((Format::Log(agent), Source::Tree(Box::new(tree)), lines.into_warnings()))
    }

    /// Reads a list, a body, or a list that is written one item a line.
    fn provider(self) -> Result<Read<'a>, Error> {
        let mut values: Vec<Value> = Vec::new();
        let mut warnings = Vec::new();
        for value in Deserializer::from_str(&without_lone_surrogates(self.text)).into_iter() {
            match value {
                Ok(value) => values.push(value),
                Err(error) if error.is_eof() && values.iter().any(recognise::is_item) => {
                    warnings.push("the last line is left out: it is cut off".into());
                }
                Err(error) => return Err(self.error(&error)),
            }
        }
        let value = match &mut values[..] {
            [only] if !recognise::is_item(only) => only.take(),
            _ => Value::Array(values),
        };
        let (format, body) = recognise::provider_body(value).ok_or(Error::UnknownFormat)?;
        Ok((format, Source::Body(body), warnings))
    }

    fn error(self, error: &serde_json::Error) -> Error {
        Error::Json {
            line: self.lines_above + error.line(),
            column: error.column(),
            problem: lines::cause(error),
        }
    }
}
