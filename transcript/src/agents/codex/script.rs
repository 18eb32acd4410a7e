//! The tools that a script calls. Codex's models call them from JavaScript: `await tools.exec_command({cmd: "make"})`.
//!
//! Only literals, and constants that hold one, are read. What a script computes stays unknown.

use std::collections::HashMap;

use serde_json::Value;

const MAX_DEPTH: usize = 8;
/// A constant is copied for each use, so that only so many uses are followed.
const MAX_USES: usize = 64;

/// Each call's tool and arguments, in the order in which they are written.
pub(super) fn calls(script: &str) -> Vec<(&str, String)> {
    let mut reader = Reader { rest: script, constants: HashMap::new(), uses: 0 };
    let mut calls = Vec::new();
    while reader.skip_space() {
        match reader.word() {
            "" if reader.string().is_some() => {}
            "" => reader.rest = &reader.rest[reader.rest.ceil_char_boundary(1)..],
            "const" | "let" | "var" => {
                reader.skip_space();
                let name = reader.word();
                if reader.take('=') {
                    let value = reader.value(0);
                    reader.constants.insert(name, value);
                }
            }
            "tools" if reader.take('.') => {
                let name = reader.word();
                if reader.take('(') {
                    calls.push(match reader.value(0) {
                        Value::String(text) => (name, text),
                        Value::Null => (name, "{}".to_owned()),
                        other => (name, other.to_string()),
                    });
                }
            }
            _ => {}
        }
    }
    calls
}

/// A script prints what its calls returned, and any of them may have failed.
pub(super) fn exit_code(result: &str) -> Option<i64> {
    let number = |rest: &str| rest.split([',', '}']).next()?.trim().parse().ok();
    let codes = || result.split("\"exit_code\":").skip(1).filter_map(number);
    codes().find(|&code| code != 0).or(codes().next())
}

struct Reader<'s> {
    rest: &'s str,
    constants: HashMap<&'s str, Value>,
    uses: usize,
}

impl<'s> Reader<'s> {
    /// Skips comments too. False at the end.
    fn skip_space(&mut self) -> bool {
        loop {
            self.rest = self.rest.trim_start();
            let comment =
                [("//", "\n"), ("/*", "*/")].into_iter().find(|(open, _)| self.rest.starts_with(open));
            let Some((_, close)) = comment else { return !self.rest.is_empty() };
            self.rest = self.rest[2..].split_once(close).map_or("", |(_, after)| after);
        }
    }

    fn take(&mut self, mark: char) -> bool {
        self.skip_space();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> &'s str {
        let end = self
            .rest
            .find(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(end);
        self.rest = rest;
        word
    }

    fn string(&mut self) -> Option<String> {
        let is_raw = self.rest.starts_with("String.raw`");
        let mut letters = self.rest[if is_raw { "String.raw".len() } else { 0 }..].chars();
        let (quote, mut text) = (letters.next().filter(|quote| "\"'`".contains(*quote))?, String::new());
        while let Some(letter) = letters.next().filter(|&letter| letter != quote) {
            match (letter == '\\').then(|| letters.next()).flatten() {
                Some(next) if is_raw => text.extend([letter, next]),
                Some('n') => text.push('\n'),
                Some('t') => text.push('\t'),
                Some('r' | '\n') => {}
                other => text.push(other.unwrap_or(letter)),
            }
        }
        self.rest = letters.as_str();
        Some(text)
    }

    /// `Null` for anything but a literal or a known constant. It stops before what it cannot read.
    fn value(&mut self, depth: usize) -> Value {
        self.skip_space();
        let value = if let Some(text) = self.string() {
            text.into()
        } else if depth < MAX_DEPTH && self.take('{') {
            self.list('}', |reader| {
                let key = reader.string().unwrap_or_else(|| reader.word().to_owned());
                let value = if reader.take(':') { reader.value(depth + 1) } else { reader.constant(&key) };
                (key, value)
            })
        } else if depth < MAX_DEPTH && self.take('[') {
            self.list(']', |reader| reader.value(depth + 1))
        } else if self.rest.starts_with("tools.") {
            Value::Null
        } else {
            let word = self.word();
            serde_json::from_str(word).unwrap_or_else(|_| self.constant(word))
        };
        self.skip_space();
        if self.rest.starts_with(['+', '.', '?']) { Value::Null } else { value }
    }

    fn list<T>(&mut self, close: char, mut item: impl FnMut(&mut Self) -> T) -> Value
    where
        Value: FromIterator<T>,
    {
        let mut goes_on = true;
        let items = std::iter::from_fn(|| {
            (!self.take(close) && goes_on).then(|| {
                let read = item(self);
                goes_on = self.take(',');
                read
            })
        });
        items.collect()
    }

    fn constant(&mut self, name: &str) -> Value {
        let known = self
            .constants
            .get(name)
            .filter(|value| self.uses < MAX_USES && (value.is_string() || self.uses < MAX_DEPTH));
        self.uses += usize::from(known.is_some());
        known.cloned().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::calls;

    #[test]
    fn reads_literals_and_constants_and_nothing_that_is_computed() {
        let script = r#"// tools.no()
            const cmd = 'make \'all\''; const r = await tools.exec_command({cmd, yield_time_ms: 50});
            const patch = `*** Add File: a.rs\n+tools.inner()`;
            await Promise.all([tools.apply_patch(patch), tools.exec_command({"cmd": "rm " + name})]);"#;
        let expected = [
            ("exec_command", r#"{"cmd":"make 'all'","yield_time_ms":50}"#),
            ("apply_patch", "*** Add File: a.rs\n+tools.inner()"),
            ("exec_command", "{}"),
        ];
        assert_eq!(calls(script), expected.map(|(name, arguments)| (name, arguments.to_owned())));
    }
}
