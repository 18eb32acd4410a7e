//! Rules go last, nothing decays where the host has the originals, and a reply is accepted or rejected whole.

use serde_json::json;
use smart_compaction::checkpoint::{Block, Checkpoint};
use smart_compaction::transcript::openai_chat;
use smart_compaction::{Compactor, Method, ModelError, Role};

use crate::truth::{Host, config, lines};

const FACT: &str = "Odile had the blue folder yesterday.";
const TOPICS: [&str; 12] = [
    "gauge", "ferry", "lemon", "piano", "attic", "comet", "harbour", "walnut", "quilt", "tram", "otter",
    "kettle",
];

fn chat(host: &mut Host, round: usize) {
    for (first, second) in TOPICS.iter().flat_map(|first| TOPICS.iter().map(move |second| (first, second))) {
        let text =
            format!("I saw a {first} next to a {second} on the way to the {}, what a day!", TOPICS[round]);
        host.say(Role::User, &text).say(Role::Assistant, "Fancy that.");
    }
}

fn summary(bodies: [&str; 6]) -> String {
    (1..).zip(bodies).map(|(number, body)| format!("## {number}. Title\n{body}\n")).collect()
}

/// A summary that ends with the number that the request gives `text`, under `heading`.
fn pointing(prompt: &str, heading: &str, text: &str) -> Option<String> {
    let number = prompt
        .lines()
        .find(|line| line.ends_with(text))
        .and_then(|line| line.split('#').nth(1)?.split(' ').next());
    let notes = summary(["Chat about the harbour.", "A gauge was read.", "None.", "None.", "None.", "Wait."]);
    Some(format!("{notes}\n{heading}: 7, #{}", number.unwrap_or("12")))
}

fn has(checkpoint: &Checkpoint, text: &str) -> bool {
    lines(checkpoint, Block::UserWords).iter().any(|line| line.contains(text))
}

#[test]
fn a_message_that_the_summariser_points_at_outlasts_all_talk_until_it_is_lifted() {
    for keeps_all in [false, true] {
        let mut host = Host::default();
        host.keeps_all = keeps_all;
        host.say(Role::User, "Keep me company today.").say(Role::User, FACT);
        for round in 0..3 {
            chat(&mut host, round);
            let checkpoint = host
                .compact(&config(1_500), |prompt| pointing(prompt, "BINDING", FACT).filter(|_| round == 0));
            let marked: Vec<_> = lines(&checkpoint, Block::UserWords)
                .into_iter()
                .filter(|line| line.contains("may bind"))
                .collect();
            assert_eq!(marked, [format!("earlier, may bind: {FACT}")]);
            assert!(
                checkpoint.omitted(Block::UserWords) > 100 && !checkpoint.to_string().contains("BINDING")
            );
        }
        let checkpoint = host.compact(&config(1_500), |prompt| pointing(prompt, "LIFTED", FACT));
        assert!(!checkpoint.to_string().contains("may bind"));
    }
}

#[test]
fn with_no_model_a_rule_outlasts_talk_even_inside_a_long_message() {
    let (rule, buried) =
        ("Antworte mir bitte nur auf Deutsch.", "Invoices go out only after Odile has approved them.");
    let ramble = |topics: &[&str]| {
        topics
            .iter()
            .map(|topic| format!("We walked past the old {topic} and laughed about it for ages. "))
            .collect::<String>()
    };
    let mut host = Host::default();
    host.say(Role::User, "Keep me company today.").say(Role::User, rule);
    host.say(
        Role::User,
        &format!("{}{buried} {}", ramble(&TOPICS), ramble(&TOPICS[..8]).replace("old", "new")),
    );
    for round in 0..3 {
        chat(&mut host, round);
        let checkpoint = host.compact(&config(1_500), |_| None);
        assert!(has(&checkpoint, rule) && has(&checkpoint, buried), "{checkpoint}");
    }
}

#[test]
fn what_was_forced_out_comes_back_where_the_host_has_the_originals() {
    for keeps_all in [false, true] {
        let mut host = Host::default();
        host.keeps_all = keeps_all;
        chat(&mut host, 0);
        assert!(host.compact(&config(1_500), |_| None).omitted(Block::UserWords) > 0);
        let roomy = host.compact(&config(30_000), |_| None);
        assert_eq!(roomy.entries(Block::UserWords).len() == TOPICS.len() * TOPICS.len(), keeps_all);
    }
}

#[test]
fn a_reply_is_judged_by_what_it_has_to_do_with_the_conversation_in_any_language() {
    let looping = "The barometer was checked at the harbour. ".repeat(30);
    let echo = "Record findings, not activity: what each search, read, test and review showed, with its exact values.";
    let english = "Check the barometer at the harbour.";
    for (request, bodies, is_accepted) in [
        (
            english,
            ["Check the barometer.", "The harbour was visited.", "None.", "None.", "None.", "Wait."],
            true,
        ),
        ("港の気圧計を点検してください。", ["気圧計の点検を進めている。"; 6], true),
        ("Проверьте барометр в гавани.", ["Нужна проверка барометра в гавани."; 6], true),
        (english, ["As an assistant, I cannot help with that."; 6], false),
        (english, ["Sorry, I cannot summarise this.", "None.", "None.", "None.", "None.", "None."], false),
        (english, ["Fix the lexer.", "Edited lexer_core.rs.", "None.", "None.", "None.", "Run it."], false),
        (english, [english, &looping, "None.", "None.", "None.", "Wait."], false),
        (english, [echo; 6], false),
    ] {
        let turns = (0..40).map(|turn| json!({"role": if turn % 2 == 0 { "user" } else { "assistant" }, "content": format!("{turn} {}", request.repeat(9))}));
        let history = turns.collect();
        let (view, compactor) =
            (openai_chat::view(&history).unwrap(), Compactor::from_config(config(1_500)).unwrap());
        let compaction = compactor.job(&view).unwrap().run(|_| Ok::<_, ModelError>(summary(bodies))).unwrap();
        let report = compaction.report();
        assert_eq!(
            (report.method() == Method::Model, report.attempts().len() == 1),
            (is_accepted, is_accepted),
            "{bodies:?}"
        );
    }
}

#[test]
fn a_true_none_replaces_the_last_rounds_text() {
    let error = "The gauge at the harbour returned garbled readings whenever the ferry passed, because vibration loosened several connectors inside.";
    let reply = |errors| {
        Some(summary([
            "Read each gauge at the harbour.",
            "A gauge was read.",
            "None.",
            errors,
            "None.",
            "Go on.",
        ]))
    };
    let mut host = Host::default();
    host.say(Role::User, "Read each gauge at the harbour.").compact(&config(4_000), |_| reply(error));
    assert_eq!(host.compact(&config(4_000), |_| reply("None.")).summary().bodies()[3], "None.");
}
