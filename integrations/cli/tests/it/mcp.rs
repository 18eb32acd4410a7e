//! `smart-compaction mcp`.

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

#[test]
fn each_conversation_gets_its_own_log() {
    let home = Home::new();
    let first = home.claude_code(FIRST, story("The gauge reads 417."));
    home.claude_code(SECOND, story("The gauge reads 582."));
    home.codex(FIRST, story("The gauge reads 639."));
    home.codex(SECOND, story("The gauge reads 704."));
    let with_path = json!({"query": "gauge reads", "transcript_path": first});
    let found = |arguments: &Value, meta| {
        recall(home.command("mcp").env("CLAUDE_CODE_SESSION_ID", SECOND), arguments.clone(), meta).unwrap()
    };
    let readings = |text: String| ["417", "582", "639", "704"].map(|reading| text.contains(reading));

    assert_eq!(readings(found(&with_path, json!({}))), [true, false, false, false]);
    assert_eq!(readings(found(&with_path, json!({"threadId": FIRST}))), [false, false, true, false]);
    let without_hook = found(&json!({"query": "gauge reads"}), json!({}));
    assert!(without_hook.contains("hook did not run"));
    assert_eq!(readings(without_hook), [false, true, false, false]);
    assert!(found(&json!({"message": 2, "transcript_path": first}), json!({})).contains("417"));

    let unknown = recall(&mut home.command("mcp"), json!({"query": "gauge"}), json!({}));
    assert!(unknown.unwrap_err().contains("which conversation"));
}

#[test]
fn it_reads_nothing_but_the_agents_logs() {
    let home = Home::new();
    let log = home.claude_code(FIRST, story("The gauge reads 417."));
    home.codex(FIRST, story("The gauge reads 417."));
    let records = claude_code_records(story("The gauge reads 417."));
    let outside = home.write("outside.jsonl", &records);
    let mut paths =
        vec![
            json!(outside),
            json!(home.path().join(".claude/projects/../../outside.jsonl")),
            json!(home.write(".claude/projects-old/a.jsonl", &records)),
            json!(home.write(".claude/projects/-work/notes.txt", &records)),
            json!(home.write(
                ".claude/projects/-work/b.jsonl",
                &[json!([{"role": "user", "content": "gauge 417"}])]
            )),
            json!(log.parent()),
            json!("-"),
            json!(7),
        ];
    #[cfg(unix)]
    {
        let link = log.with_file_name("link.jsonl");
        std::os::unix::fs::symlink(&outside, &link).unwrap();
        paths.push(json!(link));
    }
    for path in paths {
        let arguments = json!({"query": "gauge", "transcript_path": path});
        assert!(
            !recall(&mut home.command("mcp"), arguments, json!({})).unwrap_err().contains("417"),
            "{path}"
        );
    }
    for thread in ["", "1", "../../../../outside", SECOND] {
        recall(&mut home.command("mcp"), json!({"query": "gauge"}), json!({"threadId": thread})).unwrap_err();
    }
}

#[test]
fn what_it_returns_is_redacted() {
    let home = Home::new();
    let secret = ["ghp", "_", &"a1B2c3".repeat(6)].concat();
    let log = home.claude_code(FIRST, story(&format!("The gauge signs in with {secret} each day.")));
    for mut arguments in [json!({"query": "gauge signs"}), json!({"message": 2})] {
        arguments["transcript_path"] = json!(log);
        let text = recall(&mut home.command("mcp"), arguments, json!({})).unwrap();
        assert!(text.contains("signs in") && !text.contains(&secret), "{text}");
    }
}
