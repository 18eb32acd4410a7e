use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::KnownSecrets;

fn redacted(question: &str, answer: &str) -> String {
    let known = KnownSecrets::of_answers([("", "The server runs postgres."), (question, answer)]);
    known.redact(answer).text().to_owned()
}

#[test]
fn the_value_that_was_asked_for_goes() {
    for (question, frame, secret) in [
        ("What is the password?", "§", "hunter2"),
        ("What is the password?", "§", "swordfish"),
        ("What’s the password for the staging DB? I won't store it.", "It’s §.", "hunter2"),
        ("Please enter your sudo password.", "Sure, `§`", "Tr0ub4dor&3"),
        ("I need the credentials.", "user is admin01, password §", "hunter2"),
        ("Which password should I use?", "§ I think", "hunter2"),
        ("What's the PIN?", "§, thanks", "4821"),
        ("Could you paste the API key?", "Here you go: §", "q7Zp2Lm9Xc4V"),
        ("¿Cuál es la contraseña?", "es §", "cigüeña77"),
        ("Quel est le mot de passe ?", "c'est §", "hunter2"),
        ("Wie lautet das Passwort?", "Es ist §", "hunter2"),
        ("Какой пароль от базы?", "§", "hunter2"),
        ("数据库密码是什么？", "密码是§", "hunter2"),
        ("パスワードを教えてください。", "§です。", "hunter2"),
        (r#"{"question":"What is the password?"}"#, r#"{"answers":{"0":["§"]}}"#, "hunter2"),
        (r#"{"question":"What is the password?"}"#, "<answer>§</answer>", "hunter2"),
    ] {
        assert_eq!(
            redacted(question, &frame.replace('§', secret)),
            frame.replace('§', "[REDACTED]"),
            "{question}"
        );
    }
}

#[test]
fn other_answers_stay() {
    let replies = "no|I don't know|Continue|it's expired|postgres|It's in 1Password|Same as on server01|\
        server01 is down, wait|it's ./secrets/db1.txt|$DB_PASS2|не знаю|不知道|Ask Dana, she set it in 2024.|\
        Whatever!|No idea, sorry!";
    let others = [
        ("Which password hashing scheme?", "scrypt64"),
        ("Should I reset the password?", "Certainly"),
        ("Where is the password?", "keychain"),
        ("What is the token limit?", "128000tokens"),
        ("Which key should I join on?", "customer_id2"),
        ("Which pin is the LED on?", "GPIO17"),
        ("I changed the password. Which branch?", "release2024"),
    ];
    for (question, answer) in replies.split('|').map(|reply| ("What is the password?", reply)).chain(others) {
        assert_eq!(redacted(question, answer), answer, "{question}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_answer_to_any_question_is_read(lead in "\\PC{0,20}", answer in "(\\PC|[ \"İ,]|is |hunter2){0,30}") {
        let question = format!("{lead} What is the password?");
        prop_assert_eq!(redacted(&question, &answer).is_empty(), answer.is_empty());
    }
}
