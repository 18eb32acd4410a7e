use std::borrow::Cow;
use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Mutex;

use crate::identifiers::KnownSecrets;
use crate::transcript::{Part, View};

/// Redacts secrets from what one job writes, and counts the different ones for its report.
#[derive(Debug)]
pub(crate) struct Redactor {
    /// `None` where redaction is off.
    known: Option<KnownSecrets>,
    /// Hashes, behind a lock so that a job can be held across an await on any runtime.
    seen: Mutex<HashSet<u64>>,
}

impl Redactor {
    pub(crate) fn new(enabled: bool) -> Self {
        Self { known: enabled.then(KnownSecrets::default), seen: Mutex::default() }
    }

    /// Also removes each secret of this conversation where it stands bare.
    pub(crate) fn knowing(self, view: &View<'_>) -> Self {
        let parts = view.earlier().iter().chain(view.messages()).flat_map(|message| message.parts());
        Self { known: self.known.map(|_| KnownSecrets::of(parts.flat_map(Part::read_texts))), ..self }
    }

    pub(crate) fn apply<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let Some(known) = &self.known else { return Cow::Borrowed(text) };
        let redacted = known.redact(text);
        if let Ok(mut seen) = self.seen.lock() {
            seen.extend(
                redacted.secrets().map(|secret| BuildHasherDefault::<DefaultHasher>::new().hash_one(secret)),
            );
        }
        redacted.into_text()
    }

    pub(crate) fn count(&self) -> u64 {
        self.seen.lock().map_or(0, |seen| seen.len() as u64)
    }
}
