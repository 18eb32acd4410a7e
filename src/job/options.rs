use crate::RunningWork;
use crate::assemble::HostState;
use crate::job::written::Prose;
use crate::overflow::ModelError;
use crate::plan::Terms;
#[cfg(feature = "worktree")]
use crate::worktree::Worktree;

/// What a host knows about one compaction, beyond its [`Config`](crate::Config).
#[derive(Clone, Debug, Default)]
pub struct JobOptions {
    pub(crate) focus: Option<String>,
    pub(crate) terms: Terms,
    pub(crate) host: HostState,
    pub(crate) other_conversation_model: bool,
    /// What an earlier job wrote of the messages before this index.
    pub(crate) prose: Option<(Prose, usize)>,
}

impl JobOptions {
    /// No options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Tells the summariser what the user wants it to dwell on.
    #[must_use]
    pub fn with_focus(self, focus: impl Into<String>) -> Self {
        Self { focus: Some(focus.into()), terms: Terms { has_focus: true, ..self.terms }, ..self }
    }

    /// For a host that cuts the history itself, before the message at `first_kept`, and takes only the
    /// checkpoint's text. The kept turns are summarised too, so that
    /// [`Compactor::trim_recent`](crate::Compactor::trim_recent) may shorten them.
    #[must_use]
    pub fn with_fixed_cut(self, first_kept: usize) -> Self {
        Self { terms: Terms { fixed_cut: Some(first_kept), ..self.terms }, ..self }
    }

    /// Says that a host which fixes the cut also makes the edits that shorten kept messages. Without this the report
    /// counts those messages whole.
    #[must_use]
    pub fn with_edits(self) -> Self {
        Self { terms: Terms { takes_edits: true, ..self.terms }, ..self }
    }

    /// Makes the checkpoint one text that a fresh agent of any make can start from: it holds the newest turns too, and
    /// none of this host's system text.
    #[must_use]
    pub fn for_handoff(self) -> Self {
        Self { terms: Terms { is_handoff: true, ..self.terms }, ..self }
    }

    /// Lists all the shells and subagents that are running. Without this they are found in the transcript,
    /// and marked as unverified.
    #[must_use]
    pub fn with_running(mut self, running: Vec<RunningWork>) -> Self {
        self.host.running = Some(running);
        self
    }

    /// Ends the checkpoint with this worktree's state. It is captured when the job finishes, after the
    /// model has answered, and blocks the thread meanwhile.
    #[cfg(feature = "worktree")]
    #[must_use]
    pub fn with_worktree(mut self, worktree: Worktree) -> Self {
        self.host.worktree = Some(worktree);
        self
    }

    /// Says that the summariser is not the conversation's model, which then becomes the ladder's last rung.
    #[must_use]
    pub fn with_other_conversation_model(self) -> Self {
        Self { other_conversation_model: true, ..self }
    }

    /// Compacts because the provider refused the conversation with this error, aiming below the real limit.
    /// Where compacting cannot help, the job is refused with
    /// [`Error::NotAnOverflow`](crate::Error::NotAnOverflow).
    #[must_use]
    pub fn after_error(self, error: &ModelError) -> Self {
        Self { terms: Terms { refusal: Some(error.clone()), ..self.terms }, ..self }
    }
}
