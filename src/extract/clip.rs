//! Short, redacted quotations of the history.

use crate::redactor::Redactor;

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
        head(&line, max_bytes)
    }

    /// The start of a text, with its lines indented to continue a list item.
    pub(super) fn passage(&self, text: &str, max_bytes: usize) -> String {
        let text = self.redacted(text.trim(), max_bytes);
        let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
        // A quoted heading must not read as one of the summary's.
        let lines =
            lines.map(|line| if line.starts_with("##") { line.trim_start_matches(['#', ' ']) } else { line });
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

/// About `max_bytes` from the start of a text, up to the end of a line or a word, with no fence left open.
pub(super) fn head(text: &str, max_bytes: usize) -> String {
    let mut kept = text.to_owned();
    if text.len() > max_bytes {
        let start = &text[..text.floor_char_boundary(max_bytes)];
        let near = |mark| start.rfind(mark).filter(|at| *at >= start.len() * 2 / 3);
        kept = start[..near('\n').or_else(|| near(' ')).unwrap_or(start.len())].trim_end().to_owned();
        let ends_in_fence = kept.lines().last().is_some_and(|line| fence(line).is_some());
        kept.extend([if ends_in_fence { "\n  " } else { " " }, ELLIPSIS]);
    }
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
