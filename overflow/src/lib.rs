//! Predicts when an LLM request will overflow its model's window.

mod usage;

pub use usage::Usage;
