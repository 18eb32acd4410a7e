use std::borrow::Cow;
use std::ops::Range;

use crate::clean::clean;
use crate::cut::{cut, head_end, join, marker_bytes, tail_start};
use crate::error_lines::{error_lines, line_around};

/// Lines kept after an error line when there is room: they tend to hold its place or its cause.
const CONTEXT_LINES: usize = 2;

/// [Cleans](clean) a program's output and [cuts](cut) it to `max_bytes`, keeping error lines from the middle.
///
/// Error lines may take three quarters of the budget. The head and the tail get the rest.
pub fn excerpt(output: &str, max_bytes: usize) -> Cow<'_, str> {
    let text = clean(output);
    if text.len() <= max_bytes {
        return text;
    }
    Cow::Owned(around_errors(&text, max_bytes).unwrap_or_else(|| cut(&text, max_bytes).into_owned()))
}

fn around_errors(text: &str, max_bytes: usize) -> Option<String> {
    let marker = marker_bytes(text);
    let room = max_bytes.checked_sub(marker)?;
    let (least_head, least_tail) = (head_end(text, room / 8), tail_start(text, room / 8));
    let mut selection = Selection { kept: Vec::new(), room: room - room / 8 * 2, marker };

    let mut lines = error_lines(text, least_head..least_tail);
    lines.retain(|line| selection.add(line.clone()));
    if lines.is_empty() {
        return None;
    }
    for _ in 0..CONTEXT_LINES {
        lines.retain_mut(|line| {
            *line = line.end..line_around(text, line.end..line.end).end;
            selection.add(line.clone())
        });
    }

    let Selection { mut kept, room: spare, .. } = selection;
    let head = head_end(text, room / 8 + spare / 2).max(least_head);
    let tail = tail_start(text, room / 8 * 2 + spare - head).min(least_tail);
    kept.extend([0..head, tail..text.len()]);
    kept.sort_by_key(|range| range.start);
    Some(join(text, &kept))
}

/// Ranges of a text within a budget, in which each run of adjacent ranges pays for one marker.
struct Selection {
    kept: Vec<Range<usize>>,
    room: usize,
    marker: usize,
}

impl Selection {
    fn add(&mut self, range: Range<usize>) -> bool {
        if self.kept.contains(&range) {
            return true;
        }
        let adjacent = self.kept.iter().any(|kept| kept.end == range.start || kept.start == range.end);
        let cost = range.len() + if adjacent { 0 } else { self.marker };
        let Some(room) = self.room.checked_sub(cost) else { return false };
        self.room = room;
        self.kept.push(range);
        true
    }
}
