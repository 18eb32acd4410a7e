//! `smart-compaction mcp`.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::agent_home::{Home, Story, claude_code_records};
use crate::run::finish;

const FIRST: &str = "0199aaaa-0000-7000-8000-000000000001";
const SECOND: &str = "0199aaaa-0000-7000-8000-000000000002";

fn story(fact: &str) -> Story<'_> {
    Story { request: "Measure the river.", fact, later: "Go on." }
}

fn exchange(command: &mut Command, input: impl AsRef<[u8]>) -> Vec<Value> {
    finish(command, input).ok().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The text of the answer, as an error if the server marks it so.
fn recall(command: &mut Command, arguments: Value, meta: Value) -> Result<String, String> {
    let params = json!({"name": "recall", "arguments": arguments, "_meta": meta});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let result = exchange(command, request.to_string()).remove(0)["result"].take();
    let text = result["content"][0]["text"].as_str().unwrap().to_owned();
    if result["isError"] == true { Err(text) } else { Ok(text) }
}

#[test]
fn it_shakes_hands_lists_the_tool_and_outlives_bad_lines() {
    let lines = [
        "\u{feff}{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"server/discover\"}",
        r#"{"jsonrpc":"2.0","id":"a","method":"initialize","params":{"protocolVersion":"2025-06-18"}}"#,
        r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#,
        "",
        "{",
        "[]",
        &"x".repeat(5 << 20),
        r#"{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"forget"}}"#,
        r#"{"jsonrpc":"2.0","id":3,"method":"tools/list"}"#,
    ];
    let responses = exchange(&mut Home::new().command("mcp"), lines.join("\r\n"));
    let outcomes: Value = responses.iter().map(|each| json!([each["id"], each["error"]["code"]])).collect();
    assert_eq!(
        outcomes,
        json!([
            [0, -32601],
            ["a", null],
            [null, -32700],
            [null, -32600],
            [null, -32600],
            [2, -32602],
            [3, null]
        ])
    );
    assert_eq!(responses[1]["result"]["protocolVersion"], "2025-06-18");
    let tool = &responses[6]["result"]["tools"][0];
    assert_eq!((&tool["name"], &tool["inputSchema"]["type"]), (&json!("recall"), &json!("object")));
}

/// A Claude Code log that ends in a call of `recall`, with or without its result.
fn calling(home: &Home, name: &str, fact: &str, call: &str, is_answered: bool) -> PathBuf {
    let mut records = claude_code_records(story(fact));
    let block = json!({"type": "tool_use", "id": call, "name": "mcp__smart-compaction__recall", "input": {}});
    records.push(json!({"type": "assistant", "message": {"id": "m3", "content": [block]}}));
    if is_answered {
        let block = json!({"type": "tool_result", "tool_use_id": call, "content": "Nothing."});
        records.push(json!({"type": "user", "message": {"content": [block]}}));
    }
    home.write(&format!(".claude/projects/{name}.jsonl"), &records)
}

#[test]
fn the_host_names_the_conversation_and_no_argument_does() {
    let home = Home::new();
    let other = calling(&home, &format!("-other/{FIRST}"), "The gauge reads 417.", "toolu_1", true);
    calling(&home, &format!("-work/{SECOND}"), "The gauge reads 582.", "toolu_1", false);
    calling(&home, &format!("-work/{SECOND}/subagents/agent-7f"), "The gauge reads 639.", "toolu_2", false);
    home.codex(FIRST, story("The gauge reads 704."));
    home.codex(SECOND, story("The gauge reads 865."));
    let found = |session: &str, meta| {
        let arguments = json!({"query": "gauge reads", "transcript_path": other, "threadId": SECOND});
        let text =
            recall(home.command("mcp").env("CLAUDE_CODE_SESSION_ID", session), arguments, meta).unwrap();
        Vec::from_iter(
            ["417", "582", "639", "704", "865"].into_iter().filter(|reading| text.contains(reading)),
        )
    };

    // As after /clear, the variable names a conversation that is over.
    assert_eq!(found(FIRST, json!({"claudecode/toolUseId": "toolu_1"})), ["582"]);
    assert_eq!(found(FIRST, json!({"claudecode/toolUseId": "toolu_2"})), ["639"]);
    assert_eq!(found(FIRST, json!({"threadId": FIRST})), ["704"]);
    assert_eq!(found(SECOND, json!({})), ["582"]);
}

#[test]
fn a_caller_that_is_not_known_for_certain_gets_nothing() {
    let home = Home::new();
    let log = calling(&home, &format!("-work/{FIRST}"), "The gauge reads 417.", "call_0", false);
    calling(&home, &format!("-other/{SECOND}"), "The gauge reads 417.", "call_0", false);
    home.codex(FIRST, story("The gauge reads 417."));
    let threads = ["", "1", "../../../../outside", SECOND].map(|thread| json!({"threadId": thread}));
    let calls = ["call_0", "c2"].map(|call| json!({"claudecode/toolUseId": call}));
    for meta in threads.into_iter().chain(calls).chain([json!({})]) {
        let arguments = json!({"query": "gauge", "transcript_path": log});
        assert!(!recall(&mut home.command("mcp"), arguments, meta).unwrap_err().contains("417"));
    }
}

#[test]
fn what_it_returns_is_redacted() {
    let home = Home::new();
    let secret = ["ghp", "_", &"a1B2c3".repeat(6)].concat();
    home.codex(FIRST, story(&format!("The gauge signs in with {secret} each day.")));
    for arguments in [json!({"query": "gauge signs"}), json!({"message": 2})] {
        let text = recall(&mut home.command("mcp"), arguments, json!({"threadId": FIRST})).unwrap();
        assert!(text.contains("signs in") && !text.contains(&secret), "{text}");
    }
}
