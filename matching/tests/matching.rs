//! Each kind of difference between a query and the text that it must find.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use smart_compaction_matching::Query;

/// The places that match, with `~` before one that is only akin.
fn found(query: &str, text: &str) -> Vec<String> {
    let hits = Query::new(query).map(|mut query| query.hits(text)).unwrap_or_default();
    let mut found: Vec<String> = hits
        .iter()
        .map(|hit| format!("{}{}", if hit.is_whole { "" } else { "~" }, &text[hit.start..hit.end]))
        .collect();
    found.dedup();
    found
}

fn assert_each_finds_the_other(pairs: &[(&str, &str)]) {
    for (query, word) in pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
        let found = found(query, &format!("é → {word}."));
        assert!(found.first().is_some_and(|first| word.starts_with(first)), "{query} in {word}: {found:?}");
    }
}

#[test]
#[cfg(feature = "unicode")]
fn accents_and_unicode_forms_make_no_difference() {
    assert_each_finds_the_other(&[
        ("Résumé", "Re\u{301}sume\u{301}"),
        ("Malaga", "MÁLAGA"),
        ("Lodz", "Łódź"),
        ("Nguyen", "Nguyễn"),
        ("ISTANBUL", "İstanbul"),
        ("οδος", "ΟΔΌΣ"),
        ("елка", "Ёлка"),
        ("новый", "новыи\u{306}"),
        ("file", "ﬁle"),
        ("API", "ＡＰＩ"),
        ("データ", "ﾃﾞｰﾀ"),
        ("한글", "\u{1112}\u{1161}\u{11ab}\u{1100}\u{1173}\u{11af}"),
        ("احمد", "أَحْمَد"),
    ]);
    assert_eq!(found("cafe", "Ça, un cafe\u{301} à emporter"), ["cafe\u{301}"]);
}

#[test]
fn case_endings_and_joined_particles_make_no_difference() {
    assert_each_finds_the_other(&[
        ("strasse", "Straße"),
        ("studies", "study"),
        ("ошибка", "ОШИБКИ"),
        ("مدرسة", "بالمدرسة"),
        ("الكتاب", "وبالكتاب"),
        ("سيارة", "السيارات"),
        ("חשבונית", "והחשבונית"),
        ("서울", "서울에서"),
        ("집에", "집을"),
        ("क्षमता", "क्षमता"),
    ]);
    assert_eq!(found("hôtel", "à l’hôtel"), ["hôtel"]);
    assert_eq!(found("ภาษา", "พูดภาษาไทย").last().map(String::as_str), Some("ษา"));
}

#[test]
fn a_name_is_found_however_it_is_split() {
    for (query, name) in [("vscode", "VS Code"), ("ratelimits", "rate_limit"), ("web fetch", "webfetch")] {
        assert_eq!(found(query, &format!("see {name} here")), [name]);
    }
    assert_eq!(found("max_retries", "maxRetry")[..], ["max", "maxRetry", "Retry"]);
}

#[test]
fn a_compound_or_an_unknown_ending_is_only_akin() {
    assert_eq!(found("Rechnung", "die Stromrechnung"), ["~Stromrechnung"]);
    assert_eq!(found("Rechnungen", "die Rechnung"), ["~Rechnung"]);
    assert_eq!(found("faktura", "dwie faktury"), ["~faktury"]);
    assert_eq!(found("ts", "tsc: error TS2305"), ["~TS2305"]);
    assert_eq!(found("port", "a portal"), ["~portal"]);
}

#[test]
fn other_words_do_not_match() {
    for (query, text) in [
        ("port", "export"),
        ("context", "content"),
        ("theme", "the message"),
        ("9f2c41d", "9f2c41e"),
        ("कल", "काल"),
        ("->", "a > b"),
    ] {
        assert_eq!(found(query, text), [""; 0], "{query}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 512, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default()
    })]
    #[test]
    fn hits_are_ordered_places_of_the_text(
        text in "([aAbßİé語한ﷺ㍿ﬁиيالה\u{301}\u{306}_( ]|abab|[^a]){0,60}",
        query in "([aAbßİé語한ﷺ㍿ﬁиيالה\u{301}\u{306}_( ]|abab|[^a]){0,6}",
    ) {
        let text = text + " " + &query;
        let Some(mut query) = Query::new(&query) else { return Ok(()) };
        let hits = query.hits(&text);
        prop_assert!(hits.is_empty() || query.may_match(&text));
        prop_assert!(hits.is_sorted_by_key(|hit| hit.start));
        prop_assert!(hits.iter().all(|hit| hit.term < query.terms() && text.get(hit.start..hit.end).is_some()));
    }
}
