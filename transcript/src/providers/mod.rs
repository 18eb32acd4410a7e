//! The providers' JSON formats. Each format's file reads one message; lists, edits and order rules are shared.

mod ai_sdk;
mod anthropic;
mod bedrock;
mod blocks;
mod chat;
mod chat_writer;
mod dialect;
mod fields;
mod gemini;
pub(crate) mod hosted;
pub(crate) mod media;
pub(crate) mod modules;
mod parts;
mod pdf;
mod provider;
mod responses;
mod rewrite;
mod rules;

pub use provider::Provider;
