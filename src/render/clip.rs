//! Short, redacted quotations of the history.

use crate::checkpoint::Fences;
use crate::render::redactor::Redactor;
use crate::tools::{Step, Tools, keys, without_cd};

const ELLIPSIS: &str = "…";
/// Redaction looks this far past a cut, so that it sees a secret that the cut would halve.
const LOOKAHEAD_BYTES: usize = 4096;

pub(crate) struct Clipper<'r> {
    redactor: &'r Redactor,
    budget_tokens: u64,
}

impl<'r> Clipper<'r> {
    pub(crate) fn new(redactor: &'r Redactor, budget_tokens: u64) -> Self {
        Self { redactor, budget_tokens }
    }

    /// The length for the few passages that matter most: about a seventh of the summary.
    pub(crate) fn long_bytes(&self) -> usize {
        (self.budget_tokens / 2).clamp(240, 2000) as usize
    }

    /// The start of a text, on one line.
    pub(crate) fn line(&self, text: &str, max_bytes: usize) -> String {
        let line = self.redacted(text, max_bytes).split_whitespace().collect::<Vec<_>>().join(" ");
        start(&line, max_bytes)
    }

    /// The start and the end of a text, on one line. A report gives its verdict at one or the other.
    pub(crate) fn ends(&self, text: &str, max_bytes: usize) -> String {
        let line = self.redactor.apply(text).split_whitespace().collect::<Vec<_>>().join(" ");
        if line.len() <= max_bytes {
            return line;
        }
        let tail = &line[line.ceil_char_boundary(line.len() - max_bytes / 2)..];
        let sentence = tail.split_once(". ").filter(|(_, rest)| rest.len() >= tail.len() / 3);
        let tail = sentence.or_else(|| tail.split_once(' ')).map_or(tail, |(_, rest)| rest);
        format!("{} {tail}", start(&line, max_bytes / 2))
    }

    /// The start of a text, with its lines indented to continue a list item.
    pub(crate) fn passage(&self, text: &str, max_bytes: usize) -> String {
        let text = self.redacted(text.trim(), max_bytes);
        let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
        // A quoted heading must not read as one of the summary's.
        let mut fences = Fences::default();
        let lines = lines.map(|line| {
            let is_code = fences.is_code(line);
            let title = line.trim_start_matches('#').strip_prefix(' ');
            title.filter(|_| !is_code && line.starts_with('#')).unwrap_or(line)
        });
        let mut passage = lines.collect::<Vec<_>>().join("\n  ");
        if passage.starts_with("```") || passage.starts_with("~~~") {
            passage.insert_str(0, "\n  ");
        }
        head(&passage, max_bytes)
    }

    /// A call in a few words: the tool with its command, its file, or what it was asked.
    pub(crate) fn call(&self, step: &Step, tools: &Tools, max_bytes: usize) -> String {
        let arguments = step.parsed();
        let action = tools.action(step.name, &arguments);
        let subject = match (&action.command, action.changes.first().or(action.reads.first())) {
            (Some(command), _) => format!("`{}`", self.line(without_cd(command), max_bytes)),
            (None, Some(path)) => self.path(path),
            (None, None) => self.line(&arguments.text(keys::SUBJECT).unwrap_or_default(), max_bytes),
        };
        format!("{} {subject}", self.line(step.name, 60)).trim_end().to_owned()
    }

    /// The last few folders and the name. The lists of files have the whole path.
    pub(crate) fn path(&self, path: &str) -> String {
        let start =
            path.rmatch_indices(['/', '\\']).nth(2).filter(|_| path.len() > 40).map_or(0, |(at, _)| at + 1);
        self.line(&path[start..], 160)
    }

    fn redacted(&self, text: &str, max_bytes: usize) -> String {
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
    let end = near('\n').or_else(|| near(' ')).unwrap_or(if unspaced > 0 { unspaced } else { start.len() });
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
