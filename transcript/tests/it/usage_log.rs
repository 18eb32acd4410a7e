use smart_compaction_overflow::Usage;
use smart_compaction_transcript::{Message, Role, UsageLog, View};

fn view(texts: &[&str]) -> View<'static> {
    let roles = [Role::User, Role::Assistant].into_iter().cycle();
    View::new(roles.zip(texts).map(|(role, text)| Message::text(role, text.to_string()))).with_model("m")
}

fn prompts(view: View, log: &UsageLog) -> Vec<u64> {
    view.with_usage(log)
        .messages()
        .iter()
        .map(|message| message.usage().map_or(0, |usage| usage.prompt_tokens()))
        .collect()
}

fn two_requests() -> UsageLog {
    let mut log = UsageLog::default();
    log.record(&view(&["a"]), Usage::new(10, 1));
    log.record(&view(&["a", "b", "c"]), Usage::new(20, 1));
    serde_json::from_str(&serde_json::to_string(&log).unwrap()).unwrap()
}

#[test]
fn reports_follow_their_replies_through_undo_and_forks() {
    let log = two_requests();
    assert_eq!(prompts(view(&["a", "b", "c", "d"]), &log), [0, 10, 0, 20]);
    assert_eq!(prompts(view(&["a", "b", "c"]), &log), [0, 10, 0]);
    assert_eq!(prompts(view(&["a", "b", "x", "d"]), &log), [0, 10, 0, 0]);
    assert_eq!(prompts(view(&["summary", "b", "c", "d"]), &log), [0; 4]);
}

#[test]
fn another_model_or_a_large_change_makes_reports_stale_and_a_small_one_adjusts_them() {
    let same = || view(&["a", "b"]);
    for changed in [same().with_model("n"), same().with_system("Be brief. ".repeat(9))] {
        assert_eq!(prompts(changed, &two_requests()), [0, 0]);
    }
    assert_eq!(prompts(same().with_system("s"), &two_requests()), [0, 11]);
}

#[test]
fn a_retried_request_keeps_its_latest_report() {
    let mut log = two_requests();
    log.record(&view(&["a"]), Usage::new(11, 1));
    assert_eq!(prompts(view(&["a", "other"]), &log), [0, 11]);
}

#[test]
fn a_reply_of_several_items_has_the_report_on_the_last() {
    let messages = [(Role::User, "a"), (Role::Assistant, "b"), (Role::Assistant, "c"), (Role::User, "d")];
    let view = View::new(messages.map(|(role, text)| Message::text(role, text))).with_model("m");
    assert_eq!(prompts(view, &two_requests()), [0, 0, 10, 0]);
}

#[test]
fn the_log_keeps_only_recent_reports() {
    let texts = ["x"; 400];
    let mut log = UsageLog::default();
    for sent in (1..400).step_by(2) {
        log.record(&view(&texts[..sent]), Usage::new(1, 1));
    }
    let prompts = prompts(view(&texts), &log);
    assert_eq!((prompts.iter().sum::<u64>(), prompts[399]), (64, 1));
}
