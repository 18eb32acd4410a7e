//! What a log says beside its messages: their times, their numbers, and which were taken back.

use proptest::prelude::*;
use serde_json::json;
use smart_compaction_transcript::{Digest, Log, Message, Role, utc_date};

use super::lines;

const NOON: &str = "2026-03-02T12:00:00.500Z";
const NOON_SECONDS: i64 = 1_772_452_800;

#[test]
fn every_log_gives_the_time_of_a_message() {
    let (said, time) = (json!({"role": "user", "content": "hi"}), json!({"created": NOON_SECONDS * 1000}));
    let item = json!({"type": "message", "role": "user", "content": "hi"});
    for record in [
        json!({"type": "message", "timestamp": NOON, "message": said}),
        json!({"type": "user", "timestamp": NOON, "message": said}),
        json!({"type": "response_item", "timestamp": NOON, "payload": item}),
        json!({"type": "user", "timestamp": NOON, "content": "hi"}),
        json!([{"info": {"role": "user", "time": time}, "parts": [{"type": "text", "text": "hi"}]}]),
        json!([{"id": "msg_1", "type": "user", "time": time, "text": "hi"}]),
    ] {
        let text = record.to_string();
        assert_eq!(Log::read(&text).unwrap().view().messages()[0].time(), Some(NOON_SECONDS), "{text}");
    }
    let odd = json!({"type": "message", "timestamp": {"é": 1}, "message": said}).to_string();
    assert_eq!(Log::read(&odd).unwrap().view().messages()[0].time(), None);
}

#[test]
fn a_summary_leaves_the_live_branch_earlier_and_only_the_other_one_rewound() {
    let said = |id, parent, text| json!({"type": "message", "id": id, "parentId": parent, "message": {"role": "user", "content": text}});
    let text = lines(&[
        said("a", "", "first"),
        said("b", "a", "taken back"),
        said("c", "a", "second"),
        json!({"type": "compaction", "id": "d", "parentId": "c", "summary": "one"}),
        said("e", "d", "third"),
        json!({"type": "compaction", "id": "f", "parentId": "e", "summary": "two"}),
        said("g", "f", "fourth"),
    ]);
    let log = Log::read(&text).unwrap();
    let (view, whole) = (log.view(), log.whole());
    assert_eq!(Vec::from_iter(view.earlier().iter().flat_map(Message::texts)), ["first", "second", "third"]);
    assert_eq!([0, 1, 2, 3].map(|index| view.earlier_number(index)), [Some(0), Some(2), Some(4), None]);
    let rewound = whole.messages().iter().filter(|message| message.is_rewound());
    assert_eq!(Vec::from_iter(rewound.flat_map(Message::texts)), ["taken back"]);
}

#[test]
fn a_time_and_a_rewind_leave_the_digest_as_it_was() {
    let plain = Message::text(Role::User, "hi");
    assert_eq!(Digest::of([&plain.clone().with_time(NOON_SECONDS).rewound()]), Digest::of([&plain]));
    assert_eq!(plain.with_time(NOON_SECONDS * 1000).time(), None);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default()
    })]
    #[test]
    fn a_date_is_that_of_the_calendar(seconds in 0..20_000_000_000_u64) {
        let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds);
        prop_assert_eq!(utc_date(seconds as i64), &humantime::format_rfc3339(time).to_string()[..10]);
    }
}
