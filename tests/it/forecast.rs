//! When compaction is due, and which reports are believed.

use serde_json::json;
use smart_compaction::overflow::{Basis, ErrorKind, Limit};
use smart_compaction::transcript::Binding;
use smart_compaction::{
    Compactor, Forecast, JobOptions, Limits, Message, ModelError, Part, Role, Usage, View,
};

fn prose(sentences: usize) -> String {
    "The parser reads each line and keeps the fields that it knows. ".repeat(sentences)
}

fn user(text: &str) -> Message<'static> {
    Message::text(Role::User, text.to_owned())
}

fn reply(prompt_tokens: u64) -> Message<'static> {
    Message::text(Role::Assistant, "Done.").with_usage(Usage::new(prompt_tokens, 2))
}

fn forecast<const N: usize>(messages: [Message<'_>; N]) -> Forecast {
    Compactor::new(Limits::window(200_000)).forecast(&View::new(messages))
}

/// Twenty turns with a provider that counts `cost(turn)` tokens for each user message, on top of `hidden`.
fn session(hidden: u64, cost: impl Fn(usize) -> u64) -> Vec<Message<'static>> {
    let mut prompt = hidden;
    let turn = |turn| {
        prompt += cost(turn) + 2;
        [user(&prose(100)), reply(prompt).with_model("small-1")]
    };
    (0..20).flat_map(turn).collect()
}

/// What a forecast adds for one more message of a session.
fn growth(mut messages: Vec<Message<'static>>) -> u64 {
    let reported = messages.last().and_then(Message::usage).unwrap().prompt_tokens();
    messages.push(user(&prose(100)));
    Compactor::new(Limits::window(200_000)).forecast(&View::new(messages)).expected() - reported
}

#[test]
fn the_estimate_corrects_itself_and_ignores_padded_steps() {
    assert!(growth(session(0, |_| 2_600)).abs_diff(2_600) < 20);
    assert!(growth(session(0, |turn| if turn % 4 == 3 { 3_400 } else { 2_000 })).abs_diff(2_000) < 20);
}

#[test]
fn another_model_drops_the_report_and_the_correction() {
    let compactor = Compactor::new(Limits::window(200_000));
    let view = View::new(session(0, |_| 2_600));
    let dated = compactor.forecast(&view.clone().with_model("vendor/small-1-20260101"));
    assert_eq!(dated.basis(), Basis::Reported);
    let other = compactor.forecast(&view.with_model("small-2"));
    assert_eq!(other.basis(), Basis::OtherModel);
    assert!(other.expected() < dated.expected() * 2 / 3);
}

#[test]
fn a_zero_or_aborted_report_is_passed_over() {
    for (unusable, why) in [(reply(0), Basis::NoReport), (reply(190_000).aborted(), Basis::Aborted)] {
        assert_eq!(forecast([user("a"), unusable.clone(), user("b")]).basis(), why);
        let earlier = forecast([user("a"), reply(90_000), user("b"), unusable, user("c")]);
        assert!((90_000..90_100).contains(&earlier.expected()));
    }
}

#[test]
fn an_output_count_far_below_the_reply_is_replaced() {
    let long = Message::text(Role::Assistant, prose(200)).with_usage(Usage::new(10_000, 1));
    assert!(forecast([user("a"), long, user("b")]).expected() > 12_000);
}

#[test]
fn a_compacted_history_keeps_what_was_learnt_and_not_the_old_report() {
    let compactor = Compactor::new(Limits::window(70_000));
    let view = View::new(session(15_000, |_| 2_600));
    assert!(compactor.forecast(&view).is_due());
    let compaction = compactor.job(&view).unwrap().finish().unwrap();
    let after = view.project(&compaction).unwrap();
    let texts = after.messages().iter().flat_map(Message::texts);
    let plain =
        compactor.forecast(&View::new([user(&texts.collect::<Vec<_>>().join("\n").replacen('<', "", 1))]));
    let forecast = compactor.forecast(&after);
    assert_eq!((forecast.basis(), forecast.is_due()), (Basis::Compacted, false));
    assert!(forecast.expected() > 14_000 + plain.expected() * 3 / 2, "{forecast:?}");
}

#[test]
fn hidden_overhead_never_leaves_a_compaction_without_room() {
    let compactor = Compactor::new(Limits::window(16_000));
    let view = View::new(session(30_000, |_| 1_300));
    let compaction = compactor.job(&view).unwrap().finish().unwrap();
    assert!(!compactor.forecast(&view.project(&compaction).unwrap()).is_due());
}

