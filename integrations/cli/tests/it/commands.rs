//! The four commands, with no model.

use std::fs;
use std::io::Write;

use serde_json::{Value, json};
use smart_compaction::transcript::openai_chat;

use crate::run::{RULE, command, conversation, run};

#[test]
fn compact_prints_what_emit_names_and_leaves_the_file_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (path, text) = (folder.path().join("a chat.json"), conversation(60));
    fs::write(&path, &text).unwrap();
    let emit = |what| run(&["compact", path.to_str().unwrap(), "--focus", "the lexer", "--emit", what], "");

    let checkpoint = emit("checkpoint");
    assert!(checkpoint.ok().contains(RULE));
    assert!(checkpoint.stderr.contains(" -> ") && !checkpoint.stderr.contains('\x1b'));
    assert_eq!(emit("checkpoint").stdout, checkpoint.stdout);

    let history = emit("history").json();
    openai_chat::check(&history).unwrap();
    assert_eq!(history[0]["content"].as_str().unwrap().trim_end(), checkpoint.stdout.trim_end());
    let before: Vec<Value> = serde_json::from_str(&text).unwrap();
    assert_eq!(history.as_array().unwrap().last(), before.last());

    let prompt = emit("prompt");
    assert!(prompt.ok().contains(RULE) && prompt.stdout.contains("the lexer"));
    let report = emit("report").json();
    assert!(report["tokens_after"].as_u64() < report["tokens_before"].as_u64());
    assert_eq!(fs::read_to_string(&path).unwrap(), text);
}

#[test]
fn repo_adds_the_state_of_that_worktree() {
    let folder = tempfile::tempdir().unwrap();
    for directory in [".git/objects", ".git/refs"] {
        fs::create_dir_all(folder.path().join(directory)).unwrap();
    }
    fs::write(folder.path().join(".git/HEAD"), "ref: refs/heads/main\n").unwrap();
    fs::write(folder.path().join("lexer-notes.txt"), "half done\n").unwrap();
    let result = run(&["compact", "-", "--repo", folder.path().to_str().unwrap()], conversation(60));
    assert!(result.ok().contains("lexer-notes.txt"));
}

#[test]
fn a_short_history_comes_back_unchanged() {
    let history = json!([{"role": "user", "content": "hi", "unknown": 0.1}]);
    let emit = |what| run(&["compact", "-", "--emit", what], history.to_string());
    assert_eq!(emit("history").json(), history);
    assert_eq!(emit("report").json()["method"], "none");
    assert_eq!(emit("checkpoint").ok(), "");
    assert!(emit("checkpoint").stderr.starts_with("nothing to compact"));
}

#[test]
fn forecast_names_the_limit_that_binds() {
    let forecast = |flags: &[&str]| run(&[&["forecast", "-"], flags].concat(), conversation(20));
    let json = forecast(&["--json"]).json();
    assert_eq!((&json["threshold"], &json["due"]), (&json!(190_000), &json!(false)));
    assert!(
        json["expected"].as_u64() > Some(11_500) && json["expected"].as_u64() <= json["at_most"].as_u64()
    );

    let text = forecast(&["--window", "20000", "--percent", "50"]).ok().to_owned();
    assert!(
        text.starts_with("[####") && text.contains("the percentage") && text.contains("is due"),
        "{text}"
    );
    assert!(forecast(&["--input-limit", "50000"]).ok().contains("input limit"));
    assert!(forecast(&["--max-output", "64000"]).ok().contains("output reserve"));
    assert!(forecast(&["--window", "1000000"]).ok().contains("hard limit"));
}

#[test]
fn flags_override_the_config_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("config.json");
    let forecast = |config: &str, flags: &[&str]| {
        fs::write(&path, config).unwrap();
        run(
            &[&["forecast", "-", "--json", "--config", path.to_str().unwrap()], flags].concat(),
            conversation(1),
        )
    };
    let config = "\u{feff}{\"window\": 100000,\r\n\"percent\": 50}";
    assert_eq!(forecast(config, &[]).json()["threshold"], 50_000);
    assert_eq!(forecast(config, &["--percent", "60"]).json()["threshold"], 60_000);
    forecast(r#"{"windw": 1}"#, &[]).assert_fails(1, "windw");
}

