//! Captures the state of a git worktree under a budget.
//!
//! [`Worktree::capture`] reads the branch, the commit, an operation in progress, the dirty files and their
//! changes into a [`Snapshot`], which [renders](Snapshot::render) as text of any size. It reads through libgit2,
//! and through the `git` command where libgit2 cannot read the repository or would be wrong: reftable, SHA-256,
//! a split index, a sparse checkout, files behind a clean filter or in another encoding, or an ignore file
//! that undoes a rule of another.
//!
//! A capture never changes the repository, takes no lock, follows no symlink, and runs no fsmonitor, external
//! diff or textconv program. The `git` command does run clean filters. Files that usually hold secrets are
//! named and never shown, and other text is redacted.
//!
//! ```
//! use smart_compaction_worktree::Worktree;
//!
//! let snapshot = Worktree::at(".").with_generated("*.snap").capture(&["src/lib.rs".to_owned()]);
//! assert!(snapshot.render(2_000).len() <= 2_000);
//! ```

mod command;
mod error;
mod hidden;
mod libgit;
mod preview;
mod reader;
mod snapshot;
mod worktree;

pub use error::Error;
pub use snapshot::Snapshot;
pub use worktree::Worktree;
