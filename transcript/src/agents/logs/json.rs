//! The JSON shapes that several logs share, borrowed from the file where no escape forces a copy.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::time::UNIX_EPOCH;

use serde::de::{Deserialize, Deserializer, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Part;

/// The top level of an object, with its values unread.
pub(crate) type Keys<'a> = BTreeMap<Cow<'a, str>, &'a RawValue>;

/// A string; empty for `null`. Half of a surrogate pair, which JavaScript leaves when it cuts a text, is replaced.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Text<'a>(pub(crate) Cow<'a, str>);

impl std::ops::Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Content::<serde::de::IgnoredAny>::deserialize(deserializer)? {
            Content::Text(text) => Ok(Self(text)),
            Content::Blocks(_) => Err(serde::de::Error::custom("expected a string, found a list")),
        }
    }
}

/// A count or a time. Anything that is no number reads as zero, which means unknown, so that it costs no message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Count(pub(crate) u64);

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let digits = <&RawValue>::deserialize(deserializer)?.get().trim_matches('"');
        Ok(Self(digits.parse().unwrap_or_else(|_| digits.parse::<f64>().map_or(0, |number| number as u64))))
    }
}

/// Seconds since 1970, from an RFC 3339 text in UTC or a count of milliseconds. Anything else reads as zero: unknown.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Time(pub(crate) i64);

impl Time {
    pub(crate) fn of(raw: &RawValue) -> Self {
        let text = raw.get().trim_matches('"');
        let stated =
            humantime::parse_rfc3339(text).ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Self(stated.map_or_else(|| text.parse().unwrap_or(0) / 1000, |since| since.as_secs() as i64))
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(Self::of)
    }
}

impl Count {
    pub(crate) fn sum<const N: usize>(counts: [Self; N]) -> u64 {
        counts.into_iter().fold(0, |sum, count| sum.saturating_add(count.0))
    }
}

/// A string or a list of blocks.
#[derive(Debug)]
pub(crate) enum Content<'a, B> {
    Text(Cow<'a, str>),
    Blocks(Vec<B>),
}

impl<'a, B> Content<'a, B> {
    /// The text as one part, or what `part` makes of each block.
    pub(crate) fn into_parts(self, part: impl FnMut(B) -> Option<Part<'a>>) -> Vec<Part<'a>> {
        match self {
            Self::Text(text) => Vec::from_iter(text_part(text)),
            Self::Blocks(blocks) => {
                // Collecting in place would keep the blocks' larger allocation alive.
                let mut parts = Vec::with_capacity(blocks.len());
                parts.extend(blocks.into_iter().filter_map(part));
                parts
            }
        }
    }
}

impl<B> Default for Content<'_, B> {
    fn default() -> Self {
        Self::Text(Cow::Borrowed(""))
    }
}

impl<'de: 'a, 'a, B: Deserialize<'de>> Deserialize<'de> for Content<'a, B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_option(ContentVisitor(PhantomData))
    }
}

struct ContentVisitor<B>(PhantomData<B>);

impl<'de, B: Deserialize<'de>> Visitor<'de> for ContentVisitor<B> {
    type Value = Content<'de, B>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string or a list")
    }

    fn visit_none<E>(self) -> Result<Self::Value, E> {
        Ok(Content::default())
    }

    // Asked for bytes, serde_json takes a string or a list, and lets a lone surrogate through.
    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_bytes(self)
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        Ok(Content::Text(decode(bytes)))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(Content::Text(decode(bytes).into_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut blocks = Vec::with_capacity(1);
        while let Some(block) = list.next_element()? {
            blocks.push(block);
        }
        Ok(Content::Blocks(blocks))
    }
}

/// A text part, unless the text is empty.
pub(crate) fn text_part(text: Cow<'_, str>) -> Option<Part<'_>> {
    (!text.is_empty()).then(|| Part::text(text))
}

fn decode(bytes: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Reads a field whose shape varies, if it has the shape that `T` asks for.
pub(crate) fn shaped<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

/// One field of an object whose shape varies.
pub(crate) fn field<'a, T: Deserialize<'a>>(object: Option<&'a RawValue>, key: &str) -> Option<T> {
    // Most objects lack the key, and a search for it is far quicker than reading them.
    let may_hold = |json: &str| json.starts_with('{') && json.contains(&["\"", key, "\""].concat());
    let object = object.filter(|object| may_hold(object.get()));
    shaped(shaped::<Keys<'a>>(object)?.get(key).copied())
}

/// The exit code that an object states under `key`, unless it is zero.
pub(crate) fn bad_exit(object: Option<&RawValue>, key: &str) -> Option<i32> {
    field(object, key).filter(|&code: &f64| code != 0.0).map(|code| code as i32)
}

/// A string's text, or any other value as JSON without the file's indentation and optional escapes.
pub(crate) fn text_or_json(raw: Option<&RawValue>) -> Cow<'_, str> {
    let json = raw.map_or("{}", RawValue::get);
    if json.starts_with('"') {
        return shaped::<Text<'_>>(raw).unwrap_or_default().0;
    }
    let is_spaced = json.split_once(':').is_some_and(|(_, value)| value.starts_with(' '));
    if (is_spaced || memchr::memchr(b'\n', json.as_bytes()).is_some() || json.contains("\\u"))
        && let Some(value) = shaped::<Value>(raw)
    {
        return value.to_string().into();
    }
    json.into()
}

/// JSON text in which each half of a surrogate pair that stands alone is replaced. JavaScript writes those where it
/// has cut a text, and serde_json refuses them.
pub fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut pair_end) = (Cow::Borrowed(json), 0);
    for at in memchr::memmem::find_iter(json.as_bytes(), "\\u") {
        let is_escape = || json[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 0;
        match unit(at).filter(|unit| at >= pair_end && (0xD800..0xE000).contains(unit) && is_escape()) {
            Some(..0xDC00) if matches!(unit(at + 6), Some(0xDC00..0xE000)) => pair_end = at + 12,
            Some(_) => mended.to_mut().replace_range(at + 2..at + 6, "fffd"),
            None => {}
        }
    }
    mended
}
