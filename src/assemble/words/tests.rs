use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::checkpoint::{Sections, Summary};
use crate::overflow::Estimator;
use crate::transcript::Part;

fn meter() -> Meter {
    Meter::uncorrected(&Estimator::exact(|text| text.len().div_ceil(4) as u64))
}

fn user(text: impl Into<String>) -> Message<'static> {
    Message::text(Role::User, text.into())
}

fn reply() -> Message<'static> {
    Message::text(Role::Assistant, "Done.")
}

fn call() -> Message<'static> {
    Message::new(Role::Assistant, [Part::tool_call("1", "bash", "{}")])
}

fn round(messages: &[Message], previous: Option<&Checkpoint>, budget_tokens: u64) -> Checkpoint {
    let words = Words::gather(messages, &[], previous, &Tools::default(), &Redactor::new(true));
    let (entries, omitted) = words.block(budget_tokens, &meter());
    let mut checkpoint = Checkpoint::new(1, Summary::new(&Sections::default(), Vec::new()));
    checkpoint.set_block(Block::UserWords, entries, omitted);
    checkpoint.set_block(Block::Pinned, words.pinned(), 0);
    checkpoint
}

fn said(checkpoint: &Checkpoint) -> Vec<(&str, &str)> {
    checkpoint.entries(Block::UserWords).iter().map(|entry| (entry.label(), entry.text())).collect()
}

fn log(lines: usize) -> String {
    (0..lines).map(|line| format!("12:00:{line:04} worker must retry, do not panic, job {line}\n")).collect()
}

#[test]
fn a_request_is_open_until_a_reply_ends_the_turn() {
    let first = round(&[user("X"), reply(), user("Y"), reply(), call(), reply().aborted()], None, 100);
    assert_eq!(said(&first), [("earlier", "X"), ("open", "Y")]);
    assert_eq!(said(&round(&[call()], Some(&first), 100)), said(&first));
    assert_eq!(said(&round(&[reply()], Some(&first), 100)), [("earlier", "X"), ("earlier", "Y")]);
}

#[test]
fn a_reply_among_the_kept_turns_answers_a_request() {
    let words = Words::gather(
        &[user("X"), call()],
        &[reply(), user("Y")],
        None,
        &Tools::default(),
        &Redactor::new(true),
    );
    assert_eq!(words.block(100, &meter()), (vec![Entry::new("earlier", "X")], 0));
}

#[test]
fn a_repeat_moves_to_its_latest_place() {
    let messages = [user("Never push."), user("You may push."), user("Never push."), reply()];
    assert_eq!(
        said(&round(&messages, None, 100)),
        [("earlier", "You may push."), ("earlier", "Never push.")]
    );
}

#[test]
fn pinned_text_is_carried_whole_and_once() {
    let policy = log(100);
    let first = round(&[user(policy.clone()).pinned(), reply()], None, 10);
    let second = round(&[user(policy.clone()).pinned()], Some(&first), 10);
    assert_eq!(second.entries(Block::Pinned), [Entry::new("", policy)]);
    assert_eq!(said(&second), []);
}

#[test]
fn a_paste_shrinks_first_and_keeps_the_rule_in_its_middle() {
    for rule in [
        "Do not touch the billing tables.",
        "Nunca faça push para a main.",
        "Ändere niemals die Migrationen.",
        "Никогда не удаляй ветку release.",
        "本番のデータベースは変更しないでください。",
        "不要修改配置文件。",
        "절대 main 브랜치에 푸시하지 마세요.",
    ] {
        let paste = format!("Here is the log:\n{}{rule}\n{}What went wrong?", log(500), log(500));
        let messages = [user("Fix the worker."), user(paste), user("The queue is Redis."), reply()];
        let checkpoint = round(&messages, None, 300);
        let [first, (_, paste), last] = said(&checkpoint)[..] else { panic!("{checkpoint}") };
        assert_eq!((first.1, last.1), ("Fix the worker.", "The queue is Redis."));
        assert!(paste.starts_with("Here is the log:") && paste.ends_with("What went wrong?"), "{paste}");
        assert!(paste.contains(rule) && paste.contains("[…]"), "{paste}");
    }
}

#[test]
fn requests_and_rules_go_last_and_the_rest_is_counted() {
    let mut checkpoint =
        round(&[user("Port the parser."), user("Never push."), user("You may push now.")], None, 60);
    for step in 0..50 {
        checkpoint =
            round(&[reply(), user(format!("Now look at module {step}, please."))], Some(&checkpoint), 60);
    }
    let kept = said(&checkpoint);
    assert_eq!(
        kept[..3],
        ["Port the parser.", "Never push.", "You may push now."].map(|text| ("earlier", text))
    );
    assert_eq!(kept.last(), Some(&("open", "Now look at module 49, please.")));
    assert_eq!(kept.len() as u64 + checkpoint.omitted(Block::UserWords), 53);
}

#[test]
fn a_paste_of_one_word_still_has_its_place() {
    let checkpoint = round(&[user("x".repeat(100_000)), user("Decode that, and never print it.")], None, 100);
    assert_eq!(said(&checkpoint), [("open", "[…]"), ("open", "Decode that, and never print it.")]);
}

#[test]
fn a_shortened_paste_does_not_wear_away() {
    let paste = format!("{}Always run the linter.\n{}", log(200), log(200));
    let mut checkpoint = round(&[user("Start."), user(paste)], None, 500);
    let mut pastes = Vec::new();
    for step in 0..80 {
        checkpoint = round(&[user(format!("Go on with part {step}.")), reply()], Some(&checkpoint), 500);
        pastes.push(said(&checkpoint)[1].1.to_owned());
    }
    assert_eq!(pastes[60], pastes[79]);
    assert!(pastes[79].contains("Always run the linter.") && pastes[79].len() > 300, "{}", pastes[79]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn the_block_fits_and_is_stable(
        texts in prop::collection::vec("(never |não |不要|[a-zé語]{1,30}| |\\. |。|\n|\\[…\\]){1,150}", 0..8),
        budget_tokens in 0..900_u64,
    ) {
        let messages: Vec<_> = texts.into_iter().map(user).collect();
        let first = round(&messages, None, budget_tokens);
        let cost = |entry| meter().text(&Block::UserWords.render_entry(entry));
        prop_assert!(first.entries(Block::UserWords).iter().map(cost).sum::<u64>() <= budget_tokens);
        let second = round(&[], Some(&first), budget_tokens);
        let distinct = latest_of_each(first.entries(Block::UserWords).to_vec());
        prop_assert_eq!(second.entries(Block::UserWords), distinct);
    }
}
