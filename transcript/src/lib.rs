//! A borrowed view of an LLM conversation, with provider formats and agent logs.

mod alternation;
mod digest;
mod edit;
mod error;
mod injected;
#[cfg(feature = "logs")]
mod logs;
mod message;
mod patch;
mod projection;
#[cfg(feature = "providers")]
mod providers;
mod usage_log;
mod view;

pub use edit::Edit;
pub use error::Error;
#[cfg(feature = "logs")]
pub use logs::{Format, Log, Round};
pub use message::{Binding, Message, Part, Role};
pub use patch::Patch;
#[cfg(feature = "providers")]
pub use providers::{anthropic, gemini, openai_chat, openai_responses};
pub use usage_log::UsageLog;
pub use view::View;
