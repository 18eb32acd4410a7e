//! Tests of the public interface.

#![allow(clippy::panic, clippy::unwrap_used)]

#[cfg(feature = "logs")]
mod logs;
mod patch;
#[cfg(feature = "providers")]
mod provider_edits;
#[cfg(feature = "providers")]
mod provider_rules;
#[cfg(feature = "providers")]
mod provider_views;
mod usage_log;
