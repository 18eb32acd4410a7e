//! The crate through its public interface.

mod answers;
mod finding;
mod properties;
mod redacting;
mod rules;
