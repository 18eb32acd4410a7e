//! The providers' JSON formats. Each module reads one message; lists, edits and order rules are shared.

pub mod anthropic;
mod blocks;
pub mod gemini;
mod list;
pub(crate) mod media;
pub mod openai_chat;
pub mod openai_responses;
mod rewrite;
mod rules;
