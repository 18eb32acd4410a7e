//! Finds the words of a query in a text, in any case, form or script.
//!
//! A [`Query`] matches across case, accents and Unicode forms, English and Russian endings, the particles that Arabic,
//! Hebrew and Korean join to a word, scripts without spaces, and the ways to split a name: `VS Code`, `vs_code`,
//! `vscode`. Accents and Unicode forms need the feature `unicode`, which is on by default.
//!
//! It builds no index and ranks nothing. Time is in line with the text.
//!
//! ```
//! use smart_compaction_matching::Query;
//!
//! let text = "fn parseHTTPDates() is in the Readme";
//! let mut query = Query::new("parsing read_me").unwrap();
//! let mut found: Vec<&str> = query.hits(text).iter().map(|hit| &text[hit.start..hit.end]).collect();
//! found.dedup();
//! assert_eq!(found, ["parse", "Readme"]);
//! ```

mod fold;
mod parts;
mod query;
mod word;

pub use query::{Hit, Query, Terms};
