use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::identifiers;

/// Redacts secrets from what one job writes, and counts them for its report.
#[derive(Debug)]
pub(crate) struct Redactor {
    enabled: bool,
    // Atomic so that a job can be held across an await on any runtime.
    count: AtomicU64,
}

impl Redactor {
    pub(crate) fn new(enabled: bool) -> Self {
        Self { enabled, count: AtomicU64::new(0) }
    }

    /// For text that has been counted once already.
    pub(crate) fn uncounted(&self) -> Self {
        Self::new(self.enabled)
    }

    pub(crate) fn apply<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if !self.enabled {
            return Cow::Borrowed(text);
        }
        let redacted = identifiers::redact(text);
        self.count.fetch_add(redacted.count() as u64, Ordering::Relaxed);
        redacted.into_text()
    }

    pub(crate) fn count(&self) -> u64 {
        self.count.load(Ordering::Relaxed)
    }
}
