use serde_json::json;
use smart_compaction::overflow::Basis;
use smart_compaction::transcript::{Error as HistoryError, anthropic};
use smart_compaction::{
    Compactor, Config, Error, Event, Limits, Message, Method, ModelError, OnFailure, Part, Role, Session,
    Usage, UsageLog, View,
};

use super::host::Host;
use crate::promises::format::Format;
use crate::promises::history::{Ending, History, Turn};
use crate::promises::model::{Answer, summary};

fn host(format: Format) -> Host {
    Host::new(format, Config::default().with_window(20_000))
}

#[test]
fn a_summary_that_takes_some_steps_makes_nobody_wait() {
    for format in Format::ALL {
        let mut host = host(format);
        host.history.body["thinking"] = json!({"type": "enabled"});
        host.work(150, 5);
        assert!(host.compactions() >= 3);
        assert_eq!(host.waits, 0);
        assert!(host.calls <= host.compactions() + 1);
        assert_eq!(host.prepare().unwrap().compaction().unwrap().report().method(), Method::Model);
    }
}

#[test]
fn the_listener_hears_each_stage_in_order() {
    let mut host = host(Format::Chat);
    while host.compactions() == 0 {
        host.work(1, 0);
    }
    let events = host.events.lock().unwrap();
    assert!(matches!(
        events[..],
        [Event::Started, Event::Call { number: 1, .. }, Event::Finished, Event::Compacted(_)]
    ));
}

#[test]
fn a_failing_model_is_reported_and_the_conversation_goes_on() {
    let mut host = host(Format::Chat);
    host.answer = Answer::WrongKey;
    host.work(60, 2);
    let report = host.prepare().unwrap().compaction().unwrap().report().clone();
    assert_eq!(report.method(), Method::Extract);
    assert!(report.attempts()[0].to_string().contains("authentication"));
    assert!(host.calls <= 3 * host.compactions(), "{} calls", host.calls);

    let mut host =
        Host::new(Format::Chat, Config::default().with_window(20_000).with_on_failure(OnFailure::Error));
    host.answer = Answer::WrongKey;
    (0..80).for_each(|_| host.history.add(&Turn::step(false, &[900], Ending::Results)));
    assert!(matches!(host.prepare(), Err(Error::Failed { .. })));
}

#[test]
fn undo_fork_and_restart_cost_no_summary() {
    let mut host = host(Format::Anthropic);
    while host.compactions() < 3 {
        host.work(1, 0);
    }
    let (calls, whole) = (host.calls, host.history.clone());
    let round = |host: &mut Host| host.prepare().unwrap().compaction().unwrap().report().round();
    host.restart();
    assert_eq!(round(&mut host), 3);
    (0..25).for_each(|_| host.history.undo(usize::MAX));
    host.session = host.session.clone();
    assert_eq!(round(&mut host), 2);
    host.history = whole;
    assert_eq!(round(&mut host), 3);
    assert_eq!((host.calls, host.tasks.len()), (calls, 0));
}

#[test]
fn the_state_stays_bounded_over_a_thousand_rounds() {
    let compactor = Compactor::from_config(Config::default().with_window(3_000).with_keep_tokens(0)).unwrap();
    let mut session = Session::new();
    let (mut history, mut sizes) = (vec![Message::text(Role::User, "Count on.")], Vec::new());
    for round in 0..1_000 {
        history.extend([
            Message::text(Role::Assistant, format!("{round} is counted. ").repeat(90)),
            Message::text(Role::User, "Go on. ".repeat(9)),
        ]);
        session.compact(None);
        let ask = |_| Ok::<_, ModelError>(summary("The agent counts on, one number in each reply."));
        let outgoing =
            session.prepare(&compactor, &View::new(history.clone()), |task| task.run(ask)).unwrap();
        session.record(Usage::new(outgoing.forecast().expected(), 5));
        if round == 99 || round == 999 {
            assert_eq!(outgoing.compaction().unwrap().report().round(), round + 1);
            sizes.push(serde_json::to_string(&session).unwrap().len());
        }
    }
    assert!(sizes[1] < sizes[0] * 11 / 10, "{sizes:?}");
}

#[test]
fn another_conversation_is_refused_and_changes_nothing() {
    let mut host = host(Format::Chat);
    host.work(60, 0);
    let stored = serde_json::to_string(&host.session).unwrap();
    let other =
        View::new([Message::text(Role::User, "Plan a trip."), Message::text(Role::Assistant, "Where to?")]);
    let outcome = host.session.prepare(&host.compactor, &other, |_| panic!("no task is needed"));
    assert!(matches!(outcome, Err(Error::OtherConversation)));
    assert_eq!(serde_json::to_string(&host.session).unwrap(), stored);
}

