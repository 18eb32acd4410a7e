//! The crate's public behaviour.

mod errors;
mod estimates;
mod limits;
mod usage;
