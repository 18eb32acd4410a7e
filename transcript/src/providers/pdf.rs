//! How many pages a PDF has, since providers charge for each.

use memchr::memmem;

/// A page tree is far smaller than this.
const MAX_INFLATED_BYTES: usize = 4 << 20;
const MAX_STREAMS: usize = 64;
/// Where the page tree cannot be read, as in an encrypted file.
const USUAL_PAGE_BYTES: usize = 50_000;
const MAX_PAGES: u32 = 10_000;

pub(super) fn pages(pdf: &[u8]) -> u32 {
    // Newer writers keep the page tree in compressed object streams.
    let streams = memmem::find_iter(pdf, b"/ObjStm").take(MAX_STREAMS).filter_map(|at| {
        let start = at + memmem::find(&pdf[at..], b"stream")? + "stream".len();
        miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(
            pdf[start..].trim_ascii_start(),
            MAX_INFLATED_BYTES,
        )
        .ok()
    });
    let counted = largest_count(pdf).or_else(|| streams.filter_map(|objects| largest_count(&objects)).max());
    counted
        .unwrap_or_else(|| u32::try_from(pdf.len() / USUAL_PAGE_BYTES).unwrap_or(MAX_PAGES))
        .clamp(1, MAX_PAGES)
}

/// The `/Count` of the page tree's root. Outlines have counts too, but no `/Kids`.
fn largest_count(objects: &[u8]) -> Option<u32> {
    let mut start = 0;
    let dictionaries =
        memmem::find_iter(objects, b">>").map(|end| &objects[std::mem::replace(&mut start, end)..end]);
    let counts = dictionaries.filter(|keys| memmem::find(keys, b"/Kids").is_some()).filter_map(|keys| {
        let number = keys[memmem::find(keys, b"/Count")? + "/Count".len()..].trim_ascii_start();
        str::from_utf8(number.split(|byte| !byte.is_ascii_digit()).next()?).ok()?.parse().ok()
    });
    counts.max()
}
