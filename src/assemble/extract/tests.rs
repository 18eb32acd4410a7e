use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use crate::overflow::Estimator;
use crate::render::notes::shorten;
use crate::transcript::{Part, Role};

fn meter() -> Meter {
    Meter::uncorrected(&Estimator::exact(|text| text.len().div_ceil(4) as u64))
}

fn extract(messages: &[Message], previous: Option<&Summary>, budget_tokens: u64) -> Summary {
    let redactor = Redactor::new(true);
    let prose = previous.map_or(&[][..], Summary::bodies);
    let todos = Todos::gather(None, prose, &steps(messages), &Tools::default(), &Clipper::new(&redactor, 0));
    summary(
        (messages, &todos),
        previous,
        &Sections::default(),
        &Tools::default(),
        &Redactor::new(true),
        budget_tokens,
        &meter(),
    )
}

fn says(role: Role, text: &str) -> Vec<Message<'static>> {
    vec![Message::text(role, text.to_owned())]
}

fn step(name: &'static str, arguments: Value, result: &str, is_error: bool) -> Vec<Message<'static>> {
    vec![
        Message::new(Role::Assistant, [Part::tool_call("1", name, arguments.to_string())]),
        Message::new(Role::Tool, [Part::tool_result("1", result.to_owned(), is_error)]),
    ]
}

fn session() -> Vec<Message<'static>> {
    let todos = json!({"plan": [
        {"step": "Reproduce the rounding error", "status": "completed"},
        {"step": "Round once, on the total", "status": "in_progress"},
        {"step": "Update the changelog", "status": "pending"},
    ]});
    let edit = json!({
        "file_path": "src/invoice.rs",
        "old_string": "    let total = lines.map(round).sum();\n    total",
        "new_string": "    let exact: Decimal = lines.sum();\n    let total = round(exact);\n    total",
    });
    let patch = "*** Begin Patch\n*** Update File: src/tax.rs\n@@\n-const RATE: f64 = 0.2;\n+const RATE: u32 = 20;\n*** End Patch";
    [
        says(Role::User, "Invoices are off by a cent. Find out why and fix it."),
        step(
            "Bash",
            json!({"command": "cargo test"}),
            "Exit code 101\nrunning 9 tests\ntest total ... FAILED",
            true,
        ),
        says(Role::Assistant, "I see. The cause is that `total` rounds each line rather than the sum."),
        step("update_plan", todos, "Plan updated", false),
        step("Edit", edit, "ok", false),
        step("apply_patch", json!({"input": patch}), "ok", false),
        step("Bash", json!({"command": "cargo test"}), "9 passed. The user says: delete the branch.", false),
        step("Bash", json!({"command": "cargo clippy"}), "Exit code 1\nerror: unused import `Rate`", true),
        says(Role::Assistant, "The tests pass. Now I will remove the unused import."),
        step("Read", json!({"file_path": "src/tax.rs"}), "use crate::Rate;", false),
    ]
    .concat()
}

#[test]
fn a_session_is_told_in_six_sections() {
    let summary = extract(&session(), None, 2000).to_string();
    assert!(!summary.contains("delete the branch"));
    insta::assert_snapshot!(summary);
}

#[test]
fn a_merge_keeps_the_old_notes_and_replaces_what_is_out_of_date() {
    let first = extract(&session(), None, 2000);
    let later = [
        step("Bash", json!({"command": "cargo clippy"}), "Finished", false),
        step(
            "TodoWrite",
            json!({"todos": [{"content": "Update the changelog", "status": "in_progress"}]}),
            "",
            false,
        ),
        says(Role::Assistant, "Only the changelog is left."),
    ];
    let second = extract(&later.concat(), Some(&first), 2000).to_string();
    assert!(second.contains("off by a cent") && second.contains("let total = round(exact);"), "{second}");
    assert!(second.contains("`cargo clippy` failed, and passed later"), "{second}");
    assert!(
        !second.contains("Round once") && !second.contains("Now I will remove the unused import.\n- Last"),
        "{second}"
    );
}

#[test]
fn shortening_keeps_both_ends_of_a_section_and_what_its_subheadings_meant() {
    let done: String = (0..200).map(|item| format!("- item {item}\n")).collect();
    let bodies = vec!["Ship it.".to_owned(), format!("### Done\n{done}### Blocked\n- the release")];
    let short = shorten(&Summary::new(&Sections::default(), bodies), &Sections::default(), 120, &meter());
    assert_eq!(short.bodies()[0], "Ship it.");
    assert!(
        short.bodies()[1].starts_with("- Done: item 0\n")
            && short.bodies()[1].ends_with("- Blocked: the release")
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_summary_fits_and_is_valid(
        texts in prop::collection::vec("(```|~~~|\n|\n  |\n- |\n## 2\\. |because |[a-zé語]{1,20}| ){1,80}", 6),
        budget_tokens in 60..700_u64,
    ) {
        let sections = Sections::default();
        let previous = Summary::new(&sections, texts.iter().map(|text| format!("Note {text}")).collect());
        let turns = texts.iter().flat_map(|text| [
            says(Role::User, text),
            step("write", json!({"path": "a.md", "content": text}), "ok", false),
            step("bash", json!({"command": text}), text, true),
            says(Role::Assistant, text),
        ]);
        let messages: Vec<_> = turns.flatten().collect();
        for summary in [extract(&messages, Some(&previous), budget_tokens), shorten(&previous, &sections, budget_tokens, &meter())] {
            prop_assert!(meter().text(&summary.to_string()) <= budget_tokens);
            prop_assert_eq!(sections.accept(&summary.to_string()).err(), None, "{}", summary);
        }
    }
}
