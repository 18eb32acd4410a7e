//! The agent's own to-do list, as it last stood.

use serde::Deserialize;

use crate::render::clip::Clipper;
use crate::render::notes::Note;
use crate::tools::{Arguments, Kind, Step, Tools, is_script, script};

/// Opens the list in the prose of a checkpoint from the first release.
pub(crate) const OLD_LEAD: &str = "- To-do list:";
const DONE_LEAD: &str = "- Tasks done:";
const DONE: &str = "done";
const DOING: &str = "in progress";
const PENDING: &str = "pending";
const DROPPED: &str = "cancelled";
const MAX_TEXT_BYTES: usize = 300;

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

#[derive(Clone, Debug)]
struct Todo {
    status: &'static str,
    /// Opens with `#ID ` where the agent updates its tasks one at a time.
    text: String,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Todos(Vec<Todo>);

impl Todos {
    /// Starts from the previous round's open tasks, or from its prose, and follows the calls that change the list.
    pub(crate) fn gather(
        open: Option<&str>,
        prose: &[String],
        steps: &[Step],
        tools: &Tools,
        clipper: &Clipper,
    ) -> Self {
        let in_prose = || prose.iter().find_map(|body| Some(body.split_once(OLD_LEAD)?.1));
        let lines = open.or_else(in_prose).unwrap_or_default().trim_start_matches('\n').lines();
        let items = lines.map_while(|line| line.trim_start().strip_prefix("- (")?.split_once(") "));
        let mut todos =
            Self(items.map(|(word, text)| Todo { status: status(word), text: text.to_owned() }).collect());
        for step in steps.iter().filter(|step| !step.failed) {
            match tools.kind(step.name) {
                Kind::TodoCreate => todos.create(step, clipper),
                Kind::TodoUpdate => todos.update(&step.parsed()),
                Kind::TodoList => todos.replace(step.arguments, clipper),
                Kind::Command if is_script(step.name, &step.parsed()) => {
                    let lists = script::calls(step.arguments)
                        .into_iter()
                        .filter(|(name, _)| tools.kind(name) == Kind::TodoList);
                    lists.for_each(|(_, arguments)| todos.replace(&arguments, clipper));
                }
                _ => {}
            }
        }
        todos
    }

    fn replace(&mut self, arguments: &str, clipper: &Clipper) {
        let Ok(list) = serde_json::from_str::<WrittenList>(arguments) else { return };
        let todos = list.todos.into_iter().filter_map(|item| {
            let text = item.content.or(item.step).or(item.title).or(item.description)?;
            Some(Todo {
                status: status(&item.status.unwrap_or_default()),
                text: clipper.line(&text, MAX_TEXT_BYTES),
            })
        });
        self.0 = todos.collect();
    }

    fn create(&mut self, step: &Step, clipper: &Clipper) {
        let Some(subject) = step.parsed().text(&["subject", "title"]) else { return };
        let id = step.result.and_then(|result| result.split_whitespace().find(|word| word.starts_with('#')));
        let text = clipper.line(&format!("{} {subject}", id.unwrap_or_default()), MAX_TEXT_BYTES);
        self.0.push(Todo { status: PENDING, text });
    }

    fn update(&mut self, arguments: &Arguments) {
        let (Some(id), Some(word)) = (arguments.text(&["taskId"]), arguments.text(&["status"])) else {
            return;
        };
        let id = format!("#{id} ");
        if let Some(todo) = self.0.iter_mut().rev().find(|todo| todo.text.starts_with(&id)) {
            todo.status = status(&word);
        }
    }

    /// The item in hand, or else the first that waits.
    pub(crate) fn next(&self) -> Option<&str> {
        let first = |status| self.0.iter().find(|todo| todo.status == status);
        first(DOING).or_else(|| first(PENDING)).map(|todo| todo.text.as_str())
    }

    /// The unfinished tasks in their order, one a line.
    pub(super) fn open(&self) -> String {
        let open = self.0.iter().filter(|todo| [DOING, PENDING].contains(&todo.status));
        open.map(|todo| format!("- ({}) {}", todo.status, todo.text)).collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn done(&self) -> Option<Note> {
        let done = self.0.iter().filter(|todo| todo.status == DONE);
        let lines: String = done.map(|todo| format!("\n  - {}", todo.text)).collect();
        (!lines.is_empty()).then(|| Note::new(usize::MAX, [DONE_LEAD, &lines].concat()))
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
