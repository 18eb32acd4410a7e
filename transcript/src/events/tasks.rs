//! The agent's own to-do list.

use serde_json::Value;

use super::{Call, Fact};
use crate::Purpose;

/// One item of a to-do list, or a change to one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Task {
    /// The id by which the agent updates it.
    pub id: Option<String>,
    /// `None` where only the status changes.
    pub text: Option<String>,
    /// How far it is.
    pub status: TaskStatus,
}

/// How far a to-do item is, by the agent's own word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskStatus {
    /// Not started.
    Pending,
    /// In hand.
    Doing,
    /// Finished.
    Done,
    /// Given up.
    Dropped,
}

pub(super) fn of(call: &Call<'_>) -> Option<Fact<'static>> {
    let (arguments, named) = (&call.arguments, || call.arguments.text(&call.argument));
    let task = match call.purpose? {
        Purpose::Tasks => {
            let is_whole = !arguments.is_true("merge");
            return Some(Fact::Tasks(list(&arguments.value(&call.argument))?, is_whole));
        }
        Purpose::AddTask => {
            let id = call.returned()?.split_whitespace().find_map(|word| word.strip_prefix('#'));
            Task { id: id.map(str::to_owned), text: named(), status: TaskStatus::Pending }
        }
        Purpose::UpdateTask => Task { id: named(), text: None, status: status(&arguments.text("status")?) },
        _ => return None,
    };
    Some(Fact::Tasks(vec![task], false))
}

/// `None` unless every item has a status, and a text or an id.
pub(super) fn list(items: &Value) -> Option<Vec<Task>> {
    let task = |item: &Value| {
        let text = ["content", "step", "title", "description"].iter().find_map(|key| item[key].as_str());
        let id = item.get("id").map(|id| id.as_str().map_or_else(|| id.to_string(), str::to_owned));
        let status = status(item["status"].as_str()?);
        (text.is_some() || id.is_some()).then(|| Task { id, text: text.map(str::to_owned), status })
    };
    items.as_array()?.iter().map(task).collect()
}

fn status(word: &str) -> TaskStatus {
    match word {
        "completed" | "done" => TaskStatus::Done,
        "in_progress" | "in-progress" => TaskStatus::Doing,
        "deleted" | "canceled" | "cancelled" => TaskStatus::Dropped,
        _ => TaskStatus::Pending,
    }
}
