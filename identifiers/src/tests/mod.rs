//! The crate through its public interface.

mod finding;
mod properties;
mod redacting;
