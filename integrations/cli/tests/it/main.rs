//! Tests of the built command.
#![allow(clippy::unwrap_used, clippy::panic)]

mod agent_home;
mod commands;
mod daily_use;
mod hook;
mod mcp;
mod mock;
mod model_calls;
mod real_logs;
mod real_server;
mod run;
mod serve;
