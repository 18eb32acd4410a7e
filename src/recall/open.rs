//! One message in full, a page at a time.

use super::source::{Archive, Source};
use crate::bounding;

/// The share of a page that each neighbour may take.
const NEIGHBOUR_SHARE: usize = 16;
/// Room for a heading and the footer.
const FRAME_BYTES: usize = 300;
const MIN_PAGE_BYTES: usize = 40;

pub(super) fn page(archive: &Archive<'_>, number: usize, page: usize, max_bytes: usize) -> String {
    let count = archive.view.messages().len();
    let Some(index) = (0..count).find(|&index| archive.number(index) == number) else {
        let last = archive.number(count.saturating_sub(1));
        return format!("There is no message {number}. The last is {last}.\n");
    };
    let sources = &archive.sources;
    let own = |source: &Source<'_>| source.message == index;
    let brief = |source: Option<&Source<'_>>| {
        source.map_or_else(String::new, |source| {
            archive.entry(source, &bounding::cut(&archive.shown(source), max_bytes / NEIGHBOUR_SHARE))
        })
    };
    let first = sources
        .iter()
        .position(own)
        .unwrap_or_else(|| sources.partition_point(|source| source.message < index));
    let after = sources.iter().rposition(own).map_or(first, |last| last + 1);
    let (before, after) = (brief(sources[..first].last()), brief(sources.get(after)));

    let whole: String = sources
        .iter()
        .filter(|source| own(source))
        .map(|source| archive.entry(source, &archive.shown(source)))
        .collect();
    let whole = if whole.is_empty() { format!("Message {number} has no text to show.\n") } else { whole };
    let pages =
        split(&whole, max_bytes.saturating_sub(before.len() + after.len() + FRAME_BYTES).max(MIN_PAGE_BYTES));
    let (page, last) = (page.max(1), pages.len());
    let Some(text) = pages.get(page - 1) else { return format!("Message {number} ends on page {last}.\n") };

    let opening = if page == 1 { before } else { format!("Message {number}, page {page} of {last}:\n") };
    let closing = if page == last {
        after
    } else {
        format!("Page {page} of {last}. Ask for page {} of message {number} to read on.\n", page + 1)
    };
    // A page that starts inside a line is indented too.
    let indent = if page > 1 && !pages[page - 2].ends_with('\n') { "  " } else { "" };
    format!("{opening}{indent}{}\n{closing}", text.strip_suffix('\n').unwrap_or(text))
}

fn split(mut text: &str, max_bytes: usize) -> Vec<&str> {
    let mut pages = Vec::new();
    while text.len() > max_bytes {
        let most = text.floor_char_boundary(max_bytes);
        let (page, rest) =
            text.split_at(text[..most].rfind('\n').filter(|&end| end > most / 2).map_or(most, |end| end + 1));
        pages.push(page);
        text = rest;
    }
    pages.push(text);
    pages
}
