use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::transcript::{Message, Part, Role};

fn archive(outputs: &[&str]) -> View<'static> {
    View::new(outputs.iter().flat_map(|output| {
        [
            Message::new(
                Role::Assistant,
                [Part::tool_call("1", "bash", r#"{"command":"make\nmake check"}"#)],
            ),
            Message::new(Role::Tool, [Part::tool_result("1", output.to_string(), false)]),
        ]
    }))
}

#[test]
fn a_rare_word_outranks_a_common_one_and_repeats_are_shown_once() {
    let view = archive(&["Deadlock in pool", "test one", "test two", "test two", "test three"]);
    let found = search(&view, "test deadlock", 1_000);
    assert!(
        found.starts_with("Message 1 (result bash `make ⏎ make check`):\n  Deadlock in pool\n"),
        "{found}"
    );
    assert_eq!(found.matches("test two").count(), 1);
}

#[test]
fn finds_a_line_deep_in_long_output_even_with_little_room() {
    let lines = |range: std::ops::Range<u32>| range.map(|n| format!("unit {n} built\n")).collect::<String>();
    let view = archive(&[&format!("{}linker `cc` not found\n{}", lines(0..900), lines(900..999))]);
    for max_bytes in [80, 2_000] {
        assert!(search(&view, "Linker", max_bytes).contains("linker `cc` not found"));
    }
}

#[test]
fn searches_decoded_arguments_and_unspaced_scripts() {
    let view = archive(&["接続先のデータベースが落ちています"]);
    assert!(search(&view, "make check", 500).contains("):\n  make\n  make check"));
    assert!(search(&view, "データベース接続", 500).contains("落ちています"));
}

#[test]
fn a_secret_is_neither_shown_nor_found() {
    let view = archive(&["DATABASE_URL=postgres://app:s3cr3tPa55@db.internal/app"]);
    let found = search(&view, "DATABASE_URL", 500);
    assert!(found.contains("db.internal") && !found.contains("s3cr3t"), "{found}");
    assert!(search(&view, "s3cr3t", 500).starts_with("No earlier message matches"));
}

#[test]
fn says_what_it_left_out() {
    let outputs: Vec<String> = (0..40).map(|n| format!("warning {n}")).collect();
    let view = archive(&outputs.iter().map(String::as_str).collect::<Vec<_>>());
    assert!(
        search(&view, "warning", 9_000).ends_with("Narrow the query, or open a message by its number.\n")
    );
    assert!(search(&view, "  ", 100).contains("no words"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default()
    })]
    #[test]
    fn stays_within_its_budget(text in "[aİ語é(\\n ]{0,900}", query in "[aİ語é(\\n ]{0,9}", max_bytes in 0..900_usize) {
        prop_assert!(search(&archive(&[&text]), &query, max_bytes).len() <= max_bytes);
        let call = json!({"message": 1, "page": query.len()});
        prop_assert!(answer(&archive(&[&text]), &call, max_bytes).len() <= max_bytes);
    }
}

fn best(outputs: &[&str], query: &str) -> String {
    search(&archive(outputs), query, 2_000).lines().nth(1).unwrap_or_default().trim().to_owned()
}

#[test]
fn a_whole_word_beats_a_prefix() {
    assert_eq!(
        best(&["ZK-5 is open", "ZK-598 is open", "ZK-599 is open", "5 are left in ZK"], "ZK-5"),
        "ZK-5 is open"
    );
    assert_eq!(best(&["the port", "the portal"], "port"), "the port");
    assert_eq!(best(&["at 9f2c41d7be0a", "nothing"], "9f2c41d"), "at 9f2c41d7be0a");
}

#[test]
fn finds_other_forms_of_a_word_and_the_parts_of_names() {
    let texts =
        ["she studies migrations", "fn parseHTTPDate()", "MAX_RETRY_COUNT = 3", "ошибки сборки", "a => b"];
    for (query, index) in [
        ("migrate study", 0),
        ("http date", 1),
        ("parsehttpdate", 1),
        ("maxRetries", 2),
        ("ошибка", 3),
        ("=>", 4),
    ] {
        assert_eq!(best(&texts, query), texts[index], "{query}");
    }
    assert!(search(&archive(&["the export"]), "port", 500).starts_with("No earlier"));
}

#[test]
fn an_edit_says_which_text_is_new() {
    let edit = json!({"file_path": "src/tax.rs", "old_string": "RATE = 19", "new_string": "RATE = 20"});
    let view = View::new([Message::new(Role::Assistant, [Part::tool_call("1", "Edit", edit.to_string())])]);
    let found = search(&view, "rate", 500);
    assert!(found.starts_with("Message 0 (new text from Edit src/tax.rs):\n  RATE = 20\n"), "{found}");
    assert!(found.contains("(old text replaced by Edit src/tax.rs):\n  RATE = 19\n"), "{found}");
}

