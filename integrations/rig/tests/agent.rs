//! A real rig agent, through rig's own HTTP client, against a strict loopback server.
#![allow(clippy::unwrap_used)]

use std::sync::{Arc, Mutex};
use std::time::Duration;

use rig_agent::tool::{DynamicTool, ToolOutput};
use rig_agent::{Agent, AgentBuilder};
use rig_core::DynModel;
use rig_core::message::{Message, ToolName};
use rig_core::operation::Completion;
use rig_core::providers::openai::OpenAIConfig;
use serde_json::{Value, json};
use smart_compaction::transcript::openai_chat;
use smart_compaction::{Compactor, Config, Event, Limits, Method};
use smart_compaction_rig::CompactionHook;

const WINDOW: usize = 16_000;
const RULE: &str = "Never touch the folder vendor/.";
const SUMMARY: &str = "## 1. Goal\nAudit.\n## 2. Progress\nSome done.\n## 3. Changes\nNone.\n\
                       ## 4. Errors\nNone.\n## 5. Decisions\nNone.\n## 6. Next\nGo on.";

#[derive(Default)]
struct Seen {
    steps: usize,
    summaries: usize,
    refusals: usize,
    last: Value,
    /// Whether replies have Claude's signed thinking, as OpenRouter passes it on, and how many of these came back.
    signs: bool,
    signatures: usize,
}

