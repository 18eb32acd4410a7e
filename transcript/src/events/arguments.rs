use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

/// The top-level arguments of a call. A value is decoded only when asked for: most are bulky file contents.
#[derive(Clone, Debug)]
pub struct Arguments<'a> {
    source: &'a str,
    /// In their order; `None` unless the source is a JSON object.
    members: Option<Vec<(Text<'a>, &'a str)>>,
}

/// A JSON string, borrowed where it has no escape.
#[derive(Clone, Debug, Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
#[serde(untagged)]
enum Item {
    Text(String),
    Object {
        #[serde(alias = "file_path", alias = "command")]
        path: String,
    },
}

impl<'a> Arguments<'a> {
    /// Reads any text. One that is no JSON object has no members.
    pub fn parse(source: &'a str) -> Self {
        Self { source, members: members(source) }
    }

    /// The text as the model wrote it.
    pub fn source(&self) -> &'a str {
        self.source
    }

    /// Each name with its value as JSON text, unless the arguments are no JSON object.
    pub fn members(&self) -> Option<impl Iterator<Item = (Cow<'a, str>, &'a str)>> {
        Some(self.members.as_ref()?.iter().map(|(name, value)| (name.0.clone(), *value)))
    }

    /// The whole text given to a tool that takes no JSON.
    pub(super) fn free_form(&self) -> Option<&'a str> {
        Some(self.source).filter(|source| !source.trim_start().starts_with('{'))
    }

    /// Whether there is any of `keys`, which are parted by `|`. A blank one stands for none.
    pub(super) fn has(&self, keys: &str) -> bool {
        keys.split('|').any(|key| key.is_empty() || self.raw(key).is_some_and(|value| value != "null"))
    }

    /// The first of `keys` that is a string or a number.
    pub(super) fn text(&self, keys: &str) -> Option<String> {
        self.present(keys)
            .find_map(|key| self.get(key).or_else(|| self.get::<i64>(key).map(|id| id.to_string())))
    }

    /// The first of `keys`, decoded.
    pub(super) fn value(&self, keys: &str) -> Value {
        self.present(keys).find_map(|key| self.get(key)).unwrap_or_default()
    }

    pub(super) fn is_true(&self, key: &str) -> bool {
        self.raw(key).is_some_and(|value| value.trim_matches('"') == "true")
    }

    /// The paths under `keys`, each of which holds one or a list.
    pub(super) fn paths(&self, keys: &str) -> Vec<String> {
        let paths = self
            .present(keys)
            .flat_map(|key| self.get(key).map_or_else(|| self.list(key), |path| vec![path]));
        paths.filter(|path| !path.trim().is_empty() && !path.contains('*')).collect()
    }

    /// A command line, from a string, an argument vector, or a list of `commands`.
    pub(super) fn command(&self, keys: &str) -> Option<String> {
        self.present(keys).find_map(|key| {
            self.get(key).or_else(|| match self.list(key).as_slice() {
                [] => None,
                commands if key == "commands" => Some(commands.join("\n")),
                [_shell, flag, script] if matches!(flag.as_str(), "-c" | "-lc" | "-Command") => {
                    Some(script.clone())
                }
                words => Some(words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")),
            })
        })
    }

    fn present<'k>(&self, keys: &'k str) -> impl Iterator<Item = &'k str> {
        // A predicate is quicker than a pattern for such short pieces.
        keys.split(['|']).filter(|key| self.raw(key).is_some())
    }

    fn list(&self, key: &str) -> Vec<String> {
        let items: Vec<Item> = self.get(key).unwrap_or_default();
        items.into_iter().map(|(Item::Text(text) | Item::Object { path: text })| text).collect()
    }

    pub(super) fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)?).ok()
    }

    fn raw(&self, key: &str) -> Option<&'a str> {
        self.members.as_ref()?.iter().rfind(|(name, _)| name.0 == key).map(|(_, value)| *value)
    }
}

/// Splits a JSON object. A string is checked only when it is decoded: passing over a file's content escape by
/// escape, as serde_json does, took a third of the time of reading events.
fn members(json: &str) -> Option<Vec<(Text<'_>, &str)>> {
    let (mut rest, mut members) =
        (json.trim_ascii().strip_prefix('{')?.strip_suffix('}')?.trim_ascii(), Vec::new());
    while !rest.is_empty() {
        let (name, after) = first_value(if members.is_empty() { rest } else { rest.strip_prefix(',')? })?;
        let (value, after) = first_value(after.strip_prefix(':')?)?;
        members.push((serde_json::from_str(name).ok()?, value));
        rest = after;
    }
    Some(members)
}

/// The value that `json` starts with, and what follows it.
fn first_value(json: &str) -> Option<(&str, &str)> {
    let json = json.trim_ascii_start();
    let end = if json.starts_with('"') {
        let is_escaped = |at: usize| {
            json.as_bytes()[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
        };
        memchr::memchr_iter(b'"', json.as_bytes()).skip(1).find(|&at| !is_escaped(at))? + 1
    } else {
        let mut values = serde_json::Deserializer::from_str(json).into_iter::<IgnoredAny>();
        values.next()?.ok().map(|_| values.byte_offset())?
    };
    Some((&json[..end], json[end..].trim_ascii_start()))
}

fn quoted(word: &str) -> String {
    if word.chars().all(|letter| letter.is_alphanumeric() || "-_./=:,@+".contains(letter)) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// The values in JSON arguments or a JSON result, one a line and without escapes. Other text is returned as it is.
pub fn readable(text: &str) -> Cow<'_, str> {
    let is_json = text.starts_with(['{', '[']);
    let Some(value) = is_json.then(|| serde_json::from_str(text).ok()).flatten() else {
        return Cow::Borrowed(text);
    };
    let mut lines = String::new();
    write_values("", &value, &mut lines);
    Cow::Owned(lines)
}

/// A short value keeps its key, without which a secret could not be told from a name.
fn write_values(key: &str, value: &Value, lines: &mut String) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, value)| write_values(key, value, lines)),
        Value::Array(items) => items.iter().for_each(|item| write_values(key, item, lines)),
        Value::String(text) if text.contains('\n') => lines.extend([text, "\n"]),
        Value::String(text) => lines.extend([key, ": \"", text, "\"\n"]),
        other => lines.extend([key, ": \"", &other.to_string(), "\"\n"]),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]
        #[test]
        fn members_are_those_that_serde_json_finds(texts in prop::collection::vec(r#"[a"\\{}:,é\n ]{0,6}"#, 0..8), cut in 0..300_usize) {
            let value = |at: usize, text: &String| [json!(text), json!([text, {"a": text}]), json!(at), json!(null)][at % 4].clone();
            let object: Value = texts.iter().enumerate().map(|(at, text)| (text.clone(), value(at, text))).collect();
            let (compact, spaced) = (object.to_string(), format!(" {object:#}\n"));
            for source in [&compact, &spaced, &compact[..compact.floor_char_boundary(cut)]] {
                let read = |(name, json): (Cow<'_, str>, &str)| (name.into_owned(), serde_json::from_str(json).ok());
                let found: Option<BTreeMap<_, Option<Value>>> = Arguments::parse(source).members().map(|members| members.map(read).collect());
                let expected: Option<BTreeMap<String, Value>> = serde_json::from_str(source).ok();
                prop_assert_eq!(found, expected.map(|members| members.into_iter().map(|(name, value)| (name, Some(value))).collect()));
            }
        }
    }
}
