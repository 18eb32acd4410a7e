//! When a summary is started and when it goes in.

use smart_compaction::{Config, Method, Request};

use super::host::Host;
use crate::promises::format::Format;
use crate::promises::history::{Ending, Turn};

/// A host whose last answer, which no request has held yet, has brought the threshold near.
fn near() -> Host {
    let mut host = Host::new(Format::Chat, Config::default().with_window(20_000));
    host.work(20, 0);
    host.history.add(&Turn::answer(false, 14_000));
    assert_eq!(host.calls, 0);
    host
}

#[test]
fn a_summary_starts_at_the_end_of_a_turn_and_goes_in_early_only_when_the_cache_is_gone() {
    for (seconds, compactions) in [(299, 0), (300, 1)] {
        let mut host = near();
        host.rest(seconds);
        host.run_tasks(host.answer);
        host.restart();
        host.history.add(&Turn::USER);
        drop(host.send().unwrap());
        assert_eq!((host.calls, host.compactions(), host.waits), (1, compactions, 0));
    }
}

#[test]
fn compacting_on_demand_uses_a_summary_that_is_ready() {
    let mut host = near();
    host.rest(0);
    host.run_tasks(host.answer);
    host.work(2, 0);
    host.session.compact(None);
    drop(host.send().unwrap());
    assert_eq!((host.calls, host.compactions(), host.waits), (1, 1, 0));
}

#[test]
fn turns_that_code_folded_into_one_checkpoint_reach_the_next_summary() {
    let mut host = Host::new(Format::Chat, Config::default().with_window(20_000).with_keep_tokens(500));
    let mut requests: Vec<Request> = Vec::new();
    for step in 0.. {
        host.history.add(&Turn::step(false, &[900], Ending::Results));
        Format::Chat.list_mut(&mut host.history.body).iter_mut().nth_back(1).unwrap()["content"] =
            format!("At step <{step}>.").into();
        let outgoing = host.send().unwrap().1;
        requests.extend(host.tasks.iter_mut().filter_map(|task| task.request()));
        host.run_tasks(host.answer);
        if let (Some(compaction), [first, second]) = (outgoing.compaction(), &requests[..]) {
            let report = compaction.report();
            assert!(report.method() == Method::Model && report.kept_messages() <= 4);
            let last_replaced = compaction.replaced().end / 2 - 2;
            assert!(
                compaction.checkpoint().contains(&format!("[Assistant]: At step <{last_replaced}>")),
                "{}",
                compaction.checkpoint()
            );
            let summarised =
                |request: &Request| request.prompt().split("</conversation>").next().unwrap().to_owned();
            let both = summarised(first) + &summarised(second);
            return (0..step - 2)
                .for_each(|step| assert!(both.contains(&format!("At step <{step}>")), "{step}"));
        }
    }
}