fn thinking(prompt_tokens: u64, reasoning: Option<Binding>) -> Message<'static> {
    let parts = reasoning.map(|binding| Part::reasoning("", binding)).into_iter();
    Message::new(Role::Assistant, parts.chain([Part::tool_call("1", "ls", "{}")]))
        .with_usage(Usage::new(prompt_tokens, 5_020).with_reasoning(5_000))
}

fn result() -> Message<'static> {
    Message::new(Role::Tool, [Part::tool_result("1", "src", false)])
}

#[test]
fn reasoning_counts_for_as_long_as_the_provider_keeps_it() {
    let thousands = |forecast: Forecast| forecast.expected() / 1_000;
    let step = |prompt| thinking(prompt, Some(Binding::Next)).with_model("gpt-5.4");
    assert_eq!(thousands(forecast([user("a"), step(10_000), result(), step(15_030), result()])), 20);
    assert_eq!(
        thousands(forecast([user("a"), step(10_000), result(), step(15_030), result(), user("b")])),
        10
    );
    let signed = thinking(10_000, Some(Binding::Prefix)).with_model("claude-opus-4-6");
    assert_eq!(thousands(forecast([user("a"), signed, result(), user("b")])), 15);
    assert_eq!(thousands(forecast([user("a"), thinking(10_000, None), result()])), 10);
    // Here the reports show that reasoning is carried, though the messages hold none.
    assert_eq!(
        thousands(forecast([user("a"), thinking(10_000, None), result(), thinking(15_030, None), result()])),
        20
    );
}

#[test]
fn a_hosts_counter_is_taken_at_its_word() {
    let compactor = Compactor::new(Limits::window(200_000)).with_counter(|text| text.len() as u64);
    let forecast = compactor.forecast(&View::new([user("a"), reply(50_000), user(&"b".repeat(1_000))]));
    assert_eq!((forecast.expected(), forecast.at_most()), (51_006, 51_006));
}

#[test]
fn absurd_reports_saturate() {
    let huge = || reply(0).with_usage(Usage::new(u64::MAX, u64::MAX).with_reasoning(9_000));
    assert!(
        forecast([user("a"), huge(), user(&prose(50)), reply(1), user("b"), huge(), user("c")]).at_most()
            > 200_000
    );
}

#[test]
fn an_unexplained_refusal_near_the_limit_leads_to_a_compaction() {
    let compactor = Compactor::new(Limits::window(1_000_000).with_hard_limit_tokens(1_000_000));
    let view = View::new(session(914_000, |_| 1_300));
    assert!(!compactor.forecast(&view).is_due());
    let error = ModelError::new(Some(400), "bad request");
    assert_eq!(error.kind(), ErrorKind::PossibleOverflow);
    assert!(compactor.job_with(&view, JobOptions::new().after_error(&error)).unwrap().finish().is_ok());
}

#[test]
fn a_limit_named_in_an_error_holds_until_the_model_changes() {
    let compactor = Compactor::new(Limits::window(200_000));
    let view = View::new(session(0, |_| 1_300));
    let error = ModelError::new(Some(400), "prompt is too long: 26000 tokens > 24000 maximum");
    let compaction =
        compactor.job_with(&view, JobOptions::new().after_error(&error)).unwrap().finish().unwrap();
    let after = view.project(&compaction).unwrap();
    assert_eq!(compactor.forecast(&after).ceiling(), 21_000);
    assert_eq!(compactor.forecast(&after.with_model("large-1")).ceiling(), 192_000);
}

#[test]
fn a_daily_quota_starts_no_compaction() {
    let error = ModelError::from("Too many tokens per day, please wait before trying again.");
    assert_eq!(error.kind(), ErrorKind::Quota);
    let (compactor, view) = (Compactor::new(Limits::window(200_000)), View::new(session(0, |_| 1_300)));
    assert!(compactor.job_with(&view, JobOptions::new().after_error(&error)).is_err());
}

#[test]
fn a_prompt_that_the_server_cut_is_no_baseline() {
    let cut = forecast([user(&prose(3_800)), reply(16_386), user("Go on.")]);
    assert_eq!(cut.basis(), Basis::Truncated);
    assert!(cut.expected() > 40_000);
    let many = (0..1_000).map(|_| user(&prose(4))).chain([reply(16_386)]);
    assert_eq!(Compactor::new(Limits::window(32_768)).forecast(&View::new(many)).basis(), Basis::Truncated);
    assert_eq!(forecast([user(&prose(3_800)), reply(45_000), user("Go on.")]).basis(), Basis::Reported);
}

