//! What the host loaded once and will not send again, the approved plan, and the open tasks.

use super::listing::cost;
use super::todos::Todos;
use crate::assemble::words::has_firm_rule;
use crate::bounding::{self, Claim};
use crate::checkpoint::{Block, Checkpoint, Entry};
use crate::forecast::meter::Meter;
use crate::render::redactor::Redactor;
use crate::tools::{Kind, Step, Tools, ends_turn, keys};
use crate::transcript::{Message, Role};

const PROJECT: &str = "project instructions";
const SKILL: &str = "skill";
const MODE: &str = "mode";
const FOR_REQUEST: &str = "for the open request";
const PLAN: &str = "approved plan";
pub(super) const TASKS: &str = "open tasks";

/// How hosts open what they load, at the start of a text or of a reminder.
const OPENINGS: [(&str, &str); 9] = [
    ("# AGENTS.md instructions", PROJECT),
    ("<user_instructions>", PROJECT),
    ("<loaded_context>", PROJECT),
    ("<explicit_instructions", PROJECT),
    ("Instructions from:", PROJECT),
    ("Contents of ", PROJECT),
    ("As you answer the user's questions, you can use the following context", PROJECT),
    ("Base directory for this skill:", SKILL),
    ("<skill", SKILL),
];
/// The latest of each, apart from the project's.
const MAX_SKILLS: usize = 4;
/// Two texts that start alike are versions of one.
const IDENTITY_BYTES: usize = 64;
/// A shorter result of a skill's tool only announces it.
const MIN_SKILL_BYTES: usize = 120;
/// A shorter reminder is a nudge that the host repeats when it matters, and a longer one is a listing.
const MIN_RULES_BYTES: usize = 40;
const MAX_RULES_BYTES: usize = 2_000;
/// With less room than this, a text is left out rather than cut.
const MIN_CUT_TOKENS: u64 = 60;

#[derive(Clone, Debug)]
pub(super) struct Instructions {
    entries: Vec<Entry>,
    omitted: u64,
}

impl Instructions {
    pub(super) fn gather(
        (messages, steps): (&[Message], &[Step]),
        kept: &[Message],
        previous: Option<&Checkpoint>,
        todos: &Todos,
        tools: &Tools,
        redactor: &Redactor,
    ) -> Self {
        let carried = previous.map_or(&[][..], |previous| previous.entries(Block::Instructions));
        let mut this = Self {
            entries: carried.to_vec(),
            omitted: previous.map_or(0, |old| old.omitted(Block::Instructions)),
        };
        let mut steps = steps.iter().peekable();
        for (index, message) in messages.iter().enumerate() {
            host_texts(message).for_each(|text| this.add_host_text(text, redactor));
            while let Some(step) = steps.next_if(|step| step.message == index) {
                this.add_step(step, tools.kind(step.name), redactor);
            }
            if ends_turn(message, messages.get(index + 1).or(kept.first())) {
                this.remove(FOR_REQUEST);
            }
        }
        this.replace(TASKS, &todos.open(), redactor);
        let is_sent_again =
            |entry: &Entry| kept.iter().flat_map(Message::texts).any(|text| text.contains(entry.text()));
        this.entries.retain(|entry| ![PROJECT, SKILL].contains(&entry.label()) || !is_sent_again(entry));
        this
    }

    /// For a host that loads them again after its own summary.
    pub(super) fn drop_loaded(&mut self) {
        self.entries.retain(|entry| [PLAN, TASKS].contains(&entry.label()));
    }

    fn add_host_text(&mut self, text: &str, redactor: &Redactor) {
        let opening = text[..text.floor_char_boundary(240)].to_lowercase();
        if let Some((_, label)) = OPENINGS.iter().find(|(start, _)| text.starts_with(start)) {
            self.load(label, text, redactor);
        } else if opening.split(|letter: char| !letter.is_alphabetic()).any(|word| word == "mode") {
            // A short reminder of the mode in force refers to the full text.
            let is_reminder =
                opening.contains("still active") && self.entries.iter().any(|entry| entry.label() == MODE);
            if !is_reminder {
                self.replace(MODE, text, redactor);
            }
        } else if (MIN_RULES_BYTES..=MAX_RULES_BYTES).contains(&text.len())
            && has_firm_rule(text)
            && !["mention", "malware", "malicious", "tell the user"].iter().any(|word| text.contains(word))
        {
            self.replace(FOR_REQUEST, text, redactor);
        }
    }

