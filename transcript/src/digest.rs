//! Fingerprints of messages. Hosts store them, so their values must never change.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Message, Part, Role};

/// How many bytes from each end of a text go into its shape.
const SAMPLE_BYTES: usize = 32;

/// A 64-bit fingerprint of messages, to store and compare later. It detects accidents, not forgery.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Digest(u64);

impl Digest {
    /// The fingerprint of every byte that these messages say. It is the same in every release.
    pub fn of<'m>(messages: impl IntoIterator<Item = &'m Message<'m>>) -> Self {
        messages.into_iter().fold(Self::default(), |digest, message| digest.message(message, Self::bytes))
    }

    /// Of the texts under the user role, and of the lengths of all else. It reads little of a long history.
    pub(crate) fn outline(messages: &[Message<'_>]) -> Self {
        messages.iter().fold(Self::default(), |digest, message| {
            let digest = digest.message(message, |digest, bytes| digest.word(bytes.len() as u64));
            let typed = message.texts().filter(|_| message.role != Role::Assistant);
            typed.fold(digest, |digest, text| digest.bytes(text.as_bytes()))
        })
    }

    /// Adds the kinds, lengths and ends of a message's parts, at a cost that does not depend on their size.
    pub(crate) fn shape(self, message: &Message<'_>) -> Self {
        self.message(message, |digest, bytes| {
            let sample = bytes.len().min(SAMPLE_BYTES);
            digest.word(bytes.len() as u64).bytes(&bytes[..sample]).bytes(&bytes[bytes.len() - sample..])
        })
    }

    pub(crate) fn text(text: &str) -> Self {
        Self::default().bytes(text.as_bytes())
    }

    pub(crate) fn then(self, next: Self) -> Self {
        self.word(1).word(next.0)
    }

    pub(crate) fn bytes(self, bytes: &[u8]) -> Self {
        let (words, rest) = bytes.as_chunks::<8>();
        let digest = words.iter().fold(self, |digest, word| digest.word(u64::from_le_bytes(*word)));
        let last = rest.iter().fold(0, |word, byte| word << 8 | u64::from(*byte));
        digest.word(last).word(bytes.len() as u64)
    }

    /// Marks that a host puts on a view (injected, pinned, usage) are left out: the next view may lack them.
    fn message(self, message: &Message<'_>, add: impl Fn(Self, &[u8]) -> Self) -> Self {
        let side = match message.role {
            Role::System => 1,
            Role::Assistant => 2,
            Role::User | Role::Injected | Role::Tool | Role::Checkpoint => 3,
        };
        message.parts.iter().fold(self.word(side).word(message.parts.len() as u64), |digest, part| {
            let (kind, texts): (u64, &[&str]) = match part {
                Part::Text { text } => (1, &[text]),
                Part::Reasoning { text, .. } => (2, &[text]),
                Part::ToolCall { id, name, arguments } => (3, &[id, name, arguments]),
                Part::ToolResult { id, text, .. } => (4, &[id, text]),
                Part::Media { media_type, .. } => (5, &[media_type]),
                Part::Opaque { kind, .. } | Part::Hosted { kind, .. } => (6, &[kind]),
            };
            texts.iter().fold(digest.word(kind), |digest, text| add(digest, text.as_bytes()))
        })
    }

    /// Each step is a bijection of the state, so two inputs that differ in one word never collide.
    fn word(self, word: u64) -> Self {
        let mixed = (self.0 ^ word).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self(mixed ^ (mixed >> 32))
    }
}

/// Stored as hex, since JavaScript rounds integers above 2^53.
impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&format!("{:016x}", self.0))
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        u64::from_str_radix(&String::deserialize(deserializer)?, 16).map(Self).map_err(de::Error::custom)
    }
}
