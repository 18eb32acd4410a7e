use std::collections::BTreeMap;
use std::fmt;

/// A number that a checkpoint's first line can hold for the next round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Number {
    /// The messages that followed the checkpoint when it was applied.
    Kept,
    /// 1 when the summary covers the host's kept turns too, so that they may be trimmed.
    Covered,
    /// A fingerprint of the last kept message, when the summary covers the kept messages.
    Through,
    /// The forecast's correction: reported tokens for each thousand estimated.
    Scale,
    /// Tokens that each request holds beyond the visible history.
    Hidden,
    /// A token limit that the provider named in an error.
    Limit,
    /// A hash of the name of the model that the forecast's numbers were learnt on.
    Model,
    /// The tokenizer family that they were learnt with.
    Tokenizer,
    /// Entries that an earlier release forced out, and did not count by block.
    Omitted,
    /// The messages that all rounds have removed, from which the recall tool's numbers go on.
    Archived,
    /// A hash of the name of the profile by which the history was read.
    Agent,
}

impl Number {
    fn key(self) -> &'static str {
        match self {
            Self::Kept => "kept",
            Self::Covered => "covered",
            Self::Through => "through",
            Self::Scale => "scale",
            Self::Hidden => "hidden",
            Self::Limit => "limit",
            Self::Model => "model",
            Self::Tokenizer => "tokenizer",
            Self::Omitted => "omitted",
            Self::Archived => "archived",
            Self::Agent => "agent",
        }
    }
}

/// The numbers in a checkpoint's first line, after its round. Those that a later release wrote are kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub(crate) numbers: BTreeMap<String, u64>,
}

impl Header {
    /// A number, if it is set.
    pub fn get(&self, number: Number) -> Option<u64> {
        self.numbers.get(number.key()).copied()
    }

    /// Sets a number.
    pub fn set(&mut self, number: Number, value: u64) {
        self.numbers.insert(number.key().to_owned(), value);
    }
}

/// Each number as ` key=value`.
impl fmt::Display for Header {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.numbers.iter().try_for_each(|(key, value)| write!(out, " {key}={value}"))
    }
}
