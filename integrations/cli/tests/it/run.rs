//! Runs the command, and invents a conversation for it.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

pub(crate) const RULE: &str = "Never push to main.";

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    pub(crate) fn ok(&self) -> &str {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        &self.stdout
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(self.ok()).unwrap()
    }

    pub(crate) fn assert_fails(&self, status: i32, cause: &str) {
        assert_eq!((self.status, self.stdout.as_str()), (Some(status), ""), "{}", self.stderr);
        assert!(self.stderr.contains(cause), "expected {cause:?} in {}", self.stderr);
    }
}

pub(crate) fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_smart-compaction"));
    command.args(arguments).env_remove("SMART_COMPACTION_API_KEY");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub(crate) fn run(arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
    finish(&mut command(arguments), input)
}

pub(crate) fn finish(command: &mut Command, input: impl AsRef<[u8]>) -> Run {
    let mut child = command.spawn().unwrap();
    // A command that refuses its flags reads nothing.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// Chat Completions messages: a request, then a call and its result for each step.
pub(crate) fn conversation(steps: u64) -> String {
    let mut messages = vec![json!({"role": "user", "content": format!("Mend the parser. {RULE}")})];
    for step in 0..steps {
        let arguments = json!({"command": format!("cargo test case_{step}")}).to_string();
        let call = json!({"id": format!("c{step}"), "type": "function", "function": {"name": "bash", "arguments": arguments}});
        let usage = json!({"prompt_tokens": 100 + step * 600, "completion_tokens": 30});
        let output: String =
            (0..40).map(|line| format!("test case_{step}::input_{line} parses as expected\n")).collect();
        messages.push(json!({"role": "assistant", "content": format!("Step {step}."), "tool_calls": [call], "usage": usage}));
        messages.push(json!({"role": "tool", "tool_call_id": format!("c{step}"), "content": output}));
    }
    Value::from(messages).to_string()
}
