use super::{Arguments, Kind, exit_code};
use crate::transcript::{Message, OpenCalls, Part, Role};

/// A call with its result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Step<'m> {
    /// The index of the message that holds the call.
    pub(crate) message: usize,
    pub(crate) name: &'m str,
    pub(crate) arguments: &'m str,
    /// `None` when no result came.
    pub(crate) result: Option<&'m str>,
    /// The indices of the message and the part that hold the result.
    pub(crate) result_at: Option<(usize, usize)>,
    /// The result is flagged as an error or reports a non-zero exit code.
    pub(crate) failed: bool,
}

impl<'m> Step<'m> {
    pub(crate) fn parsed(&self) -> Arguments<'m> {
        Arguments::parse(self.arguments)
    }
}

/// Every call, oldest first.
pub(crate) fn steps<'m>(messages: &'m [Message]) -> Vec<Step<'m>> {
    let mut steps: Vec<Step> = Vec::new();
    let mut open = OpenCalls::default();
    for (index, message) in messages.iter().enumerate() {
        for (position, part) in message.parts().iter().enumerate() {
            match part {
                Part::ToolCall { id, name, arguments, .. } => {
                    open.open(id, index, steps.len());
                    steps.push(Step { message: index, name, arguments, ..Step::default() });
                }
                Part::Hosted { id, name, arguments, output, is_error, .. } if !name.is_empty() => {
                    if output.is_none() {
                        open.open(id, index, steps.len());
                    }
                    let result = output.as_deref();
                    let result_at = result.map(|_| (index, position));
                    steps.push(Step {
                        message: index,
                        name,
                        arguments,
                        result,
                        result_at,
                        failed: *is_error,
                    });
                }
                Part::ToolResult { id, text, .. } | Part::Hosted { id, output: Some(text), .. } => {
                    if let Some(call) = open.answer(id) {
                        (steps[call].result, steps[call].result_at) =
                            (Some(&**text), Some((index, position)));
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
    Some(Step {
        message: index,
        name: "bash",
        arguments,
        result: Some(result),
        result_at: Some((index + 1, 0)),
        failed,
    })
}

/// Whether the agent handed the turn back to the person with this message.
pub(crate) fn ends_turn(message: &Message, next: Option<&Message>) -> bool {
    if message.role() != Role::Assistant || message.is_aborted() {
        return false;
    }
    let last_call = message.parts().iter().rev().find_map(|part| match part {
        Part::ToolCall { name, .. } => Some(name),
        _ => None,
    });
    if let Some(name) = last_call {
        return Kind::of(name) == Kind::Finish;
    }
    // Some formats give a remark and the call that it announces a message each, and some agents write
    // their commands as text.
    let work_goes_on = next.is_some_and(|next| {
        matches!(next.role(), Role::Assistant | Role::Tool)
            || next.texts().any(|text| text.starts_with("<returncode>"))
    });
    let is_command = |text: &str| text.starts_with("THOUGHT:") && text.contains("```");
    !work_goes_on && !message.texts().any(is_command) && message.texts().any(|text| !text.trim().is_empty())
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
                [("x", "A"), ("x", "B"), ("y", "stray")]
                    .map(|(id, text)| Part::tool_result(id, text, text == "B")),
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
