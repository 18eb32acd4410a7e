use serde_json::{Value, json};

use super::{lines, next_request};

fn user(uuid: &str, parent: &str, content: Value) -> Value {
    json!({"type": "user", "uuid": uuid, "parentUuid": parent, "timestamp": "t", "message": {"role": "user", "content": content}})
}

fn reply(uuid: &str, id: &str, block: Value, (input, output): (u64, u64)) -> Value {
    let usage = json!({"input_tokens": 1, "cache_read_input_tokens": input - 1, "output_tokens": output});
    json!({"type": "assistant", "uuid": uuid, "message": {"id": id, "model": "m", "content": [block], "usage": usage}})
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn call(id: &str) -> Value {
    json!({"type": "tool_use", "id": id, "name": "Read", "input": {}})
}

fn result(id: &str, content: &str) -> Value {
    json!([{"type": "tool_result", "tool_use_id": id, "content": content}])
}

fn flagged(mut record: Value, flag: &str) -> Value {
    record[flag] = json!(true);
    record
}

pub(super) fn sample() -> String {
    lines(&[
        json!({"type": "future-record", "message": 7}),
        user("u1", "", json!("Read both.")),
        reply("a1", "m1", call("c1"), (100, 1)),
        user("r1", "a1", result("c1", "one")),
        flagged(reply("s1", "m9", text("a subagent"), (9, 9)), "isSidechain"),
        reply("a2", "m1", call("c2"), (100, 30)),
        user("r2", "a2", result("c2", "two")),
        user("r2", "a2", result("c2", "two")),
        flagged(user("u2", "r2", json!("An expanded command.")), "isMeta"),
        user("u3", "r1", json!("[Request interrupted by user]")),
        flagged(reply("a3", "m2", text("API Error"), (1, 0)), "isApiErrorMessage"),
    ])
}

#[test]
fn split_replies_join_and_parallel_results_survive() {
    assert_eq!(
        next_request(&sample()),
        [
            "User: Read both.",
            "Assistant: c1=Read{} c2=Read{} @100+30",
            "Tool: c1>one",
            "Tool: c2>two",
            "Injected: An expanded command.",
            "Injected: [Request interrupted by user]",
        ]
    );
}

#[test]
fn a_subagents_own_file_is_its_sidechain() {
    assert_eq!(
        next_request(&lines(&[flagged(user("u", "", json!("Search.")), "isSidechain")])),
        ["User: Search."]
    );
}

#[test]
fn replies_whose_ids_were_redacted_stay_apart() {
    let log =
        lines(&[reply("a", "REDACTED", text("1"), (10, 1)), reply("b", "REDACTED", text("2"), (20, 1))]);
    assert_eq!(next_request(&log), ["Assistant: 1 @10+1", "Assistant: 2 @20+1"]);
}

#[test]
fn a_rewind_abandons_the_prompt_that_it_replaces() {
    let log = lines(&[
        user("u1", "", json!("one")),
        reply("a1", "m1", text("1"), (10, 1)),
        user("u2", "a1", json!("wrong")),
        reply("a2", "m2", text("2"), (20, 1)),
        user("u3", "a1", json!("right")),
    ]);
    assert_eq!(next_request(&log), ["User: one", "Assistant: 1 @10+1", "User: right"]);
}

#[test]
fn words_typed_during_a_turn_appear_once_and_after_the_results() {
    let queue = |operation, content: Option<&str>| json!({"type": "queue-operation", "operation": operation, "content": content});
    let refusal =
        "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n";
    let log = lines(&[
        reply("a1", "m1", call("c1"), (10, 1)),
        queue("enqueue", Some(r#"{"task_id":"b1"}"#)),
        queue("enqueue", Some("only queued")),
        queue("enqueue", Some("also attached")),
        queue("remove", None),
        queue("remove", None),
        json!({"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": "also attached"}}),
        user(
            "r1",
            "a1",
            json!([{"type": "tool_result", "tool_use_id": "c1", "is_error": true, "content": format!("{refusal}use tabs")}]),
        ),
    ]);
    let result = format!("Tool: c1!{refusal}");
    assert_eq!(
        next_request(&log)[1..],
        [&result, "User: also attached", "User: use tabs", "User: only queued"]
    );
}

#[test]
fn a_summary_starts_the_context_with_the_segment_that_it_preserves() {
    let log = lines(&[
        user("u1", "", json!("old")),
        user("u2", "u1", json!("kept")),
        reply("a1", "m1", text("1"), (900, 1)),
        json!({"type": "system", "subtype": "compact_boundary", "compactMetadata": {"preservedSegment": {"headUuid": "u2"}}}),
        flagged(user("u3", "", json!("so far")), "isCompactSummary"),
        user("u4", "a1", json!("next")),
    ]);
    assert_eq!(next_request(&log), ["Checkpoint: so far", "User: kept", "Assistant: 1", "User: next"]);
}

#[test]
fn a_clearing_empties_results_and_makes_earlier_usage_stale() {
    let log = lines(&[
        reply("a1", "m1", call("c1"), (900, 1)),
        user("r1", "a1", result("c1", "long")),
        json!({"type": "system", "subtype": "microcompact_boundary", "microcompactMetadata": {"compactedToolIds": ["c1"]}}),
        reply("a2", "m2", text("done"), (50, 1)),
    ]);
    assert_eq!(
        next_request(&log),
        ["Assistant: c1=Read{}", "Tool: c1>[Old tool result content cleared]", "Assistant: done @50+1"]
    );
}

#[test]
fn a_plugins_compaction_starts_a_round_and_its_copies_count_once() {
    let with = |mut record: Value, key: &str, value: &str| {
        record[key] = json!(value);
        record
    };
    let log = lines(&[
        user("u1", "", json!("Read it.")),
        reply("a1", "m1", call("c1"), (100, 1)),
        user("r1", "a1", result("c1", "one")),
        json!({"type": "system", "subtype": "compact_boundary", "uuid": "b", "compactMetadata": {}}),
        with(user("s", "b", json!("The summary.")), "rowSource", "hook"),
        with(reply("a2", "m1", call("c1"), (1, 0)), "copyOf", "a1"),
        with(user("r2", "a1", result("c1", "one")), "copyOf", "r1"),
    ]);
    assert_eq!(next_request(&log), ["Checkpoint: The summary.", "Assistant: c1=Read{} @1+0", "Tool: c1>one"]);
    let log = smart_compaction_transcript::Log::read(&log).unwrap();
    assert_eq!(Vec::from_iter(log.view().earlier().iter().map(super::describe)), ["User: Read it."]);
}
