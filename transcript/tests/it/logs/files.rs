//! Recognition, and files as people save them.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use smart_compaction_transcript::{Agent, Format, Log, Patch, Role, openai_chat};

use super::{claude_code, codex, gemini_cli, next_request, opencode, pi};

fn samples() -> [(Format, String); 9] {
    let ask = json!({"role": "user", "content": "hi"});
    let result =
        json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "x"}]});
    [
        (Format::Log(Agent::named("pi").unwrap()), pi::sample()),
        (Format::Log(Agent::named("claude-code").unwrap()), claude_code::sample()),
        (Format::Log(Agent::named("codex").unwrap()), codex::sample()),
        (Format::Log(Agent::named("opencode").unwrap()), opencode::sample()),
        (Format::Log(Agent::named("gemini-cli").unwrap()), gemini_cli::sample()),
        (Format::OpenAiChat, format!("{:#}", json!([ask]))),
        (Format::Anthropic, json!({"request": {"body": {"messages": [ask, result]}}}).to_string()),
        (Format::OpenAiResponses, json!({"data": [ask, {"type": "reasoning", "summary": []}]}).to_string()),
        (Format::Gemini, json!({"contents": [{"role": "user", "parts": [{"text": "hi"}]}]}).to_string()),
    ]
}

fn error(text: &str) -> String {
    Log::read(text).unwrap_err().to_string()
}

#[test]
fn every_format_is_recognised_however_it_was_saved() {
    for (format, clean) in samples() {
        for saved in [
            clean.clone(),
            format!("\u{feff}{clean}"),
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            format!("```json\n{clean}\n```\n"),
            clean.replace(":90", ":90.0").replace(": 80", ": \"80\""),
            format!("\n{}\n", clean.replace('\n', "\n \n")),
            format!("Exporting session: ses_1\n[info] done\n{clean}"),
            clean.replace('é', "\\u00e9").replace("\":", "\": "),
        ] {
            let log = Log::read(&saved).unwrap();
            assert_eq!((log.format(), log.warnings()), (format, &[][..]), "{saved}");
            // Codex holds a call's arguments in a string, which the last variant changes.
            let unspaced = |lines: Vec<String>| lines.join("\n").replace(r#""cmd": "#, r#""cmd":"#);
            assert_eq!(unspaced(next_request(&saved)), unspaced(next_request(&clean)));
        }
    }
}

#[test]
fn a_line_that_cannot_be_read_is_named() {
    let clean = pi::sample();
    let (head, tail) = clean.split_once('\n').unwrap();
    for (text, warning) in [
        (format!("{clean}{{\"type\":\"mess"), "line 9 is left out: it is cut off"),
        (format!("banner\n{head}\n\n{{oops}}\n{tail}"), "line 4 is left out: key must be a string"),
        (
            format!("{head}\n{{\"type\":\"message\",\"message\":7}}\n{tail}"),
            "line 2 is left out: invalid type",
        ),
        (format!("xt\":\"the end of a record\"}}}}\n{clean}"), "line 1 is left out"),
    ] {
        assert_eq!(next_request(&text), next_request(&clean));
        let warnings = Log::read(&text).unwrap().warnings().to_vec();
        assert!(matches!(&warnings[..], [only] if only.starts_with(warning)), "{warnings:?}");
    }
}

#[test]
fn a_log_may_be_indented_or_in_a_list() {
    for clean in [pi::sample(), claude_code::sample(), codex::sample()] {
        let records: Vec<Value> = clean.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let indented: String = records.iter().map(|record| format!("{record:#}\n")).collect();
        assert_eq!(next_request(&indented), next_request(&clean));
        assert_eq!(next_request(&format!("{:#}", json!(records))), next_request(&clean));
    }
}

#[test]
fn warnings_are_bounded() {
    let text = pi::sample() + &"{\n".repeat(1000);
    assert_eq!(Log::read(&text).unwrap().warnings()[20..], ["980 more lines are left out"]);
}

#[test]
fn half_a_surrogate_pair_does_not_cost_the_message() {
    let text = r#"{"type":"message","message":{"role":"user","content":"cut \ud83d"}}"#;
    assert!(next_request(text)[0].starts_with("User: cut \u{fffd}"));
}

#[test]
fn a_list_may_have_one_message_a_line() {
    let text = "{\"role\":\"user\",\"content\":\"hi\"}\n{\"role\":\"assistant\",\"content\":\"yes\"}\n{\"ro";
    assert_eq!(next_request(text), ["User: hi", "Assistant: yes"]);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    for empty in ["", " \n", "[]", r#"{"messages":[]}"#, r#"{"type":"session","cwd":"/"}"#] {
        assert_eq!(error(empty), "the history is empty");
    }
    for unknown in ["7", "[1]", r#"{"a":1}"#, r#"[{"a":1}]"#] {
        assert!(error(unknown).starts_with("unknown format"), "{unknown}");
    }
    assert!(error("plain words").starts_with("invalid JSON at line 1"));
    assert!(
        error("banner\n[\n{\"role\":\"user\",\"content\":\"a\"},\n{oops}]")
            .starts_with("invalid JSON at line 4")
    );
    assert!(error(&opencode::sample()[..400]).starts_with("invalid JSON at line"));
    assert!(error(&"[".repeat(100_000)).contains("limit of 128 levels"));
}

#[test]
fn a_history_comes_back_in_its_own_format_or_as_chat_completions() {
    let list = json!([{"role": "user", "parts": [{"text": "old"}]}, {"role": "model", "parts": [{"text": "kept"}], "x": 1}]);
    let text = json!({"history": list}).to_string();
    let log = Log::read(&text).unwrap();
    assert_eq!(json!(log.history()), list);
    let patch = Patch::new(&log.view(), 0..1, vec![(Role::User, "new".into())], Vec::new());
    assert_eq!(
        log.history_after(&patch).unwrap(),
        [json!({"role": "user", "parts": [{"text": "new"}]}), list[1].clone()]
    );

    let text = claude_code::sample();
    let log = Log::read(&text).unwrap();
    let patch = Patch::new(&log.view(), 0..1, vec![(Role::User, "new".into())], Vec::new());
    let history = json!(log.history_after(&patch).unwrap());
    assert_eq!(history[0], json!({"role": "user", "content": "new"}));
    openai_chat::check(&history).unwrap();
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_is_refused_or_gives_rounds_within_the_whole(sample in 0..9usize, from in 0..2000usize, length in 0..300usize) {
        let mut bytes = samples()[sample].1.clone().into_bytes();
        let from = from % bytes.len();
        bytes.drain(from..(from + length).min(bytes.len()));
        let text = String::from_utf8_lossy(&bytes);
        if let Ok(log) = Log::read(&text) {
            let whole = log.whole();
            for round in log.rounds() {
                for (message, &index) in round.view().messages().iter().zip(round.indices()) {
                    prop_assert_eq!(message.role(), whole.messages()[index].role());
                }
            }
        }
    }
}
