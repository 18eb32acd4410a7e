//! The session, driven as a host drives it.

mod edits;
mod habits;
mod host;
mod lives;
mod pauses;
mod refusals;
mod scenes;
