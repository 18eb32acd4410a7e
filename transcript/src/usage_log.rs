use std::cell::LazyCell;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smart_compaction_overflow::{Estimator, Tokenizer, Usage};

use crate::digest::Digest;
use crate::{Message, Part, Role, View};

/// Enough for a forecast to learn from, and to survive an undo of several steps.
const MAX_REPORTS: usize = 64;
/// Each adjustment reads a step's text, so only the latest reports get one.
const MAX_ADJUSTED: usize = 16;

/// The provider's latest usage reports, which a host stores beside its messages.
///
/// Each is stamped with the request that it measured: the model, and the kinds, lengths and ends of the messages'
/// parts. After a compaction, an undo, a fork or a change of model, a report whose stamp no longer matches is not
/// used. Where only the system prompt, the tools or the host's newest text differ, as with a clock or a reminder that
/// was sent but not stored, the report is adjusted by the estimated difference. Where the host has edited a little
/// of the past, as by blanking a result, the last report is scaled by the text's length. The log keeps the 64 latest reports.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UsageLog {
    reports: Vec<Report>,
    /// The request whose report is awaited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    expected: Option<Report>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Report {
    /// How many messages were sent, which is the index of the reply.
    sent: usize,
    stamp: Digest,
    usage: Usage,
    /// Version 1 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    settled: Option<Settled>,
    /// A stamp of the model, its replies and what was said next, and the length of the request's text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rough: Option<(Digest, u64)>,
}

/// The part of a request that hosts do not vary: its turns up to the last reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Settled {
    turns: usize,
    stamp: Digest,
    /// Of what the person or a tool said next, which tells one fork from another.
    next: Digest,
    /// The estimated size of all the rest.
    other_tokens: u64,
}

impl UsageLog {
    /// Adds what the provider reported for the request `sent`, which does not yet hold the reply.
    pub fn record(&mut self, sent: &View<'_>, usage: Usage) {
        self.expect(sent);
        self.record_expected(usage);
    }

    /// The first half of [`record`](Self::record), for a host that no longer has the request when the reply comes.
    pub fn expect(&mut self, sent: &View<'_>) {
        let turns = &sent.messages[sent.start()..];
        let (settled, newest) =
            turns.split_at(turns.iter().rposition(is_reply).map_or(1, |last| last + 1).min(turns.len()));
        self.expected = Some(Report {
            sent: sent.messages.len(),
            stamp: sent.messages.iter().fold(setting(sent), Digest::shape),
            usage: Usage::default(),
            rough: Some(rough(sent, sent.messages.len())),
            settled: Some(Settled {
                turns: settled.len(),
                stamp: settled.iter().fold(model(sent), Digest::shape),
                next: opening(newest),
                other_tokens: preamble_tokens(sent).saturating_add(tokens(sent, newest)),
            }),
        });
    }

    /// Adds the report for the request last given to [`expect`](Self::expect), once.
    pub fn record_expected(&mut self, usage: Usage) {
        let Some(report) = self.expected.take() else { return };
        self.reports.retain(|earlier| earlier.stamp != report.stamp);
        self.reports.push(Report { usage, ..report });
        self.reports.drain(..self.reports.len().saturating_sub(MAX_REPORTS));
    }

    /// The reports for exactly the requests of this history, each with the index of its reply.
    fn exact(&self, view: &View<'_>) -> Vec<(usize, Usage)> {
        let stamps = stamps(setting(view), &view.messages);
        let matching = self.reports.iter().filter(|report| stamps.get(report.sent) == Some(&report.stamp));
        matching.map(|report| (report.sent, report.usage)).collect()
    }

    /// Reports for requests that differed a little, for the replies that have none in `exact`. The newest come first.
    fn adjusted(&self, view: &View<'_>, exact: &[(usize, Usage)]) -> Vec<(usize, Usage)> {
        let (start, preamble) = (view.start(), LazyCell::new(|| preamble_tokens(view)));
        let stamps = stamps(model(view), &view.messages[start..]);
        let adjust = |Report { usage, settled, .. }: &Report| {
            let settled = settled
                .filter(|settled| settled.turns > 0 && stamps.get(settled.turns) == Some(&settled.stamp))?;
            let later = &view.messages[start + settled.turns..];
            let newest =
                later.get(..later.iter().position(is_reply)?).filter(|new| opening(new) == settled.next)?;
            let reply = Some(start + settled.turns + newest.len())
                .filter(|reply| exact.iter().all(|(at, _)| at != reply))?;
            let now = preamble.saturating_add(tokens(view, newest));
            let prompt = usage.prompt_tokens().saturating_add(now).saturating_sub(settled.other_tokens);
            let adjusted = Usage::new(prompt, usage.output_tokens())
                .with_reasoning(usage.reasoning_tokens())
                .with_cached(usage.cached_tokens().min(prompt));
            // Beyond this the result would be more estimate than report.
            (now.abs_diff(settled.other_tokens) <= usage.prompt_tokens() / 2).then_some((reply, adjusted))
        };
        self.reports.iter().rev().filter_map(adjust).take(MAX_ADJUSTED).collect()
    }

