//! An async host that keeps its full history, and projects a stored compaction onto each request.

use serde_json::Value;
use smart_compaction::transcript::openai_chat;
use smart_compaction::{Compaction, Compactor, Config, ModelError, Request};

/// Stands in for a model: a real one would be sent `request.system()` and `request.prompt()`.
async fn scripted_model(request: Request) -> Result<&'static str, ModelError> {
    tokio::time::sleep(request.delay()).await;
    Ok("## 1. Primary Goal\nImport amounts exactly.\n## 2. Progress Ledger\nRounding is fixed.\n\
        ## 3. Code Changes\nsrc/amount.rs parses integers.\n## 4. Errors\n`reads_thousands` fails.\n\
        ## 5. Key Decisions\nNo floats.\n## 6. Resume Anchor\nStrip thousands separators.")
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let history: Value = serde_json::from_str(include_str!("sample.json"))?;
    let compactor = Compactor::from_config(Config::default().with_keep_tokens(200))?;

    // The future is `Send`, so it can run in the background while the conversation goes on.
    let snapshot = history.clone();
    let task = tokio::spawn(async move {
        let view = openai_chat::view(&snapshot)?;
        compactor.job(&view)?.run_async(scripted_model).await
    });
    let stored = serde_json::to_string(&task.await??)?;

    // For each request: forecast on the projected view, and send the projected body.
    let compaction: Compaction = serde_json::from_str(&stored)?;
    let request = openai_chat::project(&history, &compaction)?;
    let count = |body| openai_chat::view(body).map(|view| view.messages().len());
    println!("{} messages stored, {} sent", count(&history)?, count(&request)?);
    assert!(count(&request)? < count(&history)?);
    Ok(())
}
