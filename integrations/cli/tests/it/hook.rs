//! `smart-compaction hook`.

use std::path::Path;

use serde_json::{Value, json};

use crate::agent_home::{HOSTS_SUMMARY, Home, Story, claude_code_records};
use crate::run::{RULE, Run, finish};

const STORY: Story<'static> =
    Story { request: RULE, fact: "The gauge reads 417.", later: "Write the levels in metres." };
const THREAD: &str = "0199aaaa-0000-7000-8000-000000000001";

fn hook(home: &Home, event: impl ToString) -> Run {
    finish(&mut home.command("hook"), event.to_string())
}

fn compacted(log: &Path) -> Value {
    json!({"hook_event_name": "SessionStart", "source": "compact", "transcript_path": log, "cwd": log.parent()})
}

fn context(run: &Run) -> String {
    run.json()["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned()
}

#[test]
fn the_words_of_every_round_come_back_once_with_the_tools_name() {
    let home = Home::new();
    let claude_code = context(&hook(&home, compacted(&home.claude_code("a", STORY))));
    let codex = context(&hook(&home, compacted(&home.codex(THREAD, STORY))));
    for text in [&claude_code, &codex] {
        assert_eq!((text.matches(RULE).count(), text.matches(STORY.later).count()), (1, 1), "{text}");
        assert!(!text.contains(HOSTS_SUMMARY), "{text}");
    }
    assert!(claude_code.contains("levels.csv") && claude_code.contains("`recall`"), "{claude_code}");
    assert!(codex.contains("mcp__smart_compaction__recall"), "{codex}");
}

#[test]
fn a_long_paste_stays_under_the_hosts_cap_and_a_secret_is_redacted() {
    let home = Home::new();
    let secret = ["ghp", "_", &"a1B2c3".repeat(6)].concat();
    let request = format!("{RULE} Use {secret} to sign in.");
    let paste = "水位は毎朝六時に測る。🌊\n".repeat(5_000);
    let log = home.claude_code("a", Story { request: &request, later: &paste, ..STORY });
    let text = context(&hook(&home, compacted(&log)));
    assert!(text.len() <= 10_000 && text.contains(RULE) && text.contains("水位"), "{text}");
    assert!(!text.contains(&secret));
}

#[test]
fn a_subagent_gets_its_own_words() {
    let home = Home::new();
    let mut event = compacted(&home.claude_code("a", STORY));
    home.claude_code("a/subagents/agent-7f", Story { request: "Count the ferries.", ..STORY });
    event["agent_id"] = json!("7f");
    let text = context(&hook(&home, event));
    assert!(text.contains("Count the ferries.") && !text.contains(RULE), "{text}");
}

#[test]
fn a_fork_inherits_from_its_ancestors_or_says_that_it_cannot() {
    let home = Home::new();
    let records = claude_code_records(STORY);
    let said = |uuid: &str, text: &str| json!({"type": "user", "uuid": uuid, "message": {"content": text}});
    let second = json!({"type": "system", "subtype": "compact_boundary", "uuid": "b2"});
    let log = |name: &str, parts: &[&[Value]]| {
        home.write(&format!(".claude/projects/{name}.jsonl"), &parts.concat())
    };
    let first = log("-other/first", &[&records, &[said("x1", "Only the parent heard this.")]]);
    log("-work/middle", &[&records[3..], &[said("x2", "Round the levels."), second.clone()]]);
    log("-work/sibling", &[&[second.clone(), said("x3", "Only the sibling heard this.")]]);
    let fork = log("-work/fork", &[&[second, said("x2", "Round the levels."), said("x4", "Go on.")]]);

    let text = context(&hook(&home, compacted(&fork)));
    assert!(text.contains(RULE) && text.contains("levels.csv") && text.contains("whole log"), "{text}");
    assert!(text.matches("Round the levels.").count() == 1 && !text.contains("heard this"), "{text}");

    std::fs::remove_file(first).unwrap();
    let text = context(&hook(&home, compacted(&fork)));
    assert!(text.contains("only its later part") && !text.contains("trust this record"), "{text}");
}

#[test]
fn only_our_tool_is_allowed() {
    let home = Home::new();
    let call = |tool: &str| hook(&home, json!({"hook_event_name": "PreToolUse", "tool_name": tool}));
    let answer = call("mcp__plugin_smart-compaction_smart-compaction__recall").json();
    assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "allow");
    for other in ["Bash", "mcp__notes__recall", "mcp__not-smart-compaction__recall"] {
        assert_eq!(call(other).ok(), "");
    }
}

#[test]
fn other_events_get_no_answer() {
    for event in [
        json!({"hook_event_name": "SessionStart", "source": "startup", "transcript_path": null}),
        json!({"hook_event_name": "SessionStart", "source": "compact", "has_checkpoint": true}),
        json!({"hook_event_name": "Stop"}),
    ] {
        let run = hook(&Home::new(), format!("\u{feff}{event}\r\n"));
        assert_eq!((run.ok(), run.stderr.as_str()), ("", ""));
    }
}

#[test]
fn a_fault_exits_with_0_and_names_its_cause() {
    let home = Home::new();
    let unsaved = json!({"hook_event_name": "SessionStart", "source": "compact", "transcript_path": null});
    for (event, cause) in [
        (String::new(), "the hook's event"),
        ("[".repeat(1_000), "the hook's event"),
        (unsaved.to_string(), "not saved"),
        (compacted(&home.path().join("gone.jsonl")).to_string(), "gone.jsonl"),
        (compacted(&home.write("other.jsonl", &[json!({"a": 1})])).to_string(), "other.jsonl"),
    ] {
        hook(&home, event).assert_fails(0, cause);
    }
}
