//! Keeps a long LLM-agent conversation inside its model's window.
//!
//! Start with [`Session`], which is the whole loop in one value. This page shows the layer beneath it.
//!
//! A [`Compactor`] reads a [`View`] of your messages. Its [`Forecast`] says when a compaction is due. A [`Job`]
//! then hands you each [`Request`] for a summary and takes your model's [`Reply`]. The result is a
//! [`Compaction`]: edits that replace old turns with a checkpoint, to which code has added the user's words,
//! identifiers, files, commands, running work and git state.
//!
//! The library makes no network call, and never changes your history itself.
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
//! With plain JSON messages, `Provider` in [`transcript`] makes the view and applies the edits.
#![cfg_attr(docsrs, feature(doc_cfg))]

// What a host holds.
mod compaction;
mod compactor;
mod config;
mod error;
pub mod recall;
mod report;
mod session;

// The stages. Data passes from `forecast` to `plan`, to the requests of `job`, and to `assemble`.
mod assemble;
mod forecast;
mod items;
mod job;
mod ledger;
mod plan;

// Used by several stages.
mod pattern;
mod render;
mod shares;

pub use compaction::Compaction;
pub use compactor::Compactor;
pub use config::Config;
pub use config::settings::{OnFailure, RecentTurns};
pub use error::Error;
pub use items::Item;
pub use job::Job;
pub use job::options::JobOptions;
pub use job::request::{Reply, Request};
pub use ledger::RunningWork;
pub use overflow::{ErrorKind, Forecast, Limits, Mode, ModelError, Usage};
pub use report::{Attempt, Method, ModelChoice, Report};
pub use session::{Breakdown, Event, Outgoing, Session, Task};
pub use transcript::{Agent, Binding, Edit, HostText, Message, Part, Role, ToolRule, UsageLog, View};

#[cfg(doctest)]
#[doc = include_str!("../docs/configuration.md")]
struct ConfigurationPage;

pub use smart_compaction_bounding as bounding;
pub use smart_compaction_checkpoint as checkpoint;
pub use smart_compaction_identifiers as identifiers;
pub use smart_compaction_matching as matching;
pub use smart_compaction_overflow as overflow;
pub use smart_compaction_transcript as transcript;
#[cfg(feature = "worktree")]
pub use smart_compaction_worktree as worktree;
