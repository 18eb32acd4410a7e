//! What the agent said in the summarised turns, whole while there is room, with short results and what it wrote.

use std::collections::HashSet;

use serde_json::Value;

use crate::bounding::{self, Claim};
use crate::checkpoint::{Block, Checkpoint, Entry};
use crate::forecast::meter::Meter;
use crate::render::clip::Clipper;
use crate::render::redactor::Redactor;
use crate::tools::{Kind, Step, Tools, ends_turn, is_report, keys, program_output, steps};
use crate::transcript::{Message, Role};

/// No budget has room for more, so older messages are not even read.
const MAX_MESSAGES: usize = 3_000;
const MAX_REPORT_BYTES: usize = 12_000;
const MAX_REMARK_BYTES: usize = 1_500;
const MAX_RESULT_BYTES: usize = 450;
/// The answer of a tool that we do not know may be all that an agent has learnt.
const MAX_ANSWER_BYTES: usize = 1_200;
const MAX_WRITTEN_BYTES: usize = 450;
const CALL_BYTES: usize = 120;
/// A cut to less than this says nothing.
const LEAST_BYTES: usize = 300;
/// A shorter remark only announces the next call.
const MIN_REMARK_BYTES: usize = 45;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    /// A reply that ended a turn, or a subagent's report.
    Report,
    Remark,
    Result,
    Written,
}

/// Each class with its claim on a short budget.
const CLASSES: [(Class, u32); 4] =
    [(Class::Report, 8), (Class::Remark, 4), (Class::Result, 4), (Class::Written, 1)];

/// Oldest first.
pub(crate) struct Excerpts(Vec<(Class, Entry)>);

impl Excerpts {
    pub(crate) fn gather(
        messages: &[Message],
        previous: Option<&Checkpoint>,
        tools: &Tools,
        redactor: &Redactor,
    ) -> Self {
        let (mut found, mut steps) = (Vec::new(), steps(messages).into_iter().rev().peekable());
        let quoter = Quoter { tools, redactor, clipper: Clipper::new(redactor, 0) };
        for (index, message) in messages.iter().enumerate().rev().take(MAX_MESSAGES) {
            while let Some(step) = steps.next_if(|step| step.message == index) {
                found.extend(quoter.step(&step));
            }
            let is_last = ends_turn(message, messages.get(index + 1));
            for text in message.texts().collect::<Vec<_>>().into_iter().rev().map(str::trim) {
                found.extend(match message.role() {
                    Role::Assistant if text.len() < MIN_REMARK_BYTES && (!is_last || text.len() < 16) => None,
                    Role::Assistant if is_last => Some(quoter.said(Class::Report, "Assistant", text)),
                    Role::Assistant => Some(quoter.said(Class::Remark, REMARK, text)),
                    _ => is_report(text).then(|| quoter.said(Class::Report, "report of a subagent", text)),
                });
            }
        }
        let carried = previous.into_iter().flat_map(|previous| previous.entries(Block::Excerpts)).rev();
        found.extend(carried.map(|entry| (class_of(entry), entry.clone())));
        let mut seen = HashSet::new();
        found.retain(|(_, entry)| !entry.text().is_empty() && seen.insert(entry.text().to_owned()));
        found.reverse();
        Self(found)
    }

    /// Those that `shown` does not hold already. Within a class the oldest go first, and the longest are cut in the middle.
    pub(crate) fn fit(&self, shown: &str, budget_tokens: u64, meter: &Meter) -> Vec<Entry> {
        let new: Vec<_> = self.0.iter().filter(|(_, entry)| !shown.contains(entry.text())).collect();
        let cost = |entries: &[Entry]| {
            entries.iter().map(|entry| meter.text(&Block::Excerpts.render_entry(entry))).sum::<u64>()
        };
        let mut bytes = usize::try_from(budget_tokens.saturating_mul(5)).unwrap_or(usize::MAX);
        loop {
            let entries = within(&new, bytes);
            let tokens = cost(&entries);
            if tokens <= budget_tokens {
                return entries;
            }
            let used: usize = entries.iter().map(size).sum();
            bytes = (used.min(bytes) as u64 * budget_tokens / tokens * 98 / 100) as usize;
        }
    }
}

const REMARK: &str = "Assistant, while working";
const WROTE: &str = "wrote with ";
const SAW: &str = "from ";

fn class_of(entry: &Entry) -> Class {
    match entry.label() {
        REMARK => Class::Remark,
        label if label.starts_with(WROTE) => Class::Written,
        label if label.starts_with(SAW) => Class::Result,
        _ => Class::Report,
    }
}

fn size(entry: &Entry) -> usize {
    entry.label().len() + entry.text().len() + "[=]: \n".len()
}

