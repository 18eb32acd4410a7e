use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::block::IDENTIFIERS_HEADING;
use crate::checkpoint::{CLOSING, OMITTED, OPENING, VERSION};
use crate::pattern::pattern;
use crate::quote::unquote_body;
use crate::wrapper::{self, Wrapper};
use crate::{Block, Checkpoint, Entry, Header, Number, Summary, takeover};

static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"\n\n## [0-9]+\. .*\n"));

/// Why a text was not read as a checkpoint. [`Summary::from_prose`] can still carry it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// It is some other text.
    #[error("the text is not a checkpoint")]
    NotACheckpoint,
    /// It opens as a checkpoint, but was cut short or edited.
    #[error("the checkpoint is damaged: {cause}")]
    #[non_exhaustive]
    Damaged {
        /// What is wrong, and where.
        cause: String,
    },
    /// A later release wrote it.
    #[error("the checkpoint has format version {version}, and this release reads up to {VERSION}")]
    #[non_exhaustive]
    Newer {
        /// The version in its first line.
        version: u64,
    },
}

fn damaged(cause: impl Into<String>) -> ReadError {
    ReadError::Damaged { cause: cause.into() }
}

impl Checkpoint {
    /// Reads a checkpoint: bare, or in what a host puts around a summary.
    ///
    /// A wrapper's recent context is added to [`Block::Recent`], unless the number `covered` is 1.
    /// A host's own summary with lists of files is taken over as round 1.
    pub fn read(text: &str) -> Result<Self, ReadError> {
        let (wrapper, inner) = wrapper::open(text);
        let inner = with_plain_line_ends(inner);
        let is_ours = inner.starts_with(OPENING);
        let (inner, recent) = wrapper.close(&inner).ok_or_else(|| match is_ours {
            true => damaged("the host's wrapper is not closed"),
            false => ReadError::NotACheckpoint,
        })?;
        let mut checkpoint = match is_ours {
            true => read_ours(inner, wrapper)?,
            false => takeover::read(inner, wrapper).ok_or(ReadError::NotACheckpoint)?,
        };
        let mut recent = wrapper::recent_entries(recent);
        if checkpoint.header().get(Number::Covered) != Some(1) {
            recent.splice(..0, checkpoint.entries(Block::Recent).to_vec());
            checkpoint.set_block(Block::Recent, recent, checkpoint.omitted(Block::Recent));
        } else if !is_ours {
            // The plugin has summarised these turns, but it keeps nobody's words.
            let typed = recent.iter().filter(|entry| entry.label() == "User");
            checkpoint.set_block(
                Block::UserWords,
                typed.map(|entry| Entry::new("open", entry.text())).collect(),
                0,
            );
        }
        Ok(checkpoint)
    }
}

impl Header {
    /// Reads only the first line of a checkpoint, bare or in a host's wrapper. Any other text has no numbers.
    pub fn peek(text: &str) -> Self {
        Self::of(peek(text))
    }

    fn of<'t>(numbers: impl IntoIterator<Item = (&'t str, u64)>) -> Self {
        let is_word = |key: &str| {
            !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let numbers = numbers.into_iter().filter(|(key, _)| is_word(key) && *key != "round");
        Self { numbers: numbers.map(|(key, value)| (key.to_owned(), value)).collect() }
    }
}

fn peek(text: &str) -> impl Iterator<Item = (&str, u64)> {
    let line = header(wrapper::open(text).1).filter(|(version, _)| *version == VERSION);
    line.into_iter().flat_map(|(_, fields)| numbers(fields).flatten())
}

/// The first line tells whether the line ends were converted. If not, a `\r` is content.
fn with_plain_line_ends(text: &str) -> Cow<'_, str> {
    match text.split_once('\n') {
        Some((first, _)) if first.ends_with('\r') => Cow::Owned(text.replace("\r\n", "\n")),
        _ => Cow::Borrowed(text),
    }
}

/// The version and the rest of the first line.
fn header(text: &str) -> Option<(u64, &str)> {
    let line = text.strip_prefix(OPENING)?.lines().next()?.strip_suffix('>')?;
    let (version, fields) = line.split_once(' ').unwrap_or((line, ""));
    Some((version.parse().ok()?, fields))
}

