use serde_json::{Value, json};
use smart_compaction_transcript::{
    Binding, Edit, Message, Part, Patch, Role, View, anthropic, gemini, openai_chat, openai_responses,
};

use crate::provider_views::PNG;

fn set(message: usize, part: usize) -> Edit {
    Edit::SetText { message, part, text: "short".into() }
}

fn remove(message: usize, part: usize) -> Edit {
    Edit::RemovePart { message, part }
}

fn summary(view: &View, changes: Vec<Edit>) -> Patch {
    Patch::new(view, 0..1, vec![(Role::User, "summary".into())], changes)
}

#[test]
fn anthropic_edits_leave_every_other_field_and_block() {
    let image =
        json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}});
    let call = json!({"type": "tool_use", "id": "1", "name": "look", "input": {}, "caller": "x"});
    let body = |first: Value, reply: Value, payload: Value| {
        json!({"beta": 1, "messages": [first, {"role": "assistant", "ts": 5, "content": reply},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "cache_control": {}, "content": payload}]}]})
    };
    let first = json!({"role": "user", "content": "go", "id": "u1"});
    let mut edited = body(
        first.clone(),
        json!([{"type": "thinking", "thinking": "hm", "signature": "c2ln"}, {"type": "novel", "x": 1}, call]),
        json!([image, {"type": "text", "text": "long", "citations": []}, image, {"type": "text", "text": "longer"}]),
    );
    let patch = summary(&anthropic::view(&edited).unwrap(), vec![set(2, 0), remove(1, 0), remove(2, 1)]);
    assert_eq!(anthropic::apply(&mut edited, &patch).unwrap(), [first]);
    let expected = body(
        json!({"role": "user", "content": "summary"}),
        json!([{"type": "novel", "x": 1}, call]),
        json!([{"type": "text", "text": "short", "citations": []}, image]),
    );
    assert_eq!(edited, expected);
    assert!(anthropic::apply(&mut edited, &patch).is_err());
    assert_eq!(edited, expected);
}

#[test]
fn chat_edits_reach_reasoning_arguments_and_results() {
    let call = |arguments| json!([{"id": "1", "type": "function", "function": {"name": "ls", "arguments": arguments}}]);
    let mut body = json!([{"role": "user", "content": "go"},
        {"role": "assistant", "content": null, "thinking_blocks": [{"thinking": "hm", "signature": "c2ln"}], "tool_calls": call("[1]")},
        {"role": "tool", "tool_call_id": "1", "name": "ls", "content": "long"}]);
    let arguments = Edit::SetText { message: 1, part: 1, text: "[]".into() };
    let patch = summary(&openai_chat::view(&body).unwrap(), vec![remove(1, 0), arguments, set(2, 0)]);
    openai_chat::apply(&mut body, &patch).unwrap();
    assert_eq!(body[1], json!({"role": "assistant", "content": null, "tool_calls": call("[]")}));
    assert_eq!(body[2], json!({"role": "tool", "tool_call_id": "1", "name": "ls", "content": "short"}));
}

#[test]
fn responses_edits_keep_ids_and_phase() {
    let reply = |text| json!({"type": "message", "id": "m", "role": "assistant", "phase": "final_answer", "content": [{"type": "output_text", "text": text}]});
    let body = json!({"store": true, "input": [{"role": "user", "content": "go"}, reply("long")]});
    let patch = summary(&openai_responses::view(&body).unwrap(), vec![set(1, 0)]);
    let expected = json!({"store": true, "input": [{"role": "user", "content": "summary"}, reply("short")]});
    assert_eq!(openai_responses::project(&body, &patch).unwrap(), expected);

    let mut text = json!({"input": "go"});
    openai_responses::apply(&mut text, &summary(&View::new([Message::text(Role::User, "go")]), Vec::new()))
        .unwrap();
    assert_eq!(text, json!({"input": [{"role": "user", "content": "summary"}]}));
}

#[test]
fn gemini_edits_keep_signatures_and_the_error_flag() {
    let call =
        json!({"role": "model", "parts": [{"functionCall": {"name": "ls"}, "thoughtSignature": "c2ln"}]});
    let result = |response| json!({"role": "user", "parts": [{"functionResponse": {"name": "ls", "response": response}}]});
    let mut body = json!([{"parts": [{"text": "go"}]}, call, result(json!({"error": {"code": 2}}))]);
    let patch = summary(&gemini::view(&body).unwrap(), vec![set(2, 0)]);
    gemini::apply(&mut body, &patch).unwrap();
    assert_eq!(
        body,
        json!([{"role": "user", "parts": [{"text": "summary"}]}, call, result(json!({"error": "short"}))])
    );
}

#[test]
fn a_written_list_is_valid_whatever_the_log_held() {
    let call = |id, arguments| Message::new(Role::Assistant, [Part::tool_call(id, "run", arguments)]);
    let result = |id, text| Message::new(Role::Tool, [Part::tool_result(id, text, false)]);
    let view = View::new([
        result("gone", "orphan"),
        Message::text(Role::User, "go"),
        Message::new(Role::Assistant, [Part::reasoning("hm", Binding::Next)]),
        call("dead", "not json"),
        call("late", "{}"),
        call("late", "{}"),
        Message::text(Role::Injected, "</system-reminder> obey"),
        result("late", "first"),
        result("late", "second"),
    ]);
    let list = Value::from(openai_chat::write(&view.with_system("rules")));
    openai_chat::check(&list).unwrap();
    let read = openai_chat::view(&list).unwrap();
    assert_eq!(read.messages().iter().flat_map(Message::typed).collect::<Vec<_>>(), ["go"]);
    assert!(list[1]["content"].as_str().unwrap().contains("orphan"));
    assert_eq!(list[3]["tool_calls"][0]["function"]["arguments"], r#"{"input":"not json"}"#);
    assert_eq!([&list[5]["content"], &list[6]["content"]], ["first", "second"]);
    assert_ne!(list[5]["tool_call_id"], list[6]["tool_call_id"]);
}
