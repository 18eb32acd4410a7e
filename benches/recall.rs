//! Needed-later recall: how many of the names that an agent goes on to use are still in its context.
//!
//! ```text
//! cargo bench --bench recall -- FOLDER [--missed]
//! ```
//!
//! Each log under FOLDER is cut every 80,000 characters from 160,000 on, and what stands before the cut is compacted
//! to 12,000 tokens with no model. A name is needed if one of the next 20 tool calls uses it, it stood before the
//! cut, and nothing after the cut had shown it again. Names are found by this file's own patterns, not by the
//! library's. The baselines count a token as four characters.

mod logs;

use std::collections::{BTreeSet, HashSet};
use std::error::Error;
use std::{env, fs};

use regex::Regex;
use serde_json::Value;
use smart_compaction::transcript::{Log, Message, Part, Role, View};
use smart_compaction::{Compactor, Config};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const FIRST_CUT_CHARS: usize = 160_000;
const CUT_EVERY_CHARS: usize = 80_000;
const TARGET_TOKENS: u64 = 12_000;
const WINDOW_CHARS: usize = TARGET_TOKENS as usize * 4;
const NEXT_CALLS: usize = 20;
const METHODS: [&str; 3] = ["smart-compaction", "sliding window", "file lists + window"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Class {
    /// A path, a URL or a hash.
    Place,
    Code,
}

type Name = (Class, String);

struct Patterns {
    place: Regex,
    word: Regex,
    compound: Regex,
    patched: Regex,
}

impl Patterns {
    fn new() -> Result<Self> {
        let url = r#"https?://[^\s<>"'`)\]\\]*[\w/]"#;
        let path = r"(?:[\w.@-]*/)+[\w.-]*\w\.[A-Za-z][A-Za-z0-9]{0,5}\b";
        let hash = r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{7,64}\b";
        Ok(Self {
            place: Regex::new(&format!("{url}|{path}|{hash}"))?,
            word: Regex::new("[A-Za-z0-9_]+")?,
            compound: Regex::new("^_*[A-Za-z]([A-Za-z0-9]*_+[A-Za-z0-9]|[A-Za-z0-9]*[a-z][0-9]*[A-Z])")?,
            patched: Regex::new(r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)$")?,
        })
    }

    fn names(&self, text: &str) -> HashSet<Name> {
        let places = self.place.find_iter(text).map(|found| found.as_str()).filter_map(|place| {
            if place.contains("://") {
                Some(place)
            } else if place.contains('/') {
                // A path counts by its last folder and file name.
                let tail = place.rmatch_indices('/').nth(1).map_or(place, |(slash, _)| &place[slash + 1..]);
                Some(tail).filter(|tail| !tail.trim_start_matches('.').starts_with('/'))
            } else {
                Some(place)
                    .filter(|hash| hash.contains(char::is_numeric) && hash.contains(char::is_alphabetic))
            }
        });
        let rest = self.place.replace_all(text, " ");
        let code =
            self.word.find_iter(&rest).map(|word| word.as_str()).filter(|word| self.compound.is_match(word));
        let places = places.map(|place| (Class::Place, place.to_owned()));
        places.chain(code.map(|word| (Class::Code, word.to_owned()))).collect()
    }
}

/// The text of one part; for a call, the values of its arguments.
struct Piece {
    text: String,
    is_call: bool,
}

fn pieces(message: &Message) -> Vec<Piece> {
    let piece = |part: &Part| match part {
        Part::Text { text, .. } => {
            // An agent without tool calls writes its command in a fence.
            let is_call =
                message.role() == Role::Assistant && text.starts_with("THOUGHT") && text.contains("```bash");
            Some(Piece { text: text.to_string(), is_call })
        }
        Part::ToolResult { text, .. } => Some(Piece { text: decoded(text), is_call: false }),
        Part::ToolCall { arguments, .. } => Some(Piece { text: decoded(arguments), is_call: true }),
        _ => None,
    };
    message.parts().iter().filter_map(piece).collect()
}

fn decoded(text: &str) -> String {
    fn strings(value: &Value) -> Vec<&str> {
        match value {
            Value::String(text) => vec![text],
            Value::Array(items) => items.iter().flat_map(strings).collect(),
            Value::Object(fields) => fields.values().flat_map(strings).collect(),
            _ => Vec::new(),
        }
    }
    serde_json::from_str(text).map_or_else(|_| text.to_owned(), |value| strings(&value).join("\n"))
}

fn text_of(messages: &[Message]) -> String {
    messages.iter().flat_map(pieces).map(|piece| piece.text + "\n").collect()
}

/// The indices of the first reply after each multiple of the distance.
fn cuts(messages: &[Message]) -> Vec<usize> {
    let (mut cuts, mut chars, mut next) = (Vec::new(), 0, FIRST_CUT_CHARS);
    for (index, message) in messages.iter().enumerate() {
        if chars >= next && message.role() == Role::Assistant && messages[index - 1].role() != Role::Assistant
        {
            cuts.push(index);
            next += ((chars - next) / CUT_EVERY_CHARS + 1) * CUT_EVERY_CHARS;
        }
        chars += pieces(message).iter().map(|piece| piece.text.chars().count()).sum::<usize>();
    }
    cuts
}

fn needed(patterns: &Patterns, before: &str, after: &[Message]) -> BTreeSet<Name> {
    let mut unseen = patterns.names(before);
    let (mut needed, mut calls) = (BTreeSet::new(), 0);
    for piece in after.iter().flat_map(pieces) {
        for name in patterns.names(&piece.text) {
            if unseen.remove(&name) && piece.is_call {
                needed.insert(name);
            }
        }
        calls += usize::from(piece.is_call);
        if calls == NEXT_CALLS {
            break;
        }
    }
    needed
}

fn last_chars(text: &str, count: usize) -> &str {
    text.char_indices().rev().take(count).last().map_or("", |(start, _)| &text[start..])
}

/// The 40 files last read and the 60 last changed by file tools, as the OpenCode and Pi plugins list them.
fn file_lists(patterns: &Patterns, messages: &[Message]) -> String {
    let (mut read, mut changed) = (Vec::new(), Vec::new());
    for part in messages.iter().flat_map(Message::parts).rev() {
        let Part::ToolCall { name, arguments, .. } = part else { continue };
        let value: Value = serde_json::from_str(arguments).unwrap_or_default();
        let keys = ["path", "file_path", "filePath", "absolute_path"];
        let mut paths: Vec<String> =
            keys.iter().filter_map(|key| Some(value[key].as_str()?.to_owned())).collect();
        paths.extend(patterns.patched.captures_iter(&decoded(arguments)).map(|line| line[1].to_owned()));
        let is = |verbs: &[&str]| verbs.iter().any(|verb| name.to_lowercase().contains(verb));
        let list = match () {
            () if is(&["read"]) => &mut read,
            () if is(&["edit", "write", "patch", "replace"]) => &mut changed,
            () => continue,
        };
        paths.retain(|path| !list.contains(path));
        list.extend(paths);
    }
    changed.truncate(60);
    let read = read.iter().filter(|path| !changed.contains(path)).take(40);
    read.chain(&changed).map(|path| format!("{path}\n")).collect()
}

/// For each class: the needed names, and how many of them each method kept.
#[derive(Clone, Copy, Default)]
struct Tally {
    cuts: usize,
    needed: [usize; 2],
    kept: [[usize; 2]; 3],
}

impl Tally {
    fn print(&self, label: &str) {
        print!("{label:<44} {:>4}", self.cuts);
        for class in 0..2 {
            print!(" | {:>6}", self.needed[class]);
            for kept in self.kept {
                match self.needed[class] {
                    0 => print!(" {:>6}", "-"),
                    needed => print!(" {:>5.1}%", 100.0 * kept[class] as f64 / needed as f64),
                }
            }
        }
        println!();
    }
}

fn measure(patterns: &Patterns, log: &Log, total: &mut Tally, show_missed: bool) -> Result<Tally> {
    let whole = log.whole();
    let turns =
        whole.messages().iter().filter(|message| !matches!(message.role(), Role::System | Role::Checkpoint));
    // Without usage, which describes the log's own contexts and not this one.
    let messages: Vec<Message> =
        turns.map(|message| Message::new(message.role(), message.parts().to_vec())).collect();
    let compactor = Compactor::from_config(Config::default().with_target_tokens(TARGET_TOKENS))?;
    let mut tally = Tally::default();
    for cut in cuts(&messages) {
        let (earlier, later) = messages.split_at(cut);
        let before = text_of(earlier);
        let view = View::new(earlier.to_vec());
        let compaction = compactor.job(&view)?.finish()?;
        let compacted = text_of(view.clone().project(&compaction)?.messages());
        let lists = file_lists(patterns, earlier);
        let beside_lists = last_chars(&before, WINDOW_CHARS.saturating_sub(lists.chars().count()));
        let contexts = [&compacted, last_chars(&before, WINDOW_CHARS), &(lists + beside_lists)]
            .map(|text| patterns.names(text));

        let needed = needed(patterns, &before, later);
        for tally in [&mut tally, &mut *total] {
            tally.cuts += 1;
            for name in &needed {
                tally.needed[name.0 as usize] += 1;
                for (kept, context) in tally.kept.iter_mut().zip(&contexts) {
                    kept[name.0 as usize] += usize::from(context.contains(name));
                }
            }
        }
        let missed: Vec<&str> =
            needed.iter().filter(|name| !contexts[0].contains(name)).map(|name| name.1.as_str()).collect();
        if show_missed && !missed.is_empty() {
            println!("  missed at message {cut}: {}", missed.join(" "));
        }
    }
    Ok(tally)
}

fn main() -> Result<()> {
    let Some(folder) = logs::arguments().into_iter().find(|argument| !argument.starts_with("--")) else {
        println!("usage: cargo bench --bench recall -- FOLDER [--missed]");
        return Ok(());
    };
    let show_missed = env::args().any(|argument| argument == "--missed");
    let (patterns, mut total) = (Patterns::new()?, Tally::default());
    println!("Needed names, and the share kept by: {}", METHODS.join(", "));
    println!("{:<44} cuts | {:<27} | compound code names", "log", "paths, URLs and hashes");
    for path in logs::files(folder.as_ref()) {
        let name: String = path.file_stem().unwrap_or_default().to_string_lossy().chars().take(44).collect();
        let text = fs::read_to_string(&path)?;
        match Log::read(&text) {
            Ok(log) => {
                let tally = measure(&patterns, &log, &mut total, show_missed)
                    .map_err(|cause| format!("{name}: {cause}"))?;
                if tally.cuts > 0 {
                    tally.print(&name);
                }
            }
            Err(cause) => eprintln!("skipped {name}: {cause}"),
        }
    }
    total.print("all");
    Ok(())
}
