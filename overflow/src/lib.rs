//! Predicts when an LLM request will overflow its model's window.
//!
//! [`Limits`] turns a model's window into a threshold and a ceiling. [`Usage`] reads what a provider reported,
//! an [`Estimator`] sizes what has been added since, and a [`Forecast`] says whether compaction is due.
//! [`ModelError`] tells an overflow from the refusals that look like one.
//!
//! This crate takes numbers and text. It knows nothing of messages, holds no vocabulary and does no I/O.
//!
//! ```
//! use smart_compaction_overflow::{Basis, Estimator, Forecast, Limits, Usage};
//!
//! let usage = Usage::anthropic(&serde_json::json!({"input_tokens": 189_900, "output_tokens": 95})).unwrap();
//! let reported = usage.prompt_tokens() + usage.output_tokens();
//! let tail = Estimator::default().estimate("Now run the tests again, and fix whatever fails.");
//!
//! let limits = Limits::window(200_000);
//! let (expected, at_most) = (reported + tail.expected(), reported + tail.at_most());
//! assert!(Forecast::new(&limits, expected, at_most, Basis::Reported).is_due());
//! ```

mod classify;
mod error;
mod estimator;
mod features;
mod forecast;
mod limits;
mod tokenizer;
mod usage;
mod weights;

pub use error::{ErrorKind, ModelError};
pub use estimator::{Estimate, Estimator, Frame};
pub use forecast::{Basis, Forecast};
pub use limits::{Limit, Limits, LimitsError, Mode};
pub use tokenizer::Tokenizer;
pub use usage::Usage;
