//! Validates, writes and reads back conversation checkpoints.
