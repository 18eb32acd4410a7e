//! Examples and invariants of the bounding crate.

mod examples;
mod properties;
