//! Kilo Code's decisions, under its preset and with the threshold waiting for the user.
//!
//! Ours differ in three ways. A request past the ceiling is due, inside a tool loop or with no percentage set, since the
//! provider would refuse it. JSON keys and escapes have a fixed cost for each message, call and result, since a view has
//! no JSON. And 57% of 200,000 is 114,000, not 113,999.

use smart_compaction::overflow::Mode;
use smart_compaction::transcript::Binding;
use smart_compaction::{Compactor, Config, Message, Part, Role, Usage, View};

/// Kilo asks for at most 32,000 output tokens unless told otherwise.
fn model(window: u64, percent: u32) -> Config {
    Config::default()
        .with_window(window)
        .with_mode(Mode::Percent)
        .with_percent(percent)
        .with_max_output_tokens(32_000)
        .with_wait_for_user(true)
}

fn kilo(config: &Config) -> Compactor {
    let mut config = serde_json::to_value(config).unwrap();
    config["estimator"] = "kilo".into();
    Compactor::from_config(serde_json::from_value(config).unwrap()).unwrap()
}

fn is_due<const N: usize>(config: &Config, messages: [Message<'_>; N]) -> bool {
    kilo(config).forecast(&View::new(messages)).is_due()
}

fn user(chars: usize) -> Message<'static> {
    Message::text(Role::User, "x".repeat(chars))
}

fn result(chars: usize) -> Message<'static> {
    Message::new(Role::Tool, [Part::tool_result("1", "x".repeat(chars), false)])
}

fn reply(prompt_tokens: u64) -> Message<'static> {
    Message::text(Role::Assistant, "Done.").with_usage(Usage::new(prompt_tokens, 0))
}

/// The decision when a user message brings the request to exactly `tokens`.
fn is_due_at(config: &Config, tokens: u64) -> bool {
    let view = View::new([user(1), reply(tokens - 10), user(0)]);
    let forecast = kilo(config).forecast(&view);
    assert_eq!(forecast.expected(), tokens);
    forecast.is_due()
}

#[test]
fn the_usable_input_is_the_window_less_the_output_asked_for() {
    // Kilo ignores a configured reserve where there is no input limit, and we have no such setting.
    for (window, output, usable) in [
        (200_000, 8_000, 192_000),
        (200_000, 64_000, 136_000),
        (262_144, 32_000, 230_144),
        (40_000, 32_000, 8_000),
    ] {
        assert_eq!(
            kilo(&model(window, 100).with_max_output_tokens(output)).forecast(&View::default()).ceiling(),
            usable
        );
    }
}

#[test]
fn after_a_step_only_the_ceiling_counts() {
    let limited = model(400_000, 75).with_input_limit(200_000);
    let cases = [
        (model(200_000, 75), 149_999, false),
        (model(200_000, 75), 167_999, false),
        (model(200_000, 75), 168_000, true),
        (model(200_000, 95), 167_999, false),
        (model(200_000, 95), 168_000, true),
        (limited.clone(), 179_999, false),
        (limited, 180_000, true),
        (model(200_000, 100), 150_000, false),
        (model(200_000, 100), 168_000, true),
        (model(200_000, 75).with_mode(Mode::Off), 150_000, false),
        (model(200_000, 100).with_max_output_tokens(8_000), 180_000, false),
        (model(200_000, 100).with_max_output_tokens(64_000), 136_000, true),
    ];
    for (config, reported, due) in cases {
        assert_eq!(is_due(&config, [user(1), reply(reported)]), due, "{config:?} at {reported}");
    }
}

#[test]
fn a_total_counts_only_where_the_parts_are_missing() {
    let due = |usage| is_due(&model(200_000, 75), [user(1), reply(0).with_usage(usage)]);
    let usage = |prompt, total| {
        Usage::openai_chat(&serde_json::json!({"prompt_tokens": prompt, "total_tokens": total}))
    };
    assert!(!due(usage(80_000, 250_000).unwrap()));
    assert!(due(usage(0, 168_000).unwrap()));
    assert!(due(Usage::new(167_999, 1).with_reasoning(1)));
}

#[test]
fn without_a_report_the_whole_estimate_decides() {
    assert!(is_due(&model(200_000, 75), [user(600_000)]));
    assert!(!is_due(&model(200_000, 75).with_mode(Mode::Off), [user(600_000)]));
    assert!(!is_due(&model(400_000, 75).with_input_limit(200_000), [user(500_000)]));
    assert!(is_due(&model(200_000, 80), [Message::text(Role::User, "界".repeat(576_000))]));
    assert!(is_due(&model(200_000, 80), [user(520_000), reply(0), user(3_000)]));
    let cancelled = reply(0).aborted();
    assert!(is_due(&model(200_000, 80), [user(600_000), reply(9_000), result(300_000), cancelled, user(9)]));
    let tools = View::new([user(5)]).with_tools("x".repeat(20_000));
    assert!(kilo(&model(10_000, 50).with_max_output_tokens(1_000)).forecast(&tools).is_due());
}

#[test]
fn with_a_report_only_the_tail_is_estimated() {
    let (plain, limited) = (model(200_000, 80), model(400_000, 80).with_input_limit(272_000));
    assert!(is_due_at(&model(400_000, 75).with_input_limit(200_000), 180_100));
    assert!(!is_due(&limited, [user(700_000), reply(160_000), user(6_000)]));
    for (config, tokens, due) in [
        (&plain, 5_100, false),
        (&plain, 150_100, false),
        (&plain, 159_999, false),
        (&plain, 160_000, true),
        (&limited, 251_999, false),
        (&limited, 252_000, true),
    ] {
        assert_eq!(is_due_at(config, tokens), due, "{tokens}");
    }
}

#[test]
fn a_system_prompt_larger_than_the_report_replaces_it() {
    let due = |system, reported| {
        let view = View::new([user(1), reply(reported), user(300)]).with_tools("x".repeat(20_000));
        kilo(&model(200_000, 80)).forecast(&view.with_system("x".repeat(system))).is_due()
    };
    assert!(due(600_000, 5_000) && due(476_000, 5_000));
    assert!(!due(0, 5_000));
    assert!(!due(26_000, 150_000), "the two are never added");
}

#[test]
fn encrypted_reasoning_and_images_are_not_text() {
    let encrypted = Message::new(Role::Assistant, [Part::reasoning("", Binding::Next)])
        .with_usage(Usage::new(624_205, 0));
    assert!(is_due(&model(1_050_000, 80), [encrypted.clone(), user(1_000_000)]));
    assert!(!is_due(&model(1_050_000, 80), [encrypted, user(9)]));
    let picture =
        |chars| Message::new(Role::User, [Part::text("x".repeat(chars)), Part::media("image/png", None)]);
    assert!(!is_due(&model(200_000, 75), [picture(19)]));
    assert!(is_due(&model(200_000, 75), [picture(600_000)]));
}

/// Kilo sends both of these requests, which are past the usable input. Our ceiling never waits.
#[test]
fn unlike_kilo_a_request_past_the_ceiling_is_always_due() {
    assert!(is_due(&model(200_000, 75), [user(600_000), result(10)]));
    assert!(is_due(&model(200_000, 100), [user(600_000)]));
    // Under the ceiling we decide both as Kilo does.
    assert!(!is_due(&model(200_000, 75), [user(500_000), result(10)]));
    assert!(!is_due(&model(200_000, 100), [user(500_000)]));
}
