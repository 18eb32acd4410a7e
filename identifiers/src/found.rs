use std::ops::Range;

/// What sort of thing was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Kind {
    /// A commit hash or digest of 7 to 16, 32, 40 or 64 hexadecimal digits.
    Hash,
    /// A UUID of any version.
    Uuid,
    /// A URL of any scheme, or a `git@host:path` remote.
    Url,
    /// An IPv4 or IPv6 address, with its port or prefix length.
    Address,
    /// A path or a file name.
    Path,
    /// A code name of two or more words, such as `max_bytes`, `parseLine` or `dry-run`.
    Code,
}

/// An identifier or a name, borrowed from the text that was searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Found<'a> {
    text: &'a str,
    start: usize,
    kind: Kind,
}

impl<'a> Found<'a> {
    pub(crate) fn new(source: &'a str, range: Range<usize>, kind: Kind) -> Self {
        Self { start: range.start, text: &source[range], kind }
    }

    /// The whole identifier, as written.
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// What sort of thing it is.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Its bytes in the text that was searched.
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}
