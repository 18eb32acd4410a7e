use std::collections::{HashMap, VecDeque};

use super::{Arguments, exit_code};
use crate::transcript::{Message, Part, Role};

/// A call with its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Step<'m> {
    /// The index of the message that holds the call.
    pub(crate) message: usize,
    pub(crate) name: &'m str,
    pub(crate) arguments: &'m str,
    /// `None` when no result came.
    pub(crate) result: Option<&'m str>,
    /// The result is flagged as an error or reports a non-zero exit code.
    pub(crate) failed: bool,
}

impl<'m> Step<'m> {
    pub(crate) fn parsed(&self) -> Arguments<'m> {
        Arguments::parse(self.arguments)
    }
}

/// Every call, oldest first. A result belongs to the latest message that has an open call with its id.
pub(crate) fn steps<'m>(messages: &'m [Message]) -> Vec<Step<'m>> {
    let mut steps: Vec<Step> = Vec::new();
    let mut open: HashMap<&str, VecDeque<usize>> = HashMap::new();
    for (index, message) in messages.iter().enumerate() {
        for part in message.parts() {
            match part {
                Part::ToolCall { id, name, arguments, .. } => {
                    let calls = open.entry(id).or_default();
                    if calls.back().is_some_and(|&call| steps[call].message != index) {
                        calls.clear();
                    }
                    calls.push_back(steps.len());
                    steps.push(Step { message: index, name, arguments, result: None, failed: false });
                }
                Part::ToolResult { id, text, .. } => {
                    if let Some(call) = open.get_mut(id.as_ref()).and_then(VecDeque::pop_front) {
                        steps[call].result = Some(text);
                        steps[call].failed = super::failed(part);
                    }
                }
                _ => {}
            }
        }
        steps.extend(messages.get(index + 1).and_then(|next| fenced_step(index, message, next)));
    }
    steps
}

/// An agent without tool calls writes a fenced command, and gets its output back as the next message.
fn fenced_step<'m>(index: usize, message: &'m Message, next: &'m Message) -> Option<Step<'m>> {
    if message.role() != Role::Assistant {
        return None;
    }
    let result = next.texts().next().filter(|text| text.starts_with("<returncode>"))?;
    let arguments = message.texts().find_map(|text| {
        let (_, fenced) = text.split_once("```bash").or_else(|| text.split_once("```"))?;
        Some(fenced.split_once('\n')?.1.rsplit_once("\n```")?.0)
    })?;
    let failed = exit_code(result).is_some_and(|code| code != 0);
    Some(Step { message: index, name: "bash", arguments, result: Some(result), failed })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_repeated_ids_and_leaves_missing_results_open() {
        let messages = [
            Message::new(Role::Assistant, [Part::tool_call("x", "aborted", "{}")]),
            Message::new(Role::Assistant, [Part::tool_call("x", "a", "{}"), Part::tool_call("x", "b", "{}")]),
            Message::new(
                Role::Tool,
                ["A", "B", "stray"].map(|text| Part::tool_result("x", text, text == "B")),
            ),
        ];
        let pairs: Vec<_> =
            steps(&messages).iter().map(|step| (step.name, step.result, step.failed)).collect();
        assert_eq!(pairs, [("aborted", None, false), ("a", Some("A"), false), ("b", Some("B"), true)]);
    }

    #[test]
    fn a_fenced_command_counts_only_when_its_output_follows() {
        let messages = [
            Message::text(Role::Assistant, "Try:\n```bash\nmake\n```"),
            Message::text(Role::User, "Go on."),
            Message::text(Role::Assistant, "Now:\n```bash\nmake test\n```"),
            Message::text(Role::User, "<returncode>1</returncode>\n<output></output>"),
        ];
        let found: Vec<_> = steps(&messages).iter().map(|step| (step.arguments, step.failed)).collect();
        assert_eq!(found, [("make test", true)]);
    }
}
