//! What the readers of agents' logs share.

pub(crate) mod json;
pub(crate) mod lines;
pub(crate) mod tree;

use self::json::Keys;
use self::lines::Lines;
use self::tree::Tree;

/// Reads a log that is one JSON value.
pub(crate) type ReadDocument = for<'a> fn(&'a str) -> serde_json::Result<Tree<'a>>;

/// How one agent's log is recognised and read.
pub(crate) struct LogReader {
    /// The agent's name as people write it.
    pub(crate) title: &'static str,
    /// Whether only this agent writes such a record, given its `type` and its keys.
    pub(crate) writes: fn(&str, &Keys<'_>) -> bool,
    pub(crate) lines: Option<for<'a> fn(&mut Lines<'a>) -> Tree<'a>>,
    pub(crate) document: Option<ReadDocument>,
}
