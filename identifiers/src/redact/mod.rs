//! One search finds the literals that any secret must contain; a rule then looks only at the text around each.

mod answer;
mod assignment;
mod clues;
mod commands;
mod credentials;
mod known;
mod phrases;
mod private_key;
mod shapes;
mod value;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use self::clues::Clues;
pub use self::known::KnownSecrets;

pub(crate) const MARK: &str = "[REDACTED]";

/// A replaced secret can uncover another beside it. The cap keeps a text built for that linear.
const MAX_PASSES: usize = 4;

static CLUES: LazyLock<Clues> = LazyLock::new(|| {
    let places =
        [private_key::CLUE, "://", "Bearer ", " -u ", " --user ", "IDENTIFIED ", "identified by ", ":5432:"];
    let clues =
        places.into_iter().chain(commands::CLUES).chain(credentials::PAIR_CLUES).chain(assignment::CLUES);
    Clues::new(clues.chain(shapes::clues()))
});

/// A text without its secrets.
#[derive(Clone, PartialEq, Eq)]
pub struct Redacted<'a> {
    text: Cow<'a, str>,
    secrets: Vec<String>,
}

impl std::fmt::Debug for Redacted<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Redacted").field("text", &self.text).field("count", &self.count()).finish()
    }
}

impl<'a> Redacted<'a> {
    /// The text, with `[REDACTED]` in place of each secret.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The same text, borrowed from the input when that held no secret.
    pub fn into_text(self) -> Cow<'a, str> {
        self.text
    }

    /// How many secrets were replaced.
    pub fn count(&self) -> usize {
        self.secrets.len()
    }

    /// The values that were replaced.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.secrets.iter().map(String::as_str)
    }

    fn without(mut self, places: &[Range<usize>]) -> Self {
        if !places.is_empty() {
            self.secrets.extend(places.iter().map(|place| self.text[place.clone()].to_owned()));
            self.text = mark(&self.text, places).into();
        }
        self
    }
}

/// Replaces each secret in `text` with `[REDACTED]`, and leaves the rest as it is.
///
/// Secrets are tokens of well-known shapes, JWTs, private keys, credentials in headers and URLs, and literal
/// values given to a name such as `password` or `API_KEY`. Hashes, UUIDs, placeholders and code such as
/// `token = next()` are not. Redacting the result again changes nothing, unless more than four secrets form
/// a chain in which each hides the next.
pub fn redact(text: &str) -> Redacted<'_> {
    let mut redacted = Redacted { text: Cow::Borrowed(text), secrets: Vec::new() };
    for _ in 0..MAX_PASSES {
        let secrets = secrets(&redacted.text);
        if secrets.is_empty() {
            break;
        }
        redacted = redacted.without(&secrets);
    }
    redacted
}

fn secrets(text: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    let mut position = 0;
    while let Some(clue) = CLUES.find(text, position) {
        position = clue.end;
        if let Some(secret) = secret_near(text, clue) {
            position = position.max(secret.end);
            secrets.push(secret);
        }
    }
    secrets
}

fn mark(text: &str, secrets: &[Range<usize>]) -> String {
    let mut marked = String::with_capacity(text.len());
    let mut copied = 0;
    for secret in secrets {
        marked.push_str(&text[copied..secret.start]);
        marked.push_str(MARK);
        copied = secret.end;
    }
    marked + &text[copied..]
}

/// The secret that `clue` gives away. It never starts before the clue does.
fn secret_near(text: &str, clue: Range<usize>) -> Option<Range<usize>> {
    match &text[clue.clone()] {
        private_key::CLUE => private_key::body(text, clue),
        "://" => credentials::url_password(text, clue.end),
        "Bearer " => credentials::bearer(text, clue.end),
        " -u " | " --user " => credentials::curl_password(text, clue),
        "IDENTIFIED " | "identified by " => credentials::sql_password(text, clue.start),
        ":5432:" => credentials::pgpass(text, clue.end),
        call if credentials::PAIR_CLUES.contains(&call) => credentials::second_argument(text, clue.end),
        flag if commands::CLUES.contains(&flag) => commands::password(text, clue),
        word if assignment::CLUES.contains(&word) => assignment::secret(text, clue),
        _ => shapes::token(text, clue.start),
    }
}
