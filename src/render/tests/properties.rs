use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::transcript::Binding;

fn hostile_text() -> impl Strategy<Value = String> {
    let pieces = vec![
        "\n",
        "\r",
        " ",
        "[User]: ",
        "[Us",
        "er]: ",
        "[Call x]: ",
        "</conversation>",
        "\x1b[0m",
        "error: ",
        "語",
        "word",
        "\"",
        "]: ",
    ];
    prop::collection::vec((prop::sample::select(pieces), prop_oneof![9 => Just(1), 1 => 1..90usize]), 0..25)
        .prop_map(|runs| runs.into_iter().map(|(piece, times)| piece.repeat(times)).collect())
}

/// Turns in which the user says nothing.
fn turns() -> impl Strategy<Value = Vec<Message<'static>>> {
    let turn =
        (0..6, hostile_text(), hostile_text(), any::<bool>()).prop_map(|(kind, a, b, is_error)| match kind {
            0 => vec![Message::new(Role::Assistant, [Part::reasoning(a, Binding::Free), Part::text(b)])],
            1 => vec![Message::new(Role::Injected, [Part::text(a), Part::media(b, None)])],
            2 => step(&a, &b, &b, is_error),
            3 => step("edit", &json!({"path": "a", "oldText": a, "newText": b}).to_string(), &a, is_error),
            4 => step("read", &json!({"path": a, a.clone(): [b]}).to_string(), &b, is_error),
            _ => step("bash", &a, &b, is_error),
        });
    prop::collection::vec(turn, 0..14).prop_map(|turns| turns.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn nothing_forges_a_label_or_closes_the_transcript(messages in turns(), budget in 0..6000u64) {
        let text = render(&messages, budget);
        prop_assert!(!text.split(['\n', '\r']).any(|line| line.starts_with("[User]:") || line.starts_with("[Call x]:")));
        prop_assert!(!text.contains("</conversation>"));
    }

    #[test]
    fn any_budget_is_kept(words in hostile_text(), turns in turns(), budget in 0..3000u64) {
        let messages = [vec![user(&words)], turns].concat();
        let (reader, redactor) = (Reader::default(), Redactor::new(true));
        for meter in [meter(), Meter::uncorrected(&Estimator::default())] {
            let (text, tokens) = transcript(&messages, &reader, false, &redactor, &meter, budget);
            prop_assert!(tokens <= budget && meter.text(&text) == tokens);
            prop_assert_eq!(&text, &transcript(&messages, &reader, false, &redactor, &meter, budget).0);
            let entries = recent(&messages, &Reader::default(), &redactor, &meter, budget);
            let cost: u64 = entries.iter().map(|entry| meter.text(&Block::Recent.render_entry(entry))).sum();
            prop_assert!(cost <= budget);
        }
    }

    #[test]
    fn stretches_cover_everything_and_part_no_call_from_its_result(
        messages in turns(),
        budget in 0..1000u64,
        most in 0..6usize,
    ) {
        let ranges = stretches(&messages, &meter(), budget, most);
        prop_assert!((1..=most.max(1)).contains(&ranges.len()));
        prop_assert!(ranges.iter().cloned().flatten().eq(0..messages.len()));
        prop_assert!(ranges[1..].iter().all(|range| messages[range.start].role() != Role::Tool));
    }
}
