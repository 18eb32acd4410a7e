//! A call's arguments as `key="value"` pairs, with the long values shortened.

use std::borrow::Cow;

use serde_json::value::RawValue;

use crate::bounding::{Claim, cut, share};
use crate::render::redactor::Redactor;
use crate::transcript::events::Arguments;

/// A value of one line up to this size is a path, a name or a flag, and is worth nothing in part.
const SHORT_BYTES: usize = 240;
/// A long value that gets less room than this shows only its size.
const LEAST_BYTES: usize = 60;
/// Each level reads its JSON once more, so deeper values stay JSON.
const MAX_DEPTH: usize = 4;

/// At most `max_bytes`, of which the long values take at most `bulk_bytes`. Strings are written without JSON's
/// escapes, which cost tokens and hide secrets.
pub(crate) fn shorten(
    arguments: &Arguments,
    bulk_bytes: usize,
    max_bytes: usize,
    redactor: &Redactor,
) -> String {
    let mut fields = Vec::new();
    if !flatten("", arguments, 0, &mut fields) {
        // Free-form arguments, such as a patch, name their files inside the text.
        let max_bytes = max_bytes.min(bulk_bytes.max(SHORT_BYTES));
        return cut(&redactor.apply(arguments.source()), max_bytes).into_owned();
    }
    // A long value that gets no room shows only its size, so it need not be decoded.
    fields.iter_mut().filter(|field| bulk_bytes > 0 || !field.is_long).for_each(Field::decode);
    let wanted: usize = fields.iter().map(Field::bytes).sum();
    if bulk_bytes > 0 && wanted > bulk_bytes.min(max_bytes) {
        keep_differences(&mut fields, redactor);
    }

    let short: usize = fields.iter().filter(|field| !field.is_long).map(Field::bytes).sum();
    let claims: Vec<Claim> =
        fields.iter().map(|field| Claim::new(if field.is_long { field.bytes() } else { 0 }, 1)).collect();
    let shares = share(bulk_bytes.min(max_bytes.saturating_sub(short)), &claims);

    let mut text = String::with_capacity(wanted.min(max_bytes));
    for (field, share) in fields.iter().zip(shares) {
        text.push_str(if text.is_empty() { "" } else { " " });
        if !field.is_long || share == field.bytes() {
            text.push_str(&redactor.apply(&field.pair()));
        } else if share < LEAST_BYTES {
            text.push_str(&redactor.apply(&field.with(&format!("[{} bytes]", field.value.len()), "")));
        } else {
            text.push_str(&cut(&redactor.apply(&field.pair()), share));
        }
    }
    if text.len() > max_bytes { cut(&text, max_bytes).into_owned() } else { text }
}

struct Field<'j> {
    key: Cow<'j, str>,
    /// JSON, until it is decoded.
    value: Cow<'j, str>,
    is_string: bool,
    is_long: bool,
}

impl Field<'_> {
    fn decode(&mut self) {
        if let Cow::Borrowed(json) = self.value
            && json.starts_with('"')
            && let Ok(text) = serde_json::from_str::<String>(json)
        {
            self.is_long = text.len() > SHORT_BYTES || (text.len() > LEAST_BYTES && text.contains('\n'));
            (self.value, self.is_string) = (text.into(), true);
        }
    }

    fn bytes(&self) -> usize {
        self.key.len() + self.value.len() + "=\"\" ".len()
    }

    /// The key stays with its value, since it may be all that marks the value as a secret.
    fn pair(&self) -> String {
        self.with(&self.value, if self.is_string { "\"" } else { "" })
    }

    fn with(&self, value: &str, quote: &str) -> String {
        [self.key.as_ref(), if self.key.is_empty() { "" } else { "=" }, quote, value, quote].concat()
    }
}

/// Adds the values within `json` in their order. Returns false, and adds nothing, if it is no object or list.
fn flatten<'j>(key: &str, json: &Arguments<'j>, depth: usize, fields: &mut Vec<Field<'j>>) -> bool {
    let mut add = |key: Cow<'j, str>, json: &'j str| {
        let key = if key.len() > SHORT_BYTES { Cow::Borrowed("...") } else { key };
        let is_nested = depth < MAX_DEPTH && json.len() > 2 && json.starts_with(['{', '[']);
        if !(is_nested && flatten(&key, &Arguments::parse(json), depth + 1, fields)) {
            fields.push(Field {
                key,
                value: json.into(),
                is_string: false,
                is_long: json.len() > SHORT_BYTES,
            });
        }
    };
    if let Some(members) = json.members() {
        members.for_each(|(key, value)| add(key, value));
    } else if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json.source()) {
        items.into_iter().for_each(|item| add(key.to_owned().into(), item.get()));
    } else {
        return false;
    }
    true
}

/// An edit repeats the lines around its change in its old and its new text. Both ends of each would show only those.
fn keep_differences(fields: &mut [Field], redactor: &Redactor) {
    for second in 1..fields.len() {
        let [a, b] = &mut fields[second - 1..=second] else { continue };
        let is_edit = matches!((a.key.split_at_checked(3), b.key.split_at_checked(3)),
            (Some(("old", x)), Some(("new", y))) | (Some(("new", x)), Some(("old", y))) if x == y);
        if !is_edit || !(a.is_long || b.is_long) {
            continue;
        }
        // A shared line may be what marks the next as a secret, so that comes first.
        let (x, y) = (redactor.apply(&a.value), redactor.apply(&b.value));
        let same = |(x, y): (&str, &str)| (x == y).then_some(x.len());
        let head: usize = x.split_inclusive('\n').zip(y.split_inclusive('\n')).map_while(same).sum();
        let (x, y) = (&x[head..], &y[head..]);
        let tail: usize =
            x.split_inclusive('\n').rev().zip(y.split_inclusive('\n').rev()).map_while(same).sum();
        let elided = |bytes| if bytes > 0 { "..." } else { "" };
        let [x, y] = [x, y].map(|text| [elided(head), &text[..text.len() - tail], elided(tail)].concat());
        (a.value, b.value) = (x.into(), y.into());
    }
}