fn numbers(fields: &str) -> impl Iterator<Item = Option<(&str, u64)>> {
    fields
        .split(' ')
        .map(|field| field.split_once('=').and_then(|(key, value)| Some((key, value.parse().ok()?))))
}

fn read_ours(text: &str, wrapper: Wrapper) -> Result<Checkpoint, ReadError> {
    let bad_header = || damaged("its first line cannot be read");
    let (version, fields) = header(text).ok_or_else(bad_header)?;
    if version > VERSION {
        return Err(ReadError::Newer { version });
    }
    let numbers: Vec<_> = numbers(fields).collect::<Option<_>>().ok_or_else(bad_header)?;
    let round = match numbers.first() {
        Some(&("round", round)) if version == VERSION => u32::try_from(round).map_err(|_| bad_header())?,
        _ => return Err(bad_header()),
    };
    let (text, after) = text.split_once(CLOSING).ok_or_else(|| damaged("its last line is missing"))?;
    // Hosts that write a lead-in also add a line of their own at the end.
    if !after.is_empty() && wrapper != Wrapper::LeadIn {
        return Err(damaged("other text follows its last line"));
    }

    let first_block = Block::ALL.iter().filter_map(|block| block_start(*block, text)).min();
    let (prose, mut rest) = text.split_at(first_block.unwrap_or(text.len()));
    let mut checkpoint = Checkpoint::new(round, read_summary(prose)?);
    *checkpoint.header_mut() = Header::of(numbers);
    for block in Block::ALL {
        if let Some(omitted) = checkpoint.header_mut().numbers.remove(&[block.key(), OMITTED].concat()) {
            checkpoint.set_block(block, Vec::new(), omitted);
        }
        if opens(block, rest) {
            let unreadable =
                || damaged(format!("{} cannot be read", block.tag().unwrap_or("the identifier list")));
            let (body, omitted, after) = split_block(block, rest).ok_or_else(unreadable)?;
            checkpoint.set_block(block, block.read_entries(body).ok_or_else(unreadable)?, omitted);
            rest = after;
        }
    }
    if rest.is_empty() {
        Ok(checkpoint)
    } else {
        Err(damaged("a block is repeated, unknown or out of place"))
    }
}

fn opening(block: Block) -> String {
    block.tag().map_or_else(|| format!("\n{IDENTIFIERS_HEADING}"), |tag| format!("\n<{tag}"))
}

fn opens(block: Block, text: &str) -> bool {
    let follows: &[char] = if block.tag().is_some() { &[' ', '>'] } else { &['\n'] };
    text.strip_prefix(&opening(block)).is_some_and(|rest| rest.starts_with(follows))
}

fn block_start(block: Block, text: &str) -> Option<usize> {
    text.match_indices(&opening(block)).map(|(at, _)| at).find(|at| opens(block, &text[*at..]))
}

/// The lines inside the block that `text` opens with, its omitted count, and the text after it.
fn split_block(block: Block, text: &str) -> Option<(&str, u64, &str)> {
    let (head, text) = text.strip_prefix(&opening(block))?.split_once('\n')?;
    let Some(tag) = block.tag() else {
        let (list, after) = text.split_at(text.find("\n\n").map_or(text.len(), |at| at + 1));
        let last_line = list.strip_suffix('\n')?.rfind('\n').map_or(0, |at| at + 1);
        return Some(match list[last_line..].strip_prefix('(') {
            Some(count) => (&list[..last_line], count.split(' ').next()?.parse().ok()?, after),
            None => (list, 0, after),
        });
    };
    let omitted = match head.split_once('>')?.0 {
        "" => 0,
        count => count.strip_prefix(" omitted=")?.parse().ok()?,
    };
    let (body, after) = text.split_once(&format!("</{tag}>\n"))?;
    Some((body, omitted, after))
}

fn read_summary(prose: &str) -> Result<Summary, ReadError> {
    let mut titles = Vec::new();
    for (number, heading) in (1..).zip(HEADING.find_iter(prose)) {
        let title = heading.as_str().trim().strip_prefix(&format!("## {number}. "));
        titles.push(unquote_body(title.ok_or_else(|| damaged(format!("section {number} is missing")))?));
    }
    if titles.is_empty() {
        return Err(damaged("it has no sections"));
    }
    let bodies = HEADING.split(prose).skip(1).map(|body| unquote_body(body.trim())).collect();
    Ok(Summary { titles, bodies })
}
