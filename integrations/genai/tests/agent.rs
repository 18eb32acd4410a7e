//! A real genai client against a strict loopback server that speaks Anthropic's API, with signed thinking.
#![allow(clippy::unwrap_used)]

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

use futures::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{ChatMessage, ChatOptions, ChatRequest, ChatStreamEvent, Tool, ToolResponse};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, ModelIden, ServiceTarget};
use serde_json::{Value, json};
use smart_compaction::overflow::Basis;
use smart_compaction::transcript::anthropic;
use smart_compaction::{Compactor, Event, Limits, Session};
use smart_compaction_genai::{Conversation, recall_tool};

const WINDOW: usize = 16_000;
const STEPS: usize = 90;
const RULE: &str = "Never touch the folder vendor/.";
const SUMMARY: &str = "## 1. Goal\nAudit every module.\n## 2. Progress\nSome modules were read, and are in order.\n\
    ## 3. Changes\nNone.\n## 4. Errors\nNone.\n## 5. Decisions\nNone.\n## 6. Next\nRead the next module.";

#[derive(Default)]
struct Seen {
    steps: usize,
    refusals: usize,
    last: String,
    /// Whether thinking that was written after a checkpoint came back.
    kept_thinking: bool,
}

fn signature(prefix: &[Value]) -> String {
    let mut hasher = DefaultHasher::new();
    prefix.iter().for_each(|message| message.to_string().hash(&mut hasher));
    hasher.finish().to_string()
}

/// The reply's blocks, or why the request is refused.
fn reply(body: &Value, seen: &mut Seen) -> Result<Vec<Value>, String> {
    let (tokens, messages) = (body.to_string().len() / 4, body["messages"].as_array().unwrap());
    if tokens > WINDOW {
        return Err(format!("prompt is too long: {tokens} tokens > {WINDOW} maximum"));
    }
    anthropic::check(body).map_err(|error| error.to_string())?;
    for (index, message) in messages.iter().enumerate() {
        if message["content"][0]["signature"]
            .as_str()
            .is_some_and(|given| given != signature(&messages[..index]))
        {
            return Err("invalid signature".to_owned());
        }
    }
    if body.get("tools").is_none() {
        return Ok(vec![json!({"type": "text", "text": SUMMARY})]);
    }
    (seen.steps, seen.last) = (seen.steps + 1, body.to_string());
    seen.kept_thinking |= seen.last.contains("context-checkpoint") && seen.last.contains("signature");
    let (name, input) = match seen.steps {
        ..STEPS => ("read", json!({"path": format!("src/m{}.rs", seen.steps)})),
        STEPS => ("recall", json!({"query": "checksum src/m3.rs"})),
        _ => return Ok(vec![json!({"type": "text", "text": "Audit finished."})]),
    };
    let thinking = json!({"type": "thinking", "thinking": "Next file.", "signature": signature(messages)});
    Ok(vec![
        thinking,
        json!({"type": "tool_use", "id": format!("call_{}", seen.steps), "name": name, "input": input}),
    ])
}

