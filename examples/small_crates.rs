//! The small crates take numbers or text, and each can be used alone.

use smart_compaction_bounding as bounding;
use smart_compaction_checkpoint::Sections;
use smart_compaction_identifiers as identifiers;
use smart_compaction_overflow::{ErrorKind, Estimator, Limits, ModelError};

fn main() {
    let log =
        format!("{}error: disk full\n{}", "\x1b[32mcopied\x1b[0m a file\n".repeat(500), "cleaning up\n");
    let short = bounding::excerpt(&log, 200);
    println!("{short}({} tokens)", Estimator::default().tokens(&short));
    assert!(short.contains("error: disk full"));

    let dropped = identifiers::dropped(["10.0.0.1", "10.0.0.12"], "The replica is 10.0.0.12.");
    println!("dropped: {dropped:?}");
    assert_eq!(dropped, ["10.0.0.1"]);
    println!("{}", identifiers::redact("postgres://app:s3cr3t-value@db.example.org/ledger").text());

    let error = ModelError::new(Some(400), "prompt is too long: 131500 tokens > 128000 maximum");
    assert_eq!(error.kind(), ErrorKind::Overflow);
    let limits = Limits::window(200_000).lowered_to(error.limit_tokens().unwrap_or(0));
    println!("compact at {} tokens", limits.threshold());

    if let Err(defects) = Sections::default().accept("Sure, I will run the tests next.") {
        println!("not a summary: {defects}");
    }
}