#[test]
fn its_own_calls_and_results_never_match() {
    for (name, arguments) in [
        ("mcp__plugin_notes__recall", r#"{"query": "walrus"}"#),
        ("exec", r#"text(await tools.mcp__smart_compaction__recall({query: "walrus"}))"#),
    ] {
        let view = View::new([
            Message::new(Role::Assistant, [Part::tool_call("1", name, arguments)]),
            Message::new(Role::Tool, [Part::tool_result("1", "No walrus was found.", false)]),
        ])
        .with_agent(crate::Agent::named("codex").unwrap());
        assert!(search(&view, "walrus", 500).starts_with("No earlier"), "{name}");
    }
}

#[test]
fn opens_a_message_whole_in_pages_between_its_neighbours() {
    let long: String = (0..300).map(|line| format!("line {line} of the report\n")).collect();
    let view = archive(&[&long, "later"]).with_numbers(40..);
    let page = |page: usize| answer(&view, &json!({"message": "41", "page": page}), 2_000);
    let pages: Vec<String> = (1..).map(page).take_while(|page| !page.contains("ends on page")).collect();
    assert!(
        pages[0].starts_with("Message 40 (call") && pages[0].ends_with("page 2 of message 41 to read on.\n")
    );
    assert!(pages[pages.len() - 1].contains("Message 42 (call"));
    assert!(long.lines().all(|line| pages.concat().matches(&format!("  {line}\n")).count() == 1));
    assert_eq!(answer(&view, &json!({"message": 7}), 99), "There is no message 7. The last is 43.\n");
    assert!(answer(&view, &json!({"query": "later", "message": 0}), 500).starts_with("Message 43"));
    assert!(answer(&view, &json!([1]), 500).starts_with("Give `query`"));
}

#[test]
fn a_speakers_name_is_found_and_shown() {
    let said = |name, text| Message::text(Role::User, text).with_speaker(name);
    let view = View::new([said("Ana", "I fly on Monday."), said("Ben", "I fly on Friday.")]);
    assert!(
        search(&view, "When does Ana fly?", 500).starts_with("Message 0 (user):\n  Ana: I fly on Monday.")
    );
}

fn step(name: &'static str, arguments: Value, output: String, failed: bool) -> [Message<'static>; 2] {
    [
        Message::new(Role::Assistant, [Part::tool_call("1", name, arguments.to_string())]),
        Message::new(Role::Tool, [Part::tool_result("1", output, failed)]),
    ]
}

#[test]
fn the_words_of_a_call_find_the_end_of_its_run_and_the_remark_on_it() {
    let output = (0..200).map(|n| format!("case {n} ok\n")).collect::<String>() + "3 skipped";
    let run = step("bash", json!({"command": "make integration"}), output, false);
    let view = View::new(run.into_iter().chain([Message::text(Role::Assistant, "Those need a licence.")]));
    let found = search(&view, "integration", 2_000);
    assert!(found.contains("  3 skipped\n") && found.contains("Those need a licence."), "{found}");
}

#[test]
fn the_name_of_a_file_counts_for_what_was_read_from_it() {
    let read = |path: &str, value| {
        let filler: String = (0..200).map(|n| format!("{path:.1}{n} = 0\n")).collect();
        step("read", json!({"path": path}), format!("{filler}timeout = {value}\n{filler}"), false)
    };
    let view = View::new([read("gateway.toml", 30), read("worker.toml", 90)].concat());
    let found = search(&view, "gateway timeout", 4_000);
    assert!(found.split("Message").nth(1).is_some_and(|first| first.contains("timeout = 30")), "{found}");
}

#[test]
fn a_correction_outranks_what_it_corrects_unless_it_was_rewound() {
    let said = |text| Message::text(Role::User, text);
    let (first, second) =
        (said("The staging port is 6543."), said("Sorry, the staging port has moved to 7001."));
    let best = |second| search(&View::new([first.clone(), second]), "staging port", 500);
    assert!(best(second.clone()).starts_with("Message 1 (user)"));
    assert!(best(second.rewound()).starts_with("Message 0 (user)"));
}

#[test]
fn only_what_the_user_said_is_shown_as_theirs() {
    let asked = json!({"questions": [{"question": "Which region?"}]});
    let answered = r#"User has answered your questions: "Which region?"="Frankfurt". You can now continue"#;
    let typed =
        Message::text(Role::User, "<system-reminder>The region list is stale.</system-reminder>Deploy.");
    let view = View::new([typed].into_iter().chain(step("AskUserQuestion", asked, answered.into(), false)))
        .with_agent(crate::Agent::named("claude-code").unwrap());
    let found = search(&view, "region", 2_000);
    assert!(found.starts_with("Message 2 (user):\n  (asked: Which region?)\n  Frankfurt\n"), "{found}");
    assert!(found.contains("Message 0 (context)") && !found.contains("Message 0 (user)"), "{found}");
}

#[test]
fn a_session_knows_its_hosts_own_texts() {
    let config = crate::Config::default().with_injected_prefixes(vec!["[scheduler]".into()]);
    let compactor = crate::Compactor::from_config(config).unwrap();
    let (mut session, view) =
        (crate::Session::new(), View::new([Message::text(Role::User, "[scheduler] Tick.")]));
    let _ = session.prepare(&compactor, &view, |task| task.finish()).unwrap();
    assert_eq!(
        session.recall(&view, &json!({"query": "tick"})),
        "Message 0 (context):\n  [scheduler] Tick.\n"
    );
}

#[test]
fn arguments_are_found_behind_json_escapes() {
    let call = Part::tool_call("1", "note", r#"{"text": "one\n\u4f1a\u8b70"}"#);
    assert!(search(&View::new([Message::new(Role::Assistant, [call])]), "会議", 500).contains("\n  会議\n"));
}

#[test]
fn a_question_finds_the_answer_of_another_user() {
    let said = |name, text| Message::text(Role::User, text).with_speaker(name);
    let view = View::new([said("Ana", "Which hotel is booked?"), said("Ben", "The Astoria.")]);
    assert!(search(&view, "hotel", 500).ends_with("Message 1 (user):\n  Ben: The Astoria.\n"));
}
