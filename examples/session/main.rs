//! A long agent run on a session, against a scripted model: no key, no network.
//!
//! Summaries are written in the background, the session is saved and restored half-way, and at the end the agent
//! recalls a value that left its window long ago.

mod script;

use std::error::Error;
use std::thread;

use serde_json::{Value, json};
use smart_compaction::transcript::Provider;
use smart_compaction::{Compactor, Limits, Session, recall};

const FORMAT: Provider = Provider::OpenAiChat;

/// Sends the conversation, which `body` holds whole, and gives the reply.
fn send(session: &mut Session, compactor: &Compactor, body: &Value) -> Result<Value, Box<dyn Error>> {
    let history = FORMAT.view(body)?;
    loop {
        let outgoing =
            session.prepare(compactor, &history, |task| thread::spawn(|| task.run(script::summarise)))?;
        match script::post(&FORMAT.project(body, &outgoing)?) {
            Ok(reply) => {
                session.record(FORMAT.usage(&reply));
                return Ok(reply);
            }
            Err(error) if session.refused(&error) => {}
            Err(error) => return Err(error.into()),
        }
    }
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
            session.recall(&FORMAT.view(&body)?, &arguments)
        } else {
            script::check_shard(&arguments)
        };
        let result = json!({"role": "tool", "tool_call_id": call["id"], "content": output});
        body["messages"].as_array_mut().ok_or("the body has no messages")?.extend([message.clone(), result]);

        if step % 20 == 0 {
            println!("step {step}: {}", session.breakdown(&compactor, &FORMAT.view(&body)?)?);
        }
        if step == script::SHARDS / 2 {
            let saved = serde_json::to_string(&session)?;
            session = serde_json::from_str::<Session>(&saved)?.with_listener(show);
            println!("step {step}: saved as {} bytes, and restored", saved.len());
        }
    }
    Ok(())
}
