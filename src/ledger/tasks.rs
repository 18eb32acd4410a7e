//! The agent's own to-do list, as it last stood.

use super::instructions::{AGED, TASKS};
use crate::checkpoint::{Entry, Summary};
use crate::render::clip::Clipper;
use crate::transcript::events::{Task, TaskStatus};

const DOING: &str = "in progress";
/// How many of the latest items an update can name, so that time stays linear.
const REACH: usize = 500;
const MAX_TEXT_BYTES: usize = 300;

#[derive(Clone, Debug, Default)]
pub(crate) struct Tasks {
    /// A text opens with `#ID ` where the agent gave the item an id.
    items: Vec<(TaskStatus, String)>,
    /// The user has asked for something more since the list last changed.
    pub(super) is_aged: bool,
}

impl Tasks {
    /// Opens the list in the prose of a checkpoint from the first release.
    pub(crate) const LEAD_IN_PROSE: &str = "- To-do list:";

    pub(super) fn carry(&mut self, lines: &str, is_aged: bool) {
        let items = lines.lines().map_while(|line| line.trim_start().strip_prefix("- (")?.split_once(") "));
        let status = |word| match word {
            DOING => TaskStatus::Doing,
            "pending" => TaskStatus::Pending,
            "done" => TaskStatus::Done,
            _ => TaskStatus::Dropped,
        };
        *self = Self { items: items.map(|(word, text)| (status(word), text.to_owned())).collect(), is_aged };
    }

    pub(super) fn carry_from_prose(&mut self, summary: &Summary) {
        if let Some((_, list)) = summary.bodies().iter().find_map(|body| body.split_once(Self::LEAD_IN_PROSE))
            && self.items.is_empty()
        {
            self.carry(list.trim_start_matches('\n'), false);
        }
    }

    pub(super) fn update(&mut self, tasks: &[Task], is_whole: bool, clipper: Clipper<'_>) {
        if is_whole {
            self.items.clear();
        }
        self.is_aged = false;
        for task in tasks {
            let id = task.id.as_ref().map(|id| format!("#{} ", clipper.line(id, 60)));
            let text = task
                .text
                .as_ref()
                .map(|text| id.clone().unwrap_or_default() + &clipper.line(text, MAX_TEXT_BYTES));
            let is_same = |item: &&mut (_, String)| {
                id.as_ref().map_or(Some(&item.1) == text.as_ref(), |id| item.1.starts_with(id))
            };
            match if is_whole { None } else { self.items.iter_mut().rev().take(REACH).find(is_same) } {
                Some(item) => *item = (task.status, text.unwrap_or_else(|| item.1.clone())),
                None => self.items.extend(text.map(|text| (task.status, text))),
            }
        }
    }

    pub(crate) fn with(&self, status: TaskStatus) -> impl Iterator<Item = &str> {
        self.items.iter().filter(move |item| item.0 == status).map(|item| item.1.as_str())
    }

    /// The item in hand, or else the first that waits, unless the list is of an earlier request.
    pub(crate) fn next(&self) -> Option<&str> {
        self.with(TaskStatus::Doing).chain(self.with(TaskStatus::Pending)).next().filter(|_| !self.is_aged)
    }

    pub(super) fn open(&self) -> Option<Entry> {
        let lines = self.items.iter().filter_map(|(status, text)| match status {
            TaskStatus::Doing => Some(format!("- ({DOING}) {text}")),
            TaskStatus::Pending => Some(format!("- (pending) {text}")),
            _ => None,
        });
        let lines = lines.collect::<Vec<_>>().join("\n");
        (!lines.is_empty()).then(|| Entry::new([TASKS, if self.is_aged { AGED } else { "" }].concat(), lines))
    }
}
