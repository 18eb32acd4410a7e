//! The edits that hosts make to their own past, afresh for each request.

use serde_json::{Value, json};
use smart_compaction::{Part, Role};

use crate::promises::format::Format;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Habit {
    /// Blanks all but this many of the last results.
    Blanks(usize),
    Shortens(usize),
    /// Puts a reminder that changes each time at this position in the first message.
    Reminds(usize),
    RemindsInLastResult,
    /// Holds a system note about this many messages from the end.
    Notes(usize),
    DropsMedia {
        leaves_note: bool,
    },
    DropsThinking,
}

impl Habit {
    pub(super) const ALL: [Self; 12] = [
        Self::Blanks(3),
        Self::Blanks(10),
        Self::Blanks(40),
        Self::Shortens(5),
        Self::Reminds(0),
        Self::Reminds(1),
        Self::RemindsInLastResult,
        Self::Notes(4),
        Self::Notes(1_000),
        Self::DropsMedia { leaves_note: false },
        Self::DropsMedia { leaves_note: true },
        Self::DropsThinking,
    ];

    pub(super) fn edit(self, format: Format, body: &mut Value) {
        let view = format.view(body);
        let (start, roles): (_, Vec<_>) =
            (view.start(), view.messages().iter().map(|each| each.role()).collect());
        let has = |is: fn(&Part<'_>) -> bool| -> Vec<usize> {
            let old = 0..roles.len().saturating_sub(8);
            old.filter(|&index| view.messages()[index].parts().iter().any(is)).collect()
        };
        let (with_media, with_thinking) = (
            has(|part| matches!(part, Part::Media { .. })),
            has(|part| matches!(part, Part::Reasoning { .. })),
        );
        let reminder = format!("<system-reminder>It is minute {}.</system-reminder>", roles.len());
        let text_part = |text: &str| parts(&mut format.user(text, false))[0].take();
        let list = format.list_mut(body);
        match self {
            Self::Blanks(kept) => {
                outputs(list).into_iter().rev().skip(kept).for_each(|text| *text = "[cleared]".into())
            }
            Self::Shortens(kept) => {
                outputs(list)
                    .into_iter()
                    .rev()
                    .skip(kept)
                    .for_each(|text| text.truncate(text.floor_char_boundary(300)));
            }
            Self::Reminds(position) => parts(&mut list[start]).insert(position, text_part(&reminder)),
            Self::RemindsInLastResult => outputs(list).pop().into_iter().for_each(|text| *text += &reminder),
            Self::Notes(back) if matches!(format, Format::Chat | Format::Responses | Format::AiSdk) => {
                let starts_reply =
                    |&at: &usize| roles[at] == Role::Assistant && roles[at - 1] != Role::Assistant;
                let at = (1..roles.len().saturating_sub(back)).rfind(starts_reply).unwrap_or(0);
                list.insert(
                    at,
                    json!({"role": "system", "content": format!("Mind note {}.", roles.len() / 50)}),
                );
            }
            Self::Notes(_) => {}
            Self::DropsMedia { leaves_note } => {
                for index in with_media {
                    parts(&mut list[index]).pop();
                    parts(&mut list[index]).extend(leaves_note.then(|| text_part("[Image removed]")));
                }
            }
            Self::DropsThinking => {
                for index in with_thinking.into_iter().rev() {
                    match format {
                        Format::Chat => {
                            drop(list[index].as_object_mut().unwrap().remove("reasoning_content"))
                        }
                        Format::Responses => {
                            list.remove(index);
                            list[index]
                                .as_object_mut()
                                .unwrap()
                                .retain(|_, value| value != "needs-reasoning");
                        }
                        _ => drop(parts(&mut list[index]).remove(0)),
                    }
                }
            }
        }
    }
}

fn parts(message: &mut Value) -> &mut Vec<Value> {
    let key = if message["parts"].is_array() { "parts" } else { "content" };
    message[key].as_array_mut().unwrap()
}

/// The generator begins every tool's output alike.
fn outputs<'v>(values: impl IntoIterator<Item = &'v mut Value>) -> Vec<&'v mut String> {
    let within = |value: &'v mut Value| match value {
        Value::String(text) if text.starts_with("ok\n") => vec![text],
        Value::Array(items) => outputs(items),
        Value::Object(fields) => outputs(fields.values_mut()),
        _ => Vec::new(),
    };
    values.into_iter().flat_map(within).collect()
}
