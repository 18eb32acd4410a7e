//! `smart-compaction mcp`: an MCP server on standard input and output, whose one tool is recall.
//!
//! It answers four methods, one at a time. The official SDK would add 33 packages, an async runtime among them.

mod caller;

use std::io::{self, BufRead, Read, Write};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use smart_compaction::recall;

pub(crate) use self::caller::is_our_tool;
use crate::input::Input;

/// Newest first. What a server of tools has to do is the same in all of them.
const PROTOCOL_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const MAX_LINE_BYTES: u64 = 4 << 20;
const LACKS_START: &str =
    "This conversation is a fork whose earlier log is missing, so only its later part is searched.\n\n";

/// A JSON-RPC error.
struct Refusal {
    code: i32,
    message: String,
}

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;

/// Answers every request of `input` until it ends.
pub(crate) fn run(mut input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    // A host may start the server only once the model has called it.
    let since = SystemTime::now() - Duration::from_secs(600);
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        let response = if line.len() as u64 > MAX_LINE_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            let message = format!("the line is longer than {} MiB", MAX_LINE_BYTES >> 20);
            Some(response(&Value::Null, Err(Refusal { code: INVALID_REQUEST, message })))
        } else {
            respond(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii(), since)
        };
        if let Some(response) = response {
            output.write_all(format!("{response}\n").as_bytes())?;
            output.flush()?;
        }
    }
}

/// `None` for a blank line or a notification.
fn respond(line: &[u8], since: SystemTime) -> Option<Value> {
    if line.is_empty() {
        return None;
    }
    let request: Value = match serde_json::from_slice(line) {
        Ok(request) => request,
        Err(cause) => {
            return Some(response(
                &Value::Null,
                Err(Refusal { code: PARSE_ERROR, message: cause.to_string() }),
            ));
        }
    };
    let Some(method) = request["method"].as_str() else {
        let message = "expected an object with a `method`".to_owned();
        return Some(response(&request["id"], Err(Refusal { code: INVALID_REQUEST, message })));
    };
    Some(response(request.get("id")?, result(method, &request["params"], since)))
}

fn response(id: &Value, result: Result<Value, Refusal>) -> Value {
    match result {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err(Refusal { code, message }) => {
            json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
        }
    }
}

fn result(method: &str, params: &Value, since: SystemTime) -> Result<Value, Refusal> {
    match method {
        "initialize" => {
            let asked = PROTOCOL_VERSIONS.into_iter().find(|version| params["protocolVersion"] == *version);
            Ok(json!({
                "protocolVersion": asked.unwrap_or(PROTOCOL_VERSIONS[0]),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "smart-compaction", "version": env!("CARGO_PKG_VERSION")},
            }))
        }
        "ping" => Ok(json!({})),
        "tools/list" => Ok(json!({"tools": [tool()]})),
        "tools/call" if params["name"] == recall::TOOL_NAME => {
            let answer = call(params, since);
            let is_error = answer.is_err();
            let (Ok(text) | Err(text)) = answer;
            Ok(json!({"content": [{"type": "text", "text": text}], "isError": is_error}))
        }
        "tools/call" => {
            Err(Refusal { code: INVALID_PARAMS, message: "the only tool is `recall`".to_owned() })
        }
        _ => Err(Refusal { code: METHOD_NOT_FOUND, message: "method not found".to_owned() }),
    }
}

fn tool() -> Value {
    let definition = recall::tool_definition();
    json!({
        "name": definition["name"],
        "description": definition["description"],
        "inputSchema": definition["parameters"],
        // Without this `codex exec` cancels the call.
        "annotations": {"readOnlyHint": true, "openWorldHint": false},
        // Without this Claude Code hides the tool until the model searches for it.
        "_meta": {"anthropic/alwaysLoad": true},
    })
}

/// Either way the text is for the model.
fn call(params: &Value, since: SystemTime) -> Result<String, String> {
    let path = caller::log(&params["_meta"], since)?;
    // The cause could quote the file, so it goes to the host's log and not to the model.
    let unreadable = |cause| {
        crate::console::note(cause);
        "The log of this conversation cannot be read.".to_owned()
    };
    let input = Input::read(&path).map_err(unreadable)?;
    let log = input.log().map_err(unreadable)?;
    let caveat = if input.lacks_start { LACKS_START } else { "" };
    Ok(caveat.to_owned()
        + &recall::answer(&log.whole(), &params["arguments"], recall::ANSWER_BYTES - caveat.len()))
}
