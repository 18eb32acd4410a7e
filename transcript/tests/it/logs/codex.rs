use serde_json::{Value, json};
use smart_compaction_transcript::Log;

use super::{lines, next_request, outline};

fn meta(version: &str) -> Value {
    json!({"type": "session_meta", "payload": {"cli_version": version, "base_instructions": {"text": "Be exact."}}})
}

fn item(payload: Value) -> Value {
    json!({"type": "response_item", "payload": payload})
}

fn message(role: &str, text: &str) -> Value {
    item(json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}))
}

fn call() -> Value {
    item(json!({"type": "function_call", "call_id": "c", "name": "shell", "arguments": "{\"cmd\":\"ls\"}"}))
}

fn output() -> Value {
    item(json!({"type": "function_call_output", "call_id": "c", "output": "a.rs"}))
}

fn count(input: u64, sum: u64) -> Value {
    let info = json!({"last_token_usage": {"input_tokens": input, "output_tokens": 5}, "total_token_usage": {"input_tokens": sum}});
    json!({"type": "event_msg", "payload": {"type": "token_count", "info": info}})
}

pub(super) fn sample() -> String {
    lines(&[
        meta("0.120.0"),
        json!({"type": "turn_context", "payload": {"model": "m", "summary": "auto"}}),
        message("developer", "No network."),
        message("user", "<environment_context>/app</environment_context>"),
        message("user", "List."),
        json!({"type": "event_msg", "payload": {"type": "user_message", "message": "List."}}),
        json!({"type": "event_msg", "payload": {"type": "token_count", "info": null}}),
        item(
            json!({"type": "reasoning", "summary": [{"type": "summary_text", "text": "hm"}], "content": null, "encrypted_content": "x"}),
        ),
        call(),
        count(100, 100),
        output(),
        message("assistant", "One fi"),
        json!({"type": "event_msg", "payload": {"type": "turn_aborted"}}),
    ])
}

#[test]
fn the_items_of_a_reply_form_one_message() {
    let text = sample();
    let log = Log::read(&text).unwrap();
    assert_eq!((log.view().system(), log.view().model()), ("Be exact.", Some("m")));
    assert_eq!(
        outline(&log.view()),
        [
            "System: No network.",
            "Injected: <environment_context>/app</environment_context>",
            "User: List.",
            r#"Assistant: (Next: hm) c=shell{"cmd":"ls"} @100+5"#,
            "Tool: c>a.rs",
            "Assistant: One fi aborted",
        ]
    );
}

#[test]
fn a_count_finds_its_reply_wherever_the_version_writes_it() {
    let (ask, done, first, second) =
        (|| message("user", "List."), || message("assistant", "ok"), || count(10, 10), || count(20, 30));
    for records in [
        vec![meta("0.39.0"), ask(), first(), call(), output(), second(), done()],
        vec![meta("0.114.0"), ask(), call(), first(), output(), first(), done(), second(), second()],
        vec![meta("0.140.0"), ask(), count(7, 7), call(), output(), first(), done(), second()],
    ] {
        let expected =
            ["User: List.", r#"Assistant: c=shell{"cmd":"ls"} @10+5"#, "Tool: c>a.rs", "Assistant: ok @20+5"];
        assert_eq!(next_request(&lines(&records)), expected, "{}", records[0]);
    }
}

#[test]
fn every_kind_of_compaction_keeps_the_users_messages() {
    let kept = message("user", "Rule.")["payload"].clone();
    let encrypted = json!({"type": "compaction", "encrypted_content": "x"});
    let readable = message("user", "A lead-in.\nso far")["payload"].clone();
    for (payload, expected) in [
        (
            json!({"message": "", "replacement_history": [kept, encrypted]}),
            ["User: Rule.", "Injected: [compaction]"],
        ),
        (
            json!({"message": "so far", "replacement_history": [kept, readable]}),
            ["Checkpoint: so far", "User: Rule."],
        ),
        (json!({"message": "so far"}), ["Checkpoint: so far", "User: Rule."]),
    ] {
        let compacted = json!({"type": "compacted", "payload": payload});
        assert_eq!(
            next_request(&lines(&[message("user", "Rule."), call(), count(9, 9), output(), compacted])),
            expected
        );
    }
}

#[test]
fn a_rollback_takes_back_whole_turns() {
    let rollback = json!({"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}});
    let log =
        lines(&[message("user", "one"), message("assistant", "1"), message("user", "two"), call(), rollback]);
    assert_eq!(next_request(&log), ["User: one", "Assistant: 1"]);
}
