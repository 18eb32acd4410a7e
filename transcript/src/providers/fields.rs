//! Reading single fields of a JSON message.

use std::borrow::Cow;

use serde_json::Value;

/// What is wrong with a message, without its index.
pub(super) type Problem = String;

/// The first of `keys` that has a value, for formats with two spellings.
pub(super) fn first<'a>(value: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().map(|key| &value[key]).find(|found| !found.is_null()).unwrap_or(&Value::Null)
}

/// The values of `keys`, null where there is none. For keys that are mostly absent, one pass beats a lookup for each.
pub(super) fn each<'a, const N: usize>(value: &'a Value, keys: [&str; N]) -> [&'a Value; N] {
    let mut values = [&Value::Null; N];
    for (name, member) in value.as_object().into_iter().flatten() {
        if let Some(position) = keys.iter().position(|key| key == name) {
            values[position] = member;
        }
    }
    values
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

/// Tool definitions as the JSON text that a view holds. Deferred ones are not in the context.
pub(super) fn definitions(tools: &Value) -> String {
    let json = match tools {
        Value::Null => return String::new(),
        Value::Array(list) => {
            let loaded: Vec<Cow<'_, Value>> =
                list.iter().filter(|tool| !is_deferred(tool)).map(without_deferred).collect();
            if loaded.is_empty() { Ok(String::new()) } else { serde_json::to_string(&loaded) }
        }
        other => serde_json::to_string(other),
    };
    json.unwrap_or_default()
}

fn is_deferred(tool: &Value) -> bool {
    tool["defer_loading"] == true
}

/// A namespace has tools of its own.
fn without_deferred(tool: &Value) -> Cow<'_, Value> {
    let mut tool = Cow::Borrowed(tool);
    if tool["tools"].as_array().is_some_and(|members| members.iter().any(is_deferred))
        && let Some(members) = tool.to_mut()["tools"].as_array_mut()
    {
        members.retain(|member| !is_deferred(member));
    }
    tool
}

/// Whether a Gemini function response reports a failure.
pub(super) fn has_error(response: &Value) -> bool {
    !matches!(response["error"], Value::Null | Value::Bool(false))
}
