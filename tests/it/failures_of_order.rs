//! Ways in which other products leave a history that the provider refuses.

use std::iter::repeat_n;

use serde_json::Value;
use smart_compaction::{Compaction, Compactor, Config, RecentTurns, Request};

use crate::promises::format::Format;
use crate::promises::history::{Ending, History, Turn};
use crate::promises::model::summary;
use crate::promises::{assert_valid, count};

fn compact(
    history: &History,
    keep_tokens: u64,
    shape: RecentTurns,
    ask: impl Fn(&Request) -> String,
) -> Compaction {
    let config = Config::default().with_window(32_000).with_keep_tokens(keep_tokens).with_recent_turns(shape);
    let compactor = Compactor::from_config(config).unwrap().with_counter(count);
    let view = history.format.view(&history.body);
    compactor.job(&view).unwrap().run(|request| Ok(ask(&request))).unwrap()
}

fn forgetful(_: &Request) -> String {
    summary("Work goes on.")
}

/// Cuts `history` at every place that a keep budget can choose.
fn at_every_cut(history: &History, check: impl Fn(&Value)) {
    for keep_tokens in (0..600).step_by(30) {
        let compaction = compact(history, keep_tokens, RecentTurns::Messages, forgetful);
        let after = history.format.project(&history.body, &compaction).unwrap();
        assert_valid(history.format, &history.body, &after, true);
        check(&after);
    }
}

fn thinking_loop(format: Format) -> History {
    History::of(format, repeat_n(Turn::step(true, &[200, 200], Ending::Results), 12))
}

#[test]
fn no_keep_budget_parts_parallel_calls_from_results_mixed_with_text() {
    for format in Format::ALL {
        let endings = [Ending::Results, Ending::ResultsAndText].repeat(5);
        let history =
            History::of(format, endings.into_iter().map(|ending| Turn::step(false, &[50, 0, 90], ending)));
        at_every_cut(&history, |after| format.check(after).unwrap());
    }
}

#[test]
fn strict_alternation_holds_at_every_cut_and_when_the_user_speaks_next() {
    let exchange = [Turn::USER, Turn::step(false, &[100], Ending::Results), Turn::answer(false, 100)];
    let history = History::of(Format::Chat, repeat_n(exchange, 6).flatten());
    at_every_cut(&history, |after| {
        let mut next = after.clone();
        next["model"] = "devstral".into();
        Format::Chat.list_mut(&mut next).push(Format::Chat.user("And now?", false));
        Format::Chat.check(&next).unwrap();
    });
}

#[test]
fn the_summary_request_is_plain_text_that_needs_no_tool_definitions() {
    let compaction = compact(&thinking_loop(Format::Anthropic), 100, RecentTurns::Auto, |request| {
        assert!(!request.follows_history() && request.prompt().contains("[Call read_file]"));
        forgetful(request)
    });
    assert_eq!(compaction.report().attempts().len(), 1);
}

#[test]
fn bound_thinking_goes_once_and_later_thinking_stays() {
    for shape in [RecentTurns::Auto, RecentTurns::Messages] {
        let mut history = thinking_loop(Format::Anthropic);
        let compaction = compact(&history, 600, shape, forgetful);
        history.signature = "LATER".to_owned();
        history.add(&Turn::answer(true, 10));
        let sent = Format::Anthropic.project(&history.body, &compaction).unwrap().to_string();
        assert!(!sent.contains("SIGNED") && sent.contains("LATER"));
    }
}

#[test]
fn thinking_is_never_rewritten_and_signatures_never_reach_the_summariser() {
    for format in Format::ALL {
        let history = thinking_loop(format);
        let compaction = compact(&history, 600, RecentTurns::Auto, |request| {
            assert!(!request.prompt().contains("SIGNED"));
            forgetful(request)
        });
        assert!(!compaction.checkpoint().contains("SIGNED"));
        let after = format.project(&history.body, &compaction).unwrap();
        let kept = compaction.report().kept_messages();
        assert!(
            format.list(&history.body).ends_with(&format.list(&after)[format.list(&after).len() - kept..])
        );
    }
}

#[test]
fn a_reasoning_item_and_the_item_after_it_stay_or_go_together() {
    let exchange = [Turn::step(true, &[100], Ending::Results), Turn::answer(true, 100)];
    let history = History::of(Format::Responses, repeat_n(exchange, 6).flatten());
    at_every_cut(&history, |after| {
        let count = |id| Format::Responses.list(after).iter().filter(|item| item["id"] == id).count();
        assert_eq!(count("rs"), count("needs-reasoning"));
    });
}

#[test]
fn only_the_text_of_a_summary_reply_is_stored() {
    let history = thinking_loop(Format::Responses);
    let reply = |request: &Request| format!("<think>Private musing.</think>\n{}", forgetful(request));
    let compaction = compact(&history, 0, RecentTurns::Auto, reply);
    let after = Format::Responses.project(&history.body, &compaction).unwrap();
    assert_eq!(
        Format::Responses.list(&after),
        [serde_json::json!({"role": "user", "content": compaction.checkpoint()})]
    );
    assert!(compaction.checkpoint().contains("Work goes on.") && !compaction.checkpoint().contains("musing"));
}
