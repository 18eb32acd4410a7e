use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Role;

/// One step in changing a host's list. Apply edits in the order given: each index refers to the list as it then is.
///
/// Unlike the other enums this one is exhaustive, since a host that skipped an edit would send a broken history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Edit {
    /// Replaces a text, or the text of a tool result. A compaction never rewrites what the model wrote.
    SetText {
        /// The index of the message.
        message: usize,
        /// The position of the part in the message's view.
        part: usize,
        /// The new text.
        text: String,
    },
    /// Removes reasoning that is bound to the prefix, or media that the provider has refused. The message always keeps another part.
    RemovePart {
        /// The index of the message.
        message: usize,
        /// The position of the part in the message's view.
        part: usize,
    },
    /// Removes whole messages.
    Remove {
        /// Their indices.
        range: Range<usize>,
    },
    /// Inserts a message of plain text.
    Insert {
        /// The index that it gets.
        at: usize,
        /// [`Role::User`] or [`Role::Assistant`].
        role: Role,
        /// Its text.
        text: String,
    },
}
