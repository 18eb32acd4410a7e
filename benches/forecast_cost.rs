//! The time of one forecast as a history grows, and the estimator's speed.
//!
//! `cargo bench --bench forecast_cost`

use std::hint::black_box;
use std::time::{Duration, Instant};

use smart_compaction::overflow::Estimator;
use smart_compaction::{Compactor, Limits, Message, Part, Role, Usage, View};

const OUTPUT: &str = include_str!("accuracy.rs");
const RESULT_BYTES: usize = 2_000;

fn history(messages: usize) -> View<'static> {
    let step = |step: usize| {
        let call = Message::new(Role::Assistant, [Part::tool_call("1", "read", r#"{"path":"accuracy.rs"}"#)]);
        let result = Part::tool_result("1", &OUTPUT[..RESULT_BYTES], false);
        [call.with_usage(Usage::new(9_000 + 560 * step as u64, 30)), Message::new(Role::Tool, [result])]
    };
    View::new((0..messages / 2).flat_map(step))
}

/// The best of many runs, which other work on the machine disturbs least.
fn best<T>(run: impl Fn() -> T) -> Duration {
    let time = |_| {
        let start = Instant::now();
        black_box(run());
        start.elapsed()
    };
    (0..500).map(time).min().unwrap_or_default()
}

fn main() {
    let compactor = Compactor::new(Limits::window(10_000_000));
    println!("messages  forecast");
    for messages in [100, 1_000, 10_000] {
        let view = history(messages);
        println!("{messages:8}  {:.1?}", best(|| compactor.forecast(black_box(&view))));
    }
    let (estimator, text) = (Estimator::default(), OUTPUT.repeat(20));
    let time = best(|| estimator.estimate(black_box(&text)));
    println!("\nestimator: {:.2} ns a byte", time.as_secs_f64() * 1e9 / text.len() as f64);
}
