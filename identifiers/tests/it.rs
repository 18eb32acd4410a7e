//! Finding identifiers and names, and redacting secrets.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use smart_compaction_identifiers::{Kind, dropped, find, names, redact};

const SHA: &str = "9f2c41d7be0a4c55a1e3d6f08b7c2a9d4e6f1b30";
const UUID: &str = "3b1f6c2e-8a44-4d0b-9c7e-52aa10f3d9e1";

fn found(text: &str) -> Vec<&str> {
    find(text).map(|found| found.text()).collect()
}

/// Built here, so that no scanner takes this file for a leak.
fn random(length: usize) -> String {
    "q7Zk2Lw9Xb4Tn6Vc".chars().cycle().take(length).collect()
}

#[test]
fn each_kind_is_found_whole_in_any_surroundings() {
    let digest = format!("{SHA}{}", &SHA[..24]);
    let identifiers = [
        SHA,
        &SHA[..7],
        &digest,
        UUID,
        "10.0.0.1",
        "10.0.0.1:8443",
        "2001:db8::7",
        "[2001:db8::7]:443",
        "git@example.org:team/ledger.git",
        "https://example.org/wiki/Rust_(language)",
        "https://example.org/?a[0]=1",
        "http://[::1]:80/x",
        "HTTPS://EXAMPLE.ORG/A",
        "s3://bucket/key",
    ];
    let surroundings = [
        "See @.",
        "(@)",
        "**@**",
        "`@`, then",
        "[link](@)",
        "<@>",
        "请看@。然后",
        "これは@です",
        r#""a\n@\nb""#,
    ];
    for identifier in identifiers {
        for text in surroundings.map(|around| around.replace('@', identifier)) {
            assert_eq!(found(&text), [identifier], "{text}");
        }
    }
    assert_eq!(found(&format!("build_{SHA}")), [SHA]);
}

#[test]
fn lookalikes_are_not_identifiers() {
    for text in [
        "999.1.1.1",
        "version 1.2.3.4.5",
        "1234567",
        "defaced",
        "12:30:45",
        "Face::add",
        "a[1::2]",
        "http://",
    ] {
        assert_eq!(found(text), [""; 0], "{text}");
    }
}

#[test]
fn only_a_whole_identifier_counts_as_kept() {
    let wanted = ["10.0.0.1", "https://example.org/a", SHA, UUID, "10.0.0.1"];
    let summary = format!("10.0.0.12, https://example.org/ab and https://example.org/commit/{SHA}.");
    assert_eq!(dropped(wanted, &summary), ["10.0.0.1", "https://example.org/a", UUID]);
}

#[test]
fn names_are_paths_and_compound_words() {
    let text = "In src/lib.rs:12 and/or Cargo.toml, parseLine calls max_bytes with --dry-run on plain words.";
    let found: Vec<_> = names(text).map(|name| (name.kind(), name.text())).collect();
    let (path, code) = (Kind::Path, Kind::Code);
    assert_eq!(
        found,
        [
            (path, "src/lib.rs"),
            (path, "Cargo.toml"),
            (code, "parseLine"),
            (code, "max_bytes"),
            (code, "dry-run")
        ]
    );
}

#[test]
fn a_secret_goes_and_the_rest_stays() {
    let key = ["-----BEGIN RSA PRIVATE", "KEY-----"].join(" ");
    let cases = [
        ("use § now".to_owned(), format!("sk-ant-{}", random(40))),
        ("(§)".to_owned(), format!("ghp_{}", random(36))),
        ("id § is live".to_owned(), format!("AKIA{}", random(16).to_uppercase())),
        ("jwt §.".to_owned(), format!("eyJ{}.eyJ{}.{}", random(20), random(20), random(20))),
        ("export DB_PASSWORD=§ && make".to_owned(), "hunter22".to_owned()),
        ("db:\n  password: §\n".to_owned(), "hunter22".to_owned()),
        (r#"{"apiKey": "§", "n": 1}"#.to_owned(), random(24)),
        ("login --token § --quiet".to_owned(), random(24)),
        ("curl -H 'Authorization: Bearer §' x".to_owned(), random(24)),
        ("curl -u app:§ x".to_owned(), "hunter22".to_owned()),
        ("postgres://app:§@db/x".to_owned(), "hunter22".to_owned()),
        ("https://example.org/a?access_token=§&page=2".to_owned(), random(24)),
        (format!("{key}\n§\n-----END RSA"), format!("{}\n{}\nAb==", random(64), random(64))),
        // A diff's plus sign is base64 too, so it goes with the key.
        (format!("+{key}\n§"), format!("+{}\n+{}", random(64), random(64))),
    ];
    for (around, secret) in cases {
        let text = around.replace('§', &secret);
        let redacted = redact(&text);
        assert_eq!((redacted.text(), redacted.count()), (around.replace('§', "[REDACTED]").as_str(), 1));
    }
}

#[test]
fn code_hashes_and_placeholders_are_not_secrets() {
    let hashes = format!("commit {SHA}, key: {UUID}");
    let texts = [
        "token = next()",
        "let password = config.password.clone();",
        "password: String,",
        "max_tokens: 4096",
        "API_KEY=${API_KEY}",
        "API_KEY=your-key-here",
        "Authorization: Bearer <token>",
        "sk-learn-compatible-estimators",
        &hashes,
    ];
    for text in texts {
        assert_eq!(redact(text).text(), text);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn redaction_is_idempotent_and_finds_stand_in_the_text(
        text in r#"(password|API_KEY|token|Bearer |https://|sk-|q7Zk2Lw9Xb4Tn6Vc|10\.0\.0\.1|[=:@/"' \n.é語]){0,24}"#,
    ) {
        let once = redact(&text);
        prop_assert_eq!(redact(once.text()).into_text(), once.text());
        prop_assert!(names(&text).all(|found| text.get(found.range()) == Some(found.text())));
    }
}
