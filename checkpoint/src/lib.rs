//! Validates, writes and reads back conversation checkpoints.
//!
//! A [`Checkpoint`] is one text: a [`Summary`] in numbered [`Sections`], which a model may write, and
//! [`Block`]s of facts, which code appends. It reads back to exactly what was written, whatever the
//! content. [`Prompts`] asks a model for the summary, and [`Sections::accept`] checks the reply.
//!
//! The crate handles text only. It never calls a model, counts tokens or looks at messages.
//!
//! ```
//! use smart_compaction_checkpoint::{Block, Checkpoint, Entry, Sections};
//!
//! let reply = "## 1. Goal\nFix the parser.\n## 2. Progress\nBug found.\n## 3. Changes\n\
//!              None.\n## 4. Errors\nNone.\n## 5. Decisions\nNone.\n## 6. Next\nEdit src/parse.rs.";
//! let mut checkpoint = Checkpoint::new(1, Sections::default().accept(reply)?);
//! checkpoint.set_block(Block::UserWords, vec![Entry::new("open", "Fix it, and never push.")], 0);
//!
//! assert_eq!(Checkpoint::read(&checkpoint.to_string())?, checkpoint);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod accept;
mod block;
mod checkpoint;
mod header;
mod markdown;
mod marks;
mod pattern;
mod prompts;
mod prose;
mod quote;
mod read;
mod substance;
mod summary;
mod takeover;
mod wrapper;

pub use accept::Rejection;
pub use block::{Block, Entry};
pub use checkpoint::Checkpoint;
pub use header::{Header, Number};
pub use markdown::Fences;
pub use marks::Marks;
pub use prompts::{Prompts, RequestParts};
pub use quote::quote;
pub use read::ReadError;
pub use summary::{Sections, SectionsError, Summary};
