//! The order rules that the formats share.

use std::collections::BTreeMap;

use crate::{Error, Message, Part};

pub(super) fn invalid<T>(message: usize, problem: impl Into<String>) -> Result<T, Error> {
    Err(Error::Invalid { message, problem: problem.into() })
}

pub(super) fn has_call(message: &Message<'_>) -> bool {
    message.parts.iter().any(|part| matches!(part, Part::ToolCall { .. }))
}

/// Calls that await a result: by id, the messages that made them. An id may be used more than once.
#[derive(Default)]
pub(super) struct Pending<'m>(BTreeMap<&'m str, Vec<usize>>);

impl<'m> Pending<'m> {
    /// Adds the message's calls, and strikes off those that its results answer.
    pub(super) fn read(&mut self, index: usize, message: &'m Message<'_>) -> Result<(), Error> {
        for part in &message.parts {
            match part {
                Part::ToolCall { id, .. } => self.0.entry(id).or_default().push(index),
                Part::ToolResult { id, .. } => {
                    let Some(calls) = self.0.get_mut(id.as_ref()) else {
                        return invalid(
                            index,
                            format!("the result for {id:?} follows no call that awaits it"),
                        );
                    };
                    calls.pop();
                    if calls.is_empty() {
                        self.0.remove(id.as_ref());
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// For a point in the history by which every call must have its result.
    pub(super) fn all_answered(&self) -> Result<(), Error> {
        self.oldest()
            .map_or(Ok(()), |(message, id)| invalid(message, format!("the call {id:?} has no result")))
    }

    /// For the end of the history, where a result may still be to come.
    pub(super) fn none_running(&self) -> Result<(), Error> {
        self.oldest().map_or(Ok(()), |(message, _)| Err(Error::Running { message }))
    }

    fn oldest(&self) -> Option<(usize, &str)> {
        self.0.iter().filter_map(|(id, calls)| Some((*calls.first()?, *id))).min()
    }
}
