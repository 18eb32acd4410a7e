//! What parts and messages cost before any correction.

use crate::overflow::{Estimate, Estimator, Frame, Tokenizer};
use crate::transcript::{Message, Part, View};

/// The usual and the upper cost of a document's page, which is read both as text and as an image.
const PAGE: (u64, u64) = (2_200, 3_200);
const GEMINI_PAGE: (u64, u64) = (560, 1_120);

pub(crate) fn part(estimator: &Estimator, part: &Part<'_>) -> Estimate {
    match part {
        Part::Text { text, .. } | Part::Reasoning { text, .. } => estimator.estimate(text),
        Part::ToolCall { name, arguments, .. } => {
            estimator.frame(Frame::Call) + estimator.estimate(name) + estimator.estimate(arguments)
        }
        Part::ToolResult { text, .. } => estimator.frame(Frame::Result) + estimator.estimate(text),
        Part::Media { pages: pages @ 2.., .. } if estimator.tokenizer().is_some() => {
            let (usual, most) =
                if estimator.tokenizer() == Some(Tokenizer::Gemini) { GEMINI_PAGE } else { PAGE };
            Estimate::new(usual * u64::from(*pages), most * u64::from(*pages))
        }
        Part::Media { pixels, pages, .. } => (0..*pages).map(|_| estimator.image(*pixels)).sum(),
        _ => part
            .read_texts()
            .into_iter()
            .filter(|text| !text.is_empty())
            .map(|text| estimator.estimate(text))
            .sum(),
    }
}

pub(crate) fn message(estimator: &Estimator, message: &Message<'_>) -> Estimate {
    let parts: Estimate = message.parts().iter().map(|each| part(estimator, each)).sum();
    // Reasoning is often encrypted or summarised, and then only the reply's output count shows its size.
    let has_reasoning = estimator.tokenizer().is_some() && message.parts().iter().any(is_reasoning);
    let output = message.usage().filter(|_| has_reasoning).map_or(0, |usage| usage.output_tokens());
    estimator.frame(Frame::Message) + Estimate::new(parts.expected(), parts.at_most().max(output))
}

pub(super) fn messages(estimator: &Estimator, messages: &[Message<'_>]) -> Estimate {
    messages.iter().map(|each| message(estimator, each)).sum()
}

/// The parts of these messages, without reasoning or the markup around each message.
pub(super) fn visible(estimator: &Estimator, messages: &[Message<'_>]) -> Estimate {
    let parts = messages.iter().flat_map(Message::parts).filter(|each| !is_reasoning(each));
    parts.map(|each| part(estimator, each)).sum()
}

/// The system prompt and the tools.
pub(crate) fn preamble(estimator: &Estimator, view: &View<'_>) -> Estimate {
    let outside = [view.system(), view.tools()].into_iter().filter(|text| !text.is_empty());
    outside.map(|text| estimator.estimate(text)).sum::<Estimate>()
        + messages(estimator, &view.messages()[..view.start()])
}

/// The length of a message's text, without reading it.
pub(crate) fn bytes(message: &Message<'_>) -> usize {
    let length = |part: &Part<'_>| match part {
        Part::Text { text, .. } | Part::ToolResult { text, .. } => text.len(),
        Part::ToolCall { arguments, .. } => arguments.len(),
        _ => 0,
    };
    message.parts().iter().map(length).sum()
}

fn is_reasoning(part: &Part<'_>) -> bool {
    matches!(part, Part::Reasoning { .. })
}
