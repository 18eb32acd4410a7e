//! Short, redacted quotations of the history.

use crate::render::redactor::Redactor;

const ELLIPSIS: &str = "…";
/// Redaction looks this far past a cut, so that it sees a secret that the cut would halve.
const LOOKAHEAD_BYTES: usize = 4096;

pub(super) struct Clipper<'r> {
    redactor: &'r Redactor,
    budget_tokens: u64,
}

impl<'r> Clipper<'r> {
    pub(super) fn new(redactor: &'r Redactor, budget_tokens: u64) -> Self {
        Self { redactor, budget_tokens }
    }

    /// The length for the few passages that matter most: about a seventh of the summary.
    pub(super) fn long_bytes(&self) -> usize {
        (self.budget_tokens / 2).clamp(240, 2000) as usize
    }

    /// The start of a text, on one line.
    pub(super) fn line(&self, text: &str, max_bytes: usize) -> String {
        let line = self.redacted(text, max_bytes).split_whitespace().collect::<Vec<_>>().join(" ");
        start(&line, max_bytes)
    }

    /// The start of a text, with its lines indented to continue a list item.
    pub(super) fn passage(&self, text: &str, max_bytes: usize) -> String {
        let text = self.redacted(text.trim(), max_bytes);
        let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
        // A quoted heading must not read as one of the summary's.
        let mut open = None;
        let lines = lines.map(|line| {
            open = fence_after(open, line);
            let title = line.trim_start_matches('#').strip_prefix(' ');
            title.filter(|_| open.is_none() && line.starts_with('#')).unwrap_or(line)
        });
        let mut passage = lines.collect::<Vec<_>>().join("\n  ");
        if passage.starts_with("```") || passage.starts_with("~~~") {
            passage.insert_str(0, "\n  ");
        }
        head(&passage, max_bytes)
    }

    /// The last few folders and the name. The lists of files have the whole path.
    pub(super) fn path(&self, path: &str) -> String {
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
    let ends_in_fence = kept.rsplit_once('\n').is_some_and(|(_, line)| fence(line).is_some());
    [kept, if ends_in_fence { "\n  " } else { " " }, ELLIPSIS].concat()
}

/// The start of a text of several lines, with no fence left open.
pub(super) fn head(text: &str, max_bytes: usize) -> String {
    let kept = start(text, max_bytes);
    match kept.lines().fold(None, fence_after) {
        Some(open) => format!("{kept}\n  {open}"),
        None => kept,
    }
}

/// The fence that is open after `line`, given the one that was open before it.
pub(super) fn fence_after<'t>(open: Option<&'t str>, line: &'t str) -> Option<&'t str> {
    match (open, fence(line)) {
        (Some(open), Some(run)) if run.starts_with(open) && run == line.trim() => None,
        (None, run) => run,
        (open, _) => open,
    }
}

fn fence(line: &str) -> Option<&str> {
    let line = line.trim();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (run, info) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (run.len() >= 3 && !(mark == '`' && info.contains('`'))).then_some(run)
}
