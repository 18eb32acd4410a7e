//! `inspect`, `--last`, the handoff, idle flags, and logs that are compressed or forked.

use std::fs;

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use crate::agent_home::{Home, Story, claude_code_records};
use crate::run::{RULE, conversation, finish, run};

const STORY: Story<'static> = Story { request: RULE, fact: "The gauge reads 417.", later: "Use metres." };
const THREAD: &str = "0199aaaa-0000-7000-8000-000000000001";

#[test]
fn the_parts_add_up_and_a_repeated_read_is_named() {
    let mut messages: Vec<Value> = serde_json::from_str(&conversation(60)).unwrap();
    for id in ["a", "b", "c"] {
        let call = json!({"id": id, "type": "function", "function": {"name": "read", "arguments": r#"{"path":"src/big.rs"}"#}});
        messages.push(json!({"role": "assistant", "tool_calls": [call]}));
        messages.push(json!({"role": "tool", "tool_call_id": id, "content": "let level = 1;\n".repeat(500)}));
    }
    let input = Value::from(messages).to_string();
    let json = run(&["inspect", "-", "--json"], &input).json();
    let parts = json["parts"].as_array().unwrap();
    assert_eq!(
        parts.iter().map(|part| part["tokens"].as_u64().unwrap()).sum::<u64>(),
        json["forecast"]["expected"]
    );
    assert_eq!(parts[0]["name"], "results of bash");
    assert!(json["largest"][0]["call"].as_str().unwrap().contains("src/big.rs"));
    assert_eq!(
        (&json["repeated_reads"][0]["count"], json["growth"].as_array().unwrap().len()),
        (&json!(2), 60)
    );
    assert!(json["tokens_after_compaction"].as_u64() < json["forecast"]["expected"].as_u64());
    let text = run(&["inspect", "-"], &input);
    assert!(
        text.ok().contains("Read again") && text.ok().lines().all(|line| line.chars().count() <= 80),
        "{text:?}"
    );
}

#[test]
fn a_handoff_has_the_last_turns_and_no_system_text() {
    for steps in [1, 60] {
        let mut messages: Vec<Value> = serde_json::from_str(&conversation(steps)).unwrap();
        messages.insert(0, json!({"role": "system", "content": "You are the old host."}));
        messages.insert(2, json!({"role": "developer", "content": "The old host's sandbox is on."}));
        messages.push(json!({"role": "user", "content": "Now commit it."}));
        messages.push(json!({"role": "assistant", "content": "Committed as 4be91c7."}));
        let run = run(&["compact", "-", "--emit", "handoff"], Value::from(messages).to_string());
        assert!([RULE, "Now commit it.", "4be91c7"].iter().all(|kept| run.ok().contains(kept)), "{run:?}");
        assert!(!run.ok().contains("old host"), "{run:?}");
    }
}

#[test]
fn last_reads_this_folders_log_and_names_it() {
    let home = Home::new();
    let folder = home.path().canonicalize().unwrap();
    let last = || finish(home.command("recall").args(["--last", "gauge"]).current_dir(&folder), "");
    last().assert_fails(1, "no log of a known coding assistant");
    let name = folder.to_str().unwrap().replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let mut records = claude_code_records(STORY);
    records[0]["cwd"] = json!(folder);
    home.write(&format!(".claude/projects/{name}/mine.jsonl"), &records);
    home.codex(THREAD, Story { fact: "The gauge is elsewhere.", ..STORY });
    let run = last();
    assert!(run.ok().contains("417") && run.stderr.contains("mine.jsonl"), "{run:?}");
}

#[test]
fn a_stated_window_counts_unless_a_flag_overrides_it() {
    let home = Home::new();
    let mut log = fs::read_to_string(home.codex(THREAD, STORY)).unwrap();
    log += &json!({"type": "event_msg", "payload": {"type": "task_started", "model_context_window": 90_000}})
        .to_string();
    assert_eq!(run(&["inspect", "-", "--json"], &log).json()["window"], 90_000);
    assert_eq!(run(&["inspect", "-", "--json", "--window", "70000"], &log).json()["window"], 70_000);
}

#[test]
fn a_flag_without_effect_warns() {
    let stderr = |flags: &[&str]| run(&[&["compact", "-"], flags].concat(), conversation(60)).stderr;
    assert!(stderr(&["--focus", "rounding"]).contains("--focus has no effect without --model-url"));
    assert!(!stderr(&["--focus", "rounding", "--emit", "prompt"]).contains("no effect"));
}

#[test]
fn a_fork_inherits_from_a_compressed_log_up_to_its_offset() {
    let home = Home::new();
    let parent = home.codex(THREAD, STORY);
    let text = fs::read_to_string(&parent).unwrap();
    let shared: usize = text.split_inclusive('\n').take(4).map(str::len).sum();
    let base = json!({"thread_id": THREAD, "end_byte_offset": shared});
    let said =
        json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Go on."}]});
    let records = [
        json!({"type": "session_meta", "payload": {"id": "fork", "history_base": base}}),
        json!({"type": "response_item", "payload": said}),
    ];
    let fork = home.write(".codex/sessions/2026/01/03/rollout-fork.jsonl", &records);
    let recall = || finish(home.command("recall").arg(&fork).arg("gauge metres"), "");
    fs::remove_file(&parent).unwrap();
    assert!(recall().stderr.contains("this is a fork"));
    let frames =
        [&text[..100], &text[100..]].map(|part| compress_to_vec(part.as_bytes(), CompressionLevel::Fastest));
    fs::write(parent.with_extension("jsonl.zst"), frames.concat()).unwrap();
    let run = recall();
    assert!(run.ok().contains("417") && !run.ok().contains(STORY.later), "{run:?}");
}

#[test]
fn the_number_of_redactions_is_said() {
    let input = conversation(60).replacen(RULE, &format!("Use ghp_{}.", "a1B2c3".repeat(6)), 1);
    assert!(run(&["compact", "-"], input).stderr.contains("secrets redacted: 1"));
}
