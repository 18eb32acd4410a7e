//! The order rules that the formats share.

use std::collections::HashSet;

use crate::{Error, Message, OpenCalls, Part};

pub(super) fn invalid<T>(message: usize, problem: impl Into<String>) -> Result<T, Error> {
    Err(Error::Invalid { message, problem: problem.into() })
}

pub(super) fn has_call(message: &Message<'_>) -> bool {
    message.parts.iter().any(|part| matches!(part, Part::ToolCall { .. }))
}

/// Calls that await a result, and the ids of those that may get one at any time.
#[derive(Default)]
pub(super) struct Pending<'m>(OpenCalls<'m>, HashSet<&'m str>);

impl<'m> Pending<'m> {
    /// Adds the message's calls, and strikes off those that its results answer.
    pub(super) fn read(&mut self, index: usize, message: &'m Message<'_>) -> Result<(), Error> {
        for (number, part) in message.parts.iter().enumerate() {
            match part {
                Part::ToolCall { id, .. } => self.0.open(id, index, number),
                Part::Hosted { id, output: None, .. } => drop(self.1.insert(id)),
                Part::ToolResult { id, .. } if self.0.answer(id).is_none() && !self.1.remove(&**id) => {
                    return invalid(index, format!("the result for {id:?} follows no call that awaits it"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// For a point in the history by which every call must have its result.
    pub(super) fn all_answered(&self) -> Result<(), Error> {
        self.0
            .waiting()
            .min()
            .map_or(Ok(()), |(message, id)| invalid(message, format!("the call {id:?} has no result")))
    }

    /// For the end of the history, where a result may still be to come.
    pub(super) fn none_running(&self) -> Result<(), Error> {
        self.0.waiting().min().map_or(Ok(()), |(message, _)| Err(Error::Running { message }))
    }
}