    /// The report for the last reply, scaled by length, where the host has since edited earlier messages.
    fn scaled(&self, view: &View<'_>) -> Option<(usize, Usage)> {
        let last = view.messages.iter().rposition(is_reply)?;
        let reply = view.messages[..last].iter().rposition(|each| !is_reply(each))? + 1;
        let Report { usage, rough: then, .. } = self.reports.last()?;
        let ((then, then_bytes), (now, bytes)) = ((*then)?, rough(view, reply));
        let prompt = usage.prompt_tokens().checked_mul(bytes)?.checked_div(then_bytes)?;
        let scaled = Usage::new(prompt, usage.output_tokens()).with_reasoning(usage.reasoning_tokens());
        (then == now && bytes.abs_diff(then_bytes) <= then_bytes / 4).then_some((reply, scaled))
    }
}

impl View<'_> {
    /// Puts each report that still describes this history on the reply that it came with.
    ///
    /// Where a reply is several messages in a row, as in OpenAI Responses, the report goes on the last of them.
    #[must_use]
    pub fn with_usage(mut self, log: &UsageLog) -> Self {
        let mut reports = log.exact(&self);
        reports.extend(log.adjusted(&self, &reports));
        let last_reply = self.messages.iter().rposition(is_reply).unwrap_or(0);
        if !reports.iter().any(|(reply, _)| {
            self.messages.get(*reply..last_reply).is_none_or(|rest| rest.iter().all(is_reply))
        }) {
            reports.extend(log.scaled(&self));
        }
        reports.sort_by_key(|(reply, _)| *reply);
        reports.dedup_by_key(|(reply, _)| *reply);
        let mut end = self.messages.len();
        for (reply, usage) in reports.into_iter().rev() {
            if let Some(message) = Arc::make_mut(&mut self.messages)[reply..end]
                .iter_mut()
                .take_while(|each| is_reply(each))
                .last()
            {
                message.usage = Some(usage);
                // The stamp proves the model, whatever dated name the reply gave for it.
                message.model = self.model.clone().or(message.model.take());
            }
            end = reply;
        }
        self
    }
}

fn is_reply(message: &Message<'_>) -> bool {
    message.role == Role::Assistant
}

fn opening(messages: &[Message<'_>]) -> Digest {
    let first = messages.iter().find_map(|message| match message.parts.first() {
        Some(Part::ToolResult { id, .. }) => Some(id.as_ref()),
        _ => message.typed().next(),
    });
    Digest::default().bytes(first.unwrap_or_default().as_bytes())
}

/// The stamp of each start of `messages`, by its length.
fn stamps(mut stamp: Digest, messages: &[Message<'_>]) -> Vec<Digest> {
    let before = |message| {
        let next = stamp.shape(message);
        std::mem::replace(&mut stamp, next)
    };
    messages.iter().map(before).collect()
}

/// Of the first `len` messages. Reasoning is left out of the stamp, since hosts drop it.
fn rough(view: &View<'_>, len: usize) -> (Digest, u64) {
    let messages = &view.messages[..len];
    let said = messages.iter().filter(|each| is_reply(each)).flat_map(Message::parts);
    let newest = &messages[messages.iter().rposition(is_reply).map_or(0, |last| last + 1)..];
    let stamp = said.fold(model(view).then(opening(newest)), |stamp, part| match part {
        Part::Text { text } | Part::ToolCall { id: text, .. } => stamp.then(Digest::text(text)),
        _ => stamp,
    });
    let texts = messages.iter().flat_map(Message::parts).flat_map(Part::read_texts);
    (stamp, texts.chain([view.system(), view.tools()]).map(|text| text.len() as u64).sum())
}

fn model(view: &View<'_>) -> Digest {
    Digest::default().bytes(view.model().unwrap_or_default().as_bytes())
}

fn preamble<'v>(view: &'v View<'_>) -> impl Iterator<Item = &'v str> {
    [view.system(), view.tools()]
        .into_iter()
        .chain(view.messages[..view.start()].iter().flat_map(Message::texts))
}

fn setting(view: &View<'_>) -> Digest {
    preamble(view).fold(model(view), |digest, text| digest.bytes(text.as_bytes()))
}

fn preamble_tokens(view: &View<'_>) -> u64 {
    estimate(view, preamble(view))
}

fn tokens(view: &View<'_>, messages: &[Message<'_>]) -> u64 {
    estimate(view, messages.iter().flat_map(Message::parts).flat_map(Part::read_texts))
}

fn estimate<'t>(view: &View<'_>, texts: impl Iterator<Item = &'t str>) -> u64 {
    let estimator = Estimator::fitted(Tokenizer::of_model(view.model().unwrap_or_default()));
    texts.map(|text| estimator.tokens(text)).sum()
}
