//! Captures the state of a git worktree under a budget.
