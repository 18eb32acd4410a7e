//! The provider and the tool, played by code. The model answers from the request that it gets, and nothing else.

use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};
use smart_compaction::{ModelError, Request, recall};

pub(crate) const WINDOW: u64 = 24_000;
pub(crate) const SHARDS: u64 = 160;
const STEP_TIME: Duration = Duration::from_millis(20);
const SUMMARY_TIME: Duration = Duration::from_millis(60);
const TICKET: &str = "restore ticket ";

pub(crate) fn opening() -> Value {
    let request = format!(
        "Check all {SHARDS} shards, then tell me the restore ticket of shard 3. Never restart a shard."
    );
    json!([{"role": "system", "content": "You look after a database."}, {"role": "user", "content": request}])
}

pub(crate) fn tools() -> Value {
    let shard = json!({"type": "object", "properties": {"shard": {"type": "integer"}}});
    let check =
        json!({"name": "check_shard", "description": "Checks one shard's tables.", "parameters": shard});
    [check, recall::tool_definition()]
        .map(|function| json!({"type": "function", "function": function}))
        .into()
}

pub(crate) fn check_shard(arguments: &Value) -> String {
    let shard = arguments["shard"].as_u64().unwrap_or_default();
    let table =
        |table: u64| format!("table {table}: {} rows, every page is in order\n", (shard + 7) * (table + 311));
    let tables: String = (0..24).map(table).collect();
    let repair =
        if shard == 3 { format!("one page was repaired under {TICKET}RT-48213\n") } else { String::new() };
    format!("{tables}{repair}shard {shard} is healthy")
}

pub(crate) fn post(body: &Value) -> Result<Value, ModelError> {
    sleep(STEP_TIME);
    let prompt_tokens = body.to_string().len() as u64 / 3;
    if prompt_tokens > WINDOW {
        return Err(ModelError::new(Some(400), "context_length_exceeded"));
    }
    let last = body["messages"].as_array().and_then(|messages| messages.last()).unwrap_or(&Value::Null);
    let call = |id: &str, name: &str, arguments: Value| {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        json!({"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": function}]})
    };
    let message = match last["tool_call_id"].as_str().unwrap_or("0").parse::<u64>() {
        Ok(SHARDS) => call("search", recall::TOOL_NAME, json!({"query": "restore ticket repaired"})),
        Ok(done) => call(&(done + 1).to_string(), "check_shard", json!({"shard": done + 1})),
        Err(_) => {
            let found = last["content"]
                .as_str()
                .and_then(|hits| hits.split(TICKET).find(|rest| rest.starts_with("RT-")));
            let ticket = found.and_then(|rest| rest.split_whitespace().next()).unwrap_or("lost");
            json!({"role": "assistant", "content": format!("All shards are healthy. The ticket is {ticket}.")})
        }
    };
    Ok(
        json!({"choices": [{"message": message}], "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 25}}),
    )
}

pub(crate) fn summarise(request: Request) -> Result<String, ModelError> {
    sleep(request.delay() + SUMMARY_TIME);
    Ok(format!(
        "## 1. Goal\nCheck all {SHARDS} shards without a restart, then report the restore ticket of shard 3.\n\
         ## 2. Progress\nEach shard that `check_shard` has checked so far is healthy, with every page in order.\n\
         ## 3. Code Changes\nNone.\n## 4. Errors\nNone.\n\
         ## 5. Key Decisions\nThe shards are checked one at a time, in order.\n\
         ## 6. Resume Anchor\nCheck the next shard."
    ))
}
