//! A borrowed view of an LLM conversation, with provider formats and agent logs.

mod injected;
mod message;
mod view;

pub use message::{Binding, Message, Part, Role};
pub use view::View;
