//! `compact` against the server at `MODEL_URL`, with `MODEL_KEY` and `MODEL_WINDOW`.

use std::env;
use std::sync::Mutex;

use serde_json::Value;

use crate::run::{RULE, Run, command, conversation, finish};

const APIS: [&str; 2] = ["chat", "anthropic"];

struct Server {
    url: String,
    key: String,
    window: u64,
}

impl Server {
    fn from_environment() -> Self {
        let variable = |name| env::var(name).unwrap_or_else(|_| panic!("{name} is not set"));
        let window = variable("MODEL_WINDOW").parse().unwrap();
        Self { url: variable("MODEL_URL"), key: variable("MODEL_KEY"), window }
    }

    /// Makes at most `calls` calls: a small model on a small machine takes a while over each.
    fn compact(&self, api: &str, key: &str, steps: u64, calls: u32, flags: &[&str]) -> Run {
        // The server has one slot, and waiting for it would use up the deadline.
        static SLOT: Mutex<()> = Mutex::new(());
        let _slot = SLOT.lock();
        let config = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(
            &config,
            format!(r#"{{"max_calls": {calls}, "keep_tokens": 100, "target_tokens": 400}}"#),
        )
        .unwrap();
        let model = ["--model-url", &self.url, "--model", "local", "--model-api", api, "--timeout", "900"];
        let arguments =
            [&["compact", "-", "--config", config.path().to_str().unwrap()], &model[..], flags].concat();
        finish(command(&arguments).env("SMART_COMPACTION_API_KEY", key), conversation(steps))
    }
}

fn attempts(report: &Value) -> &[Value] {
    report["attempts"].as_array().unwrap()
}

#[test]
#[ignore = "needs a model server"]
fn a_wrong_key_ends_the_ladder() {
    let server = Server::from_environment();
    for api in APIS {
        let report = server.compact(api, "not-the-right-key", 6, 12, &["--emit", "report"]).json();
        assert_eq!(
            (attempts(&report).len(), attempts(&report)[0]["error_kind"].as_str()),
            (1, Some("authentication"))
        );
        let run = server.compact(api, "not-the-right-key", 6, 12, &["--on-failure", "error"]);
        run.assert_fails(1, "401");
        assert!(!run.stderr.contains("not-the-right-key"));
    }
}

#[test]
#[ignore = "needs a model server"]
fn a_request_that_is_too_long_is_sent_again_and_fits() {
    let server = Server::from_environment();
    let window = (server.window * 16).to_string();
    for api in APIS {
        let flags = ["--model-window", &window, "--emit", "report"];
        let report = server.compact(api, &server.key, server.window / 50, 2, &flags).json();
        assert_eq!(attempts(&report)[0]["error_kind"], "overflow", "{report}");
        let read = attempts(&report)[1]["usage"]["prompt_tokens"].as_u64();
        assert!(read.is_some_and(|tokens| tokens < server.window), "{report}");
    }
}

#[test]
#[ignore = "needs a model server"]
fn a_bad_reply_is_rejected_and_the_checkpoint_is_still_made() {
    let server = Server::from_environment();
    for api in APIS {
        let run = server.compact(api, &server.key, 2, 1, &["--model-window", &server.window.to_string()]);
        assert!(run.ok().contains(RULE));
        assert!(run.stderr.contains("rejected") && run.stderr.contains("without a model"), "{}", run.stderr);
    }
}
