//! The little Markdown that a summary's structure depends on: code fences.

/// A run of three or more backticks or tildes at the start of a line, and what follows it.
pub(crate) fn fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (run, info) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (run.len() >= 3 && !(mark == '`' && info.contains('`'))).then_some((run, info))
}

/// Follows Markdown's code fences from line to line, as [`Sections::accept`](crate::Sections::accept) does.
#[derive(Clone, Debug, Default)]
pub struct Fences<'t> {
    open: Option<&'t str>,
}

impl<'t> Fences<'t> {
    /// The fence that `text` leaves open, if any.
    pub fn left_open(text: &'t str) -> Option<&'t str> {
        let mut fences = Self::default();
        text.lines().for_each(|line| _ = fences.is_code(line));
        fences.open
    }

    /// Takes the next line, and says whether it is code or a fence.
    pub fn is_code(&mut self, line: &'t str) -> bool {
        match (self.open, fence(line)) {
            (None, None) => return false,
            (None, Some((run, _))) => self.open = Some(run),
            (Some(open), Some((run, ""))) if run.starts_with(open) => self.open = None,
            (Some(_), _) => {}
        }
        true
    }
}

/// Each line, with whether it is code or a fence.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut fences = Fences::default();
    text.lines().map(move |line| (line, fences.is_code(line)))
}

pub(crate) fn close_fence(text: &str) -> String {
    Fences::left_open(text).map_or_else(|| text.to_owned(), |run| format!("{text}\n{run}"))
}
