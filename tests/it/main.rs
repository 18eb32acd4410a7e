//! The public API, used as a host would use it.

mod keeps;
