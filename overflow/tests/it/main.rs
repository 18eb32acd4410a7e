//! The crate's public behaviour.

mod errors;
mod limits;
mod usage;
