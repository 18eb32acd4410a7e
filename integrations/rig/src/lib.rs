//! Automatic context compaction for [rig](https://docs.rs/rig-agent) agents, as one hook.
//!
//! ```
//! use rig_agent::AgentBuilder;
//! use smart_compaction::{Compactor, Limits};
//! use smart_compaction_rig::CompactionHook;
//!
//! # let model = rig_core::providers::openai::OpenAIConfig::new("key").client().chat("gpt-5.2");
//! let hook = CompactionHook::new(Compactor::new(Limits::window(0)), model.clone());
//! let agent = AgentBuilder::new(model).dynamic_tool(hook.recall_tool()).add_hook(hook).build();
//! ```
//!
//! The hook looks at every request on its way to the model, inside tool loops too. It edits only that request:
//! the history that rig stores stays whole, and kept messages keep their provider-specific blocks. Summaries are
//! written in the background, so a request waits only where it would not fit. Where no compaction can make it fit,
//! or a setting is bad, the run ends with that cause.
//!
//! A window of 0 takes each model's from rig's catalogue; any other is that of the first model used. Add this hook
//! after any that selects the model.

mod hook;
mod messages;
mod models;
mod summariser;

pub use hook::CompactionHook;
