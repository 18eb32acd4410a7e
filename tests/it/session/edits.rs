//! Which edits to the past a compaction outlives, and which it must not.

use serde_json::{Value, json};
use smart_compaction::Config;
use smart_compaction::overflow::Basis;

use super::habits::Habit;
use super::host::Host;
use crate::promises::format::Format;
use crate::promises::history::{Ending, Text, Turn};
use crate::promises::provider;

fn host(format: Format) -> Host {
    Host::new(format, Config::default().with_window(12_000))
}

fn checkpoint(host: &mut Host) -> String {
    host.prepare()
        .unwrap()
        .compaction()
        .map_or(String::new(), |compaction| compaction.checkpoint().to_owned())
}

fn question_and_answer() -> [Value; 2] {
    let function = json!({"name": "ask_user", "arguments": r#"{"question":"Which?"}"#});
    [
        json!({"role": "assistant", "tool_calls": [{"id": "q", "type": "function", "function": function}]}),
        json!({"role": "tool", "tool_call_id": "q", "content": "Use teal."}),
    ]
}

#[test]
fn no_habit_costs_a_call_or_a_wait() {
    // Each habit meets two formats here, and the rest in the property test.
    for (number, format) in
        [Format::Chat, Format::Responses, Format::Anthropic, Format::AiSdk].into_iter().enumerate()
    {
        let run = |habits: Vec<Habit>| {
            let mut host = host(format);
            host.habits = habits;
            for _ in 0..4 {
                host.history.add(&Turn::User { paste: Text { kind: 0, bytes: 0 }, has_image: true });
                host.work(20, 2);
            }
            [host.calls, host.compactions(), host.waits]
        };
        let [calls, compactions, waits] = run(Vec::new());
        assert!(compactions >= 3 && waits == 0, "{format:?}: {compactions} compactions, {waits} waits");
        for &habit in Habit::ALL.iter().skip(number % 2).step_by(2) {
            let counts = run(vec![habit]);
            assert!(
                counts[0] <= calls * 5 / 4 && counts[1] <= compactions * 5 / 4 && counts[2] == 0,
                "{format:?} {habit:?} {counts:?}"
            );
        }
    }
}

#[test]
fn a_forecast_still_starts_from_the_last_report() {
    for habit in [Habit::Blanks(10), Habit::Notes(4), Habit::DropsThinking] {
        let mut host = Host::new(Format::Chat, Config::default().with_window(64_000));
        host.habits = vec![habit];
        host.work(30, 0);
        let (sent, outgoing) = host.send().unwrap();
        let (forecast, tokens) = (outgoing.forecast(), provider::tokens(&Format::Chat.view(&sent), true));
        assert!(
            forecast.basis() == Basis::Reported && forecast.expected().abs_diff(tokens) < tokens / 25,
            "{forecast:?} {tokens}"
        );
    }
}

#[test]
fn an_answer_that_the_host_has_blanked_is_carried_on() {
    let mut host = host(Format::Chat);
    host.work(2, 0);
    Format::Chat.list_mut(&mut host.history.body).extend(question_and_answer());
    host.work(45, 0);
    let list = Format::Chat.list_mut(&mut host.history.body);
    [5, 7].into_iter().for_each(|index| list[index]["content"] = "[cleared]".into());
    host.work(45, 0);
    let checkpoint = checkpoint(&mut host);
    assert!(checkpoint.contains("Use teal.") && !checkpoint.contains("[cleared]"), "{checkpoint}");
}

#[test]
fn a_system_message_put_among_the_replaced_ones_is_still_sent() {
    let mut host = host(Format::Chat);
    host.work(45, 0);
    let before = checkpoint(&mut host);
    for at in [4, 0] {
        let note = json!({"role": "system", "content": format!("Mind note {at}.")});
        Format::Chat.list_mut(&mut host.history.body).insert(at, note);
    }
    let sent = host.send().unwrap().0.to_string();
    assert!(!before.is_empty() && checkpoint(&mut host) == before);
    assert!(sent.contains("Mind note 0.") && sent.contains("Mind note 4."));
    host.work(30, 0);
    assert!(checkpoint(&mut host) != before && host.send().unwrap().0.to_string().contains("Mind note 4."));
}

#[test]
fn a_shortened_result_stays_short_when_a_reminder_leaves_it() {
    let mut host = host(Format::Anthropic);
    host.habits = vec![Habit::RemindsInLastResult];
    host.work(3, 0);
    host.history.add(&Turn::step(false, &[90_000], Ending::Results));
    host.work(3, 9);
    assert_eq!(host.compactions(), 1);
}

#[test]
fn nothing_that_the_user_took_back_lives_on() {
    let changes: [fn(&mut Vec<Value>); 4] = [
        |list| list[1]["content"] = "Never touch the till.".into(),
        |list| list[8]["content"] = "Use blue.".into(),
        |list| drop(list.remove(8)),
        |list| list[7]["content"] = "Use green.".into(),
    ];
    for (change, taken_back) in changes.into_iter().zip(["module 1 of", "Use red.", "Use red.", "Use teal."])
    {
        let mut host = host(Format::Chat);
        host.work(2, 0);
        let list = Format::Chat.list_mut(&mut host.history.body);
        list.extend(question_and_answer());
        list.push(json!({"role": "user", "content": "Use red."}));
        host.work(45, 0);
        let before = checkpoint(&mut host);
        let list = Format::Chat.list_mut(&mut host.history.body);
        let whole = list.clone();
        [5, 7].into_iter().for_each(|index| list[index]["content"] = "[cleared]".into());
        assert!(
            before.contains(taken_back) && checkpoint(&mut host) == before,
            "a blanked answer is not taken back"
        );

        let list = Format::Chat.list_mut(&mut host.history.body);
        *list = whole;
        change(list);
        assert!(!host.send().unwrap().0.to_string().contains(taken_back), "{taken_back}");
    }
}

#[test]
fn a_summary_whose_writer_saw_words_that_were_then_undone_is_not_used() {
    let mut host = host(Format::Chat);
    while host.tasks.is_empty() {
        host.history.add(&Turn::step(false, &[900], Ending::Results));
        host.history.add(&Turn::USER);
        drop(host.send().unwrap());
    }
    host.run_tasks(host.answer);
    host.history.undo(1);
    host.history.add(&Turn::USER);
    drop(host.send().unwrap());
    assert_eq!(host.tasks.len(), 1);
}

#[test]
fn another_conversation_with_the_same_opening_gets_no_summary_of_this_one() {
    let mut host = host(Format::Chat);
    host.work(45, 0);
    let list = Format::Chat.list_mut(&mut host.history.body);
    list[4]["tool_calls"][0]["function"]["arguments"] = r#"{"path":"another.rs"}"#.into();
    let (calls, before) = (host.calls, host.compactions());
    drop(host.send().unwrap());
    assert!(host.calls > calls && host.compactions() == before + 1);
    assert_eq!(host.prepare().unwrap().compaction().unwrap().report().round(), 1);
}
