//! Tests of the checkpoint crate through its public API.
#![cfg(test)]

mod format;
mod replies;
mod requests;
mod takeover;
