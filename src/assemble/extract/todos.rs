//! The agent's own to-do list, as it last stood.

use serde::Deserialize;

use super::Call;
use crate::render::clip::Clipper;
use crate::render::notes::Note;
use crate::tools::Kind;

const LEAD: &str = "- To-do list:";
const DONE: &str = "done";
const DOING: &str = "in progress";
const PENDING: &str = "pending";
const DROPPED: &str = "cancelled";
const MAX_TEXT_BYTES: usize = 160;

/// A whole list, as Claude Code, OpenCode, Gemini CLI, Codex and OpenHands write it.
#[derive(Deserialize)]
struct WrittenList {
    #[serde(alias = "plan", alias = "task_list", alias = "items", alias = "tasks")]
    todos: Vec<WrittenItem>,
}

#[derive(Deserialize)]
struct WrittenItem {
    content: Option<String>,
    step: Option<String>,
    title: Option<String>,
    description: Option<String>,
    status: Option<String>,
}

struct Todo {
    status: &'static str,
    /// Opens with `#ID ` where the agent updates its tasks one at a time.
    text: String,
}

pub(super) struct Todos(Vec<Todo>);

impl Todos {
    /// Starts from the list among the previous round's notes, and follows the calls that change it.
    pub(super) fn gather<'n>(
        mut old: impl Iterator<Item = &'n String>,
        calls: &[Call],
        clipper: &Clipper,
    ) -> Self {
        let list = old.find_map(|note| note.strip_prefix(LEAD)).unwrap_or_default();
        let items = list.lines().filter_map(|line| line.strip_prefix("  - (")?.split_once(") "));
        let mut todos =
            Self(items.map(|(word, text)| Todo { status: status(word), text: text.to_owned() }).collect());
        for call in calls.iter().filter(|call| !call.step.failed) {
            match call.kind {
                Kind::TodoCreate => todos.create(call, clipper),
                Kind::TodoUpdate => todos.update(call),
                Kind::TodoList => todos.replace(call, clipper),
                _ => {}
            }
        }
        todos
    }

    fn replace(&mut self, call: &Call, clipper: &Clipper) {
        let Ok(list) = serde_json::from_str::<WrittenList>(call.step.arguments) else { return };
        let todos = list.todos.into_iter().filter_map(|item| {
            let text = item.content.or(item.step).or(item.title).or(item.description)?;
            Some(Todo {
                status: status(&item.status.unwrap_or_default()),
                text: clipper.line(&text, MAX_TEXT_BYTES),
            })
        });
        self.0 = todos.collect();
    }

    fn create(&mut self, call: &Call, clipper: &Clipper) {
        let Some(subject) = call.step.parsed().text(&["subject", "title"]) else { return };
        let id =
            call.step.result.and_then(|result| result.split_whitespace().find(|word| word.starts_with('#')));
        let text = clipper.line(&format!("{} {subject}", id.unwrap_or_default()), MAX_TEXT_BYTES);
        self.0.push(Todo { status: PENDING, text });
    }

    fn update(&mut self, call: &Call) {
        let arguments = call.step.parsed();
        let (Some(id), Some(word)) = (arguments.text(&["taskId"]), arguments.text(&["status"])) else {
            return;
        };
        let id = format!("#{id} ");
        if let Some(todo) = self.0.iter_mut().rev().find(|todo| todo.text.starts_with(&id)) {
            todo.status = status(&word);
        }
    }

    /// The item in hand, or else the first that waits.
    pub(super) fn next(&self) -> Option<&str> {
        let first = |status| self.0.iter().find(|todo| todo.status == status);
        first(DOING).or_else(|| first(PENDING)).map(|todo| todo.text.as_str())
    }

    /// Unfinished items come first, since a short budget cuts the note's end.
    pub(super) fn note(&self) -> Option<Note> {
        let with = |status| self.0.iter().filter(move |todo| todo.status == status);
        let todos = [DOING, PENDING, DONE, DROPPED].into_iter().flat_map(with);
        let lines: String = todos.map(|todo| format!("\n  - ({}) {}", todo.status, todo.text)).collect();
        (!lines.is_empty()).then(|| Note::about(usize::MAX, LEAD, &lines))
    }
}

fn status(word: &str) -> &'static str {
    match word {
        "completed" | DONE => DONE,
        "in_progress" | "in-progress" | DOING => DOING,
        "deleted" | "canceled" | DROPPED => DROPPED,
        _ => PENDING,
    }
}
