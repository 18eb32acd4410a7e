//! Background shells and subagents that have not reported back.

use serde::{Deserialize, Serialize};

use super::listing::{Listing, one_line};
use crate::checkpoint::{Block, Checkpoint, Entry};
use crate::render::redactor::Redactor;
use crate::tools::{self, Step, Tools, exit_code, keys, plain_name};
use crate::transcript::{Message, Role};

const MAX_ENTRIES: usize = 50;
const MAX_ID_BYTES: usize = 200;
const MAX_DESCRIPTION_BYTES: usize = 240;
/// Hosts announce a launch or a status at the start of a result. Further in, it is the program's own output.
const HEADER_BYTES: usize = 400;
const WITHOUT_ID: &str = "without id";
const UNVERIFIED: &str = " (unverified)";

/// A background shell or a subagent that the host knows to be running.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunningWork {
    kind: Kind,
    id: String,
    description: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Shell,
    Subagent,
}

impl RunningWork {
    /// A shell, by the id that the agent uses to poll or stop it.
    pub fn shell(id: impl Into<String>, command: impl Into<String>) -> Self {
        Self { kind: Kind::Shell, id: id.into(), description: command.into() }
    }

    /// A subagent, by the id under which it will report.
    pub fn subagent(id: impl Into<String>, task: impl Into<String>) -> Self {
        Self { kind: Kind::Subagent, id: id.into(), description: task.into() }
    }

    fn entry(&self, mark: &str, redactor: &Redactor) -> Entry {
        let kind = if self.kind == Kind::Shell { "shell" } else { "subagent" };
        Entry::new(
            format!("{kind} {}{mark}", one_line(&redactor.apply(&self.id), MAX_ID_BYTES)),
            one_line(&redactor.apply(&self.description), MAX_DESCRIPTION_BYTES),
        )
    }

    fn from_entry(entry: &Entry) -> Self {
        let text = entry.text();
        match entry.label().trim_end_matches(UNVERIFIED).split_once(' ') {
            Some(("shell", id)) => Self::shell(id, text),
            Some(("subagent", id)) => Self::subagent(id, text),
            // The OpenCode plugin writes `ses_ID (agent): task` and `COMMAND (shell ID, ...)`.
            _ if text.starts_with("ses_") => {
                Self::subagent(word(text), text[word(text).len()..].trim_start_matches([':', ' ']))
            }
            _ => Self::shell(word_after(text, "(shell ").unwrap_or(WITHOUT_ID), text),
        }
    }
}

/// The host's own list, which replaces whatever was known.
pub(super) fn given(running: &[RunningWork], redactor: &Redactor) -> Listing {
    Listing::new(running.iter().map(|work| work.entry("", redactor)).collect(), 0)
}

/// Follows launches and reports through a transcript.
pub(super) struct Tracker {
    running: Vec<RunningWork>,
    omitted: u64,
}

impl Tracker {
    pub(super) fn new(previous: Option<&Checkpoint>) -> Self {
        let entries = previous.map_or(&[][..], |previous| previous.entries(Block::Running));
        let mut tracker = Self {
            running: Vec::new(),
            omitted: previous.map_or(0, |previous| previous.omitted(Block::Running)),
        };
        entries.iter().rev().for_each(|entry| tracker.push(RunningWork::from_entry(entry)));
        tracker
    }

    pub(super) fn follow(&mut self, messages: &[Message], steps: &[Step], tools: &Tools) {
        let mut steps = steps.iter().peekable();
        for (index, message) in messages.iter().enumerate() {
            if message.role() != Role::Assistant && !self.running.is_empty() {
                for id in message.texts().flat_map(reported) {
                    self.end(id);
                }
            }
            while let Some(step) = steps.next_if(|step| step.message == index) {
                if !self.running.is_empty() {
                    self.poll(step, tools);
                }
                if let Some(work) = launched(step, tools) {
                    self.end(&work.id);
                    self.push(work);
                }
            }
        }
    }

    /// The newest first.
    pub(super) fn listing(&self, redactor: &Redactor) -> Listing {
        Listing::new(
            self.running.iter().rev().map(|work| work.entry(UNVERIFIED, redactor)).collect(),
            self.omitted,
        )
    }

    fn push(&mut self, work: RunningWork) {
        self.running.push(work);
        if self.running.len() > MAX_ENTRIES {
            self.running.remove(0);
            self.omitted = self.omitted.saturating_add(1);
        }
    }

    fn end(&mut self, id: &str) {
        self.running.retain(|work| work.id != id);
    }

