//! Reading single fields of a JSON message.

use serde_json::Value;

/// What is wrong with a message, without its index.
pub(super) type Problem = String;

/// The first of `keys` that has a value, for formats with two spellings.
pub(super) fn first<'a>(value: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().map(|key| &value[key]).find(|found| !found.is_null()).unwrap_or(&Value::Null)
}

/// A positive number of tokens, also where it was saved as `12.0` or `"12"`.
pub(super) fn tokens(value: &Value) -> Option<u64> {
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
    Some(number as u64).filter(|&tokens| tokens > 0)
}

pub(super) fn string<'a>(value: &'a Value, key: &str) -> Result<&'a str, Problem> {
    value[key].as_str().ok_or_else(|| format!("`{key}` is missing or not a string"))
}

pub(super) fn unknown_role(role: &str) -> Problem {
    format!("unknown role {:?}", role.chars().take(40).collect::<String>())
}

/// Tool definitions as the JSON text that a view holds.
pub(super) fn definitions(tools: &Value) -> String {
    if tools.is_null() || tools.as_array().is_some_and(Vec::is_empty) {
        String::new()
    } else {
        tools.to_string()
    }
}

/// Whether a Gemini function response reports a failure.
pub(super) fn has_error(response: &Value) -> bool {
    !matches!(response["error"], Value::Null | Value::Bool(false))
}
