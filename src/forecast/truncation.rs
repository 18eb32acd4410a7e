//! Some servers cut a prompt that is too long, answer as usual, and report the size of what was left.

use super::history::{History, Report, STRETCH};
use super::size;
use crate::transcript::Message;

/// A prompt is taken as cut when its text is estimated at more than this share of the report.
const CUT_PERCENT: u64 = 170;
/// A gap this small proves nothing.
const MIN_GAP_TOKENS: u64 = 1_000;
/// Ordinary text has fewer bytes to a token than this, so a history under it need not be read.
const SUSPECT_BYTES_PER_TOKEN: u64 = 5;

pub(super) fn is_cut(history: &History<'_>, report: &Report) -> bool {
    let History { view, estimator, .. } = history;
    let reported = report.usage.prompt_tokens();
    // A cut changes the start of the prompt, so that the cache misses.
    if estimator.is_kilo() || report.usage.cached_tokens() > reported / 4 {
        return false;
    }
    let sent = &view.messages()[..history.reply_start(report.index)];
    let bytes = sampled_bytes(sent).saturating_add(view.system().len() + view.tools().len());
    if bytes as u64 / SUSPECT_BYTES_PER_TOKEN <= reported {
        return false;
    }
    let most = (reported.saturating_mul(CUT_PERCENT) / 100).max(reported.saturating_add(MIN_GAP_TOKENS));
    let parts = sent.iter().rev().flat_map(Message::parts).filter(|part| !size::is_reasoning(part));
    let outside = [view.system(), view.tools()].into_iter().map(|text| estimator.estimate(text));
    let mut total = 0_u64;
    outside.chain(parts.map(|part| size::part(estimator, part))).any(|size| {
        total = total.saturating_add(size.expected());
        total > most
    })
}

/// The length of these messages: exact at both ends, and from a sample in between.
fn sampled_bytes(messages: &[Message<'_>]) -> usize {
    let (older, recent) = messages.split_at(messages.len().saturating_sub(STRETCH));
    let (first, middle) = older.split_at(older.len().min(4));
    // An odd stride meets both calls and results.
    let stride = (middle.len() / STRETCH) | 1;
    let sampled: usize = middle.iter().step_by(stride).map(size::bytes).sum();
    sampled.saturating_mul(stride).saturating_add(first.iter().chain(recent).map(size::bytes).sum())
}
