//! The files that were read and changed, each under one path.

use super::{Ledger, List, paths};
use crate::checkpoint::Entry;
use crate::render::clip::Clipper;
use crate::transcript::events::Call;

const MAX_READ: usize = 20;
const MAX_CHANGED: usize = 60;
const MAX_RESULT_BYTES: usize = 60;
/// An earlier release wrote a shared folder once under this label, and `...` for it in each path.
const BASE_LABEL: &str = "... stands for";

impl Ledger {
    pub(super) fn carry_files(&mut self, read: &[Entry], changed: &[Entry], clipper: Clipper<'_>) {
        for (list, entries) in [(&mut self.read, read), (&mut self.changed, changed)] {
            let base = entries.iter().find(|entry| entry.label() == BASE_LABEL).map(Entry::text);
            for entry in entries.iter().rev().filter(|entry| entry.label() != BASE_LABEL) {
                let whole =
                    base.zip(paths::below("...", entry.text())).map(|(base, rest)| format!("{base}/{rest}"));
                add(list, entry.label(), whole.as_deref().unwrap_or(entry.text()), clipper);
            }
        }
    }

    pub(super) fn add_files(&mut self, call: &Call<'_>, clipper: Clipper<'_>) {
        call.reads
            .iter()
            .filter(|_| call.result.is_some())
            .for_each(|path| add(&mut self.read, "", path, clipper));
        for change in &call.changes {
            let label = match call.returned() {
                _ if change.is_confirmed && change.deletes => "deleted".to_owned(),
                _ if change.is_confirmed => String::new(),
                Some(result) if call.command.is_none() => {
                    format!("unconfirmed, the tool said \"{}\"", clipper.lines(result, MAX_RESULT_BYTES))
                }
                _ => "unconfirmed".to_owned(),
            };
            add(&mut self.changed, &label, &change.path, clipper);
        }
    }

    /// Joins the relative and the absolute name of a file. A changed file is not listed as read.
    pub(super) fn close_files(&mut self) {
        let root = paths::working_folder(self.changed.iter().chain(self.read.iter()).map(Entry::text));
        let key = |entry: &Entry| {
            root.as_deref()
                .and_then(|root| paths::below(root, entry.text()))
                .unwrap_or(entry.text())
                .to_owned()
        };
        for list in [&mut self.read, &mut self.changed] {
            let spelt = std::mem::replace(list, List::new(list.omitted()));
            spelt.iter().for_each(|entry| supersede(list, &key(entry), entry.clone()));
        }
        self.changed.iter().for_each(|entry| drop(self.read.end(&key(entry))));
        self.read.evict(MAX_READ, |_| true);
        self.changed.evict(MAX_CHANGED, |_| true);
    }
}

fn add(list: &mut List<Entry>, label: &str, path: &str, clipper: Clipper<'_>) {
    let path = clipper.whole(path);
    supersede(list, &path, Entry::new(label, path.as_str()));
}

/// A file that was changed once for certain stays so.
fn supersede(list: &mut List<Entry>, key: &str, entry: Entry) {
    let is_certain =
        list.get(key).is_some_and(|earlier| earlier.label().is_empty()) && entry.label() != "deleted";
    list.supersede(key, if is_certain { Entry::new("", entry.text()) } else { entry });
}
