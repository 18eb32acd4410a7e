//! The smart-compaction command.

fn main() {}
