//! Ways in which other products send a request that is too long, or compact in a loop.

use std::iter::repeat_n;

use serde_json::{Value, json};
use smart_compaction::transcript::openai_chat;
use smart_compaction::{Compactor, Config, Error, Limits, Method, Request, UsageLog};

use crate::promises::count;
use crate::promises::format::Format;
use crate::promises::history::{Ending, History, Text, Turn};
use crate::promises::model::Answer;

fn compactor(window: u64) -> Compactor {
    Compactor::new(Limits::window(window)).with_counter(count)
}

/// A Chat Completions body of about this many tokens, nearly all tool output.
fn tool_loop(tokens: usize) -> Value {
    History::of(Format::Chat, repeat_n(Turn::step(false, &[6_000], Ending::Results), tokens / 2_000)).body
}

fn size(request: &Request) -> u64 {
    count(request.system()) + count(request.prompt()) + request.max_output_tokens()
}

/// Compacts `body` with a summariser that has this window.
fn compact(compactor: &Compactor, window: u64, body: &mut Value) -> smart_compaction::Compaction {
    let view = Format::Chat.view(body);
    let ask = |request: Request| {
        assert!(size(&request) <= window);
        Answer::Good.to(&request)
    };
    let compaction = compactor.job(&view).unwrap().run(ask).unwrap();
    openai_chat::apply(body, &compaction).unwrap();
    openai_chat::check(body).unwrap();
    assert!(!compactor.forecast(&Format::Chat.view(body)).is_due());
    compaction
}

#[test]
fn one_result_larger_than_the_window_leaves_room_for_both_requests() {
    let turns = [6_000, 6_000, 900_000].map(|bytes| Turn::step(false, &[bytes], Ending::Results));
    let mut body = History::of(Format::Chat, turns).body;
    let compaction = compact(&compactor(200_000), 200_000, &mut body);
    assert_eq!(compaction.report().shortened_parts(), 1);
    assert!(count(&body.to_string()) < 100_000);
}

#[test]
fn a_paste_larger_than_the_window_keeps_the_request_at_its_head() {
    let paste = Turn::User { paste: Text { kind: 1, bytes: 200_000 }, has_image: false };
    let mut history = History::of(Format::Chat, [paste]);
    assert_eq!(compact(&compactor(16_000), 16_000, &mut history.body).report().shortened_parts(), 1);
    assert!(
        history.body["messages"]
            .as_array()
            .unwrap()
            .last()
            .unwrap()
            .to_string()
            .contains(&history.facts[0].text)
    );
}

#[test]
fn a_summary_request_refused_as_too_long_is_retried_smaller_and_then_given_up() {
    let (body, compactor) = (tool_loop(120_000), compactor(121_600));
    let view = Format::Chat.view(&body);
    let mut sizes = Vec::new();
    let ask = |request: Request| {
        sizes.push(size(&request));
        Answer::TooLong.to(&request)
    };
    let compaction = compactor.job(&view).unwrap().run(ask).unwrap();
    assert!(
        (3..=5).contains(&sizes.len()) && sizes.is_sorted_by(|earlier, later| later < earlier),
        "{sizes:?}"
    );
    assert_eq!(compaction.report().method(), Method::Extract);
}

#[test]
fn a_switch_to_a_smaller_model_drops_the_old_report_and_compacts_within_the_new_window() {
    let mut body = tool_loop(200_000);
    let mut usage = UsageLog::default();
    openai_chat::record(
        &mut usage,
        &body,
        &json!({"usage": {"prompt_tokens": 190_000, "completion_tokens": 5}}),
    )
    .unwrap();
    Format::Chat.list_mut(&mut body).extend(Format::Chat.reply(None, "Done.", &[]));
    assert!(!compactor(273_000).forecast(&Format::Chat.view(&body).with_usage(&usage)).is_due());

    body["model"] = "small".into();
    let small = compactor(125_000);
    let forecast = small.forecast(&Format::Chat.view(&body).with_usage(&usage));
    assert!(forecast.is_due() && forecast.at_most() >= 200_000, "{forecast:?}");
    assert_eq!(compact(&small, 125_000, &mut body).report().method(), Method::Model);
}

#[test]
fn an_agent_that_has_finished_is_not_told_to_resume() {
    let mut working = tool_loop(20_000);
    let mut finished = working.clone();
    Format::Chat.list_mut(&mut finished).extend(Format::Chat.reply(None, "All done.", &[]));
    assert!(compact(&compactor(16_000), 16_000, &mut working).report().should_resume());
    assert!(!compact(&compactor(16_000), 16_000, &mut finished).report().should_resume());
}

#[test]
fn a_system_prompt_and_tools_over_the_threshold_are_refused_before_any_call() {
    let mut body = tool_loop(8_000);
    body["tools"] = json!([{"description": Text { kind: 0, bytes: 48_000 }.render()}]);
    let (view, compactor) = (Format::Chat.view(&body), compactor(16_000));
    assert!(matches!(compactor.job(&view), Err(Error::NoRoom { .. })));
}

#[test]
fn an_overlong_summary_still_lands_well_below_the_trigger() {
    let (body, compactor) = (tool_loop(62_000), compactor(64_000));
    let view = Format::Chat.view(&body);
    let compaction = compactor.job(&view).unwrap().run(|request| Answer::Overlong.to(&request)).unwrap();
    let after = compactor.forecast(&view.clone().project(&compaction).unwrap());
    assert!(after.at_most() < after.threshold() * 2 / 5, "{after:?}");
}

#[test]
fn a_compaction_that_saves_little_says_so_and_is_not_repeated() {
    let mut body = tool_loop(4_000);
    body["tools"] = json!([{"description": Text { kind: 0, bytes: 450_000 }.render()}]);
    let config = Config::default().with_window(200_000);
    let compactor = Compactor::from_config(config).unwrap().with_counter(count);
    let report = compact(&compactor, 200_000, &mut body).report().clone();
    assert!(report.tokens_after() > report.tokens_before() / 20 * 19);
    assert!(matches!(compactor.job(&Format::Chat.view(&body)), Err(Error::NothingToCompact)));
}

#[test]
fn the_default_target_grows_for_what_must_stay_and_a_set_one_does_not() {
    let text = "Refunds need a second approval. ".repeat(700);
    let mut running = tool_loop(12_000);
    let call = json!({"id": "last", "type": "function", "function": {"name": "write", "arguments": json!({"text": text}).to_string()}});
    running["messages"].as_array_mut().unwrap().push(json!({"role": "assistant", "tool_calls": [call]}));
    let mut pinned = tool_loop(12_000);
    pinned["messages"][1]["content"] = text.as_str().into();
    let mut pinned = Format::Chat.view(&pinned);
    pinned.pin(1);

    let set = Config::default().with_window(16_000).with_target_tokens(4_000);
    let set = Compactor::from_config(set).unwrap().with_counter(count);
    for view in [Format::Chat.view(&running), pinned] {
        assert!(matches!(set.job(&view), Err(Error::NoRoom { .. })));
        let compaction = compactor(16_000).job(&view).unwrap().finish().unwrap();
        assert!(compaction.report().target_tokens() > count(&text) + 2_000);
        assert!(!compactor(16_000).forecast(&view.project(&compaction).unwrap()).is_due());
    }
}
