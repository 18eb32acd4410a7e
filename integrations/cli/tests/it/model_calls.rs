//! `compact` against scripted servers.

use serde_json::{Value, json};
use smart_compaction::checkpoint::Sections;

use crate::mock::{Mock, response};
use crate::run::{RULE, Run, command, conversation, finish};

const KEY: &str = "plum/orchard-lantern";

fn summary(note: &str) -> String {
    let sections = Sections::default();
    let section =
        |(title, number)| format!("## {number}. {title}\n- The parser work, part {number}: {note}\n\n");
    sections.titles().iter().zip(1..).map(section).collect()
}

fn chat(message: Value, finish_reason: &str) -> String {
    let usage = json!({"prompt_tokens": 29_000, "completion_tokens": 77});
    response(
        200,
        "",
        json!({"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}),
    )
}

fn good() -> String {
    chat(json!({"content": summary("from the mock")}), "stop")
}

fn error(status: u16, headers: &str, message: &str) -> String {
    response(status, headers, json!({"error": {"message": message}}))
}

fn compact(mock: &Mock, flags: &[&str]) -> Run {
    let arguments = [&["compact", "-", "--model-url", &mock.url, "--model", "first"], flags].concat();
    let run =
        finish(command(&arguments).env("SMART_COMPACTION_API_KEY", format!("{KEY}\n")), conversation(60));
    assert!(!run.stdout.contains("orchard") && !run.stderr.contains("orchard"), "{run:?}");
    run
}

#[test]
fn chat_completions_gets_the_request_and_its_usage_is_reported() {
    let mock = Mock::start(vec![good()]);
    assert!(compact(&mock, &[]).ok().contains("from the mock"));
    let seen = mock.seen();
    assert_eq!(seen.len(), 1);
    let (head, body) = (&seen[0].head, &seen[0].body);
    assert!(
        head.starts_with("post /v1/chat/completions ")
            && head.contains(&format!("authorization: bearer {KEY}"))
    );
    assert_eq!((&body["model"], &body["messages"][0]["role"]), (&json!("first"), &json!("system")));
    assert!(body["messages"][1]["content"].as_str().unwrap().contains(RULE) && body["max_tokens"].is_u64());
    assert_eq!(compact(&mock, &["--emit", "report"]).json()["attempts"][0]["usage"]["output_tokens"], 77);
}

#[test]
fn anthropic_messages_gets_the_request_and_its_thinking_is_left_out() {
    let content = json!([{"type": "thinking", "thinking": "private"}, {"type": "text", "text": summary("from the mock")}]);
    let mock = Mock::start(vec![response(200, "", json!({"content": content, "stop_reason": "end_turn"}))]);
    let run = compact(&mock, &["--model-api", "anthropic"]);
    assert!(run.ok().contains("from the mock") && !run.stdout.contains("private"));
    let seen = &mock.seen()[0];
    assert!(seen.head.starts_with("post /v1/messages ") && seen.head.contains("anthropic-version"));
    assert!(seen.head.contains(&format!("x-api-key: {KEY}")) && seen.body["system"].is_string());
}

#[test]
fn emit_prompt_sends_nothing() {
    let mock = Mock::start(vec![good()]);
    assert!(compact(&mock, &["--emit", "prompt"]).ok().contains(RULE));
    assert!(mock.seen().is_empty());
}

#[test]
fn a_reply_that_is_no_summary_is_never_stored() {
    let text = summary("from the mock");
    for reply in [
        chat(json!({"content": text}), "length"),
        chat(json!({"content": text, "tool_calls": [{"id": "c"}]}), "stop"),
        chat(json!({"content": text, "refusal": "no"}), "stop"),
        chat(json!({"content": "Hello from the mock."}), "stop"),
        chat(json!({"content": null}), "stop"),
        error(200, "", "upstream failed"),
        response(200, "", "<html>a login page</html>"),
    ] {
        let mock = Mock::start(vec![reply]);
        let run = compact(&mock, &[]);
        assert!(run.ok().contains(RULE) && !run.stdout.contains("from the mock"));
        assert!(
            run.stderr.contains("attempt 1: ") && run.stderr.contains("without a model"),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn later_models_are_fallbacks() {
    for (flags, expected) in [
        (&["--model", "second"][..], ["first", "first", "second"]),
        (&["second", "third"], ["first", "second", "third"]),
    ] {
        let mock =
            Mock::start(vec![error(404, "", "no such model"), error(404, "", "no such model"), good()]);
        assert!(compact(&mock, flags).ok().contains("from the mock"));
        assert_eq!(mock.seen().iter().map(|seen| seen.body["model"].clone()).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn the_file_may_follow_the_model() {
    let mock = Mock::start(vec![good()]);
    let run =
        finish(&mut command(&["compact", "--model-url", &mock.url, "--model", "m", "-"]), conversation(60));
    assert!(run.ok().contains("from the mock") && !mock.seen()[0].head.contains("authorization"));
}

#[test]
fn a_wrong_key_ends_the_ladder_and_is_not_echoed() {
    let body = json!({"error": {"message": format!("Incorrect API key provided: {KEY}")}}).to_string();
    for body in [body.replace('/', "\\/"), body, format!("bad key {KEY}")] {
        let mock = Mock::start(vec![response(401, "", body)]);
        compact(&mock, &["--model", "second", "--on-failure", "error"]).assert_fails(1, "401");
        assert_eq!(mock.seen().len(), 1);
        assert_eq!(
            compact(&mock, &["--emit", "report"]).json()["attempts"][0]["error_kind"],
            "authentication"
        );
    }
    let mock = Mock::start(vec![chat(json!({"content": summary(KEY)}), "stop")]);
    assert!(compact(&mock, &[]).ok().contains("[REDACTED]"));
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Mock::start(vec![good()]);
    for status in [302, 307] {
        let mock =
            Mock::start(vec![response(status, &format!("location: {}/messages\r\n", elsewhere.url), "")]);
        compact(&mock, &["--model-api", "anthropic", "--on-failure", "error"]).assert_fails(1, "redirects");
    }
    assert!(elsewhere.seen().is_empty());
}

#[test]
fn a_rate_limit_is_waited_out_on_the_same_rung() {
    let mock = Mock::start(vec![error(429, "retry-after: 0.1\r\n", "slow down"), good()]);
    let report = compact(&mock, &["--emit", "report"]).json();
    assert_eq!(
        (&report["method"], &report["attempts"][0]["error_kind"]),
        (&json!("model"), &json!("rate_limit"))
    );
    assert_eq!(report["attempts"][1]["model"], "chosen");
}

#[test]
fn a_request_that_is_too_long_is_sent_again_smaller() {
    let reply = response(200, "", json!({"choices": [{"message": {"content": summary("from the mock")}}]}));
    let mock = Mock::start(vec![error(400, "", "prompt is too long: 9000 tokens > 6000 maximum"), reply]);
    assert!(compact(&mock, &[]).ok().contains("from the mock"));
    let sizes: Vec<usize> = mock.seen().iter().map(|seen| seen.body.to_string().len()).collect();
    assert!(sizes[1] < sizes[0], "{sizes:?}");
}

#[test]
fn a_model_that_refuses_max_tokens_gets_the_newer_key() {
    let refusal = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
    let mock = Mock::start(vec![error(400, "", refusal), good()]);
    assert!(compact(&mock, &[]).ok().contains("from the mock"));
    let body = &mock.seen()[1].body;
    assert!(body["max_tokens"].is_null() && body["max_completion_tokens"].is_u64());
}

#[test]
fn the_deadline_covers_a_silent_server_and_a_stalled_body() {
    for stalled in [String::new(), good()[..200].to_owned()] {
        let report = compact(&Mock::start(vec![stalled]), &["--timeout", "0.5", "--emit", "report"]).json();
        assert_eq!(
            (&report["method"], &report["attempts"][0]["error_kind"]),
            (&json!("extract"), &json!("timeout"))
        );
    }
}

#[test]
fn a_plain_answer_is_asked_for_and_a_streamed_one_is_read() {
    let text = summary("from the stream");
    let (head, tail) = text.split_at(70);
    let delta = |text: &str| json!({"choices": [{"delta": {"content": text}}]});
    let block =
        |text: &str| json!({"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}});
    for (api, events) in [
        ("chat", [delta(head), delta(tail), json!({"choices": [{"delta": {}, "finish_reason": "stop"}]})]),
        (
            "anthropic",
            [
                block(head),
                block(tail),
                json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}}),
            ],
        ),
    ] {
        for (count, is_whole) in [(3, true), (2, false)] {
            let body: String = events[..count].iter().map(|event| format!("data: {event}\r\n\r\n")).collect();
            let mock =
                Mock::start(vec![format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len())]);
            assert_eq!(compact(&mock, &["--model-api", api]).ok().contains("from the stream"), is_whole);
            assert_eq!(mock.seen()[0].body["stream"], false);
        }
    }
}

#[test]
fn azure_gets_the_key_in_its_own_header() {
    let mut mock = Mock::start(vec![good()]);
    mock.url += "/openai/deployments/notes?api-version=2025-01-01";
    compact(&mock, &[]).ok();
    let head = &mock.seen()[0].head;
    assert!(head.contains(&format!("api-key: {KEY}")) && !head.contains("authorization"));
}

#[test]
fn a_gateways_error_under_status_200_is_classified_by_its_code() {
    let error = json!({"code": 429, "message": "Provider returned error"});
    let choice = json!({"message": {"content": ""}, "finish_reason": "error", "error": error});
    for body in [json!({"error": error}), json!({"choices": [choice]})] {
        let mock = Mock::start(vec![response(200, "retry-after: 0\r\n", body), good()]);
        assert_eq!(compact(&mock, &["--emit", "report"]).json()["attempts"][0]["error_kind"], "rate_limit");
    }
}