#[test]
fn the_percentage_is_of_the_window_and_the_input_limit_is_a_ceiling() {
    let limits =
        Limits::window(400_000).with_input_limit(272_000).with_percent(80).with_max_output_tokens(32_000);
    let at = |tokens| Compactor::new(limits).forecast(&View::new([user("a"), reply(tokens), user("b")]));
    assert!(!at(160_000).is_due() && !at(240_000).is_due());
    assert_eq!((at(252_000).is_due(), at(252_000).limited_by()), (true, Limit::Input));
}

#[test]
fn cached_tokens_count_once() {
    let inside = json!({"input_tokens": 184_704, "input_tokens_details": {"cached_tokens": 183_936}, "output_tokens": 49});
    let outside = json!({"input_tokens": 768, "cache_read_input_tokens": 183_936, "output_tokens": 49});
    for usage in [Usage::openai_responses(&inside), Usage::anthropic(&outside)] {
        assert_eq!(forecast([user("a"), reply(0).with_usage(usage.unwrap())]).expected(), 184_753);
    }
}

#[test]
fn the_reserve_is_what_the_request_asks_for() {
    let limits = Limits::window(1_000_000)
        .with_percent(90)
        .with_hard_limit_tokens(1_000_000)
        .with_max_output_tokens(384_000);
    let view = View::new([user("a"), reply(700_000), user("b")]).with_max_output_tokens(32_000);
    let forecast = Compactor::new(limits).forecast(&view);
    assert_eq!(
        (forecast.is_due(), forecast.ceiling(), forecast.limited_by()),
        (false, 968_000, Limit::Percent)
    );
}

#[test]
fn an_image_costs_the_same_at_any_size_in_bytes() {
    let tokens = |base64_bytes| {
        // The start of a PNG of 1,024 by 768 pixels.
        let url = format!(
            "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAABAAAAAMACAIAAAAA{}",
            "A".repeat(base64_bytes)
        );
        let body = json!([{"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]}]);
        let view = smart_compaction::transcript::openai_chat::view(&body).unwrap();
        Compactor::new(Limits::window(200_000)).forecast(&view).expected()
    };
    assert_eq!(tokens(100_000), tokens(3_000_000));
    assert!((700..1_200).contains(&tokens(100_000)));
}

#[test]
fn the_upper_estimate_bounds_a_real_tokenizer() {
    let hex: String =
        (1..400_u64).map(|n| format!("{:016x}", n.wrapping_mul(0x9E37_79B9_7F4A_7C15))).collect();
    let alphabet = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let base64: String = (1..4_000_u64)
        .map(|n| char::from(alphabet[(n.pow(3).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 58) as usize]))
        .collect();
    let ordinary = [include_str!("kilo.rs"), include_str!("../../LICENSE-MIT")];
    let others = [
        "Сборка снова упала: проверь журнал, исправь ошибку и не меняй открытый интерфейс.",
        "فشل البناء مرة أخرى، راجع السجل وأصلح الخطأ ولا تغير الواجهة العامة.",
        "빌드가 또 실패했습니다. 로그를 확인하고 오류를 고치되 공개 인터페이스는 바꾸지 마세요.",
        "बिल्ड फिर से विफल हो गया, लॉग देखकर गलती ठीक करें और बाकी कुछ न बदलें।",
        "构建又失败了，请查看日志并修复错误，不要修改公开接口。",
        "ビルドがまた失敗しました。ログを確認して、公開インターフェースは変えずに直してください。",
        "Kompilacja znowu się nie powiodła, sprawdź dziennik i popraw błąd bez zmiany interfejsu.",
        "🎉🚀🔥🐛🧪📦🙂",
        &hex,
        &base64,
    ];
    let tokenizer = tiktoken_rs::o200k_base().unwrap();
    for (text, most_percent) in
        ordinary.map(|text| (text, 130)).into_iter().chain(others.map(|text| (text, 190)))
    {
        let at_most = smart_compaction::overflow::Estimator::default().estimate(text).at_most();
        let percent = at_most * 100 / tokenizer.encode_ordinary(text).len() as u64;
        assert!((100..=most_percent).contains(&percent), "{percent}% of {text:.40}");
    }
}
