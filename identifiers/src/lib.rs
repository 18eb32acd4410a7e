//! Finds identifiers and code names in text, and redacts secrets.
//!
//! [`find`] gives hashes, UUIDs, URLs and IP addresses, [`names`] adds paths and compound code names,
//! [`dropped`] says which of them a summary lost, and [`redact`] replaces secrets with a visible mark.
//! [`rule_score`] ranks the [`sentences`] of a text by how much they read as standing instructions.
//!
//! Everything is judged by its shape, in time linear in the text. Nothing is resolved, opened or fetched,
//! so a secret with neither a known shape nor a name such as `password` is not recognised.
//!
//! ```
//! use smart_compaction_identifiers::{dropped, find, redact};
//!
//! let request = "Deploy 4f2a9c1 to 10.0.0.1 (see https://example.com/runbook).";
//! let wanted = find(request).map(|found| found.text());
//! assert_eq!(dropped(wanted, "Deployed 4f2a9c1 to 10.0.0.12."), ["10.0.0.1", "https://example.com/runbook"]);
//!
//! assert_eq!(redact("DB_PASSWORD=hunter2 make").text(), "DB_PASSWORD=[REDACTED] make");
//! ```

mod dropped;
mod find;
mod found;
mod names;
mod pattern;
mod redact;
mod rules;
#[cfg(test)]
mod tests;
mod url;

pub use dropped::dropped;
pub use find::find;
pub use found::{Found, Kind};
pub use names::names;
pub use redact::{KnownSecrets, Redacted, redact};
pub use rules::{Passage, rule_score, sentences};
