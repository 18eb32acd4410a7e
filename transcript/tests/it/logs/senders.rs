//! What a log's own fields say about who sent a message, and about which calls failed.

use serde_json::{Value, json};
use smart_compaction_transcript::{Log, Message, Part, Role};

use super::lines;

fn users(messages: &[Message<'_>]) -> Vec<String> {
    let users = messages.iter().filter(|message| message.role() == Role::User);
    users.flat_map(Message::texts).map(String::from).collect()
}

fn said(records: &[Value]) -> Vec<String> {
    users(Log::read(&lines(records)).unwrap().view().messages())
}

fn failures(records: &[Value]) -> Vec<bool> {
    let text = lines(records);
    let log = Log::read(&text).unwrap();
    let flag =
        |part: &Part<'_>| if let Part::ToolResult { is_error, .. } = part { Some(*is_error) } else { None };
    log.view().messages().iter().flat_map(Message::parts).filter_map(flag).collect()
}

fn item(payload: Value) -> Value {
    json!({"type": "response_item", "timestamp": "2026-03-02T12:00:00Z", "payload": payload})
}

fn event(payload: Value) -> Value {
    json!({"type": "event_msg", "payload": payload})
}

#[test]
fn claude_codes_origin_decides_whose_a_prompt_is() {
    for (kind, is_meta, is_users) in [
        ("channel", true, true),
        ("human", false, true),
        ("new-kind", false, true),
        ("new-kind", true, false),
        ("peer", false, false),
        ("task-notification", false, false),
    ] {
        let origin = json!({"kind": kind});
        let direct =
            json!({"type": "user", "isMeta": is_meta, "origin": origin, "message": {"content": "go"}});
        let queued = json!({"type": "queued_command", "prompt": "go", "isMeta": is_meta, "origin": origin});
        let queued = [
            json!({"type": "assistant", "message": {"content": "working"}}),
            json!({"type": "queue-operation", "operation": "enqueue", "content": "go"}),
            json!({"type": "queue-operation", "operation": "remove"}),
            json!({"type": "attachment", "attachment": queued}),
        ];
        assert_eq!([said(&[direct]).len(), said(&queued).len()], [usize::from(is_users); 2], "{kind}");
    }
}

#[test]
fn a_second_root_of_one_session_abandons_the_turns_before_it() {
    let record = |kind, session, id: &str, parent: Option<&str>| json!({"type": kind, "sessionId": session, "uuid": id, "parentUuid": parent, "message": {"content": id}});
    let first = [record("user", "s", "old", None), record("assistant", "s", "reply", Some("old"))];
    let after = |more: &[Value]| said(&[&first, more].concat());
    assert_eq!(after(&[record("user", "s", "new", None)]), ["new"]);
    assert_eq!(
        after(&[record("attachment", "s", "hook", None), record("user", "s", "new", Some("hook"))]),
        ["new"]
    );
    assert_eq!(after(&[record("user", "other", "new", None)]), ["old", "new"]);
    assert_eq!(after(&[record("user", "s", "new", Some("a torn line"))]), ["old", "new"]);
}

#[test]
fn a_codex_goal_is_the_users_once_unless_the_model_set_it() {
    let goal = |objective| event(json!({"type": "thread_goal_updated", "goal": {"objective": objective}}));
    let call = item(json!({"type": "function_call", "name": "create_goal", "call_id": "1"}));
    let output = item(json!({"type": "function_call_output", "call_id": "1", "output": "ok"}));
    let reply = item(json!({"type": "message", "role": "assistant", "content": "on it"}));
    let records = [
        goal("port it"),
        goal("port it"),
        call,
        goal("my own"),
        output,
        reply,
        goal("my own"),
        goal("ship it"),
    ];
    assert_eq!(said(&records), ["/goal port it", "/goal ship it"]);
}

#[test]
fn a_codex_call_keeps_its_namespace() {
    for (namespace, whole) in
        [("mcp__wiki", "mcp__wiki__ask"), ("mcp__wiki__", "mcp__wiki__ask"), ("functions", "ask")]
    {
        let text = lines(&[item(json!({"type": "function_call", "name": "ask", "namespace": namespace}))]);
        assert_eq!(
            Log::read(&text).unwrap().view().messages()[0].parts(),
            [Part::tool_call("", whole, "{}")]
        );
    }
}

#[test]
fn a_codex_event_marks_its_call_as_failed() {
    let call = item(json!({"type": "function_call", "name": "run", "call_id": "1"}));
    let output = item(json!({"type": "function_call_output", "call_id": "1", "output": "text"}));
    let reply = item(json!({"type": "message", "role": "assistant", "content": "started"}));
    for (end, has_failed) in [
        (json!({"type": "exec_command_end", "call_id": "1", "exit_code": 0, "status": "completed"}), false),
        (json!({"type": "exec_command_end", "call_id": "1", "exit_code": -1}), true),
        (json!({"type": "patch_apply_end", "call_id": "1", "success": false}), true),
        (json!({"type": "mcp_tool_call_end", "call_id": "1", "result": {"Err": "gone"}}), true),
        (json!({"type": "mcp_tool_call_end", "call_id": "1", "result": {"Ok": {"isError": true}}}), true),
        (json!({"type": "item_completed", "item": {"id": "1", "status": "declined"}}), true),
    ] {
        let end = event(end);
        assert_eq!(failures(&[call.clone(), end.clone(), output.clone()]), [has_failed], "{end}");
        assert_eq!(failures(&[call.clone(), output.clone(), end.clone()]), [has_failed], "{end}");
        assert_eq!(failures(&[call.clone(), output.clone(), reply.clone(), end]), [false]);
    }
}

#[test]
fn what_codex_copies_over_its_compactions_is_earlier_once_and_keeps_its_time() {
    let prompt = json!({"type": "message", "role": "user", "content": "use tabs"});
    let compacted =
        json!({"type": "compacted", "payload": {"replacement_history": [prompt, {"type": "compaction"}]}});
    let text = lines(&[item(prompt), compacted.clone(), compacted]);
    let log = Log::read(&text).unwrap();
    let view = log.view();
    assert_eq!(users(view.earlier()), ["use tabs"]);
    assert_eq!(view.messages()[0].time(), Some(1_772_452_800));
}

#[test]
fn openclaws_fields_mark_other_senders_and_failures() {
    let entry = |message| json!({"type": "message", "message": message});
    let prompt = |kind| entry(json!({"role": "user", "content": kind, "provenance": {"kind": kind}}));
    assert_eq!(said(&["external_user", "inter_session", "internal_system"].map(prompt)), ["external_user"]);
    let result = |details| {
        entry(json!({"role": "toolResult", "content": "text", "isError": false, "details": details}))
    };
    let details = [json!({"exitCode": 0}), json!({"exitCode": 2}), json!({"status": "error"}), json!([1])];
    assert_eq!(failures(&details.map(result)), [false, true, true, false]);
}

#[test]
fn an_unknown_record_is_named_once() {
    let prompt = json!({"type": "message", "role": "user", "content": "hi"});
    let new = json!({"type": "hologram", "payload": {}});
    for records in [
        [json!({"type": "message", "message": prompt}), new.clone(), new.clone()],
        [item(prompt.clone()), new, json!({"type": "world_state", "payload": {}})],
        [item(prompt), item(json!({"type": "hologram"})), event(json!({"type": "only_for_display"}))],
    ] {
        let text = lines(&records);
        assert_eq!(
            Log::read(&text).unwrap().warnings(),
            [r#"records of the unknown type "hologram" are left out"#]
        );
    }
}
