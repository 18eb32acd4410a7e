//! What to try after a failed attempt.

use std::time::Duration;

use crate::overflow::{ErrorKind, ModelError};
use crate::plan::budget;
use crate::{ModelChoice, shares};

const MAX_SHRINKS: u32 = 3;
const SMALLEST_WINDOW: u64 = 1_000;
const MIN_THINKING_TOKENS: u64 = 4_000;
const MAX_WAITS: u32 = 2;
const FIRST_DELAY: Duration = Duration::from_secs(2);
const MAX_DELAY: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub(crate) struct Ladder {
    /// The model to ask next; `None` once there is no point in asking.
    pub(crate) rung: Option<ModelChoice>,
    pub(crate) delay: Duration,
    /// The summariser's window, as far as it is known.
    pub(crate) window: u64,
    /// The most that a prompt may take, whatever the window says.
    pub(crate) max_prompt_tokens: u64,
    max_output_tokens: u64,
    /// The most output that the provider allows, as far as it is known.
    output_limit: u64,
    /// Output allowed beyond the summary, for a model whose thinking has used up the limit.
    thinking_tokens: u64,
    /// What was wrong with the last reply.
    pub(crate) defects: Option<String>,
    has_conversation_rung: bool,
    shrinks: u32,
    waits: u32,
}

/// The size of the request that an answer is for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sent {
    pub(crate) prompt_tokens: u64,
    pub(crate) output_tokens: u64,
}

impl Ladder {
    pub(crate) fn new(
        window: u64,
        max_prompt_tokens: u64,
        max_output_tokens: u64,
        has_conversation_rung: bool,
    ) -> Self {
        Self {
            rung: Some(ModelChoice::Chosen),
            delay: Duration::ZERO,
            window,
            max_prompt_tokens,
            max_output_tokens,
            output_limit: u64::MAX,
            thinking_tokens: 0,
            defects: None,
            has_conversation_rung,
            shrinks: 0,
            waits: 0,
        }
    }

    pub(crate) fn summary_tokens(&self) -> u64 {
        self.max_output_tokens.min(self.window / 4).min(self.output_limit)
    }

    pub(crate) fn output_tokens(&self) -> u64 {
        self.summary_tokens().saturating_add(self.thinking_tokens).min(self.window / 2).min(self.output_limit)
    }

    pub(crate) fn allow_more_thinking(&mut self) {
        self.thinking_tokens = self.output_tokens().saturating_mul(2).max(MIN_THINKING_TOKENS);
    }

    pub(crate) fn prompt_tokens(&self) -> u64 {
        self.max_prompt_tokens.min(self.window - self.output_tokens())
    }

    /// The next stretch starts on the first rung again, unless that model has been given up.
    pub(crate) fn accepted(&mut self) {
        (self.delay, self.defects, self.waits) = (Duration::ZERO, None, 0);
        if self.rung == Some(ModelChoice::ChosenWithDefaults) {
            self.rung = Some(ModelChoice::Chosen);
        }
    }

    pub(crate) fn rejected(&mut self, defects: String) {
        (self.delay, self.defects) = (Duration::ZERO, Some(defects));
        self.step_down();
    }

    pub(crate) fn failed(&mut self, error: &ModelError, sent: Sent) {
        self.delay = Duration::ZERO;
        match error.kind() {
            ErrorKind::Authentication | ErrorKind::Cancelled => self.rung = None,
            // Either may hold for this model alone, and other settings would not help.
            ErrorKind::Permission | ErrorKind::Quota => {
                let is_left = self.has_conversation_rung && self.rung != Some(ModelChoice::Conversation);
                self.rung = is_left.then_some(ModelChoice::Conversation);
            }
            ErrorKind::OutputLimit => {
                let named = error.output_limit_tokens().filter(|&limit| limit < sent.output_tokens);
                self.output_limit = named.unwrap_or(sent.output_tokens / 2).max(1);
                self.count_shrink();
            }
            ErrorKind::OutputTooLarge => {
                self.max_output_tokens = self.summary_tokens().min(sent.output_tokens / 2).max(1);
                self.thinking_tokens = 0;
                self.too_long(error.limit_tokens(), sent);
            }
            ErrorKind::RateLimit | ErrorKind::Overload => self.back_off(error),
            ErrorKind::Timeout if error.status() == Some(504) => self.back_off(error),
            // A refusal that names no cause gets one smaller try, and then the other rungs.
            _ if budget::is_overflow(error, self.shrinks == 0 && self.is_nearly_full(sent)) => {
                self.too_long(error.limit_tokens(), sent);
            }
            _ => {
                self.delay = error.retry_after().unwrap_or_default().min(MAX_DELAY);
                self.step_down();
            }
        }
    }

    /// Makes the next request smaller than the one that was refused, or cut short by the server.
    pub(crate) fn too_long(&mut self, limit: Option<u64>, sent: Sent) {
        self.delay = Duration::ZERO;
        let size = sent.prompt_tokens + sent.output_tokens;
        // A limit above what we thought we sent means that our estimate is low for this model.
        let explained = limit.filter(|&limit| limit < size);
        self.window = explained.unwrap_or(size / 3 * 2).min(self.window);
        self.max_prompt_tokens = sent.prompt_tokens / 10 * if explained.is_some() { 9 } else { 5 };
        self.count_shrink();
    }

    /// Some servers cut an oversized prompt and answer as if nothing had happened. Tokenizers differ, so a count
    /// that is only somewhat under the estimate is doubted once, and most where it is a multiple of 1,024.
    pub(crate) fn was_cut(&self, read_tokens: u64, expected_tokens: u64) -> bool {
        let is_round = read_tokens.saturating_add(4) % 1_024 <= 8;
        let tenths = match (self.shrinks, is_round) {
            (0, true) => 9,
            (0, false) => 7,
            _ => 5,
        };
        read_tokens >= SMALLEST_WINDOW && read_tokens < expected_tokens / 10 * tenths
    }

    fn back_off(&mut self, error: &ModelError) {
        self.delay = error.retry_after().unwrap_or(FIRST_DELAY * 2u32.pow(self.waits.min(5))).min(MAX_DELAY);
        self.waits += 1;
        if self.waits > MAX_WAITS {
            self.step_down();
        }
    }

    fn count_shrink(&mut self) {
        self.shrinks += 1;
        if self.shrinks > MAX_SHRINKS {
            self.rung = None;
        }
    }

    fn is_nearly_full(&self, sent: Sent) -> bool {
        sent.prompt_tokens >= shares::NEARLY_FULL.of(self.prompt_tokens())
    }

    fn step_down(&mut self) {
        self.rung = match self.rung {
            Some(ModelChoice::Chosen) => Some(ModelChoice::ChosenWithDefaults),
            Some(ModelChoice::ChosenWithDefaults) if self.has_conversation_rung => {
                Some(ModelChoice::Conversation)
            }
            _ => None,
        };
    }
}
