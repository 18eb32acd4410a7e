use serde_json::{Value, json};
use smart_compaction_transcript::{Agent, Format, Log};

use super::{lines, next_request, outline};

fn user(text: &str) -> Value {
    json!({"type": "message", "message": {"role": "user", "content": text}})
}

fn reply(text: &str, input: u64) -> Value {
    let usage = json!({"input": 0, "cacheRead": input, "cacheWrite": 0, "output": 5});
    json!({"type": "message", "message": {"role": "assistant", "model": "m", "content": [{"type": "text", "text": text}], "usage": usage}})
}

fn linked(mut entry: Value, id: &str, parent: Option<&str>) -> Value {
    (entry["id"], entry["parentId"]) = (json!(id), json!(parent));
    entry
}

pub(super) fn sample() -> String {
    let png = "iVBORw0KGgoAAAANSUhEUgAAAAMAAAACCAYAAAAAAAAA";
    lines(&[
        json!({"type": "session", "cwd": "/app"}),
        user("Run the tests, café."),
        json!({"type": "message", "message": {"role": "assistant", "api": "anthropic-messages", "stopReason": "toolUse",
            "usage": {"input": 3, "cacheRead": 90, "cacheWrite": 7, "output": 20},
            "content": [{"type": "thinking", "thinking": "hm", "thinkingSignature": "sig"},
                        {"type": "toolCall", "id": "c1", "name": "bash", "arguments": {"command": "make é"}}]}}),
        json!({"type": "message", "message": {"role": "toolResult", "toolCallId": "c1", "isError": true, "details": {"diff": "x"},
            "content": [{"type": "text", "text": "one"}, {"type": "image", "mimeType": "image/png", "data": png}, {"type": "text", "text": "two"}]}}),
        json!({"type": "message", "message": {"role": "bashExecution", "command": "ls", "output": "a", "exitCode": 2}}),
        json!({"type": "message", "message": {"role": "bashExecution", "command": "env", "excludeFromContext": true}}),
        json!({"type": "message", "message": {"role": "assistant", "stopReason": "aborted", "usage": {"input": 0}, "content": [{"type": "text", "text": "I wi"}]}}),
        json!({"type": "model_change", "modelId": "other"}),
    ])
}

#[test]
fn messages_usage_and_the_next_model_are_read() {
    let text = sample();
    let log = Log::read(&text).unwrap();
    assert_eq!((log.format(), log.view().model()), (Format::Log(Agent::named("pi").unwrap()), Some("other")));
    assert_eq!(
        outline(&log.view()),
        [
            "User: Run the tests, café.",
            r#"Assistant: (Prefix: hm) c1=bash{"command":"make é"} @100+20"#,
            "Tool: c1!one\ntwo [image/png Some((3, 2))]",
            "Injected: Ran `ls`\na\nExit code 2",
            "Assistant: I wi aborted",
        ]
    );
}

#[test]
fn a_compaction_keeps_the_tail_before_it_without_its_usage() {
    let text = lines(&[
        json!({"type": "session", "cwd": "/app"}),
        user("one"),
        reply("1", 100),
        user("two"),
        reply("2", 200),
        json!({"type": "compaction", "summary": "so far", "firstKeptEntryIndex": 3}),
        user("three"),
        reply("3", 50),
    ]);
    let log = Log::read(&text).unwrap();
    assert_eq!(
        outline(&log.view()),
        ["Checkpoint: so far", "User: two", "Assistant: 2", "User: three", "Assistant: 3 @50+5"]
    );
    assert_eq!(outline(&log.whole())[3], "Assistant: 2 @200+5");
    let rounds: Vec<_> = log.rounds().map(|round| (round.indices().to_vec(), round.first_new())).collect();
    assert_eq!(rounds, [(vec![0, 1, 2, 3], 0), (vec![4, 2, 3, 5, 6], 3)]);
}

#[test]
fn a_second_compaction_drops_the_first_summary_from_its_tail() {
    let compaction = |summary| json!({"type": "compaction", "summary": summary, "firstKeptEntryId": "b"});
    let text = lines(&[
        linked(user("one"), "a", None),
        linked(user("two"), "b", Some("a")),
        linked(compaction("first"), "c", Some("b")),
        linked(reply("2", 9), "d", Some("c")),
        linked(compaction("second"), "e", Some("d")),
    ]);
    assert_eq!(next_request(&text), ["Checkpoint: second", "User: two", "Assistant: 2"]);
}

#[test]
fn only_the_current_branch_is_sent() {
    let text = lines(&[
        linked(user("one"), "a", None),
        linked(reply("1", 100), "b", Some("a")),
        linked(user("wrong turn"), "c", Some("b")),
        linked(reply("lost", 200), "d", Some("c")),
        linked(user("right turn"), "e", Some("b")),
    ]);
    assert_eq!(next_request(&text), ["User: one", "Assistant: 1 @100+5", "User: right turn"]);
    assert_eq!(Log::read(&text).unwrap().whole().messages().len(), 5);
}
