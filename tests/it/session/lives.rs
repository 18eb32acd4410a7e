//! Whatever happens to a conversation, each request is valid, fits, and has the user's words or counts them.
//! A host that edits its past makes about as many calls as one that does not, and waits no more.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use smart_compaction::{Config, Error};

use super::habits::Habit;
use super::host::Host;
use crate::promises::format::Format;
use crate::promises::history::{self, Turn};
use crate::promises::model::{self, Answer};

#[derive(Clone, Debug)]
enum Happening {
    Turn(Turn),
    TaskEnds(Answer),
    TaskIsDropped,
    Undo(usize),
    /// The fork goes on, and the original is kept for later.
    Fork,
    BackToOriginal,
    Restart,
    Switch(u64),
    /// The provider's real limit is this percentage of the window.
    LowerLimit(u64),
    Compact(bool),
    Rest(u64),
}

fn happening() -> impl Strategy<Value = Happening> {
    prop_oneof![
        40 => history::turn().prop_map(Happening::Turn),
        6 => Just(Happening::TaskEnds(Answer::Good)),
        3 => model::answer().prop_map(Happening::TaskEnds),
        1 => Just(Happening::TaskIsDropped),
        3 => (1..8_usize).prop_map(Happening::Undo),
        1 => Just(Happening::Fork),
        1 => Just(Happening::BackToOriginal),
        2 => Just(Happening::Restart),
        1 => (5_000..14_000_u64).prop_map(Happening::Switch),
        1 => (60..90_u64).prop_map(Happening::LowerLimit),
        1 => any::<bool>().prop_map(Happening::Compact),
        2 => (0..600_u64).prop_map(Happening::Rest),
    ]
}

fn live(host: &mut Host, happenings: Vec<Happening>) {
    let mut original = None;
    for happening in happenings {
        match happening {
            Happening::Turn(turn) => {
                host.history.add(&turn);
                host.history.settle();
                if matches!(turn, Turn::Answer { .. }) {
                    host.history.add(&Turn::USER);
                }
                request(host);
            }
            Happening::TaskEnds(answer) => host.run_tasks(answer),
            Happening::TaskIsDropped => host.tasks.clear(),
            Happening::Undo(turns) => {
                for _ in 0..turns.min(host.history.turns() - 1) {
                    host.history.undo(usize::MAX);
                }
            }
            Happening::Fork => original = Some((host.history.clone(), host.session.clone())),
            Happening::BackToOriginal => {
                if let Some(original) = original.take() {
                    (host.history, host.session) = original;
                }
            }
            Happening::Restart => {
                // A copy in memory would wait for the task that the restart ends.
                original = None;
                host.restart();
            }
            Happening::Switch(window) => host.switch(&format!("gemini-3-w{window}x"), window),
            Happening::LowerLimit(percent) => {
                host.real_limit = host.compactor.limits().window_tokens() * percent / 100
            }
            Happening::Compact(has_focus) => host.session.compact(has_focus.then_some("the parser")),
            Happening::Rest(seconds) => host.rest(seconds),
        }
    }
}

fn request(host: &mut Host) {
    let (sent, outgoing) = match host.send() {
        Ok(sent) => sent,
        Err(Error::NoRoom { .. }) => return,
        Err(Error::Cancelled) if host.answer == Answer::Cancel => return,
        Err(other) => panic!("{other}"),
    };
    let sent = sent.to_string();
    let lost =
        host.history.facts.iter().filter(|fact| fact.block == "user_words" && !sent.contains(&fact.text));
    let is_counted = sent.contains("omitted=");
    assert!(is_counted || lost.clone().count() == 0, "{:?} lost from {sent}", lost.collect::<Vec<_>>());
    assert!(matches!(
        outgoing.error(),
        None | Some(Error::NothingToCompact | Error::NoRoom { .. } | Error::Cancelled)
    ));
}

#[test]
fn no_request_is_invalid_or_over_the_limit_and_edits_cost_nothing() {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(13);
    }
    // Each case is a whole conversation.
    config.cases /= 6;
    let (cases, compactions) = (config.cases as usize, Cell::new(0));
    let answer = prop_oneof![3 => Just(Answer::Good), 1 => model::answer()];
    let settings = (5_000..14_000_u64, prop::bool::weighted(0.2), answer);
    let habits = prop::sample::subsequence(Habit::ALL.to_vec(), 1..3);
    let case = (
        prop::sample::select(Format::ALL.to_vec()),
        settings,
        habits,
        prop::collection::vec(happening(), 20..70),
    );
    let totals = Cell::new([0; 4]);
    let outcome =
        TestRunner::new(config).run(&case, |(format, (window, clears_first, answer), habits, happenings)| {
            let [plain, editing] = [Vec::new(), habits].map(|habits| {
                let config =
                    Config::default().with_window(window).with_clear_first(clears_first).with_recall(true);
                let mut host = Host::new(format, config);
                (host.answer, host.habits) = (answer, habits);
                live(&mut host, happenings.clone());
                host
            });
            compactions.set(compactions.get() + plain.compactions());
            // An edit changes sizes, and so may move a summary to where the model fails or the caller waits.
            prop_assert!(
                editing.compactions() <= plain.compactions() * 5 / 4 + 2 && editing.waits <= plain.waits + 2
            );
            let counts = [plain.calls, editing.calls, plain.waits, editing.waits];
            totals.update(|totals| std::array::from_fn(|place| totals[place] + counts[place]));
            Ok(())
        });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
    assert!(compactions.get() > cases, "too few compactions to prove much");
    let [calls, calls_with_edits, waits, waits_with_edits] = totals.get();
    assert!(calls_with_edits <= calls * 5 / 4 && waits_with_edits <= waits + waits / 20, "{totals:?}");
}
