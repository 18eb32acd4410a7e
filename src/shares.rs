//! How the room is divided between the parts of a compacted request.

use crate::checkpoint::Block;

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
/// The most that a clearing may leave. It loses the prompt cache, so it must buy room for many steps.
pub(crate) const CLEARED: Share = Share(3, 5);
/// The most turns that a checkpoint holds as text beside an early summary; for more, the model is asked again.
pub(crate) const FOLDED: Share = Share(2, 3);

// Of what the system prompt and tools leave under the threshold.
/// Held back, so that a history just compacted is not due again.
pub(crate) const HEADROOM: Share = Share(1, 10);
pub(crate) const TARGET: Share = Share(1, 3);
pub(crate) const TARGET_BESIDE_PINNED: Share = Share(1, 6);
/// How long before the threshold a summary is started.
pub(crate) const LEAST_LEAD: Share = Share(1, 5);
pub(crate) const MOST_LEAD: Share = Share(1, 2);

// Of the target.
pub(crate) const RECENT_TURNS: Share = Share(1, 2);
pub(crate) const SUMMARY: Share = Share(2, 5);
/// A request with an attachment that stays while it is open.
pub(crate) const OPEN_REQUEST: Share = Share(1, 4);

// Of the checkpoint.
/// The turns that came after an early summary, and are not kept.
pub(crate) const FOLDED_TURNS: Share = Share(1, 4);
pub(crate) const SUMMARY_AT_MOST: Share = Share(3, 5);

/// One step in filling a checkpoint. A block may come again, and then only grows.
pub(crate) struct Row {
    /// `None` for the summary.
    pub(crate) block: Option<Block>,
    /// Of the room that the rows above have left.
    pub(crate) share: Share,
    pub(crate) max_tokens: u64,
    /// It is also written beside a host's own summary.
    pub(crate) for_hook: bool,
    /// It applies only if the block has had to leave something out.
    pub(crate) only_to_mend: bool,
}

const fn row(block: Block, share: Share, max_tokens: u64, for_hook: bool) -> Row {
    Row { block: Some(block), share, max_tokens, for_hook, only_to_mend: false }
}

const fn mend(block: Block, share: Share, max_tokens: u64) -> Row {
    Row { only_to_mend: true, ..row(block, share, max_tokens, true) }
}

const ALL: Share = Share(1, 1);
const HALF: Share = Share(1, 2);
const ANY: u64 = u64::MAX;

pub(crate) const ROWS: &[Row] = &[
    row(Block::Pinned, ALL, ANY, true),
    row(Block::Notes, HALF, ANY, false),
    row(Block::Recent, Share(2, 3), ANY, false),
    row(Block::UserWords, Share(1, 3), ANY, true),
    mend(Block::UserWords, Share(7, 10), ANY),
    row(Block::Instructions, HALF, 12_000, true),
    row(Block::Running, HALF, ANY, true),
    row(Block::Identifiers, HALF, ANY, false),
    Row { block: None, ..row(Block::Notes, Share(5, 6), ANY, false) },
    // Those that the summary has need no place.
    row(Block::Identifiers, HALF, ANY, false),
    row(Block::Actions, HALF, ANY, true),
    row(Block::ChangedFiles, HALF, ANY, true),
    row(Block::Worktree, HALF, 5_000, true),
    row(Block::Commands, Share(1, 8), ANY, true),
    row(Block::ReadFiles, Share(1, 8), 600, true),
    mend(Block::UserWords, ALL, ANY),
    mend(Block::Instructions, ALL, 12_000),
    mend(Block::Running, ALL, ANY),
    mend(Block::Actions, ALL, 12_000),
    mend(Block::ChangedFiles, ALL, ANY),
    row(Block::Index, Share(1, 4), ANY, false),
    row(Block::Excerpts, ALL, 13_000, false),
    // What is left goes to the user's long pastes.
    row(Block::UserWords, Share(7, 10), ANY, true),
    row(Block::Identifiers, ALL, ANY, false),
];

// Of a row's room.
/// Without a model, what the agent said is worth more than what code makes of it.
pub(crate) const EXTRACTED_SECTIONS: Share = Share(1, 3);
pub(crate) const BESIDE_SUMMARY: Share = Share(3, 5);
pub(crate) const BESIDE_RECALL: Share = Share(1, 2);

// Of what is removed, so that a short history does not get a long checkpoint.
pub(crate) const EXTRACT_OF_REMOVED: Share = Share(1, 5);
pub(crate) const EXCERPTS_OF_REMOVED: Share = Share(1, 5);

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
pub(crate) const MAX_KEPT_IN_REQUEST_TOKENS: u64 = 6_000;
