//! A borrowed view of an LLM conversation, with provider formats and agent logs.

mod digest;
mod edit;
mod error;
mod injected;
mod message;
mod patch;
mod projection;
mod usage_log;
mod view;

pub use edit::Edit;
pub use error::Error;
pub use message::{Binding, Message, Part, Role};
pub use patch::Patch;
pub use usage_log::UsageLog;
pub use view::View;
