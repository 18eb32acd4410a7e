//! Short, redacted quotations of the history.

use crate::bounding::clean;
use crate::checkpoint::Fences;
use crate::render::arguments;
use crate::render::redactor::Redactor;
use crate::transcript::events::{Call, Command};

const ELLIPSIS: &str = "…";
/// Redaction looks this far past a cut, so that it sees a secret that the cut would halve.
const LOOKAHEAD_BYTES: usize = 2048;

#[derive(Clone, Copy)]
pub(crate) struct Clipper<'r> {
    redactor: &'r Redactor,
}

impl<'r> Clipper<'r> {
    pub(crate) fn new(redactor: &'r Redactor) -> Self {
        Self { redactor }
    }

    pub(crate) fn whole(self, text: &str) -> String {
        self.redactor.apply(text).into_owned()
    }

    /// The start of a text, on one line.
    pub(crate) fn line(self, text: &str, max_bytes: usize) -> String {
        let line = self.redacted(text, max_bytes).split_whitespace().collect::<Vec<_>>().join(" ");
        start(&line, max_bytes)
    }

    /// The start and the end of a text, on one line. A report gives its verdict at one or the other.
    pub(crate) fn ends(self, text: &str, max_bytes: usize) -> String {
        let line = self.redactor.apply(text).split_whitespace().collect::<Vec<_>>().join(" ");
        if line.len() <= max_bytes {
            return line;
        }
        let tail = &line[line.ceil_char_boundary(line.len() - max_bytes / 2)..];
        let sentence = tail.split_once(". ").filter(|(_, rest)| rest.len() >= tail.len() / 3);
        let tail = sentence.or_else(|| tail.split_once(' ')).map_or(tail, |(_, rest)| rest);
        format!("{} {tail}", start(&line, max_bytes / 2))
    }

    /// The start of code or of output, on one line that shows its line breaks.
    pub(crate) fn lines(self, text: &str, max_bytes: usize) -> String {
        let text = self.whole(&clean(&text[..text.floor_char_boundary(max_bytes + LOOKAHEAD_BYTES)]));
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        start(&lines.collect::<Vec<_>>().join(" ⏎ "), max_bytes)
    }

    /// A command, with the folder that the call names.
    pub(crate) fn command(self, command: &Command, max_bytes: usize) -> String {
        let (folder, line) =
            match command.line.trim().strip_prefix("cd /").and_then(|rest| rest.split_once(" && ")) {
                Some((folder, line)) if !folder.contains(' ') => (Some(folder), line),
                _ => (command.folder.as_deref(), command.line.trim()),
            };
        let name = folder.and_then(|folder| folder.rsplit(['/', '\\']).find(|name| !name.is_empty()));
        let folder = name.map(|name| format!("(in {}) ", self.line(name, 60)));
        folder.unwrap_or_default() + &self.lines(line, max_bytes)
    }

    /// A call in a few words: its command, or the tool with its file or with what it was asked.
    pub(crate) fn call(self, call: &Call<'_>, max_bytes: usize) -> String {
        let path = call.changes.first().map(|change| &change.path).or(call.reads.first());
        let subject = match (&call.command, path) {
            (Some(command), _) => format!("`{}`", self.command(command, max_bytes)),
            (None, Some(path)) => self.path(path),
            _ if call.purpose.is_none() => return self.with_arguments(call, max_bytes),
            _ => self.line(&call.subject().unwrap_or_default(), max_bytes),
        };
        format!("{} {subject}", self.line(call.name, 60)).trim_end().to_owned()
    }

    /// The tool with all its arguments, the long ones shortened.
    pub(crate) fn with_arguments(self, call: &Call<'_>, max_bytes: usize) -> String {
        let arguments = arguments::shorten(&call.arguments, max_bytes / 3, max_bytes, self.redactor);
        self.lines(&format!("{} {arguments}", call.name), max_bytes + call.name.len().min(80) + 1)
    }

    /// The last few folders and the name. The lists of files have the whole path.
    pub(crate) fn path(self, path: &str) -> String {
        let start =
            path.rmatch_indices(['/', '\\']).nth(2).filter(|_| path.len() > 40).map_or(0, |(at, _)| at + 1);
        [if start > 0 { "…/" } else { "" }, &self.line(&path[start..], 160)].concat()
    }

    fn redacted(self, text: &str, max_bytes: usize) -> String {
        self.redactor.apply(&text[..text.floor_char_boundary(max_bytes + LOOKAHEAD_BYTES)]).into_owned()
    }
}

/// About `max_bytes` from the start of a text, up to the end of a line or a word.
fn start(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let start = &text[..text.floor_char_boundary(max_bytes)];
    let near = |mark| start.rfind(mark).filter(|at| *at >= start.len() * 2 / 3);
    // Half a URL or a hash would read as a whole one.
    let unspaced = start.trim_end_matches(|letter: char| letter.is_ascii_graphic()).len();
    let sentence = start.rfind(". ").filter(|at| *at >= start.len() / 2).map(|at| at + 1);
    let end = near('\n').or(sentence).or_else(|| near(' ')).unwrap_or(if unspaced > 0 {
        unspaced
    } else {
        start.len()
    });
    let kept = start[..end].trim_end();
    let ends_in_fence = kept.rsplit_once('\n').is_some_and(|(_, line)| Fences::default().is_code(line));
    [kept, if ends_in_fence { "\n  " } else { " " }, ELLIPSIS].concat()
}

/// The start of a text of several lines, with no fence left open.
pub(crate) fn head(text: &str, max_bytes: usize) -> String {
    let kept = start(text, max_bytes);
    match Fences::left_open(&kept) {
        Some(open) => format!("{kept}\n  {open}"),
        None => kept,
    }
}
