use serde::{Deserialize, Serialize};
use smart_compaction_overflow::Usage;

use crate::digest::Digest;
use crate::{Role, View};

/// Enough for a forecast to learn from, and to survive an undo of several steps.
const MAX_REPORTS: usize = 64;

/// The provider's latest usage reports, which a host stores beside its messages.
///
/// Each is stamped with the request that it measured: the model, the system prompt, the tools, and the kinds,
/// lengths and ends of the messages' parts. After a compaction, an undo or a fork, a report whose stamp no longer
/// matches is not used. The log keeps the 64 latest reports.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UsageLog {
    reports: Vec<Report>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Report {
    /// How many messages were sent, which is the index of the reply.
    sent: usize,
    stamp: Digest,
    usage: Usage,
}

impl UsageLog {
    /// Adds what the provider reported for the request `sent`, which does not yet hold the reply.
    pub fn record(&mut self, sent: &View<'_>, usage: Usage) {
        let stamp = sent.messages.iter().fold(setting(sent), Digest::shape);
        self.reports.retain(|report| report.stamp != stamp);
        self.reports.push(Report { sent: sent.messages.len(), stamp, usage });
        self.reports.drain(..self.reports.len().saturating_sub(MAX_REPORTS));
    }
}

impl View<'_> {
    /// Puts each report that still describes this history on the reply that it came with.
    ///
    /// Where a reply is several messages in a row, as in OpenAI Responses, the report goes on the last of them.
    #[must_use]
    pub fn with_usage(mut self, log: &UsageLog) -> Self {
        let mut reports: Vec<&Report> =
            log.reports.iter().filter(|report| report.sent < self.messages.len()).collect();
        reports.sort_by_key(|report| report.sent);
        let (mut stamp, mut stamped) = (setting(&self), 0);
        reports.retain(|report| {
            stamp = self.messages[stamped..report.sent].iter().fold(stamp, Digest::shape);
            stamped = report.sent;
            stamp == report.stamp
        });
        let mut end = self.messages.len();
        for report in reports.into_iter().rev() {
            let reply = self.messages[report.sent..end]
                .iter_mut()
                .take_while(|message| message.role == Role::Assistant);
            if let Some(message) = reply.last() {
                message.usage = Some(report.usage);
                // The stamp proves the model, whatever dated name the reply gave for it.
                message.model = self.model.clone().or(message.model.take());
            }
            end = report.sent;
        }
        self
    }
}

fn setting(view: &View<'_>) -> Digest {
    let texts = [view.model().unwrap_or_default(), view.system(), view.tools()];
    let digest = texts.iter().fold(Digest::default(), |digest, text| digest.bytes(text.as_bytes()));
    let system_messages = view.messages[..view.start()].iter().flat_map(|message| message.texts());
    system_messages.fold(digest, |digest, text| digest.bytes(text.as_bytes()))
}
