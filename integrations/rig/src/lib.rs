//! Automatic context compaction for [rig](https://docs.rs/rig-agent) agents, as one hook.
//!
//! ```
//! use rig_agent::AgentBuilder;
//! use smart_compaction::{Compactor, Limits};
//! use smart_compaction_rig::CompactionHook;
//!
//! # let model = rig_core::providers::openai::OpenAIConfig::new("key").client().chat("gpt-5.2");
//! let hook = CompactionHook::new(Compactor::new(Limits::window(200_000)), model.clone());
//! let agent = AgentBuilder::new(model).add_hook(hook).build();
//! ```
//!
//! The hook looks at every request on its way to the model, inside tool loops too. It edits only that request:
//! the history that rig stores stays whole, and kept messages keep their provider-specific blocks.

mod hook;
mod messages;
mod summariser;

pub use hook::CompactionHook;
