use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};

/// Stands for the whole marker in a budget too small for it.
const ELLIPSIS: &str = "...";

/// Keeps the head and the tail of a text, with a marker between them that counts what was left out.
///
/// The result is at most `max_bytes` long, marker included. A text that fits comes back as it is. Each end stops
/// at a line break, or else at a space, where that costs little of its room.
pub fn cut(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        return Cow::Borrowed(text);
    }
    let Some(room) = max_bytes.checked_sub(marker_bytes(text)) else {
        let head = &text[..text.floor_char_boundary(max_bytes.saturating_sub(ELLIPSIS.len()))];
        return Cow::Owned([head, &ELLIPSIS[..max_bytes.min(ELLIPSIS.len())]].concat());
    };
    let head = head_end(text, room.div_ceil(2));
    Cow::Owned(join(text, &[0..head, tail_start(text, room - head)..text.len()]))
}

/// Keeps the first and the last lines of a file exactly as they are, with a marker that names the lines between
/// them: `[lines 41-960 omitted]`. Lines count from 1.
///
/// The result is at most `max_bytes` long, marker included. Where whole lines would fill less than half of that,
/// as in minified code, the text is [`cut`] by bytes instead.
pub fn cut_lines(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        return Cow::Borrowed(text);
    }
    let marker = |first: usize, last: usize| format!("[lines {first}-{last} omitted]\n");
    let breaks = |bytes: &[u8]| memchr_iter(b'\n', bytes).count();
    let bytes = text.as_bytes();
    let lines = breaks(bytes) + 1;
    let room = max_bytes.saturating_sub(marker(lines, lines).len());
    let head = memrchr(b'\n', &bytes[..room.div_ceil(2)]).map_or(0, |at| at + 1);
    let before_tail = text.len() - (room - head) - 1;
    let tail = memchr(b'\n', &bytes[before_tail..]).map_or(text.len(), |at| before_tail + at + 1);
    if head + (text.len() - tail) <= room / 2 {
        return cut(text, max_bytes);
    }
    let omitted = marker(breaks(&bytes[..head]) + 1, breaks(&bytes[..tail - 1]) + 1);
    Cow::Owned([&text[..head], &omitted, &text[tail..]].concat())
}

/// The most that one marker in this text can take, with its line breaks.
pub(crate) fn marker_bytes(text: &str) -> usize {
    "\n[ bytes omitted]\n".len() + text.len().checked_ilog10().unwrap_or(0) as usize + 1
}

/// Where a head of at most `room` bytes ends.
pub(crate) fn head_end(text: &str, room: usize) -> usize {
    let end = text.floor_char_boundary(room);
    let slack = end - end / 3;
    let near = &text.as_bytes()[slack..end];
    memrchr(b'\n', near).or_else(|| memrchr(b' ', near)).map_or(end, |at| slack + at + 1)
}

/// Where a tail of at most `room` bytes starts.
pub(crate) fn tail_start(text: &str, room: usize) -> usize {
    let start = text.ceil_char_boundary(text.len().saturating_sub(room));
    let before = start.saturating_sub(1);
    let near = &text.as_bytes()[before..start + (text.len() - start) / 3];
    memchr(b'\n', near).or_else(|| memchr(b' ', near)).map_or(start, |at| before + at + 1)
}

/// Writes ranges that are sorted by their start and may overlap, with a marker in each gap.
pub(crate) fn join(text: &str, kept: &[Range<usize>]) -> String {
    let marker = marker_bytes(text);
    let mut joined = String::with_capacity(kept.iter().map(|range| range.len() + marker).sum());
    let mut written = 0;
    for range in kept {
        let gap = range.start.saturating_sub(written);
        if gap > marker {
            if !joined.is_empty() && !joined.ends_with('\n') {
                joined.push('\n');
            }
            let _ = writeln!(joined, "[{gap} bytes omitted]");
            written = range.start;
        }
        joined.push_str(&text[written..range.end.max(written)]);
        written = range.end.max(written);
    }
    joined
}
