//! A home folder with invented logs of Claude Code and Codex.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::run::command;

pub(crate) struct Home(TempDir);

/// A conversation of three rounds: `request` and a command that prints `fact`, then `later`, then a last reply.
#[derive(Clone, Copy)]
pub(crate) struct Story<'a> {
    pub(crate) request: &'a str,
    pub(crate) fact: &'a str,
    pub(crate) later: &'a str,
}

pub(crate) const HOSTS_SUMMARY: &str = "The work goes on as before.";

impl Home {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn command(&self, subcommand: &str) -> Command {
        let mut command = command(&[subcommand]);
        command.env_clear().env("HOME", self.path()).env("USERPROFILE", self.path());
        command
    }

    pub(crate) fn write(&self, name: &str, records: &[Value]) -> PathBuf {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, records.iter().map(|record| format!("{record}\n")).collect::<String>()).unwrap();
        path
    }

    pub(crate) fn claude_code(&self, name: &str, story: Story<'_>) -> PathBuf {
        self.write(&format!(".claude/projects/-work/{name}.jsonl"), &claude_code_records(story))
    }

    pub(crate) fn codex(&self, thread: &str, story: Story<'_>) -> PathBuf {
        let item = |payload: Value| json!({"type": "response_item", "payload": payload});
        let user = |text: &str| json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]});
        let reply = |text: &str| {
            item(
                json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}),
            )
        };
        let compacted = |kept: &[&str]| {
            let history: Vec<_> = kept.iter().chain(&[HOSTS_SUMMARY]).map(|text| user(text)).collect();
            json!({"type": "compacted", "payload": {"message": HOSTS_SUMMARY, "replacement_history": history}})
        };
        let records = [
            json!({"type": "session_meta", "payload": {"id": thread, "cli_version": "0.177.3"}}),
            item(user(story.request)),
            item(
                json!({"type": "function_call", "call_id": "c1", "name": "exec_command", "arguments": r#"{"cmd":"cat gauge.txt"}"#}),
            ),
            item(json!({"type": "function_call_output", "call_id": "c1", "output": story.fact})),
            compacted(&[story.request]),
            reply("Read."),
            item(user(story.later)),
            reply("Done."),
            compacted(&[story.request, story.later]),
        ];
        self.write(
            &format!(".codex/sessions/2026/01/02/rollout-2026-01-02T10-00-00-{thread}.jsonl"),
            &records,
        )
    }
}

pub(crate) fn claude_code_records(story: Story<'_>) -> Vec<Value> {
    let user = |content: Value| json!({"type": "user", "message": {"role": "user", "content": content}});
    let reply = |id: &str, block: Value| json!({"type": "assistant", "message": {"id": id, "role": "assistant", "content": [block]}});
    let mut summary = user(json!(HOSTS_SUMMARY));
    summary["isCompactSummary"] = json!(true);
    let mut records = vec![
        user(json!(story.request)),
        reply(
            "m1",
            json!({"type": "tool_use", "id": "c1", "name": "Bash", "input": {"command": "cat gauge.txt"}}),
        ),
        user(json!([{"type": "tool_result", "tool_use_id": "c1", "content": story.fact}])),
        json!({"type": "system", "subtype": "compact_boundary"}),
        summary,
        user(json!(story.later)),
        reply(
            "m2",
            json!({"type": "tool_use", "id": "c2", "name": "Write", "input": {"file_path": "/work/levels.csv", "content": "1"}}),
        ),
        user(json!([{"type": "tool_result", "tool_use_id": "c2", "content": "File created"}])),
    ];
    for (index, record) in records.iter_mut().enumerate() {
        let parent = index.checked_sub(1).filter(|_| record["type"] != "system");
        record["uuid"] = json!(format!("u{index}"));
        record["parentUuid"] = json!(parent.map(|parent| format!("u{parent}")));
        record["sessionId"] = json!("s");
    }
    records
}
