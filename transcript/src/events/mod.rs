//! A history as typed events, read by one agent's profile.
//!
//! Who spoke is decided by where a text stands, and an outcome is known only from the host's flag or framing.
//!
//! ```
//! use smart_compaction_transcript::events::{Fact, Outcome, Reader};
//! use smart_compaction_transcript::{Message, Part, Role, View};
//!
//! let view = View::new([
//!     Message::new(Role::Assistant, [Part::tool_call("1", "charge_card", "{}")]),
//!     Message::new(Role::Tool, [Part::tool_result("1", "Declined.", false)]),
//! ]);
//! let events = Reader::of(&view, None).events(view.messages());
//! assert!(matches!(&events[0].fact, Fact::Called(call) if call.outcome == Outcome::Unknown));
//! ```

mod answers;
mod arguments;
mod call;
mod edits;
mod effects;
mod framing;
mod paths;
mod question;
mod reader;
mod rules;
mod shell;
mod shell_syntax;
mod tasks;
mod texts;

pub use arguments::{Arguments, readable};
pub use call::{Call, Change, Command, Outcome};
pub use edits::Replacement;
pub use question::question;
pub use reader::Reader;
pub use tasks::{Task, TaskStatus};

use crate::{Meaning, Part};

/// One thing that happened. Its message has the speaker and the time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Event<'m> {
    /// The index of its message.
    pub message: usize,
    /// What happened.
    pub fact: Fact<'m>,
}

/// What a history shows. The facts that a call brought about directly follow it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Fact<'m> {
    /// What the user typed in one message.
    Said(String),
    /// The user's words through a question tool: the question, and the answer.
    Answered(String, String),
    /// The user's words in refusing the call.
    Refused(&'m str),
    /// Text from the host.
    Host(Meaning, &'m str),
    /// A system message's text.
    System(&'m str),
    /// The agent's words, and whether they ended its turn.
    Spoke(&'m str, bool),
    /// The agent's reasoning.
    Thought(&'m str),
    /// Media or a document, and whether the user attached it.
    Attached(&'m Part<'m>, bool),
    /// A call with its result. A result that answers no call has an empty name.
    Called(Box<Call<'m>>),
    /// The call loaded instructions: their name, and their text.
    Loaded(String, &'m str),
    /// The call left a shell or a subagent running: its id, where it has one.
    Started(Option<String>),
    /// The work whose id is, or starts with, this has ended; and whether the host says that it failed.
    Stopped(String, bool),
    /// To-do items, and whether they replace the whole list.
    Tasks(Vec<Task>, bool),
    /// The agent put a plan before the user.
    PlanProposed(&'m str),
    /// The user approved this plan or, with no text, the last that was proposed.
    PlanApproved(Option<String>),
    /// The agent handed the turn back to the user.
    TurnEnded,
}
