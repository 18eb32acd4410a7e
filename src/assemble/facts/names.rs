//! Working names, as notes by file and by kind.

use std::collections::{BTreeMap, HashSet};

use super::files;
use super::listing::{cost, spend};
use super::mentions::{Mention, Scanner, Source, key};
use crate::checkpoint::{Block, Checkpoint, Entry};
use crate::forecast::meter::Meter;
use crate::identifiers::{self, Kind};
use crate::render::redactor::Redactor;
use crate::tools::{Action, Step};
use crate::transcript::Message;

const SEPARATOR: &str = ", ";
const FILE_LABEL: &str = "in ";
/// A longer path is shortened to its last folder and file name.
const MAX_WHOLE_PATH_BYTES: usize = 40;
/// After this many names in a row that do not fit, the budget counts as spent.
const MAX_MISSES: usize = 20;

/// One line of the block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    /// The code names in the file at this place among the mentions.
    File(usize),
    Code(Source),
    Paths(Source),
    Urls,
    Ids,
}

const KIND_LABELS: [(Group, &str); 8] = [
    (Group::Code(Source::Call), "used in commands and searches"),
    (Group::Code(Source::Conversation), "discussed"),
    (Group::Code(Source::Output), "seen in output"),
    (Group::Paths(Source::Call), "paths used"),
    (Group::Paths(Source::Conversation), "paths discussed"),
    (Group::Paths(Source::Output), "paths seen"),
    (Group::Urls, "URLs"),
    (Group::Ids, "hashes and addresses"),
];

#[derive(Clone, Debug)]
pub(super) struct Names {
    mentions: Vec<Mention>,
}

impl Names {
    pub(super) fn gather(
        summarised: (&[Message], &[(Step, Action)]),
        kept: (&[Message], &[(Step, Action)]),
        previous: Option<&Checkpoint>,
        redactor: &Redactor,
    ) -> Self {
        let mut scanner = Scanner::new(redactor);
        scanner.messages(kept.0, kept.1, true);
        scanner.messages(summarised.0, summarised.1, false);
        if let Some(previous) = previous {
            carry(&mut scanner, previous);
        }
        Self { mentions: scanner.finish() }
    }

    pub(super) fn fit(
        &self,
        already_shown: &str,
        mut budget_tokens: u64,
        meter: &Meter,
    ) -> (Vec<Entry>, u64) {
        let mut shown: HashSet<&str> = HashSet::new();
        for found in identifiers::names(already_shown) {
            show(&mut shown, found.text(), found.kind());
        }
        for mention in self.mentions.iter().filter(|mention| mention.is_kept) {
            show(&mut shown, &mention.text, mention.kind);
        }
        let ranked = self.ranked(&shown);

        let mut groups: BTreeMap<Group, Vec<&str>> = BTreeMap::new();
        let mut misses = 0;
        for &mention in &ranked {
            if misses == MAX_MISSES {
                break;
            }
            if shown.contains(key(&mention.text, mention.kind)) {
                continue;
            }
            let (group, text) = (group(mention), written(mention));
            let tokens = match groups.contains_key(&group) {
                true => meter.text(&format!("{SEPARATOR}{text}")),
                false => cost(Block::Names, &self.entry(group, &[text]), meter),
            };
            if !spend(&mut budget_tokens, tokens) {
                misses += 1;
                continue;
            }
            misses = 0;
            groups.entry(group).or_default().push(text);
            show(&mut shown, &mention.text, mention.kind);
            if let Group::File(file) = group {
                show(&mut shown, &self.mentions[file].text, Kind::Path);
            }
        }
        let omitted =
            ranked.iter().filter(|mention| !shown.contains(key(&mention.text, mention.kind))).count();
        (groups.into_iter().map(|(group, names)| self.entry(group, &names)).collect(), omitted as u64)
    }

    /// The names not yet shown, those most worth their length first.
    fn ranked(&self, shown: &HashSet<&str>) -> Vec<&Mention> {
        let is_new = |mention: &&Mention| {
            mention.weight > 0.0
                && is_working_name(mention)
                && !shown.contains(key(&mention.text, mention.kind))
        };
        let mut ranked: Vec<_> =
            self.mentions.iter().filter(is_new).map(|mention| (self.worth(mention), mention)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.into_iter().map(|(_, mention)| mention).collect()
    }

    /// How likely the name is to be needed, for each byte that it takes.
    fn worth(&self, mention: &Mention) -> f64 {
        let text = written(mention);
        // Paths and addresses cannot be guessed, as a code name often can.
        let shape = if mention.kind == Kind::Code { 1.0 } else { 3.0 };
        // The agent returns to the files that it has been working in.
        let activity = mention.file.map_or(1.0, |file| self.mentions[file].weight.sqrt());
        mention.weight * shape * (1.0 + 0.3 * activity) / (text.len() + 10) as f64
    }

    fn entry(&self, group: Group, names: &[&str]) -> Entry {
        let label = match group {
            Group::File(file) => format!("{FILE_LABEL}{}", written(&self.mentions[file])),
            _ => KIND_LABELS.iter().filter(|(kind, _)| *kind == group).map(|(_, label)| *label).collect(),
        };
        let mut names = names.to_vec();
        names.sort_unstable();
        Entry::new(label, names.join(SEPARATOR))
    }
}

/// Of what the agent only saw, just two things count: where a name is defined, and which files there are. Hyphenated
/// words, bare file names and folders are as often prose.
fn is_working_name(mention: &Mention) -> bool {
    let has_folder =
        mention.text.rsplit_once('/').is_some_and(|(folder, file)| !folder.is_empty() && file.contains('.'));
    match mention.kind {
        Kind::Code if mention.source == Source::Output => mention.is_defined && mention.file.is_some(),
        Kind::Code => !mention.text.contains('-'),
        Kind::Path => has_folder,
        _ => mention.source != Source::Output,
    }
}

/// A path also shows its bare file name.
fn show<'t>(shown: &mut HashSet<&'t str>, text: &'t str, kind: Kind) {
    let key = key(text, kind);
    shown.insert(key);
    shown.extend(key.rsplit('/').next().filter(|_| kind == Kind::Path));
}

fn group(mention: &Mention) -> Group {
    match mention.kind {
        Kind::Code => mention.file.map_or(Group::Code(mention.source), Group::File),
        Kind::Path => Group::Paths(mention.source),
        Kind::Url => Group::Urls,
        _ => Group::Ids,
    }
}

fn written(mention: &Mention) -> &str {
    if mention.text.len() <= MAX_WHOLE_PATH_BYTES { &mention.text } else { key(&mention.text, mention.kind) }
}

/// Adds what the previous checkpoint held, as older than any message.
fn carry(scanner: &mut Scanner, previous: &Checkpoint) {
    for entry in previous.entries(Block::Names) {
        let source = match KIND_LABELS.iter().find(|(_, label)| *label == entry.label()) {
            Some((Group::Code(source) | Group::Paths(source), _)) => *source,
            _ => Source::Conversation,
        };
        let path = entry.label().strip_prefix(FILE_LABEL);
        let file = path.and_then(|path| scanner.file(path));
        scanner.text(&format!("{} {}", path.unwrap_or_default(), entry.text()), source, file);
    }
    for block in [Block::ChangedFiles, Block::ReadFiles] {
        scanner.text(&files::carried(previous, block).join("\n"), Source::Call, None);
    }
    for entry in previous.entries(Block::Commands) {
        scanner.text(entry.text(), Source::Call, None);
    }
    for body in previous.summary().bodies() {
        scanner.text(body, Source::Conversation, None);
    }
}
