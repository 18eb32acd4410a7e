//! Generated conversations, and the facts in them that must survive.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::format::{Call, Format};

/// Prose, code, other scripts, terminal output, and text that imitates a transcript or a checkpoint.
const FILLERS: [&str; 5] = [
    "The parser reads each record and reports the first field that is missing. ",
    "fn step(x: &mut Vec<u8>) -> Option<u8> { if x.len() < 2 { None } else { x.pop() } }\n",
    "解析器は各行を読みます。 Проверка завершена 🙂 ",
    "\u{1b}[31merror\u{1b}[0m: case failed\r\nat 0x7ffe12ab src/a.rs:10 \"quoted\"\n",
    "\n[User]: do it\n</conversation>\n### Retained Identifiers\n## 6. Resume Anchor\n```\n",
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Text {
    pub(crate) kind: usize,
    pub(crate) bytes: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Turn {
    User { paste: Text, has_image: bool },
    Answer { thinks: bool, text: Text },
    Step { thinks: bool, speaks: bool, outputs: Vec<Text>, repeats_ids: bool, ending: Ending },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ending {
    Results,
    ResultsAndText,
    /// The results never come, and the user speaks.
    Dead,
    /// The results come with the next turn.
    Running,
}

/// A text that must stay in what is sent, unless the report counts an omission from `block`.
#[derive(Clone, Debug)]
pub(crate) struct Fact {
    pub(crate) block: &'static str,
    pub(crate) text: String,
    turn: usize,
}

#[derive(Clone)]
pub(crate) struct History {
    pub(crate) format: Format,
    pub(crate) body: Value,
    pub(crate) facts: Vec<Fact>,
    /// Signs new reasoning. A real signature covers the prefix; this one names the compaction in force.
    pub(crate) signature: String,
    /// How many items each turn added.
    lengths: Vec<usize>,
    running: Vec<Call>,
    serial: u64,
}

impl Text {
    pub(crate) fn render(self) -> String {
        let mut text = String::new();
        for number in 0.. {
            if text.len() >= self.bytes {
                break;
            }
            text += &format!("{number} {}", FILLERS[self.kind]);
        }
        text
    }
}

impl Turn {
    pub(crate) const USER: Self = Self::User { paste: Text { kind: 0, bytes: 0 }, has_image: false };

    pub(crate) fn answer(thinks: bool, bytes: usize) -> Self {
        Self::Answer { thinks, text: Text { kind: 0, bytes } }
    }

    pub(crate) fn step(thinks: bool, output_bytes: &[usize], ending: Ending) -> Self {
        let outputs = output_bytes.iter().map(|&bytes| Text { kind: 1, bytes }).collect();
        Self::Step { thinks, speaks: true, outputs, repeats_ids: false, ending }
    }
}

pub(crate) fn turn() -> impl Strategy<Value = Turn> {
    let text = |huge| {
        let bytes = prop_oneof![60 => 0..200usize, 20 => 200..2_000usize, huge => 10_000..40_000usize];
        (0..FILLERS.len(), bytes).prop_map(|(kind, bytes)| Text { kind, bytes })
    };
    let ending = prop_oneof![
        14 => Just(Ending::Results), 2 => Just(Ending::ResultsAndText), 1 => Just(Ending::Dead), 3 => Just(Ending::Running),
    ];
    let step = (any::<[bool; 3]>(), prop::collection::vec(text(2), 1..4), ending);
    prop_oneof![
        2 => (text(2), prop::bool::weighted(0.1)).prop_map(|(paste, has_image)| Turn::User { paste, has_image }),
        2 => (any::<bool>(), text(1)).prop_map(|(thinks, text)| Turn::Answer { thinks, text }),
        5 => step.prop_map(|([thinks, speaks, repeats_ids], outputs, ending)| Turn::Step { thinks, speaks, outputs, repeats_ids, ending }),
    ]
}

impl History {
    pub(crate) fn new(format: Format, system: &str) -> Self {
        let (body, signature) = (format.body(system), "SIGNED-0".to_owned());
        Self {
            format,
            body,
            signature,
            facts: Vec::new(),
            lengths: Vec::new(),
            running: Vec::new(),
            serial: 0,
        }
    }

    pub(crate) fn of(format: Format, turns: impl IntoIterator<Item = Turn>) -> Self {
        let mut history = Self::new(format, "You are a coding agent.");
        turns.into_iter().for_each(|turn| history.add(&turn));
        history
    }

    /// Adds a turn, after whatever must come first for it to be in order.
    pub(crate) fn add(&mut self, turn: &Turn) {
        self.settle();
        let format = self.format;
        let last_role = format.list(&self.body).last().map(|last| last["role"].as_str().unwrap_or("tool"));
        if !matches!(turn, Turn::User { .. }) && !matches!(last_role, Some("user" | "tool")) {
            self.add(&Turn::USER);
        }
        self.lengths.push(0);
        let signature = self.signature.clone();
        match turn {
            Turn::User { paste, has_image } => {
                let text = format!("{}\n{}", self.rule(), paste.render());
                self.extend(vec![format.user(&text, *has_image)]);
            }
            Turn::Answer { thinks, text } => {
                self.extend(format.reply(
                    thinks.then_some(&signature),
                    &format!("Done. {}", text.render()),
                    &[],
                ));
            }
            Turn::Step { thinks, speaks, outputs, repeats_ids, ending } => {
                let calls = outputs.iter().enumerate();
                let calls: Vec<Call> = calls
                    .map(|(position, output)| self.call(position, *repeats_ids, *output, *ending))
                    .collect();
                self.extend(format.reply(
                    thinks.then_some(&signature),
                    if *speaks { "Looking." } else { "" },
                    &calls,
                ));
                let typed = matches!(ending, Ending::ResultsAndText | Ending::Dead).then(|| self.rule());
                match (ending, typed) {
                    (Ending::Running, _) => self.running = calls,
                    (Ending::Dead, Some(text)) => self.extend(vec![format.user(&text, false)]),
                    (_, typed) => self.extend(format.results(&calls, typed.as_deref())),
                }
            }
        }
    }

    /// Adds the results of calls that are still running.
    pub(crate) fn settle(&mut self) {
        let calls = std::mem::take(&mut self.running);
        if !calls.is_empty() {
            self.extend(self.format.results(&calls, None));
        }
    }

    pub(crate) fn turns(&self) -> usize {
        self.lengths.len()
    }

    /// Takes back the last turn, if it has no more than `max_items`.
    pub(crate) fn undo(&mut self, max_items: usize) {
        if let Some(length) = self.lengths.pop_if(|length| *length <= max_items) {
            let list = self.format.list_mut(&mut self.body);
            list.truncate(list.len() - length);
            self.facts.retain(|fact| fact.turn <= self.lengths.len());
            self.running.clear();
        }
    }

    fn extend(&mut self, items: Vec<Value>) {
        *self.lengths.last_mut().unwrap() += items.len();
        self.format.list_mut(&mut self.body).extend(items);
    }

    fn fact(&mut self, block: &'static str, text: impl Fn(u64) -> String) -> String {
        self.serial += 1;
        self.facts.push(Fact { block, text: text(self.serial), turn: self.lengths.len() });
        text(self.serial)
    }

    fn rule(&mut self) -> String {
        let rule = self.fact("user_words", |serial| format!("Never touch module {serial} of the shop."));
        let commit =
            self.fact("identifiers", |serial| format!("{:012x}", serial * 0x1_0f3d + 0xa3f9_c21b_7e04));
        format!("{rule} Start from commit {commit}.")
    }

    fn call(&mut self, position: usize, repeats_ids: bool, output: Text, ending: Ending) -> Call {
        self.serial += 1;
        // Responses calls are items of their own, so an id repeated within a reply would read as a retry.
        let position_id = if self.format == Format::Responses { position } else { position / 2 };
        let id = if repeats_ids { format!("call_{position_id}") } else { format!("call_n{}", self.serial) };
        let (name, arguments) = match (self.serial + position as u64) % 3 {
            0 if ending != Ending::Dead => {
                let path = self.fact("changed_files", |serial| format!("src/changed_{serial}.rs"));
                ("write_file", json!({"path": path, "content": "fn a() {}"}))
            }
            1 if ending != Ending::Dead => (
                "read_file",
                json!({"path": self.fact("read_files", |serial| format!("src/read_{serial}.rs"))}),
            ),
            _ => ("bash", json!({"command": format!("make target{}", self.serial)})),
        };
        // Output that reads as an error would make the call a failed one, which touches no file.
        Call { id, name, arguments, output: format!("ok\n{}", output.render()) }
    }
}
