//! The public API, used as a host would use it.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod facts;
mod forecast;
mod job;
mod keeps;
mod kilo;
