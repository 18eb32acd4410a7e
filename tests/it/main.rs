//! The public API, used as a host would use it.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod facts;
#[cfg(feature = "providers")]
mod failures_of_fit;
#[cfg(feature = "providers")]
mod failures_of_order;
mod forecast;
mod job;
mod keeps;
mod kilo;
#[cfg(feature = "providers")]
mod memory;
#[cfg(feature = "providers")]
mod promises;
mod readme;
#[cfg(feature = "providers")]
mod rules;
#[cfg(feature = "providers")]
mod session;
mod stored;
mod truth;