    fn add_step(&mut self, step: &Step, kind: Kind, redactor: &Redactor) {
        let Some(result) = step.result.filter(|_| !step.failed && !step.name.contains("__")) else { return };
        match kind {
            Kind::Skill if result.len() >= MIN_SKILL_BYTES => self.load(SKILL, result, redactor),
            Kind::Plan => {
                // The person may have edited the plan before approving it.
                let approved = result
                    .split_once("## Approved Plan")
                    .and_then(|(_, rest)| Some(rest.split_once('\n')?.1.to_owned()));
                self.replace(
                    PLAN,
                    &approved.or_else(|| step.parsed().text(keys::PLAN)).unwrap_or_default(),
                    redactor,
                );
                self.remove(MODE);
            }
            _ => {}
        }
    }

    fn load(&mut self, label: &str, text: &str, redactor: &Redactor) {
        let text = redactor.apply(text.trim());
        let identity = text.lines().next().filter(|line| line.len() > IDENTITY_BYTES / 2);
        let identity = identity.unwrap_or(&text[..text.floor_char_boundary(IDENTITY_BYTES)]);
        self.entries.retain(|entry| !entry.text().starts_with(identity));
        let mut same = self.entries.iter().enumerate().filter(|(_, entry)| entry.label() == label);
        let most = if label == SKILL { MAX_SKILLS } else { 4 * MAX_SKILLS };
        if let Some((oldest, _)) = same.nth_back(most - 1) {
            self.entries.remove(oldest);
            self.omitted = self.omitted.saturating_add(1);
        }
        self.entries.push(Entry::new(label, text));
    }

    fn replace(&mut self, label: &str, text: &str, redactor: &Redactor) {
        self.remove(label);
        self.entries
            .extend((!text.trim().is_empty()).then(|| Entry::new(label, redactor.apply(text.trim()))));
    }

    fn remove(&mut self, label: &str) {
        self.entries.retain(|entry| entry.label() != label);
    }

    /// Long texts are cut first. What is cut or left out is counted.
    pub(super) fn fit(&self, budget_tokens: u64, meter: &Meter) -> (Vec<Entry>, u64) {
        let size = |entry: &Entry| cost(Block::Instructions, entry, meter);
        let weight = |entry: &Entry| match entry.label() {
            SKILL => 1,
            PROJECT => 2,
            _ => 4,
        };
        let claims: Vec<_> =
            self.entries.iter().map(|entry| Claim::new(size(entry) as usize, weight(entry))).collect();
        let shares = bounding::share(usize::try_from(budget_tokens).unwrap_or(usize::MAX), &claims);
        let (mut entries, mut omitted) = (Vec::new(), self.omitted);
        for (entry, share) in self.entries.iter().zip(shares) {
            let text = bounding::fit(
                entry.text(),
                share as u64,
                |text| size(&Entry::new(entry.label(), text)),
                bounding::cut,
            );
            let is_whole = text == entry.text();
            omitted = omitted.saturating_add(u64::from(!is_whole));
            entries.extend(
                (is_whole || share as u64 >= MIN_CUT_TOKENS && !text.is_empty())
                    .then(|| Entry::new(entry.label(), text)),
            );
        }
        (entries, omitted)
    }
}

/// What the host wrote under the user role: its reminders, and texts that open as instructions do.
fn host_texts<'m>(message: &'m Message) -> impl Iterator<Item = &'m str> {
    let is_hosts = matches!(message.role(), Role::User | Role::Injected) && !message.is_pinned();
    message.texts().filter(move |_| is_hosts).flat_map(|text| {
        let text = text.trim_start();
        let is_typed = |part: &str| message.typed().any(|typed| typed.contains(part));
        let whole = OPENINGS.iter().any(|(start, _)| text.starts_with(start)).then(|| {
            let typed = message.typed().find_map(|typed| text.find(typed));
            &text[..typed.unwrap_or(text.len())]
        });
        let reminders = text
            .split("<system-reminder>")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once("</system-reminder>")?.0.trim()));
        let reminders = reminders.filter(move |reminder| whole.is_none() && !is_typed(reminder));
        whole.filter(|text| !text.is_empty()).into_iter().chain(reminders)
    })
}