/// Calls the tool `steps` times, then answers. Its summaries forget everything.
fn reply(body: Value, steps: usize, seen: &mut Seen) -> (u16, Value) {
    let tokens = body.to_string().len() / 4;
    let too_long =
        (tokens > WINDOW).then(|| format!("prompt is too long: {tokens} tokens > {WINDOW} maximum"));
    // A real signature covers all before it. This one covers the first user message.
    let signature = body["messages"][1].to_string().len().to_string();
    let replies = body["messages"].as_array().unwrap().iter();
    let signatures: Vec<_> =
        replies.filter_map(|each| each["reasoning_details"][0]["signature"].as_str()).collect();
    seen.signatures += signatures.len();
    let is_stale = signatures.iter().any(|given| *given != signature).then(|| "invalid signature".to_owned());
    if let Some(cause) =
        too_long.or(is_stale).or(openai_chat::check(&body).err().map(|error| error.to_string()))
    {
        seen.refusals += 1;
        return (400, json!({"error": {"message": cause}}));
    }
    let (message, stop) = if body.get("tools").is_none() {
        seen.summaries += 1;
        (json!({"role": "assistant", "content": SUMMARY}), "stop")
    } else if seen.steps < steps {
        seen.steps += 1;
        let function = json!({"name": "read", "arguments": json!({"path": format!("src/m{}.rs", seen.steps)}).to_string()});
        let call = json!({"id": format!("call_{}", seen.steps), "type": "function", "function": function});
        let mut message =
            json!({"role": "assistant", "reasoning_content": "Next file.", "tool_calls": [call]});
        if seen.signs {
            message["reasoning_details"] = json!([{"type": "reasoning.text", "format": "anthropic-claude-v1", "text": "Next file.", "signature": signature}]);
        }
        (message, "tool_calls")
    } else if body["tools"].to_string().contains("recall") && !body.to_string().contains("call_recall") {
        let function = json!({"name": "recall", "arguments": r#"{"query": "src/m3.rs"}"#});
        let call = json!({"id": "call_recall", "type": "function", "function": function});
        (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
    } else {
        seen.last = body;
        (json!({"role": "assistant", "content": "Audit finished."}), "stop")
    };
    let output = message.to_string().len() / 4;
    let usage =
        json!({"prompt_tokens": tokens, "completion_tokens": output, "total_tokens": tokens + output});
    let choice = json!({"index": 0, "message": message, "finish_reason": stop});
    (
        200,
        json!({"id": "reply", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice], "usage": usage}),
    )
}

fn serve(steps: usize) -> (DynModel<Completion>, Arc<Mutex<Seen>>) {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", server.server_addr());
    let seen = Arc::new(Mutex::new(Seen::default()));
    let shared = Arc::clone(&seen);
    std::thread::spawn(move || {
        for mut request in server.incoming_requests() {
            let body = serde_json::from_reader(std::io::BufReader::new(request.as_reader())).unwrap();
            let (status, body) = reply(body, steps, &mut shared.lock().unwrap());
            request
                .respond(tiny_http::Response::from_string(body.to_string()).with_status_code(status))
                .unwrap();
        }
    });
    (OpenAIConfig::new("key").with_base_url(url).client().chat("m").into(), seen)
}

fn read_tool() -> DynamicTool {
    DynamicTool::new(
        ToolName::new("read").unwrap(),
        "Reads a file.",
        json!({"type": "object"}),
        |arguments| {
            // One result is larger than the whole window.
            let lines = if arguments["path"] == "src/m77.rs" { 5_000 } else { 30 };
            let text: String =
                (0..lines).map(|line| format!("let value_{line} = compute({line}); // in order\n")).collect();
            Box::pin(async move { Ok(ToolOutput::text(text)) })
        },
    )
}

fn agent(model: DynModel<Completion>, hook: CompactionHook) -> Agent {
    AgentBuilder::new(model)
        .preamble("You audit code.")
        .dynamic_tool(read_tool())
        .add_hook(hook)
        .default_max_turns(300)
        .build()
}

fn hook(model: &DynModel<Completion>, window: usize) -> CompactionHook {
    CompactionHook::new(Compactor::new(Limits::window(window as u64)), model.clone())
}

#[tokio::test]
async fn two_hundred_tool_steps_fit_keep_the_first_rule_and_resume_from_a_saved_session() {
    let (model, seen) = serve(200);
    let (reports, heard) = std::sync::mpsc::channel();
    let first = hook(&model, WINDOW).with_listener(move |event| {
        if let smart_compaction::Event::Compacted(report) = event {
            reports.send(report).unwrap();
        }
    });
    let response =
        agent(model.clone(), first.clone()).prompt(format!("Audit every module. {RULE}")).await.unwrap();

    let report = heard.try_iter().last().unwrap();
    assert!(report.round() >= 4);
    assert_eq!(report.method(), Method::Model);
    let summaries = {
        let seen = seen.lock().unwrap();
        assert_eq!((seen.steps, seen.refusals), (200, 0));
        assert!(seen.last.to_string().contains(RULE));
        assert!(seen.last.to_string().contains(r#""reasoning_content":"Next file.""#));
        seen.summaries
    };
    let history: Vec<Message> = response.messages().to_vec();
    assert_eq!(history.len(), 402);
    assert!(!serde_json::to_string(&history).unwrap().contains("Some done."));

    let saved = serde_json::from_str(&serde_json::to_string(&first.session()).unwrap()).unwrap();
    // The larger window rules out a new round, which would hide whether the saved one was used.
    let restored = hook(&model, WINDOW * 2).with_session(saved);
    agent(model, restored).prompt("Anything left?").history(history).await.unwrap();
    let seen = seen.lock().unwrap();
    assert_eq!((seen.summaries, seen.refusals), (summaries, 0));
    assert!(seen.last.to_string().contains(RULE));
}

#[tokio::test]
async fn a_summary_starts_at_the_end_of_a_turn_and_goes_in_after_a_pause() {
    let (model, seen) = serve(0);
    let config = Config::default().with_window(WINDOW as u64).with_cache_seconds(0);
    let (finished, heard) = std::sync::mpsc::channel();
    let hook = CompactionHook::new(Compactor::from_config(config).unwrap(), model.clone())
        .with_listener(move |event| _ = finished.send(matches!(event, Event::Finished)));
    let turn =
        |n| [Message::user(format!("Check {n}. {RULE}")), Message::assistant("It reads well. ".repeat(100))];
    let (agent, mut history) = (agent(model, hook), (0..25).flat_map(turn).collect::<Vec<_>>());
    let response = agent.prompt("Anything left?").history(history.clone()).await.unwrap();
    history.extend(response.messages().iter().cloned());
    assert!(!seen.lock().unwrap().last.to_string().contains("Some done."));
    tokio::task::spawn_blocking(move || while !heard.recv_timeout(Duration::from_secs(60)).unwrap() {})
        .await
        .unwrap();

    agent.prompt("And now?").history(history).await.unwrap();
    assert!(seen.lock().unwrap().last.to_string().contains("Some done."));
}

#[tokio::test]
async fn claudes_thinking_through_a_gateway_is_not_sent_behind_a_checkpoint() {
    let (model, seen) = serve(60);
    seen.lock().unwrap().signs = true;
    agent(model.clone(), hook(&model, WINDOW)).prompt(RULE).await.unwrap();
    let seen = seen.lock().unwrap();
    assert!(seen.summaries > 0 && seen.signatures > 0 && seen.refusals == 0);
}

#[tokio::test]
async fn a_request_refused_as_too_long_is_compacted_below_the_named_limit_when_sent_again() {
    let (model, seen) = serve(0);
    let agent = agent(model.clone(), hook(&model, 200_000));
    let turn =
        |n| [Message::user(format!("Check {n}. {RULE}")), Message::assistant("It reads well. ".repeat(100))];
    let history: Vec<Message> = (0..80).flat_map(turn).collect();

    assert!(agent.prompt("Go on.").history(history.clone()).await.is_err());
    agent.prompt("Go on.").history(history).await.unwrap();
    let seen = seen.lock().unwrap();
    assert_eq!(seen.refusals, 1);
    assert!(seen.last.to_string().contains(RULE));
}

#[tokio::test]
async fn the_agent_recalls_an_early_step_and_a_restored_session_needs_no_summary() {
    let (model, seen) = serve(70);
    let events = Arc::new(Mutex::new(Vec::new()));
    let heard = Arc::clone(&events);
    let first = hook(&model, WINDOW).with_listener(move |event| heard.lock().unwrap().push(event));
    let builder =
        AgentBuilder::new(model.clone()).dynamic_tool(read_tool()).dynamic_tool(first.recall_tool());
    let response = builder.add_hook(first.clone()).default_max_turns(99).build().prompt(RULE).await.unwrap();

    let last = seen.lock().unwrap().last.to_string();
    assert!(last.contains("(call read src/m3.rs)") && last.contains("`recall`"), "{last}");
    let count = |is: fn(&Event) -> bool| events.lock().unwrap().iter().filter(|event| is(event)).count();
    assert!(count(|event| matches!(event, Event::Compacted(_))) >= 2);
    assert_eq!(count(|event| matches!(event, Event::Waiting)), 0);

    let (summaries, saved) =
        (seen.lock().unwrap().summaries, serde_json::to_string(&first.session()).unwrap());
    let restored = hook(&model, WINDOW * 2).with_session(serde_json::from_str(&saved).unwrap());
    let agent = AgentBuilder::new(model).dynamic_tool(read_tool()).add_hook(restored).build();
    agent.prompt("Anything left?").history(response.messages().to_vec()).await.unwrap();
    let seen = seen.lock().unwrap();
    assert_eq!((seen.summaries, seen.refusals), (summaries, 0));
}

#[tokio::test]
async fn the_window_comes_from_the_catalogue_and_what_cannot_work_is_said() {
    let (model, _) = serve(0);
    let bad = CompactionHook::new(Compactor::new(Limits::window(9_000).with_percent(0)), model.clone());
    assert!(agent(model.clone(), bad).prompt("Go.").await.unwrap_err().to_string().contains("percent"));

    // The catalogue gives this model 8,192 tokens, which the preamble alone overfills.
    let small = OpenAIConfig::new("key").with_base_url("http://127.0.0.1:0/v1").client().chat("gpt-4");
    let hook = CompactionHook::new(Compactor::new(Limits::window(0)), small);
    let agent = AgentBuilder::new(model).preamble("Audit the code. ".repeat(2_500)).add_hook(hook).build();
    assert!(agent.prompt("Go.").await.unwrap_err().to_string().contains("no room"));
}
