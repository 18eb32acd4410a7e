//! Some servers stream an answer whatever the request says. This joins its events into the plain answer.

use serde_json::{Value, json};

use crate::arguments::Api;

/// `None` where the body is no stream of events.
pub(crate) fn joined(body: &str, api: Api) -> Option<Value> {
    let data = body.lines().filter_map(|line| line.strip_prefix("data:"));
    let events: Vec<Value> = data.filter_map(|json| serde_json::from_str(json).ok()).collect();
    let all = |pointer: &'static str| {
        events.iter().filter_map(move |event| event.pointer(pointer)).filter(|value| !value.is_null())
    };
    let text = |pointer| all(pointer).filter_map(Value::as_str).collect::<String>();
    // A stream that broke off has no stop reason, and must not pass for a whole one.
    let is_whole =
        body.lines().any(|line| line.strip_prefix("data:").is_some_and(|data| data.trim() == "[DONE]"));
    let stop = |pointer| {
        all(pointer).next_back().cloned().unwrap_or(json!(if is_whole { "stop" } else { "interrupted" }))
    };
    let counts = all("/message/usage").chain(all("/usage")).filter_map(Value::as_object).flatten();
    let usage: Value = counts
        .filter(|(_, count)| !count.is_null())
        .map(|(key, count)| (key.clone(), count.clone()))
        .collect();
    let mut answer = match api {
        Api::Chat => json!({"choices": [{
            "message": {
                "content": text("/choices/0/delta/content"),
                "refusal": text("/choices/0/delta/refusal"),
                "tool_calls": all("/choices/0/delta/tool_calls/0").collect::<Vec<_>>(),
            },
            "finish_reason": stop("/choices/0/finish_reason"),
        }]}),
        Api::Anthropic => {
            json!({"content": [{"type": "text", "text": text("/delta/text")}], "stop_reason": stop("/delta/stop_reason")})
        }
    };
    (answer["usage"], answer["error"]) = (usage, json!(all("/error").next()));
    (!events.is_empty()).then_some(answer)
}
