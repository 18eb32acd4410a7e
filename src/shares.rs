//! How the room is divided between the parts of a compacted request.

/// A fraction of a number of tokens.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Share(u64, u64);

impl Share {
    pub(crate) fn of(self, tokens: u64) -> u64 {
        u64::try_from(u128::from(tokens) * u128::from(self.0) / u128::from(self.1)).unwrap_or(u64::MAX)
    }
}

// Of a limit.
/// From here on, a refusal that names no cause may be for size.
pub(crate) const NEARLY_FULL: Share = Share(3, 4);

// Of what the system prompt and tools leave under the threshold.
/// Held back, so that a history just compacted is not due again.
pub(crate) const HEADROOM: Share = Share(1, 10);
pub(crate) const TARGET: Share = Share(1, 3);
pub(crate) const TARGET_BESIDE_PINNED: Share = Share(1, 6);
/// The most that turns which came after a summary was started may take.
pub(crate) const RECENT_AT_MOST: Share = Share(11, 20);

// Of that.
/// Up to here such turns are shortened to fit, which costs less than a second summary and the wait for it.
pub(crate) const RECENT_BEFORE_EDITS: Share = Share(3, 2);
/// How long before the threshold a summary is started.
pub(crate) const LEAD: Share = Share(3, 5);

// Of the target.
pub(crate) const RECENT_TURNS: Share = Share(1, 2);
pub(crate) const SUMMARY: Share = Share(2, 5);
/// A request with an attachment that stays while it is open.
pub(crate) const OPEN_REQUEST: Share = Share(1, 4);
pub(crate) const NAMES: Share = Share(1, 8);

// Of the checkpoint.
/// What it gives up at most to turns that came while it was written, so that the next one is not due sooner.
pub(crate) const YIELDED: Share = Share(1, 2);
pub(crate) const SUMMARY_AT_MOST: Share = Share(3, 5);

// Of what the blocks of higher rank left.
pub(crate) const NOTES: Share = Share(1, 16);
pub(crate) const HELD_TURNS: Share = Share(2, 3);
pub(crate) const USER_WORDS: Share = Share(1, 3);
/// Rather than lose a message, or when there is room to spare.
pub(crate) const USER_WORDS_AT_MOST: Share = Share(7, 10);
pub(crate) const INSTRUCTIONS: Share = Share(1, 3);
pub(crate) const SECTIONS: Share = Share(5, 6);
/// Without a model, what the agent said is worth more than what code makes of it.
pub(crate) const EXTRACTED_SECTIONS: Share = Share(1, 3);
/// Of the room for notes, one system message.
pub(crate) const SYSTEM_MESSAGE: Share = Share(2, 3);
/// Running work, identifiers, actions and the worktree.
pub(crate) const BLOCK: Share = Share(1, 2);
/// Files, commands, names and the index.
pub(crate) const LIST: Share = Share(1, 4);

// Of what is removed, so that a short history does not get a long checkpoint.
pub(crate) const EXTRACT_OF_REMOVED: Share = Share(1, 5);
pub(crate) const EXCERPTS_OF_REMOVED: Share = Share(1, 5);
pub(crate) const NAMES_OF_REMOVED: Share = Share(1, 10);

// Of the summariser's window, and of the prompt in it.
pub(crate) const FOCUS: Share = Share(1, 8);
pub(crate) const KEPT_IN_REQUEST: Share = Share(1, 8);
pub(crate) const PREVIOUS_SUMMARY: Share = Share(1, 3);
/// A history is summarised in stretches once the gist of its parts takes this much of the prompt.
pub(crate) const GIST_OF_STRETCH: Share = Share(3, 2);

// Of the summary's output limit.
/// The words asked for. Words and code run to about two tokens a word, and a reply that is cut off is lost.
pub(crate) const WORDS: Share = Share(2, 5);

// Room above these is of more use to the conversation.
pub(crate) const MAX_SUMMARY_TOKENS: u64 = 8_000;
pub(crate) const MAX_NAMES_TOKENS: u64 = 1_500;
pub(crate) const MAX_EXCERPTS_TOKENS: u64 = 12_000;
pub(crate) const MAX_INSTRUCTIONS_TOKENS: u64 = 12_000;
pub(crate) const MAX_KEPT_IN_REQUEST_TOKENS: u64 = 6_000;
#[cfg(feature = "worktree")]
pub(crate) const MAX_WORKTREE_TOKENS: u64 = 5_000;
