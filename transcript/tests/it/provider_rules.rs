use serde_json::{Value, json};
use smart_compaction_transcript::{Error, anthropic, gemini, openai_chat, openai_responses};

/// Checks histories written one letter a message. Each outcome is "ok", "running" or the index at fault.
fn assert_outcomes(
    check: impl Fn(Value) -> Result<(), Error>,
    message: fn(char) -> Value,
    cases: &[(&str, &str)],
) {
    for (history, expected) in cases {
        let outcome = match check(history.chars().map(message).collect()) {
            Ok(()) => "ok".to_owned(),
            Err(Error::Running { .. }) => "running".to_owned(),
            Err(Error::Invalid { message, .. }) => message.to_string(),
            Err(other) => panic!("{history}: {other}"),
        };
        assert_eq!(outcome, *expected, "{history}");
    }
}

fn chat(letter: char) -> Value {
    let call = json!({"id": "1", "type": "function", "function": {"name": "ls", "arguments": "{}"}});
    match letter {
        's' => json!({"role": "system", "content": "rules"}),
        'u' => json!({"role": "user", "content": "go"}),
        'a' => json!({"role": "assistant", "content": "done"}),
        'c' => json!({"role": "assistant", "tool_calls": [call]}),
        'p' => json!({"role": "assistant", "tool_calls": [call, call]}),
        't' => json!({"role": "assistant", "reasoning_content": "hm", "tool_calls": [call]}),
        'r' => json!({"role": "tool", "tool_call_id": "1", "content": ""}),
        _ => json!({"role": "assistant", "content": null}),
    }
}

#[test]
fn chat_completions() {
    let with_model =
        |model: &'static str| move |list| openai_chat::check(&json!({"model": model, "messages": list}));
    let cases = [
        ("sucrcra", "ok"),
        ("uprruu", "ok"),
        ("upr", "running"),
        ("upru", "1"),
        ("ur", "1"),
        ("ucrr", "3"),
        ("u-", "1"),
        ("", "0"),
    ];
    assert_outcomes(with_model("any"), chat, &cases);
    let cases = [
        ("suprrau", "ok"),
        ("ucru", "3"),
        ("uu", "1"),
        ("uaau", "2"),
        ("sau", "1"),
        ("uasu", "2"),
        ("ua", "1"),
    ];
    assert_outcomes(with_model("Devstral-Small"), chat, &cases);
    assert_outcomes(with_model("deepseek-chat"), chat, &[("ucrcr", "ok"), ("utrtr", "ok"), ("ucrtr", "1")]);
}

#[test]
fn anthropic_messages() {
    let message = |letter| {
        let call = json!({"type": "tool_use", "id": "1", "name": "ls", "input": {}});
        let result = json!({"type": "tool_result", "tool_use_id": "1"});
        let text = json!({"type": "text", "text": "go"});
        let (role, content) = match letter {
            'u' => ("user", json!([text])),
            'a' => ("assistant", json!([text])),
            'c' => ("assistant", json!([call])),
            't' => ("assistant", json!([{"type": "thinking", "thinking": "hm", "signature": "c2ln"}, call])),
            'n' => ("assistant", json!([{"type": "compaction", "content": "earlier"}])),
            'r' => ("user", json!([result])),
            'm' => ("user", json!([result, text])),
            'w' => ("user", json!([text, result])),
            _ => ("user", json!([{"type": "text", "text": " "}])),
        };
        json!({"role": role, "content": content})
    };
    let cases = [
        ("ucmau", "ok"),
        ("uccrr", "ok"),
        ("nu", "ok"),
        ("uc", "running"),
        ("au", "0"),
        ("ucw", "2"),
        ("ucur", "1"),
        ("uccra", "1"),
        ("uar", "2"),
        ("ua-", "2"),
    ];
    assert_outcomes(|list| anthropic::check(&list), message, &cases);
    let thinking = |list| anthropic::check(&json!({"thinking": {"type": "enabled"}, "messages": list}));
    assert_outcomes(thinking, message, &[("utrcr", "ok"), ("ucrau", "ok"), ("uaucr", "3")]);
}

#[test]
fn responses_items() {
    let message = |letter| match letter {
        't' => json!({"type": "reasoning", "id": "rs_1", "summary": []}),
        'c' => json!({"type": "function_call", "call_id": "1", "name": "ls", "arguments": "{}"}),
        'r' => json!({"type": "function_call_output", "call_id": "1", "output": ""}),
        other => chat(other),
    };
    let cases =
        [("utccrrtta", "ok"), ("utc", "running"), ("ucu", "1"), ("ur", "1"), ("utu", "1"), ("ut", "1")];
    assert_outcomes(|list| openai_responses::check(&list), message, &cases);
}

#[test]
fn gemini_contents() {
    let message = |letter| {
        let call = json!({"functionCall": {"name": "ls"}});
        let result = json!({"functionResponse": {"name": "ls", "response": {}}});
        let (role, parts) = match letter {
            'u' => ("user", json!([{"text": "go"}])),
            'a' => ("model", json!([{"text": "done"}])),
            'c' => ("model", json!([call])),
            'p' => ("model", json!([{"functionCall": {"name": "ls"}, "thoughtSignature": "c2ln"}, call])),
            'r' => ("user", json!([result])),
            'b' => ("user", json!([result, result])),
            _ => ("user", json!([])),
        };
        json!({"role": role, "parts": parts})
    };
    let cases = [
        ("ucrpba", "ok"),
        ("up", "running"),
        ("uprr", "1"),
        ("ucb", "2"),
        ("cr", "0"),
        ("uacr", "2"),
        ("u-", "1"),
    ];
    assert_outcomes(|list| gemini::check(&list), message, &cases);
    let signed = |list| gemini::check(&json!({"model": "models/gemini-3.1-pro", "contents": list}));
    assert_outcomes(signed, message, &[("ucraupb", "ok"), ("upbcr", "3")]);
}
