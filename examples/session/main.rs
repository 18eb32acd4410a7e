//! A long agent run on a session, against a scripted model: no key, no network.
//!
//! Summaries are written in the background, the session is saved and restored half-way, and at the end the agent
//! recalls a value that left its window long ago.

mod script;

use std::error::Error;
use std::thread;

use script::{post, summarise};
use serde_json::{Value, json};
use smart_compaction::transcript::Provider::OpenAiChat;
use smart_compaction::{Compactor, Limits, Session, recall};

/// Sends the conversation, which `body` holds whole, and gives the reply.
fn send(session: &mut Session, compactor: &Compactor, body: &Value) -> Result<Value, Box<dyn Error>> {
    let history = OpenAiChat.view(body)?;
    let reply = loop {
        let outgoing = session.prepare(compactor, &history, |task| thread::spawn(|| task.run(summarise)))?;
        match post(&OpenAiChat.project(body, &outgoing)?) {
            Err(error) if session.refused(&error) => continue,
            reply => break reply?,
        }
    };
    session.record(OpenAiChat.usage(&reply));
    Ok(reply)
}

fn main() -> Result<(), Box<dyn Error>> {
    let compactor = Compactor::new(Limits::window(script::WINDOW));
    let show = |event| println!("    [{event}]");
    let mut session = Session::new().with_listener(show);
    let mut body = json!({"model": "scripted", "messages": script::opening(), "tools": script::tools()});

    for step in 1.. {
        let reply = send(&mut session, &compactor, &body)?;
        let message = &reply["choices"][0]["message"];
        let Some(call) = message["tool_calls"].get(0) else {
            println!("step {step}: {}", message["content"].as_str().unwrap_or_default());
            break;
        };
        let arguments = serde_json::from_str(call["function"]["arguments"].as_str().unwrap_or_default())?;
        let output = if call["function"]["name"] == recall::TOOL_NAME {
            println!("step {step}: the agent calls recall with {arguments}");
            session.recall(&OpenAiChat.view(&body)?, &arguments)
        } else {
            script::check_shard(&arguments)
        };
        let result = json!({"role": "tool", "tool_call_id": call["id"], "content": output});
        body["messages"].as_array_mut().ok_or("the body has no messages")?.extend([message.clone(), result]);

        if step % 20 == 0 {
            println!("step {step}: {}", session.breakdown(&compactor, &OpenAiChat.view(&body)?)?);
        }
        if step == script::SHARDS / 2 {
            let saved = serde_json::to_string(&session)?;
            session = serde_json::from_str::<Session>(&saved)?.with_listener(show);
            println!("step {step}: saved as {} bytes, and restored", saved.len());
        }
    }
    Ok(())
}
