//! Tests of the public interface.

mod patch;
#[cfg(feature = "providers")]
mod provider_edits;
#[cfg(feature = "providers")]
mod provider_rules;
#[cfg(feature = "providers")]
mod provider_views;
mod usage_log;