#[test]
fn a_refusal_is_recovered_from_once_and_its_limit_goes_with_the_model() {
    let mut host = host(Format::Chat);
    host.work(30, 0);
    host.real_limit = 8_000;
    assert!(host.send().unwrap().1.forecast().ceiling() < 8_000);
    host.switch("larger", 20_000);
    assert!(host.prepare().unwrap().forecast().ceiling() > 15_000);

    let too_long = ModelError::new(Some(400), "context_length_exceeded");
    assert!(!host.session.refused(&ModelError::new(Some(400), "Unsupported value: 'temperature'")));
    assert!(host.session.refused(&too_long));
    drop(host.prepare().unwrap());
    assert!(!host.session.refused(&too_long));
}

#[test]
fn compacts_on_demand_with_a_focus() {
    let mut host = host(Format::Chat);
    host.work(15, 0);
    host.session.compact(Some("the lexer"));
    let ask = |request: smart_compaction::Request| {
        assert!(request.prompt().contains("the lexer"));
        Ok(summary("The lexer is half done."))
    };
    let view = Format::Chat.view(&host.history.body);
    let outgoing = host.session.prepare(&host.compactor, &view, |task| task.run(ask)).unwrap();
    assert!(outgoing.compaction().unwrap().checkpoint().contains("The lexer is half done."));
    assert_eq!(outgoing.compaction().unwrap().replaced().start, 1);

    let meter = host.session.breakdown(&host.compactor, &view).unwrap();
    let parts = [meter.system_tokens(), meter.checkpoint_tokens(), meter.turns_tokens()];
    assert!(!parts.contains(&0));
    assert_eq!(parts.iter().sum::<u64>() + meter.tools_tokens(), outgoing.forecast().expected());
}

#[tokio::test]
async fn an_async_host_waits_at_the_ceiling() {
    let history = History::of(Format::Chat, (0..80).map(|_| Turn::step(false, &[900], Ending::Results)));
    let (compactor, mut session) = (Compactor::new(Limits::window(16_000)), Session::new());
    let ask = |_| async { Ok(summary("The parser is being read, file by file.")) };
    let view = Format::Chat.view(&history.body);
    let outgoing =
        session.prepare_async(&compactor, &view, |task| tokio::spawn(task.run_async(ask))).await.unwrap();
    assert_eq!(outgoing.compaction().unwrap().report().method(), Method::Model);
}

#[test]
fn a_small_change_beside_the_history_adjusts_the_last_report() {
    let (first, reply) = (Message::text(Role::User, "Read it."), Message::text(Role::Assistant, "Done."));
    let next = Message::text(Role::User, "Go on.");
    let reminder = Message::text(Role::Injected, "Remember the list of tasks. ".repeat(100));
    let mut log = UsageLog::default();
    log.record(&View::new([first.clone(), reminder]).with_system("It is 9:41."), Usage::new(50_000, 10));
    let forecast = |view: View<'_>| Compactor::new(Limits::window(200_000)).forecast(&view.with_usage(&log));

    let view = View::new([first, reply, next]).with_system("It is 9:42.");
    assert!((49_200..49_600).contains(&forecast(view.clone()).expected()));
    assert!(
        (50_000..50_700)
            .contains(&forecast(view.clone().with_tools("Runs one shell command. ".repeat(200))).expected())
    );
    assert_eq!(forecast(view.with_model("other")).basis(), Basis::NoReport);
}

#[test]
fn results_under_the_user_role_are_no_person() {
    let compactor = Compactor::new(Limits::window(200_000).with_percent(1).with_wait_for_user(true));
    let call = Message::new(Role::Assistant, [Part::tool_call("1", "read", "{}")]);
    let result = Part::tool_result("1", "word ".repeat(3_000), false);
    let is_due = |parts: Vec<Part<'_>>| {
        compactor.forecast(&View::new([call.clone(), Message::new(Role::User, parts)])).is_due()
    };
    assert!(!is_due(vec![result.clone()]));
    assert!(is_due(vec![result, Part::text("Stop there.")]));
}

#[test]
fn a_late_compaction_that_manual_thinking_forbids_is_refused() {
    let mut history =
        History::of(Format::Anthropic, (0..40).map(|_| Turn::step(true, &[900], Ending::Results)));
    history.body["thinking"] = json!({"type": "enabled"});
    let compactor = Compactor::new(Limits::window(16_000));
    let compaction = compactor.job(&Format::Anthropic.view(&history.body)).unwrap().finish().unwrap();
    history.add(&Turn::step(true, &[90], Ending::Results));
    let before = history.body.clone();
    assert!(matches!(anthropic::apply(&mut history.body, &compaction), Err(HistoryError::Changed { .. })));
    assert_eq!(history.body, before);
}
