//! How much room a compaction has.

use crate::forecast::meter::Meter;
use crate::overflow::{ErrorKind, Forecast, ModelError};
use crate::{Error, bounding, shares};

/// The smallest checkpoint: its first lines, the headings, and a few words under each.
pub(crate) const MIN_CHECKPOINT_TOKENS: u64 = 400;

/// The size of the checkpoint and the kept turns together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub(crate) tokens: u64,
    /// What it may grow to for the sake of what must stay: all the room, unless the host set it.
    pub(crate) most: u64,
    pub(crate) room: u64,
    /// The least that the checkpoint needs.
    pub(crate) floor: u64,
    /// What the recent turns may take.
    pub(crate) recent: u64,
}

impl Target {
    /// `overhead` is what no compaction can shrink: the system prompt and the tools.
    pub(crate) fn new(
        threshold: u64,
        overhead: u64,
        pinned: u64,
        frame: u64,
        asked: Option<u64>,
    ) -> Result<Self, Error> {
        let free = threshold.saturating_sub(overhead);
        let room = free - shares::HEADROOM.of(free);
        let needed = overhead.saturating_add(MIN_CHECKPOINT_TOKENS + shares::HEADROOM.of(free));
        Error::unless_room("the system prompt and tools", needed, threshold)?;
        let (most, floor) =
            (asked.unwrap_or(room).min(room), pinned.saturating_add(frame.max(MIN_CHECKPOINT_TOKENS)));
        Error::unless_room("the pinned text and the checkpoint's frame", floor, most)?;
        let tokens = asked
            .unwrap_or(
                shares::TARGET.of(free).max(pinned.saturating_add(shares::TARGET_BESIDE_PINNED.of(free))),
            )
            .clamp(floor, most);
        let recent = shares::RECENT_TURNS.of(tokens).min(tokens - floor);
        Ok(Self { tokens, most, room, floor, recent })
    }

    /// Where more than that share must be kept, the target grows so that the checkpoint still has its own.
    pub(crate) fn beside(self, kept_tokens: u64, most: u64) -> Result<u64, Error> {
        Error::unless_room(
            "the newest messages and a checkpoint",
            kept_tokens.saturating_add(self.floor),
            most,
        )?;
        Ok((kept_tokens + (self.tokens - self.recent)).clamp(self.tokens, most))
    }
}

pub(crate) fn is_nearly_full(forecast: &Forecast) -> bool {
    forecast.at_most() >= shares::NEARLY_FULL.of(forecast.ceiling())
}

/// Whether a smaller request may pass. A refusal that names no cause counts only near the limit.
pub(crate) fn is_overflow(error: &ModelError, is_nearly_full: bool) -> bool {
    match error.kind() {
        ErrorKind::Overflow | ErrorKind::OutputTooLarge | ErrorKind::TooMuchMedia => true,
        ErrorKind::PossibleOverflow => is_nearly_full || error.blames_media(),
        _ => false,
    }
}

/// The head and tail of `text` that fit `tokens`.
pub(crate) fn shrink(text: &str, tokens: u64, meter: &Meter) -> String {
    bounding::fit(text, tokens, |text| meter.text(text), bounding::cut).into_owned()
}
