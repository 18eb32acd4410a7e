//! Upper estimates of what text and messages cost.

use crate::overflow::Estimator;
use crate::transcript::{Message, Part, View};

#[derive(Clone, Debug)]
pub(crate) struct Meter {
    estimator: Estimator,
}

impl Meter {
    pub(crate) fn new(estimator: &Estimator, _view: &View) -> Self {
        Self { estimator: estimator.clone() }
    }

    pub(crate) fn text(&self, text: &str) -> u64 {
        self.estimator.estimate(text).at_most()
    }

    pub(crate) fn part(&self, part: &Part) -> u64 {
        match part {
            Part::Text { text, .. } | Part::Reasoning { text, .. } => self.text(text),
            Part::ToolCall { name, arguments, .. } => self.text(name) + self.text(arguments) + 12,
            Part::ToolResult { text, .. } => self.text(text) + 12,
            Part::Media { pixels, .. } => self.estimator.image(*pixels).at_most(),
            _ => 0,
        }
    }

    pub(crate) fn message(&self, message: &Message) -> u64 {
        message.parts().iter().map(|part| self.part(part)).sum::<u64>() + 4
    }

    /// The system prompt, the tools, and what the host adds unseen.
    pub(crate) fn overhead(&self, view: &View) -> u64 {
        let leading: u64 = view.messages()[..view.start()].iter().map(|message| self.message(message)).sum();
        self.text(view.system()) + self.text(view.tools()) + leading
    }

    /// The numbers that a checkpoint's header carries to the next round.
    pub(crate) fn learnt(&self) -> Vec<(&'static str, u64)> {
        Vec::new()
    }
}
