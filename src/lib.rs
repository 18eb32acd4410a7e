//! Keeps a long LLM-agent conversation inside its model's window.

mod extract;
mod facts;
mod forecast;
mod meter;
mod pattern;
pub mod recall;
mod redactor;
mod render;
mod tools;
mod words;

pub use facts::RunningWork;
pub use tools::ToolRule;

pub use smart_compaction_bounding as bounding;
pub use smart_compaction_checkpoint as checkpoint;
pub use smart_compaction_identifiers as identifiers;
pub use smart_compaction_overflow as overflow;
pub use smart_compaction_transcript as transcript;
#[cfg(feature = "worktree")]
pub use smart_compaction_worktree as worktree;