fn as_events(blocks: &[Value], usage: &Value) -> String {
    let mut events = vec![json!({"type": "message_start", "message": {"usage": usage}})];
    for (index, block) in blocks.iter().enumerate() {
        let (start, deltas) = match block["type"].as_str().unwrap() {
            "text" => (
                json!({"type": "text", "text": ""}),
                vec![json!({"type": "text_delta", "text": block["text"]})],
            ),
            "thinking" => (
                json!({"type": "thinking", "thinking": ""}),
                vec![
                    json!({"type": "thinking_delta", "thinking": block["thinking"]}),
                    json!({"type": "signature_delta", "signature": block["signature"]}),
                ],
            ),
            _ => (
                block.clone(),
                vec![json!({"type": "input_json_delta", "partial_json": block["input"].to_string()})],
            ),
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        events.extend(
            deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_stop"}));
    events
        .iter()
        .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()))
        .collect()
}

fn serve() -> (ServiceTarget, Arc<Mutex<Seen>>) {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let endpoint = Endpoint::from_owned(format!("http://{}/v1/", server.server_addr()));
    let seen = Arc::new(Mutex::new(Seen::default()));
    let shared = Arc::clone(&seen);
    std::thread::spawn(move || {
        for mut request in server.incoming_requests() {
            let body: Value = serde_json::from_reader(std::io::BufReader::new(request.as_reader())).unwrap();
            let usage = json!({"input_tokens": body.to_string().len() / 4, "output_tokens": 30});
            let mut seen = shared.lock().unwrap();
            let (status, kind, text) = match reply(&body, &mut seen) {
                Ok(blocks) if body["stream"] == true => {
                    (200, "text/event-stream", as_events(&blocks, &usage))
                }
                Ok(blocks) => {
                    (200, "application/json", json!({"content": blocks, "usage": usage}).to_string())
                }
                Err(cause) => (400, "application/json", json!({"error": {"message": cause}}).to_string()),
            };
            seen.refusals += usize::from(status == 400);
            let kind = tiny_http::Header::from_bytes("content-type", kind).unwrap();
            request
                .respond(tiny_http::Response::from_string(text).with_status_code(status).with_header(kind))
                .unwrap();
        }
    });
    let model = ModelIden::new(AdapterKind::Anthropic, "claude-sonnet-4-5");
    (ServiceTarget { endpoint, auth: AuthData::from_single("key"), model }, seen)
}

/// Runs the agent to its end, and gives the server's account and how often the agent waited.
async fn audit(window: usize, streams: bool) -> (Seen, usize) {
    let ((model, seen), waits) = (serve(), Arc::new(Mutex::new(0)));
    let heard = Arc::clone(&waits);
    let session = Session::new()
        .with_listener(move |event| *heard.lock().unwrap() += usize::from(matches!(event, Event::Waiting)));
    let compactor = Compactor::new(Limits::window(window as u64));
    let mut conversation = Conversation::new(Client::new().unwrap(), compactor).with_session(session);
    let mut request = ChatRequest::from_user(RULE).with_tools([Tool::new("read"), recall_tool()]);
    let options = ChatOptions::default()
        .with_capture_content(true)
        .with_capture_tool_calls(true)
        .with_capture_reasoning_content(true);
    loop {
        let reply = if streams {
            let events =
                conversation.exec_chat_stream(model.clone(), &request, Some(&options)).await.unwrap();
            let Some(Ok(ChatStreamEvent::End(end))) = events.collect::<Vec<_>>().await.pop() else {
                unreachable!()
            };
            end.into_assistant_message_for_tool_use()
        } else {
            conversation
                .exec_chat(model.clone(), &request, None)
                .await
                .unwrap()
                .into_assistant_message_for_tool_use()
        };
        let Some(call) = reply.as_ref().and_then(|reply| reply.content.tool_calls().pop().cloned()) else {
            break;
        };
        let lines: String =
            (0..30).map(|line| format!("let value_{line} = compute({line}); // in order\n")).collect();
        let file = ToolResponse::from_tool_call(&call, format!("// checksum {}-ok\n{lines}", call.call_id));
        let result = conversation.recall(&request, &call).unwrap_or(file);
        request.messages.extend(reply.into_iter().chain([ChatMessage::from(result)]));
        let forecast = conversation.breakdown(model.clone(), &request).await.unwrap().forecast();
        assert_eq!(forecast.basis(), Basis::Reported);
    }
    let account = (std::mem::take(&mut *seen.lock().unwrap()), *waits.lock().unwrap());
    assert!(
        account.0.last.contains(RULE) && account.0.last.contains("checksum call_3-ok"),
        "{}",
        account.0.last
    );
    assert!(account.0.last.contains("context-checkpoint") && account.0.kept_thinking);
    account
}

#[tokio::test]
async fn a_long_thinking_agent_fits_never_waits_and_recalls() {
    for streams in [false, true] {
        let (seen, waits) = audit(WINDOW, streams).await;
        assert_eq!((seen.refusals, waits), (0, 0));
    }
}

#[tokio::test]
async fn a_request_that_is_too_long_is_sent_again_unseen() {
    for streams in [false, true] {
        assert_eq!(audit(200_000, streams).await.0.refusals, 1);
    }
}