    /// Ends what this call stopped, or found to have ended.
    fn poll(&mut self, step: &Step, tools: &Tools) {
        let Some(result) = step.result else { return };
        let name = plain_name(step.name);
        let arguments = step.parsed();
        let id = arguments.text(keys::WORK_ID);
        let action = arguments.text(&["action"]).unwrap_or_default();
        let stops =
            ["kill", "stop", "close", "cancel"].iter().any(|verb| name.contains(verb) || action == *verb);
        let header = header(result);
        let is_gone =
            ["is not running", "No shell found", "No task found", "No session found", "Unknown process"]
                .iter()
                .any(|words| step.failed && header.contains(words));
        let status = word_after(header, "<status>").or_else(|| word_after(header, "state=\""));
        let has_ended = status.map_or_else(|| exit_code(result).is_some(), is_final);
        if let Some(id) = id.filter(|_| (stops && !step.failed) || is_gone || has_ended) {
            self.end(&id);
        }
        match tools.kind(step.name) {
            tools::Kind::ListSubagents if header.contains("\"active\": []") => {
                self.running.retain(|work| work.kind != Kind::Subagent)
            }
            tools::Kind::AwaitSubagents => {
                self.running.retain(|work| !result.contains(&format!("\"{}\":{{", work.id)))
            }
            _ => {}
        }
        let command = arguments.text(&["command", "cmd"]).filter(|_| !step.failed).unwrap_or_default();
        if let Some(operands) = command.strip_prefix("kill ").filter(|operands| !operands.starts_with("-0")) {
            operands.split(' ').for_each(|pid| self.end(word(pid)));
        }
        if command.contains("kill") && !command.contains("kill -0") {
            self.end(WITHOUT_ID);
        }
    }
}

fn launched(step: &Step, tools: &Tools) -> Option<RunningWork> {
    let result = step.result.filter(|_| !step.failed)?;
    let header = header(result);
    if tools.kind(step.name) == tools::Kind::Subagent {
        let id = match header {
            _ if header.starts_with("Async agent launched") => word_after(header, "agentId:"),
            _ if header.starts_with('{') => {
                word_after(header, "\"childSessionKey\":").or_else(|| word_after(header, "\"agent_id\":"))
            }
            _ if header.contains("state=\"running\"") => word_after(header, "sessionID="),
            _ => None,
        }?;
        let task = step.parsed().text(keys::TASK);
        return Some(RunningWork::subagent(id, task.unwrap_or_default()));
    }
    const LEADS: [&str; 5] = [
        "Command running in background with ID:",
        "Command was manually backgrounded by user with ID:",
        "Process running with session ID",
        "Command still running (session",
        "Command moved to background (PID:",
    ];
    let announced =
        header.lines().take(3).find_map(|line| LEADS.iter().find_map(|lead| line.strip_prefix(lead)));
    let id = announced
        .or_else(|| result.lines().rev().take(2).find_map(|line| line.strip_prefix("Background PIDs:")));
    let id = id.map(word).filter(|id| !id.is_empty());
    if id.is_none() && !step.arguments.contains('&') {
        return None;
    }
    let action = tools.action(step.name, &step.parsed());
    // A shell prints `[1] 4242` for a job, and a script often prints `$!`.
    let pid = || {
        result
            .lines()
            .take(3)
            .filter_map(|line| line.rsplit(' ').next())
            .find(|pid| pid.len() > 2 && pid.parse::<u32>().is_ok())
    };
    let id = id.or_else(|| action.stays_running.then(|| pid().unwrap_or(WITHOUT_ID)))?;
    Some(RunningWork::shell(id, action.command?))
}

/// Whether this call left its command running.
pub(super) fn is_launch(step: &Step, tools: &Tools) -> bool {
    launched(step, tools).is_some()
}

/// The ids that a host's notification reports as ended.
fn reported(text: &str) -> impl Iterator<Item = &str> {
    const NOTICES: [(&str, &str, &str); 4] = [
        ("<task-notification>", "<task-id>", "<status>"),
        ("<subagent ", "sessionID=", "state="),
        ("<subagent_notification>", "\"agent_id\":", "\"status\":{"),
        ("[Internal task completion event]", "session_key:", "status:"),
    ];
    NOTICES.into_iter().flat_map(move |(opening, id, status)| {
        text.split(opening).skip(1).filter_map(move |notice| {
            word_after(notice, id).filter(|_| word_after(notice, status).is_some_and(is_final))
        })
    })
}

fn is_final(status: &str) -> bool {
    !matches!(status, "running" | "pending" | "queued" | "started" | "in_progress")
}

fn header(result: &str) -> &str {
    &result[..result.floor_char_boundary(HEADER_BYTES)]
}

fn word_after<'t>(text: &'t str, lead: &str) -> Option<&'t str> {
    Some(word(text.split_once(lead)?.1)).filter(|word| !word.is_empty())
}

fn word(text: &str) -> &str {
    let text = text.trim_start_matches([' ', '"']);
    let end = text.find(|letter: char| !letter.is_alphanumeric() && !"_-:".contains(letter));
    text[..end.unwrap_or(text.len())].trim_end_matches(':')
}
