//! `smart-compaction serve`, driven as a host drives it: one line at a time, through real pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

const RULE: &str = "Never touch the ledger folder.";
const SUMMARY: &str = "## 1. Primary Goal\nMeasure the river.\n## 2. Progress Ledger\nMost gauges are read.\n\
    ## 3. Code Changes\nNone.\n## 4. Errors\nNone.\n## 5. Key Decisions\nUse metres.\n\
    ## 6. Resume Anchor\nRead the last gauge.";

struct Server {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Server {
    fn start() -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_smart-compaction"));
        let mut child = command.arg("serve").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { output: BufReader::new(child.stdout.take().unwrap()), child }
    }

    fn send(&mut self, line: &[u8]) -> Value {
        self.child.stdin.as_ref().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
        let mut response = String::new();
        self.output.read_line(&mut response).unwrap();
        serde_json::from_str(&response).unwrap()
    }

    fn call(&mut self, id: impl Into<Value>, op: &str, params: Value) -> Value {
        let id = id.into();
        let response =
            self.send(json!({"v": 1, "id": id, "op": op, "params": params}).to_string().as_bytes());
        assert_eq!(response["id"], id);
        response
    }

    fn summarise(&mut self, id: impl Into<Value>) -> Value {
        self.call(id, "answer", json!({"reply": {"text": SUMMARY, "stop_reason": "stop"}}))["compaction"]
            .take()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes the server's input, which is how a host ends it.
        let status = self.child.wait().unwrap();
        assert!(status.success() || std::thread::panicking());
    }
}

fn say(role: &str, text: &str) -> Value {
    json!({"role": role, "parts": [{"type": "text", "text": text}]})
}

