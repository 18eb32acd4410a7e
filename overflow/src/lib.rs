//! Predicts when an LLM request will overflow its model's window.
//!
//! [`Usage`] reads what a provider reported, and an [`Estimator`] sizes what has been added since. A [`Predictor`]
//! takes those as [`Step`]s, decides which reports to trust, corrects the estimate by them, and gives a
//! [`Forecast`] against the model's [`Limits`]. [`ModelError`] tells an overflow from the refusals that look like one.
//!
//! This crate takes numbers and text. It knows nothing of messages, holds no vocabulary and does no I/O.
//!
//! ```
//! use smart_compaction_overflow::{Correction, Estimate, Estimator, Limits, Predictor, Step, Usage};
//!
//! let estimator = Estimator::default();
//! let steps = [
//!     // This tool result was estimated at 4,000 tokens, and the next report shows that it took 6,000.
//!     Step::new(Usage::new(178_000, 100), Estimate::new(4_000, 4_600)),
//!     Step::new(Usage::new(184_100, 100), estimator.estimate(&"test parser::dates ... ok\n".repeat(700))),
//! ];
//! let predictor = Predictor::new(&estimator, Correction::default(), &steps);
//!
//! // The whole request is estimated only where no report can be trusted.
//! let whole = || estimator.estimate("the system prompt, the tools and every message");
//! assert!(predictor.forecast(&Limits::window(200_000), &whole).is_due());
//! assert_eq!(predictor.correction(&whole).scale_per_mille(), 1_500);
//! ```

mod classify;
mod correction;
mod error;
mod estimator;
mod features;
mod fit;
mod forecast;
mod limits;
mod local_weights;
mod predictor;
mod step;
mod tokenizer;
mod usage;
mod weights;

pub use correction::Correction;
pub use error::{ErrorKind, ModelError};
pub use estimator::{Estimate, Estimator, Frame};
pub use forecast::{Basis, Forecast};
pub use limits::{Limit, Limits, LimitsError, Mode};
pub use predictor::{Measure, Predictor};
pub use step::{Retention, Step};
pub use tokenizer::Tokenizer;
pub use usage::Usage;
