use serde::{Deserialize, Serialize};

const DEFAULT_RESERVE_TOKENS: u64 = 8_000;
/// A separate input limit already leaves room for the reply, so only a margin comes off it.
const INPUT_MARGIN_TOKENS: u64 = 20_000;

/// Which settings make the threshold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    /// The percentage or the hard limit, whichever is lower.
    #[default]
    Hybrid,
    /// The percentage of the window.
    Percent,
    /// The hard limit.
    Hard,
    /// Compaction is never due, even past the ceiling.
    Off,
}

/// The limit that a growing conversation meets first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Limit {
    /// The percentage of the window.
    Percent,
    /// The hard limit.
    Hard,
    /// The window, less the output reserve.
    Window,
    /// The model's input limit, less a margin.
    Input,
    /// Nothing: the mode is off, or no limit is known.
    None,
}

/// A setting that cannot work.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LimitsError {
    /// The percentage is not from 1 to 100.
    #[error("percent must be from 1 to 100, not {0}")]
    Percent(u32),
    /// The hard limit is zero.
    #[error("the hard limit must be above zero")]
    ZeroHardLimit,
    /// The output reserve takes all the room.
    #[error("an output reserve of {reserve_tokens} tokens leaves no room for input in {limit_tokens}")]
    #[non_exhaustive]
    NoRoom {
        /// The output reserve.
        reserve_tokens: u64,
        /// The window or the input limit, whichever the reserve fills.
        limit_tokens: u64,
    },
}

/// A model's limits, and the point at which to compact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    window: u64,
    input_limit: u64,
    max_output: Option<u64>,
    mode: Mode,
    percent: u32,
    hard_limit: u64,
    wait_for_user: bool,
}

impl Limits {
    /// Limits for a context window; 0 means unknown. Compaction is due at 95% of it or at 600,000 tokens.
    pub fn window(tokens: u64) -> Self {
        Self {
            window: tokens,
            input_limit: 0,
            max_output: None,
            mode: Mode::Hybrid,
            percent: 95,
            hard_limit: 600_000,
            wait_for_user: false,
        }
    }

    /// The same settings for a model with another window.
    #[must_use]
    pub fn with_window(self, tokens: u64) -> Self {
        Self { window: tokens, ..self }
    }

    /// Sets an input limit below the window, such as 272,000 of 400,000; 0 means none.
    #[must_use]
    pub fn with_input_limit(self, tokens: u64) -> Self {
        Self { input_limit: tokens, ..self }
    }

    /// Reserves the output that requests ask for, which is seldom the model's maximum.
    ///
    /// The default is 8,000 tokens or an eighth of the window, whichever is smaller.
    #[must_use]
    pub fn with_max_output_tokens(self, tokens: u64) -> Self {
        Self { max_output: Some(tokens), ..self }
    }

    /// Chooses which settings make the threshold.
    #[must_use]
    pub fn with_mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Sets the threshold as a share of the window, never of the input limit.
    #[must_use]
    pub fn with_percent(self, percent: u32) -> Self {
        Self { percent, ..self }
    }

    /// Sets the threshold in tokens.
    #[must_use]
    pub fn with_hard_limit_tokens(self, tokens: u64) -> Self {
        Self { hard_limit: tokens, ..self }
    }

    /// Makes the threshold wait for the user's next message. The ceiling never waits.
    #[must_use]
    pub fn with_wait_for_user(self, wait_for_user: bool) -> Self {
        Self { wait_for_user, ..self }
    }

    /// Lowers the window to a limit that a provider named in an error. A higher limit, or 0, changes nothing.
    #[must_use]
    pub fn lowered_to(self, tokens: u64) -> Self {
        let is_lower =
            tokens > 0 && [self.window, self.input_limit].iter().all(|&own| own == 0 || tokens < own);
        if is_lower { Self { window: tokens, input_limit: 0, ..self } } else { self }
    }

    /// Refuses settings that cannot work.
    pub fn validate(&self) -> Result<(), LimitsError> {
        if !(1..=100).contains(&self.percent) {
            return Err(LimitsError::Percent(self.percent));
        }
        if self.hard_limit == 0 {
            return Err(LimitsError::ZeroHardLimit);
        }
        let limit_tokens = match self.room() {
            (0, Limit::Input) => self.input_limit,
            (0, _) => self.window,
            _ => return Ok(()),
        };
        Err(LimitsError::NoRoom { reserve_tokens: self.reserve_tokens(), limit_tokens })
    }

    /// The context window; 0 where it is unknown.
    pub fn window_tokens(&self) -> u64 {
        self.window
    }

    /// The size that a request must stay below; `u64::MAX` where no limit is known.
    pub fn ceiling(&self) -> u64 {
        self.room().0
    }

    /// The size at which compaction is due. It is never above the ceiling.
    pub fn threshold(&self) -> u64 {
        self.trigger().0
    }

    pub(crate) fn waits_for_user(&self) -> bool {
        self.wait_for_user
    }

    pub(crate) fn room(&self) -> (u64, Limit) {
        let reserve = self.reserve_tokens();
        let margin = reserve.min(INPUT_MARGIN_TOKENS).min(self.input_limit / 2);
        lowest([
            (self.window > 0).then(|| (self.window.saturating_sub(reserve), Limit::Window)),
            (self.input_limit > 0).then(|| (self.input_limit - margin, Limit::Input)),
        ])
    }

    pub(crate) fn trigger(&self) -> (u64, Limit) {
        let share = u128::from(self.window) * u128::from(self.percent) / 100;
        let percent = (self.window > 0).then(|| (u64::try_from(share).unwrap_or(u64::MAX), Limit::Percent));
        let hard = Some((self.hard_limit, Limit::Hard));
        let room = Some(self.room());
        match self.mode {
            Mode::Hybrid => lowest([percent, hard, room]),
            Mode::Percent => lowest([percent, room]),
            Mode::Hard => lowest([hard, room]),
            Mode::Off => (self.ceiling(), Limit::None),
        }
    }

    fn reserve_tokens(&self) -> u64 {
        let size = if self.window > 0 { self.window } else { self.input_limit };
        self.max_output.unwrap_or(DEFAULT_RESERVE_TOKENS.min(size / 8))
    }
}

fn lowest<const N: usize>(limits: [Option<(u64, Limit)>; N]) -> (u64, Limit) {
    limits.into_iter().flatten().min_by_key(|&(tokens, _)| tokens).unwrap_or((u64::MAX, Limit::None))
}