fn within(items: &[&(Class, Entry)], bytes: usize) -> Vec<Entry> {
    let of_class = |class| (0..items.len()).rev().filter(move |&index| items[index].0 == class);
    let claims = CLASSES
        .map(|(class, weight)| Claim::new(of_class(class).map(|index| size(&items[index].1)).sum(), weight));
    let mut chosen = Vec::new();
    for ((class, _), room) in CLASSES.into_iter().zip(bounding::share(bytes, &claims)) {
        let least = |entry: &Entry| size(entry).min(size(entry) - entry.text().len() + LEAST_BYTES);
        let mut needed = 0;
        let staying: Vec<usize> = of_class(class)
            .take_while(|&index| {
                needed += least(&items[index].1);
                needed <= room
            })
            .collect();
        let spare = room - staying.iter().map(|&index| least(&items[index].1)).sum::<usize>();
        let claims: Vec<_> = staying
            .iter()
            .map(|&index| Claim::new(size(&items[index].1) - least(&items[index].1), 1))
            .collect();
        for (index, more) in staying.into_iter().zip(bounding::share(spare, &claims)) {
            let entry = &items[index].1;
            chosen.push((index, Entry::new(entry.label(), bounding::cut(entry.text(), LEAST_BYTES + more))));
        }
    }
    chosen.sort_by_key(|(index, _)| *index);
    chosen.into_iter().map(|(_, entry)| entry).collect()
}

struct Quoter<'q> {
    tools: &'q Tools,
    redactor: &'q Redactor,
    clipper: Clipper<'q>,
}

impl Quoter<'_> {
    fn said(&self, class: Class, label: &str, text: &str) -> (Class, Entry) {
        let max_bytes = if class == Class::Report { MAX_REPORT_BYTES } else { MAX_REMARK_BYTES };
        (class, Entry::new(label, bounding::cut(&self.redactor.apply(text), max_bytes)))
    }

    fn step(&self, step: &Step) -> Option<(Class, Entry)> {
        let (output, call) =
            (program_output(step.result?), || self.clipper.call(step, self.tools, CALL_BYTES));
        let saw = |max_bytes| {
            let output = bounding::excerpt(&self.redactor.apply(&bounding::clean(&output)), max_bytes)
                .trim()
                .to_owned();
            let outcome = if step.failed { ", which failed" } else { "" };
            (Class::Result, Entry::new(format!("{SAW}{}{outcome}", call()), output))
        };
        let wrote = |text: &str| {
            (
                Class::Written,
                Entry::new(
                    format!("{WROTE}{}", call()),
                    bounding::cut(&self.redactor.apply(text.trim()), MAX_WRITTEN_BYTES),
                ),
            )
        };
        let action = self.tools.action(step.name, &step.parsed());
        match self.tools.kind(step.name) {
            _ if imitates_user(&output) => None,
            Kind::Subagent | Kind::AwaitSubagents if output.len() > MAX_RESULT_BYTES => {
                Some(self.said(Class::Report, &format!("report of {}", call()), &output))
            }
            Kind::Finish => Some(self.said(
                Class::Report,
                "Assistant",
                &step.parsed().text(&["message", "result", "answer"])?,
            )),
            Kind::Change | Kind::Editor | Kind::Patch if !action.changes.is_empty() => {
                (!step.failed).then(|| wrote(&added_lines(step)))
            }
            // A file or a long listing can be read again.
            Kind::Read | Kind::Search | Kind::Editor => {
                (output.len() <= MAX_RESULT_BYTES).then(|| saw(MAX_RESULT_BYTES))
            }
            Kind::Command if action.only_looks => {
                (output.len() <= MAX_RESULT_BYTES).then(|| saw(MAX_RESULT_BYTES))
            }
            Kind::Command | Kind::Poll => Some(saw(MAX_RESULT_BYTES)),
            Kind::Unknown => Some(saw(MAX_ANSWER_BYTES)),
            _ => None,
        }
    }
}

/// Escaping keeps such a line out of the user's words, but a model might still read it as theirs.
fn imitates_user(output: &str) -> bool {
    let labels =
        output.lines().filter_map(|line| Some(line.trim_start().strip_prefix('[')?.split_once("]:")?.0));
    labels
        .map(str::to_lowercase)
        .any(|label| ["user", "open", "earlier"].iter().any(|ours| label.starts_with(ours)))
}

/// The lines that an edit, a patch or a new file put in.
fn added_lines(step: &Step) -> String {
    let arguments: Value = serde_json::from_str(step.arguments).unwrap_or_default();
    let edits = arguments["edits"].as_array().map_or(std::slice::from_ref(&arguments), Vec::as_slice);
    let added = edits.iter().flat_map(|edit| {
        let text = |keys: &[&str]| keys.iter().find_map(|key| edit[key].as_str());
        let old: HashSet<&str> = text(keys::OLD_TEXT).unwrap_or_default().lines().map(str::trim).collect();
        let new = text(keys::NEW_TEXT).or(text(keys::WHOLE_FILE));
        let patch =
            text(keys::PATCH).unwrap_or(step.arguments).lines().filter_map(|line| line.strip_prefix('+'));
        let lines = new.unwrap_or_default().lines().chain(patch.filter(move |_| new.is_none()));
        lines.map(str::trim).filter(move |line| line.contains(char::is_alphanumeric) && !old.contains(line))
    });
    added.collect::<Vec<_>>().join("\n")
}
