//! Tests of the public interface.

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
