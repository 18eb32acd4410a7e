//! Reads a provider's message list or an agent's log, whichever the text is.

mod format;
mod recognise;
mod source;

use serde_json::Value;

pub use self::format::Format;
use self::source::Source;
pub use crate::agents::logs::json::without_lone_surrogates;
use crate::{Error, Message, Patch, View, openai_chat};

/// A file that holds a conversation: a provider's message list, bare or in a request body, or an agent's log.
///
/// ```
/// use smart_compaction_transcript::Log;
///
/// let log = Log::read(r#"[{"role":"user","content":"Fix the build."}]"#)?;
/// assert_eq!(log.format().to_string(), "Chat Completions");
/// assert_eq!(log.view().messages()[0].typed().next(), Some("Fix the build."));
/// # Ok::<(), smart_compaction_transcript::Error>(())
/// ```
#[derive(Debug)]
pub struct Log<'a> {
    format: Format,
    source: Source<'a>,
    warnings: Vec<String>,
}

/// One context that the agent had: the messages up to a compaction, a clearing, a rewind or the end of the file.
#[derive(Clone, Debug)]
pub struct Round<'a> {
    view: View<'a>,
    indices: Vec<usize>,
    first_new: usize,
}

impl<'a> Log<'a> {
    /// The size of the largest text that is read: 1 GiB.
    pub const MAX_BYTES: usize = 1 << 30;

    /// Recognises the format by its content, and reads it.
    ///
    /// A byte order mark, CRLF, blank lines and a banner above the JSON make no difference. A line of a log
    /// that cannot be read is left out and named in [`warnings`](Self::warnings).
    ///
    /// # Errors
    ///
    /// When the text is not JSON of a known format, holds no message, is over [`MAX_BYTES`](Self::MAX_BYTES),
    /// or nests what is read deeper than 128 levels.
    pub fn read(text: &'a str) -> Result<Self, Error> {
        if text.len() > Self::MAX_BYTES {
            return Err(Error::TooLarge { max_bytes: Self::MAX_BYTES });
        }
        let (format, source, mut warnings) = source::read(text)?;
        let mut check = |messages: &[Message<'_>], more: Vec<String>| {
            if messages.is_empty() {
                return Err(Error::Empty { warning: warnings.first().cloned() });
            }
            warnings.extend(more);
            // Another product's records have some of the keys, and their text under others.
            if messages.iter().all(|message| message.parts.is_empty()) {
                Err(Error::UnknownFormat)
            } else {
                Ok(())
            }
        };
        match &source {
            Source::Body(body) => {
                format.view(body).and_then(|view| check(&view.messages, view.warnings.clone()))?
            }
            Source::Tree(tree) => check(tree.messages(), tree.warnings().collect())?,
        }
        Ok(Self { format, source, warnings })
    }

    /// The format that was recognised.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The lines that were left out, each with its number and the cause, and what could not be seen or is not known.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The context window that the log states for its model.
    pub fn window_tokens(&self) -> Option<u64> {
        if let Source::Tree(tree) = &self.source { tree.window_tokens } else { None }
    }

    /// The request as the agent would send it next: its last summary, if any, and what follows.
    pub fn view(&self) -> View<'_> {
        if let Source::Tree(tree) = &self.source { tree.view() } else { self.whole() }
    }

    /// Every message of the main conversation, with earlier rounds and abandoned branches, in the file's order.
    pub fn whole(&self) -> View<'_> {
        match &self.source {
            // `read` has made this view once already.
            Source::Body(body) => self.format.view(body).unwrap_or_default(),
            Source::Tree(tree) => tree.whole(),
        }
    }

    /// Each context that the agent had, oldest first.
    pub fn rounds(&self) -> impl Iterator<Item = Round<'_>> {
        let (list, tree) = match &self.source {
            Source::Body(_) => (Some(self.whole()), None),
            Source::Tree(tree) => (None, Some(tree)),
        };
        let list = list.map(|view| {
            let indices = Vec::from_iter(0..view.messages().len());
            (view, indices)
        });
        let contexts = tree.into_iter().flat_map(|tree| tree.ends().into_iter().map(|end| tree.context(end)));
        let mut unseen = 0;
        list.into_iter().chain(contexts).map(move |(view, indices)| {
            let first_new = indices.iter().rposition(|&index| index < unseen).map_or(0, |last| last + 1);
            unseen = indices.iter().map(|index| index + 1).fold(unseen, usize::max);
            Round { view, indices, first_new }
        })
    }

    /// The list of [`view`](Self::view): a provider's own messages, or a log's as Chat Completions.
    pub fn history(&self) -> Vec<Value> {
        match &self.source {
            Source::Body(body) => self.format.take_list(body.clone()),
            Source::Tree(_) => openai_chat::write(&self.view()),
        }
    }

    /// The [`history`](Self::history) after a compaction of [`view`](Self::view).
    ///
    /// # Errors
    ///
    /// When the compaction was made from another history.
    pub fn history_after(&self, patch: &impl AsRef<Patch>) -> Result<Vec<Value>, Error> {
        match &self.source {
            Source::Body(body) => {
                let mut body = body.clone();
                self.format.apply(&mut body, patch)?;
                Ok(self.format.take_list(body))
            }
            Source::Tree(_) => self.projected_history(patch),
        }
    }

    /// The list to send under a stored compaction, where the file holds the full history.
    ///
    /// # Errors
    ///
    /// When the compaction was made from another history.
    pub fn projected_history(&self, patch: &impl AsRef<Patch>) -> Result<Vec<Value>, Error> {
        match &self.source {
            Source::Body(body) => Ok(self.format.take_list(self.format.provider().project(body, patch)?)),
            Source::Tree(_) => Ok(openai_chat::write(&self.view().project(patch)?)),
        }
    }
}

impl<'a> Round<'a> {
    /// The context at its longest. Kept messages have lost the usage that was reported before they were kept.
    pub fn view(&self) -> &View<'a> {
        &self.view
    }

    /// The context, to [`truncate`](View::truncate) to what an earlier request held.
    pub fn into_view(self) -> View<'a> {
        self.view
    }

    /// For each message of the view, its index in [`Log::whole`].
    pub fn indices(&self) -> &[usize] {
        &self.indices
    }

    /// The position in the view from which on no earlier round had the messages.
    pub fn first_new(&self) -> usize {
        self.first_new
    }
}
