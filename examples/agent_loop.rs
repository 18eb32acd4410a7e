//! An agent loop with plain JSON messages and a real Chat Completions server.
//!
//! Set `MODEL_URL` (it ends in `/v1`), `MODEL_KEY`, `MODEL_NAME` and `MODEL_WINDOW`, and type a message on each line.
//! For an https URL, turn on a TLS feature of ureq.

use std::env::var;
use std::time::Duration;

use serde_json::{Value, json};
use smart_compaction::transcript::openai_chat;
use smart_compaction::{Compactor, Limits, ModelError, Reply, Request, UsageLog};

fn post(body: &Value) -> Result<Value, ModelError> {
    let mut response = ureq::post(format!("{}/chat/completions", var("MODEL_URL").unwrap_or_default()))
        .header("authorization", format!("Bearer {}", var("MODEL_KEY").unwrap_or_default()))
        .content_type("application/json")
        .config()
        .http_status_as_error(false)
        .timeout_global(Some(Duration::from_secs(300)))
        .build()
        .send(body.to_string())
        .map_err(|error| error.to_string())?;
    let text = response.body_mut().read_to_string().map_err(|error| error.to_string())?;
    let reply = serde_json::from_str(&text).ok().filter(|_| response.status().is_success());
    reply.ok_or_else(|| ModelError::new(Some(response.status().as_u16()), &text))
}

fn summarise(model: &str, request: &Request) -> Result<Reply, ModelError> {
    std::thread::sleep(request.delay());
    let messages = json!([{"role": "system", "content": request.system()}, {"role": "user", "content": request.prompt()}]);
    let reply =
        post(&json!({"model": model, "messages": messages, "max_tokens": request.max_output_tokens()}))?;
    let choice = &reply["choices"][0];
    let text = choice["message"]["content"].as_str().unwrap_or_default();
    Ok(Reply::new(text).with_stop_reason(choice["finish_reason"].as_str().unwrap_or_default()))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let window: u64 =
        var("MODEL_WINDOW").map_err(|_| "set MODEL_URL, MODEL_KEY and MODEL_WINDOW")?.parse()?;
    let model = var("MODEL_NAME").unwrap_or_default();
    let compactor = Compactor::new(Limits::window(window));
    let mut body = json!({"model": model, "max_tokens": window / 64, "messages": []});
    let mut usage = UsageLog::default();
    let push = |body: &mut Value, message| body["messages"].as_array_mut().map(|list| list.push(message));

    for line in std::io::stdin().lines() {
        push(&mut body, json!({"role": "user", "content": line?}));
        let view = openai_chat::view(&body)?.with_usage(&usage);
        if compactor.forecast(&view).is_due() {
            let compaction = compactor.job(&view)?.run(|request| summarise(&model, &request))?;
            let report = compaction.report();
            println!("[compacted from {} to {} tokens]", report.tokens_before(), report.tokens_after());
            openai_chat::apply(&mut body, &compaction)?;
        }
        let reply = post(&body)?;
        openai_chat::record(&mut usage, &body, &reply)?;
        let message = &reply["choices"][0]["message"];
        println!("{}", message["content"].as_str().unwrap_or_default());
        push(&mut body, message.clone());
    }
    Ok(())
}