#[test]
fn replay_sees_only_what_came_before_each_reply() {
    let replay = |steps| run(&["replay", "-", "--json"], conversation(steps)).ok().to_owned();
    let long = replay(8);
    assert!(long.starts_with(&replay(4)));
    let steps: Vec<Value> = long.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((steps.len(), &steps[2]["message"], &steps[2]["reported"]), (8, &json!(5), &json!(1300)));
    assert_eq!(run(&["replay", "-"], conversation(8)).ok().lines().count(), 9);
}

#[test]
fn recall_reaches_behind_a_compaction() {
    let log = [
        json!({"type": "message", "message": {"role": "user", "content": "The staging port is 8431."}}),
        json!({"type": "compaction", "summary": "Nothing of note."}),
    ];
    assert!(run(&["recall", "-", "staging port"], format!("{}\n{}", log[0], log[1])).ok().contains("8431"));
}

#[test]
fn a_log_that_ends_inside_a_character_is_read() {
    let line = r#"{"type":"message","message":{"role":"user","content":"直して"}}"#;
    let text = format!("{line}\n{line}");
    let result = run(&["compact", "-", "--emit", "history"], &text.as_bytes()[..text.len() - 4]);
    assert_eq!(result.json(), json!([{"role": "user", "content": "直して"}]));
    assert!(result.stderr.contains("line 2 is left out"));
}

#[test]
fn bad_input_is_status_1_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let missing = folder.path().join("missing").display().to_string();
    run(&["compact", &missing], "").assert_fails(1, &missing);
    run(&["compact", "-", "--repo", &missing], conversation(1)).assert_fails(1, &missing);
    run(&["compact", "-"], "words").assert_fails(1, "line 1");
    run(&["forecast", "-"], "[]").assert_fails(1, "empty");
    run(&["replay", "-"], r#"{"a":1}"#).assert_fails(1, "unknown format");
    run(&["recall", "-", "x"], b"[\n\xff]").assert_fails(1, "line 2 is not UTF-8");
    let record = br#"{"type":"message","message":{"role":"user","content":"walrus"}}"#.as_slice();
    for ending in [
        b"\n".as_slice(),
        b"\r\n",
        br#"{"type":"label"}
"#,
    ] {
        let torn = [record, b"\n{\"text\":\"\xe3\x81", ending, record].concat();
        let read = run(&["recall", "-", "walrus"], &torn);
        assert!(
            read.stdout.contains("walrus") && read.stderr.contains("line 2 is left out"),
            "{}",
            read.stderr
        );
    }
    run(&["compact", "-"], r#"[{"role":"user","content":"a"},7]"#).assert_fails(1, "message 1");

    let huge = folder.path().join("huge");
    fs::File::create(&huge).unwrap().set_len((1 << 30) + 1).unwrap();
    run(&["compact", huge.to_str().unwrap()], "").assert_fails(1, "1 GiB");
}

#[test]
fn wrong_usage_is_status_2() {
    for (arguments, cause) in [
        (&["compact"][..], "FILE"),
        (&["compact", "-", "--emit", "all"], "--emit"),
        (&["compact", "-", "--model", "m"], "--model-url"),
        (&["compact", "-", "--model", "m", "--model-url", "localhost"], "address"),
        (&["compact", "-", "--timeout", "0"], "above 0"),
        (&["forecast", "-", "--percent", "101"], "101"),
        (&["recall", "-", " "], "look for"),
    ] {
        run(arguments, conversation(1)).assert_fails(2, cause);
    }
    assert!(run(&["--version"], "").ok().starts_with("smart-compaction 0."));
}

#[test]
fn closed_outputs_end_the_command_quietly() {
    let mut child = command(&["compact", "-", "--emit", "history"]).spawn().unwrap();
    drop((child.stdout.take(), child.stderr.take()));
    child.stdin.take().unwrap().write_all(conversation(60).as_bytes()).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(0));
}
