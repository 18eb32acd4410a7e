use serde_json::{Value, json};
use smart_compaction_transcript::{
    Binding, Error, Message, Part, Role, UsageLog, View, anthropic, gemini, openai_chat, openai_responses,
};

/// The first 33 bytes of a PNG of 640 by 480 pixels.
pub(crate) const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAoAAAAHgCAYAAAA10dzk";

fn roles(view: &View) -> Vec<Role> {
    view.messages().iter().map(Message::role).collect()
}

fn png() -> Part<'static> {
    Part::media("image/png", Some((640, 480)))
}

#[test]
fn chat_completions() {
    let body = json!({"model": "m", "max_completion_tokens": 900, "tools": [{"type": "function"}], "messages": [
        {"role": "developer", "content": "rules"},
        {"role": "user", "content": [{"type": "image_url", "image_url": {"url": format!("data:image/png;base64,{PNG}")}}]},
        {"role": "assistant", "content": null, "reasoning_content": "hm", "model": "m-1",
         "usage": {"prompt_tokens": 70, "completion_tokens": 7},
         "tool_calls": [{"id": "1", "type": "function", "function": {"name": "ls", "arguments": "{}"}}]},
        {"role": "tool", "tool_call_ids": ["1"], "content": [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]},
        {"role": "user", "content": "<returncode>0</returncode>\n<output></output>"},
        {"role": "user", "content": "<system-reminder>hurry</system-reminder>"},
    ]});
    let view = openai_chat::view(&body).unwrap();
    assert_eq!(
        roles(&view),
        [Role::System, Role::User, Role::Assistant, Role::Tool, Role::Injected, Role::Injected]
    );
    assert_eq!(
        (view.model(), view.max_output_tokens(), view.tools()),
        (Some("m"), Some(900), r#"[{"type":"function"}]"#)
    );
    let [_, image, reply, result, ..] = view.messages() else { panic!() };
    assert_eq!(image.parts(), [png()]);
    assert_eq!(reply.parts(), [Part::reasoning("hm", Binding::Free), Part::tool_call("1", "ls", "{}")]);
    assert_eq!((reply.usage().unwrap().prompt_tokens(), reply.model()), (70, Some("m-1")));
    assert_eq!(result.parts(), [Part::tool_result("1", "a\nb", false)]);
}

#[test]
fn anthropic_messages() {
    let image =
        json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}});
    let body = json!({"system": [{"type": "text", "text": "rules"}], "max_tokens": 64, "messages": [
        {"role": "user", "content": [{"type": "text", "text": "fix it"}, {"type": "file", "path": "a.rs", "content": "fn a() {}"}]},
        {"role": "assistant", "content": [
            {"type": "thinking", "thinking": "hm", "signature": "c2ln"}, {"type": "redacted_thinking", "data": "c2ln"},
            {"type": "compaction", "content": "earlier"}, {"type": "tool_use", "id": "1", "name": "look", "input": {"at": 1}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "is_error": true, "content": [image, {"rows": 2}]}]},
    ]});
    let view = anthropic::view(&body).unwrap();
    assert_eq!(roles(&view), [Role::User, Role::Assistant, Role::Tool]);
    assert_eq!((view.system(), view.max_output_tokens()), ("rules", Some(64)));
    let [request, reply, result] = view.messages() else { panic!() };
    assert!(request.texts().any(|text| text.contains("fn a() {}")));
    assert_eq!(request.typed().collect::<Vec<_>>(), ["fix it"]);
    let bound = |text| Part::reasoning(text, Binding::Prefix);
    assert_eq!(
        reply.parts(),
        [
            bound("hm"),
            bound(""),
            Part::readable("compaction", "earlier"),
            Part::tool_call("1", "look", r#"{"at":1}"#)
        ]
    );
    assert_eq!(result.parts(), [Part::tool_result("1", r#"{"rows":2}"#, true), png()]);
}

#[test]
fn responses_items() {
    let body = json!({"instructions": "rules", "input": [
        {"type": "compaction", "encrypted_content": "c2ln"},
        {"role": "user", "content": [{"type": "input_text", "text": "go"}]},
        {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": "hm"}], "encrypted_content": "c2ln"},
        {"type": "custom_tool_call", "call_id": "1", "name": "patch", "input": "*** Begin"},
        {"type": "local_shell_call", "call_id": "2", "action": {"command": ["ls"]}},
        {"type": "custom_tool_call_output", "call_id": "1", "output": "ok"},
        {"type": "local_shell_call_output", "id": "2", "output": "a"},
    ]});
    let view = openai_responses::view(&body).unwrap();
    let parts: Vec<Part> = view.messages().iter().flat_map(Message::parts).cloned().collect();
    let expected = [
        Part::opaque("compaction"),
        Part::text("go"),
        Part::reasoning("hm", Binding::Next),
        Part::tool_call("1", "patch", "*** Begin"),
        Part::tool_call("2", "local_shell", r#"{"command":["ls"]}"#),
        Part::tool_result("1", "ok", false),
        Part::tool_result("2", "a", false),
    ];
    assert_eq!((view.system(), parts.as_slice()), ("rules", &expected[..]));
    assert_eq!(roles(&openai_responses::view(&json!({"input": "hello"})).unwrap()), [Role::User]);
}

#[test]
fn gemini_contents_pair_by_name_where_ids_do_not_match() {
    let body = json!({"system_instruction": {"parts": [{"text": "rules"}]}, "generationConfig": {"maxOutputTokens": 5}, "contents": [
        {"parts": [{"inline_data": {"mime_type": "image/png", "data": PNG}}]},
        {"role": "model", "parts": [{"text": "hm", "thought": true}, {"functionCall": {"name": "ls"}, "thoughtSignature": "c2ln"},
            {"functionCall": {"id": "7", "name": "cat", "args": {}}}]},
        {"role": "user", "parts": [{"functionResponse": {"id": "ls-1", "name": "ls", "response": {"output": "a"}}},
            {"function_response": {"name": "cat", "response": {"error": "no file"}}}]},
    ]});
    let view = gemini::view(&body).unwrap();
    assert_eq!((view.system(), view.max_output_tokens()), ("rules", Some(5)));
    assert_eq!(view.messages()[0].parts(), [png()]);
    assert_eq!(
        view.messages()[2].parts(),
        [Part::tool_result("ls", "a", false), Part::tool_result("7", "no file", true)]
    );
    gemini::check(&body).unwrap();
}

#[test]
fn a_jpeg_is_measured_past_its_metadata() {
    // Start of image, an APP1 segment of 6,000 bytes, and a frame header for 32 by 16 pixels.
    let data = format!("/9j/4Rdy{}/8AAEQgAEAAgAwAA", "AAAA".repeat(2000));
    let body = json!([{"parts": [{"inlineData": {"mimeType": "image/jpeg", "data": data}}]}]);
    assert_eq!(
        gemini::view(&body).unwrap().messages()[0].parts(),
        [Part::media("image/jpeg", Some((32, 16)))]
    );
}

#[test]
fn a_recorded_report_survives_a_moved_cache_mark() {
    let sent = json!([{"role": "user", "content": [{"type": "text", "text": "hi", "cache_control": {"type": "ephemeral"}}]}]);
    let mut log = UsageLog::default();
    anthropic::record(&mut log, &sent, &json!({"content": []})).unwrap();
    assert_eq!(log, UsageLog::default());
    anthropic::record(
        &mut log,
        &sent,
        &json!({"usage": {"input_tokens": 3, "cache_read_input_tokens": 40, "output_tokens": 2}}),
    )
    .unwrap();
    let next = json!([{"role": "user", "content": "hi"}, {"role": "assistant", "content": "hello"}]);
    assert_eq!(
        anthropic::view(&next).unwrap().with_usage(&log).messages()[1].usage().unwrap().prompt_tokens(),
        43
    );
}

#[test]
fn errors_name_the_message_and_the_cause() {
    let error = |second: Value| {
        openai_chat::view(&json!([{"role": "user", "content": "hi"}, second])).unwrap_err().to_string()
    };
    assert_eq!(error(json!(3)), "message 1: expected an object");
    assert_eq!(error(json!({"role": "robot"})), "message 1: unknown role \"robot\"");
    assert_eq!(error(json!({"role": "tool"})), "message 1: `tool_call_id` is missing or not a string");
    assert_eq!(
        error(json!({"role": "user", "content": 3})),
        "message 1: `content` is neither a string nor a list"
    );
    assert_eq!(
        error(json!({"role": "user", "content": [{"type": "text"}]})),
        "message 1: block 0: `text` is missing or not a string"
    );
    assert!(matches!(gemini::view(&json!({"messages": []})), Err(Error::NoMessages { key: "contents", .. })));
}

#[test]
fn an_output_limit_may_have_a_point_and_minus_one_means_none() {
    for (limit, tokens) in [(json!(4096.0), Some(4096)), (json!(-1), None)] {
        let body = json!({"messages": [], "max_tokens": limit});
        assert_eq!(openai_chat::view(&body).unwrap().max_output_tokens(), tokens);
    }
}
