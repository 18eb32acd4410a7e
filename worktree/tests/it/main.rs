//! Repositories built with real git, and compared with what it says of them.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod content;
mod layouts;
mod pitfalls;
mod repository;
