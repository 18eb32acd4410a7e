//! The API key. It goes into a header, and is taken out of all that a server sends back.

use std::env::{self, VarError};

use crate::failure::Failure;

const VARIABLE: &str = "SMART_COMPACTION_API_KEY";
const MARK: &str = "[REDACTED]";

/// A shorter key is a placeholder such as `local`, which is also a word that a summary may need.
const MIN_SECRET_BYTES: usize = 8;

pub(crate) struct Key(Option<String>);

impl Key {
    pub(crate) fn from_environment() -> Result<Self, Failure> {
        match env::var(VARIABLE).as_deref().map(str::trim) {
            Ok("") | Err(VarError::NotPresent) => Ok(Self(None)),
            Ok(key) if key.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ') => {
                Ok(Self(Some(key.to_owned())))
            }
            _ => Err(Failure::input(VARIABLE, "the key holds a character that cannot be sent in a header")),
        }
    }

    pub(crate) fn expose(&self) -> Option<&str> {
        self.0.as_deref()
    }

    pub(crate) fn hide_in_reply(&self, text: &str) -> String {
        match self.expose() {
            Some(key) if key.len() >= MIN_SECRET_BYTES => text.replace(key, MARK),
            _ => text.to_owned(),
        }
    }

    /// Hides a short key too where it stands alone, and any key as JSON spells it.
    pub(crate) fn hide_in_error(&self, body: &str) -> String {
        let Some(key) = self.expose() else { return body.to_owned() };
        // Writing JSON again undoes the server's optional escapes, such as `\/`.
        let body = serde_json::from_str::<serde_json::Value>(body)
            .map_or_else(|_| body.to_owned(), |json| json.to_string());
        if key.len() >= MIN_SECRET_BYTES {
            return body.replace(key, MARK).replace(&key.replace('\\', "\\\\").replace('"', "\\\""), MARK);
        }
        let in_word = |c: char| c.is_alphanumeric() || c == '_';
        let (mut hidden, mut copied) = (String::new(), 0);
        for (at, _) in body.match_indices(key) {
            if !body[..at].ends_with(in_word) && !body[at + key.len()..].starts_with(in_word) {
                hidden.extend([&body[copied..at], MARK]);
                copied = at + key.len();
            }
        }
        hidden + &body[copied..]
    }
}
