use std::path::PathBuf;

/// Why the state of a worktree is unavailable.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no such folder.
    #[error("{} is not a folder", .0.display())]
    NoFolder(PathBuf),
    /// The folder is in no git worktree.
    #[error("{} is not in a git worktree", .0.display())]
    NoRepository(PathBuf),
    /// Neither libgit2 nor the `git` command could read the repository.
    #[error("libgit2 cannot read the repository ({libgit2}), and the git command failed ({command})")]
    #[non_exhaustive]
    Unreadable {
        /// What stopped libgit2.
        libgit2: String,
        /// What stopped the command.
        command: String,
    },
}
