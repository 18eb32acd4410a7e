use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use smart_compaction_overflow::{Estimator, Tokenizer};

#[test]
fn a_model_is_known_by_any_of_its_names() {
    for (name, tokenizer) in [
        ("claude-sonnet-4-20250514", Tokenizer::Claude4),
        ("claude-3-7-sonnet-latest", Tokenizer::Claude4),
        ("us.anthropic.claude-opus-4-20250514-v1:0", Tokenizer::Claude4),
        ("anthropic/Claude-Sonnet-4.6", Tokenizer::Claude4),
        ("claude-opus-4-7[1m]", Tokenizer::Claude5),
        ("claude-sonnet-5", Tokenizer::Claude5),
        ("google/gemini-3-pro-preview", Tokenizer::Gemini),
        ("gpt-5.4", Tokenizer::O200k),
        ("", Tokenizer::O200k),
    ] {
        assert_eq!(Tokenizer::of_model(name), tokenizer, "{name}");
    }
}

#[test]
fn kilos_rule_counts_utf16_units() {
    let tokens =
        ["", "a", "ab", &"界".repeat(400), &"😀".repeat(400)].map(|text| Estimator::kilo().tokens(text));
    assert_eq!(tokens, [0, 0, 2, 130, 260]);
}

#[test]
fn an_image_costs_by_its_dimensions_up_to_the_models_budget() {
    let tokens = |tokenizer, pixels| Estimator::fitted(tokenizer).image(Some(pixels)).expected();
    assert_eq!(tokens(Tokenizer::Claude5, (2_356, 1_530)), 4_675);
    assert_eq!(tokens(Tokenizer::Claude4, (u32::MAX, u32::MAX)), 1_568);
    assert_eq!(tokens(Tokenizer::O200k, (64, 64)), 4);
    assert_eq!(Estimator::default().image(None).at_most(), 5_000);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn lines_cost_about_the_same_together_as_apart(first in "\\PC{0,60}\n", second in "\\PC{0,60}") {
        let at_most = |text: &str| Estimator::default().estimate(text).at_most();
        let (apart, together) = (at_most(&first) + at_most(&second), at_most(&(first + &second)));
        prop_assert!((together..=together + 1).contains(&apart));
    }
}
