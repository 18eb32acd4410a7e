//! Keeps a long LLM-agent conversation inside its model's window.
//!
//! A [`Compactor`] reads a [`View`] of your messages. Its [`Forecast`] says when a compaction is due. A [`Job`]
//! then hands you each [`Request`] for a summary and takes your model's [`Reply`]. The result is a
//! [`Compaction`]: edits that replace old turns with a checkpoint, to which code has added the user's words,
//! identifiers, files, commands, running work and git state.
//!
//! The library holds no state, makes no network call, and never changes your history itself.
//!
//! ```
//! use smart_compaction::{Compactor, Edit, Limits, Message, Role, View};
//!
//! let mut history = vec![(Role::User, "Tidy the parser. Never push to main.".to_owned())];
//! for step in 0..200 {
//!     history.push((Role::Assistant, format!("Step {step}: {}", "another case is handled. ".repeat(10))));
//!     history.push((Role::User, "Go on.".to_owned()));
//! }
//!
//! let compactor = Compactor::new(Limits::window(8_000));
//! let view = View::new(history.iter().map(|(role, text)| Message::text(*role, text)));
//! assert!(compactor.forecast(&view).is_due());
//!
//! // `run(|request| ...)` asks your model; `finish` alone needs none.
//! let compaction = compactor.job(&view)?.finish()?;
//! for edit in compaction.edits(&view)? {
//!     match edit {
//!         Edit::Remove { range } => drop(history.drain(range)),
//!         Edit::Insert { at, role, text } => history.insert(at, (role, text)),
//!         Edit::SetText { message, text, .. } => history[message].1 = text,
//!         Edit::RemovePart { .. } => {} // only reasoning is removed, and these messages have none
//!     }
//! }
//! assert!(history[0].1.contains("Never push to main."));
//! # Ok::<(), smart_compaction::Error>(())
//! ```
//!
//! With plain JSON messages, the modules `openai_chat`, `anthropic`, `openai_responses` and `gemini` of
//! [`transcript`] make the view and apply the edits.

// What a host holds.
mod compaction;
mod compactor;
mod config;
mod error;
mod job;
mod options;
pub mod recall;
mod report;
mod request;
mod settings;

// How large things are.
mod forecast;
mod meter;
mod stub;

// Before the model is asked: the cut and the budgets.
mod budget;
mod clear;
mod cut;
mod kept;
mod plan;
mod previous;
mod recent;

// Asking it.
mod ladder;
mod prompt;
mod render;

// Afterwards: what code adds, and the checkpoint.
mod assemble;
mod extract;
mod facts;
mod layout;
mod notes;
mod trim;
mod words;

// Used by both the request and the checkpoint.
mod pattern;
mod redactor;
mod tools;

pub use compaction::Compaction;
pub use compactor::Compactor;
pub use config::{Config, OnFailure, RecentTurns};
pub use error::Error;
pub use facts::RunningWork;
pub use job::Job;
pub use options::JobOptions;
pub use overflow::{ErrorKind, Forecast, Limits, Mode, ModelError, Usage};
pub use report::{Attempt, Method, Report};
pub use request::{ModelChoice, Reply, Request};
pub use tools::ToolRule;
pub use transcript::{Binding, Edit, Message, Part, Role, UsageLog, View};

pub use smart_compaction_bounding as bounding;
pub use smart_compaction_checkpoint as checkpoint;
pub use smart_compaction_identifiers as identifiers;
pub use smart_compaction_overflow as overflow;
pub use smart_compaction_transcript as transcript;
#[cfg(feature = "worktree")]
pub use smart_compaction_worktree as worktree;

#[cfg(all(doctest, feature = "providers"))]
#[doc = include_str!("../README.md")]
struct Readme;