/// A rule, then twenty calls with their results.
fn messages() -> Vec<Value> {
    let steps = (0..20).flat_map(|step| {
        let (id, arguments) = (format!("call-{step}"), format!(r#"{{"path":"gauges/{step}.txt"}}"#));
        let text = format!("Gauge {step} stood at the usual mark. ").repeat(60);
        [
            json!({"role": "assistant", "parts": [{"type": "tool_call", "id": id, "name": "read", "arguments": arguments}]}),
            json!({"role": "tool", "parts": [{"type": "tool_result", "id": id, "text": text}]}),
        ]
    });
    [say("user", RULE)].into_iter().chain(steps).collect()
}

fn params() -> Value {
    json!({"config": {"window": 40_000}, "conversation": {"messages": messages()}})
}

fn params_with(key: &str, value: Value) -> Value {
    let mut params = params();
    params[key] = value;
    params
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not text: {value}"))
}

#[test]
fn a_forecast_starts_from_the_reported_usage() {
    let mut server = Server::start();
    let mut params = params_with("config", json!({"hard_limit_tokens": 16_000}));
    assert_eq!(server.call(1, "forecast", params.clone())["forecast"]["due"], false);

    params["conversation"]["messages"][39]["usage"] = json!({"prompt_tokens": 16_000, "output_tokens": 20});
    let forecast = server.call(1, "forecast", params)["forecast"].take();
    assert_eq!(forecast["due"], true);
    assert!((16_020..17_500).contains(&forecast["expected"].as_u64().unwrap()), "{forecast}");
}

#[test]
fn a_rejected_reply_is_asked_again_and_the_edits_put_the_checkpoint_first() {
    let mut server = Server::start();
    let first = server.call("a", "compact", params_with("focus", json!("the flood marks")));
    assert!(text(&first["request"]["prompt"]).contains("the flood marks"));
    let cut_off = server.call("a", "answer", json!({"reply": {"text": SUMMARY, "stop_reason": "length"}}));
    assert!(cut_off["request"].is_object());

    let compaction = server.summarise("a");
    assert!(text(&compaction["checkpoint"]).contains(RULE));
    assert_eq!(compaction["report"]["attempts"].as_array().unwrap().len(), 2);
    let insert = json!({"op": "insert", "at": 0, "role": "user", "text": compaction["checkpoint"]});
    assert!(compaction["edits"].as_array().unwrap().contains(&insert));
    assert_eq!(server.call("a", "finish", json!({}))["error"]["code"], "unknown_id");
}

#[test]
fn a_provider_body_gets_its_new_history_without_a_model() {
    let turns = (0..20).map(|turn| {
        let role = if turn % 2 == 0 { "assistant" } else { "user" };
        json!({"role": role, "content": format!("Turn {turn} is about the river. ").repeat(80)})
    });
    let messages: Vec<Value> = [json!({"role": "user", "content": RULE})].into_iter().chain(turns).collect();
    let mut server = Server::start();
    server.call(1, "compact", json!({"body": {"model": "m", "messages": messages}}));

    let compaction = server.call(1, "finish", json!({}))["compaction"].take();
    let history = compaction["history"].as_array().unwrap();
    assert!(history[0].to_string().contains(RULE));
    assert!(history.len() < messages.len());
    assert_eq!(history.last(), messages.last());
}

#[test]
fn a_fixed_cut_gives_only_a_checkpoint_whose_recent_block_may_be_trimmed() {
    let mut server = Server::start();
    let mut params = params_with("first_kept", json!(41));
    params["running"] = json!([{"type": "shell", "id": "sh-1", "command": "serve-gauges --watch"}]);
    server.call(1, "compact", params);
    let compaction = server.summarise(1);
    assert!(text(&compaction["checkpoint"]).contains("serve-gauges --watch"));
    assert!(compaction.get("edits").is_none());

    let recent: String = (0..500).map(|turn| format!("[Assistant]: Turn {turn} is done.\n")).collect();
    let mut trim = |checkpoint: &Value| {
        let params =
            json!({"config": {"max_recent_tokens": 200}, "checkpoint": checkpoint, "recent": recent});
        text(&server.call(2, "trim", params)["recent"]).to_owned()
    };
    let trimmed = trim(&compaction["checkpoint"]);
    assert!(trimmed.len() < 1000 && trimmed.contains("Turn 499 "), "{trimmed}");
    assert_eq!(trim(&json!("Someone else's summary.")), recent);

    let small = json!({"config": {"window": 4000}, "checkpoint": compaction["checkpoint"], "recent": recent});
    assert!(text(&server.call(2, "trim", small)["recent"]).len() < recent.len() / 2);
}

#[test]
fn model_errors_delay_or_end_the_ladder() {
    let mut server = Server::start();
    server.call(1, "compact", params_with("config", json!({"on_failure": "error"})));
    let limited = json!({"error": {"status": 429, "message": "rate limit", "retry_after_ms": 1500}});
    assert_eq!(server.call(1, "answer", limited)["request"]["delay_ms"], 1500);
    let refused = json!({"error": {"status": 401, "message": "bad key"}});
    assert_eq!(server.call(1, "answer", refused.clone())["error"]["code"], "failed");

    let after_error = params_with("after_error", refused["error"].clone());
    assert_eq!(server.call(1, "compact", after_error)["error"]["code"], "not_an_overflow");
}

#[test]
fn several_jobs_are_open_at_once_and_forecasts_go_on_beside_them() {
    let mut server = Server::start();
    server.call(1, "compact", params());
    assert!(text(&server.call(1, "compact", params())["error"]["message"]).contains("still open"));
    assert!(server.call(2, "compact", params())["request"].is_object());
    assert!(server.call(3, "forecast", params())["forecast"].is_object());
    assert!(server.summarise(2)["checkpoint"].is_string());

    assert_eq!(server.call(1, "cancel", json!({}))["cancelled"], true);
    let empty = json!({"conversation": {"messages": []}});
    assert_eq!(server.call(2, "compact", empty)["error"]["code"], "nothing_to_compact");
    assert!(server.call(2, "compact", params())["request"].is_object());
}

#[test]
fn a_bad_line_gets_an_error_and_leaves_the_open_job_alone() {
    let deep = format!(
        r#"{{"v":1,"id":2,"op":"forecast","params":{{"body":{}{}}}}}"#,
        "[".repeat(99_999),
        "]".repeat(99_999)
    );
    let cases: [(&[u8], &str, &str); 11] = [
        (b"{\"v\":1,", "bad_request", "bad JSON request"),
        (b"\"\xff\"", "bad_request", "not UTF-8"),
        (b"7", "bad_request", "an object with"),
        (br#"{"v":2,"id":1,"op":"cancel"}"#, "unsupported_version", "must be 1"),
        (br#"{"v":1,"op":"cancel"}"#, "bad_request", "`id`"),
        (br#"{"v":1,"id":1,"op":"dance"}"#, "bad_request", "`op`"),
        (br#"{"v":1,"id":"1","op":"cancel"}"#, "unknown_id", "no job"),
        (br#"{"v":1,"id":1,"op":"answer","params":{"reply":{}}}"#, "bad_request", "`text`"),
        (br#"{"v":1,"id":2,"op":"forecast"}"#, "bad_request", "`conversation` or `body`"),
        (br#"{"v":1,"id":2,"op":"forecast","params":{"config":{"widow":1}}}"#, "bad_request", "`widow`"),
        (deep.as_bytes(), "bad_request", ""),
    ];
    let mut server = Server::start();
    server.call(1, "compact", params());
    for (line, code, cause) in cases {
        let error = server.send(line)["error"].take();
        assert_eq!(error["code"], code, "{error}");
        assert!(text(&error["message"]).contains(cause), "{error}");
    }
    assert!(server.summarise(1)["checkpoint"].is_string());
}

#[test]
fn a_byte_order_mark_blank_lines_and_crlf_change_nothing() {
    let request = json!({"v": 1, "id": 1, "op": "forecast", "params": params()}).to_string();
    let mut server = Server::start();
    let marked = server.send(format!("\u{feff}{request}\r\n\r\n ").as_bytes());
    assert!(marked["forecast"].is_object());
    assert_eq!(marked, server.send(request.as_bytes()));
}

#[test]
fn a_session_that_the_client_holds_compacts_without_a_wait_and_outlives_the_server() {
    let (mut server, all, mut session, mut events) = (Server::start(), messages(), Value::Null, Vec::new());
    let prepare = |length: usize, session: &Value| json!({"config": {"window": 9_000}, "conversation": {"messages": all[..length]}, "session": session});
    let mut job = None;
    for length in (1..=all.len()).step_by(2) {
        let mut prepared = server.call(length, "prepare", prepare(length, &session))["prepared"].take();
        assert_eq!(prepared["wait"], false);
        // The answer comes one request late.
        if let Some(id) = std::mem::replace(&mut job, prepared["request"].is_object().then_some(length)) {
            assert_eq!(server.call(id, "answer", json!({"reply": {"text": SUMMARY}}))["finished"], true);
        }
        events.extend(
            prepared["events"].as_array().unwrap().iter().map(|event| text(&event["type"]).to_owned()),
        );
        session = prepared["session"].take();
    }
    assert_eq!(events[..4], ["started", "call", "finished", "compacted"]);

    let prepared = Server::start().call(1, "prepare", prepare(all.len(), &session))["prepared"].take();
    assert!(
        prepared["edits"].to_string().contains("Use metres.") && prepared["meter"]["checkpoint_tokens"] != 0
    );
}

#[test]
fn a_session_waits_at_the_ceiling_and_recovers_from_one_refusal() {
    let mut server = Server::start();
    let mut params = params();
    params["session"] = server.call(1, "prepare", params.clone())["prepared"]["session"].take();
    let mut refused = params.clone();
    refused["refused"] = json!({"status": 400, "message": "prompt is too long: 13000 tokens > 9000 maximum"});
    let mut waiting = server.call(2, "prepare", refused.clone())["prepared"].take();
    assert!(waiting["wait"] == true && waiting["request"].is_object() && waiting.get("edits").is_none());
    while server.call(2, "answer", json!({"reply": {"text": SUMMARY}}))["request"].is_object() {}

    params["session"] = waiting["session"].take();
    let mut prepared = server.call(3, "prepare", params)["prepared"].take();
    assert!(
        prepared["meter"]["forecast"]["ceiling"].as_u64() < Some(9_000) && prepared["edits"][0].is_object()
    );
    refused["session"] = prepared["session"].take();
    assert_eq!(server.call(4, "prepare", refused)["error"]["code"], "not_an_overflow");
}

/// Parameters under which `prepare` must wait for a summary.
fn full() -> Value {
    params_with("config", json!({"window": 9_000}))
}

fn resumed(mut params: Value, prepared: &Value) -> Value {
    params["session"] = prepared["session"].clone();
    params
}

#[test]
fn finishing_a_sessions_job_compacts_with_no_model() {
    let mut server = Server::start();
    let waiting = server.call(1, "prepare", full())["prepared"].take();
    let waiting = server.call(2, "prepare", resumed(full(), &waiting))["prepared"].take();
    assert!(waiting["wait"] == true && waiting["job"] == 1 && waiting["request"].is_null());
    assert_eq!(server.call(1, "finish", json!({}))["finished"], true);
    let prepared = server.call(3, "prepare", resumed(full(), &waiting))["prepared"].take();
    assert_eq!(prepared["events"][1]["report"]["method"], "extract");
}

#[test]
fn a_summary_reaches_only_the_conversation_that_it_came_from() {
    let (mut server, mut other) = (Server::start(), full());
    other["conversation"]["messages"][0] = say("user", "Count the herons.");
    let first = server.call(1, "prepare", full())["prepared"].take();
    assert!(text(&server.call(1, "prepare", other.clone())["error"]["message"]).contains("still open"));
    while server.call(1, "answer", json!({"reply": {"text": SUMMARY}}))["request"].is_object() {}
    let second = server.call(1, "prepare", other.clone())["prepared"].take();
    let herons = SUMMARY.replace("metres", "binoculars");
    while server.call(1, "answer", json!({"reply": {"text": herons}}))["request"].is_object() {}

    let first = server.call(2, "prepare", resumed(full(), &first)).to_string();
    let second = server.call(3, "prepare", resumed(other, &second)).to_string();
    assert!(first.contains("metres") && !first.contains("binoculars"));
    assert!(second.contains("binoculars") && !second.contains("metres"));
}

#[test]
fn a_summary_started_at_the_end_of_a_turn_goes_in_after_a_long_pause() {
    let (mut server, near) = (Server::start(), params_with("config", json!({"window": 20_000})));
    let ended = server.call(1, "end_turn", near.clone())["prepared"].take();
    assert!(ended["wait"] == false && ended["request"].is_object() && ended.get("edits").is_none());
    while server.call(1, "answer", json!({"reply": {"text": SUMMARY}}))["request"].is_object() {}

    let mut params = resumed(near, &ended);
    for (idle_ms, is_compacted) in [(299_000, false), (300_000, true)] {
        params["idle_ms"] = idle_ms.into();
        params["session"] = server.call(2, "idle", params.clone())["prepared"]["session"].take();
        params["idle_ms"].take();
        let prepared = server.call(3, "prepare", params.clone())["prepared"].take();
        assert_eq!(prepared["edits"].to_string().contains("Use metres."), is_compacted);
    }
}

#[test]
fn abandoned_jobs_make_way_for_new_ones() {
    let mut server = Server::start();
    for id in 0..=64 {
        assert!(server.call(id, "prepare", full())["prepared"]["request"].is_object());
    }
    assert_eq!(server.call(0, "finish", json!({}))["error"]["code"], "unknown_id");
    assert_eq!(server.call(1, "finish", json!({}))["finished"], true);
}

#[test]
fn recall_searches_and_opens() {
    let mut server = Server::start();
    let conversation = json!({"messages": messages()});
    let found = server.call(1, "recall", json!({"conversation": conversation, "query": "ledger"}));
    assert!(text(&found["recall"]).starts_with("Message 0 (user)"));
    let opened = server.call(1, "recall", json!({"conversation": conversation, "message": 4}));
    assert!(text(&opened["recall"]).contains("Message 4 (result read gauges/1.txt)"));
}
