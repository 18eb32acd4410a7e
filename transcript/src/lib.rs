//! A borrowed view of an LLM conversation, with provider formats and agent logs.
//!
//! A [`View`] borrows a host's messages, each a [`Role`] and some [`Part`]s. A [`Patch`] is a stored change to them,
//! which yields [`Edit`]s by index or is projected onto the view. A [`UsageLog`] keeps the provider's token counts
//! and knows when they have gone stale.
//!
//! The `providers` feature adds `Provider`, which views, edits and checks a request in a provider's JSON format, and
//! the same as a module of functions for each format. The `logs` feature reads agents' session files.
//!
//! The crate never reads a file, calls a model or decides what to remove.
//!
//! ```
//! use smart_compaction_transcript::{Message, Patch, Role, View};
//!
//! let view = View::new([
//!     Message::text(Role::User, "Rename the flag."),
//!     Message::text(Role::Assistant, "Renamed."),
//!     Message::text(Role::User, "Now the docs."),
//!     Message::text(Role::Assistant, "Updated."),
//! ]);
//! let summary = (Role::User, "The flag is renamed; the docs are next.".to_owned());
//! let patch = Patch::new(&view, 0..3, vec![summary], Vec::new());
//! assert_eq!(view.project(&patch)?.messages().len(), 2);
//! # Ok::<(), smart_compaction_transcript::Error>(())
//! ```
#![cfg_attr(docsrs, feature(doc_cfg))]

mod agents;
mod alternation;
mod anchor;
mod binding;
mod date;
mod digest;
mod edit;
mod error;
pub mod events;
mod likeness;
#[cfg(feature = "logs")]
mod logs;
mod message;
mod owned;
mod pairing;
mod patch;
mod profile;
mod projection;
#[cfg(feature = "providers")]
mod providers;
mod usage_log;
mod view;

pub use anchor::Anchor;
pub use date::utc_date;
pub use digest::Digest;
pub use edit::Edit;
pub use error::Error;
#[cfg(feature = "logs")]
pub use logs::{Format, Log, Round, without_lone_surrogates};
pub use message::{Binding, Message, Part, Role};
pub use pairing::OpenCalls;
pub use patch::Patch;
pub use profile::{Agent, HostText, Meaning, Purpose, ToolRule};
#[cfg(feature = "providers")]
pub use providers::{Provider, modules::*};
pub use usage_log::UsageLog;
pub use view::View;
