//! The session, driven as a host drives it.

mod host;
mod lives;
mod scenes;
