//! The ledger of files read and changed.

use std::collections::{BTreeMap, HashSet};

use super::listing::Listing;
use super::paths::{self, is_absolute};
use crate::checkpoint::{Block, Checkpoint, Entry};
use crate::forecast::meter::Meter;
use crate::render::redactor::Redactor;
use crate::tools::{Action, Step};

const MAX_READ: usize = 40;
const MAX_CHANGED: usize = 60;
/// Stands for the folder that most paths share, when room is short.
const BASE: &str = "...";
const BASE_LABEL: &str = "... stands for";

/// Paths, the most recently used first.
#[derive(Clone, Debug)]
pub(super) struct Files {
    block: Block,
    paths: Vec<String>,
    omitted: u64,
}

/// The files read and the files changed. A changed file is not listed as read.
pub(super) fn gather(
    calls: &[(Step, Action)],
    previous: Option<&Checkpoint>,
    redactor: &Redactor,
) -> (Files, Files) {
    let history = |block, of: for<'a> fn(&Step, &'a Action) -> &'a [String]| {
        let carried = previous.map(|previous| carried(previous, block)).unwrap_or_default();
        let mut seen = HashSet::new();
        let paths =
            calls.iter().rev().flat_map(|(step, action)| of(step, action).iter().rev()).chain(&carried);
        paths.filter(|path| seen.insert(*path)).filter_map(|path| paths::normalise(path)).collect::<Vec<_>>()
    };
    let changed = history(Block::ChangedFiles, |step, action| action.changed_by(step));
    let read =
        history(
            Block::ReadFiles,
            |step, action| if step.result.is_some() && !step.failed { &action.reads } else { &[] },
        );

    let root = paths::working_folder(changed.iter().chain(&read).map(String::as_str));
    let mut seen = HashSet::new();
    let mut files = |block, mut paths: Vec<String>, cap: usize| {
        paths.retain(|path| {
            seen.insert(root.as_deref().and_then(|root| paths::below(root, path)).unwrap_or(path).to_owned())
        });
        let before = previous.map_or(0, |previous| previous.omitted(block));
        let omitted = before.saturating_add(paths.len().saturating_sub(cap) as u64);
        let paths = paths.iter().take(cap).map(|path| redactor.apply(path).into_owned()).collect();
        Files { block, paths, omitted }
    };
    let changed = files(Block::ChangedFiles, changed, MAX_CHANGED);
    (files(Block::ReadFiles, read, MAX_READ), changed)
}

/// The whole paths that a block of a checkpoint lists.
pub(super) fn carried(previous: &Checkpoint, block: Block) -> Vec<String> {
    let (bases, entries): (Vec<_>, Vec<_>) =
        previous.entries(block).iter().partition(|entry| entry.label() == BASE_LABEL);
    let whole = |entry: &Entry| match (bases.first(), paths::below(BASE, entry.text())) {
        (Some(base), Some(rest)) => format!("{}/{rest}", base.text()),
        _ => entry.text().to_owned(),
    };
    entries.into_iter().map(whole).collect()
}

impl Files {
    #[cfg(feature = "worktree")]
    pub(super) fn paths(&self) -> &[String] {
        &self.paths
    }

    /// Whole paths where they all fit. Otherwise their common folder is written once, if more then fit.
    pub(super) fn fit(&self, budget_tokens: u64, meter: &Meter) -> (Vec<Entry>, u64) {
        let fit = |entries| Listing::new(entries, self.omitted).fit(self.block, budget_tokens, meter);
        let whole = fit(self.paths.iter().map(|path| Entry::new("", path.as_str())).collect());
        let Some(base) = self.base().filter(|_| whole.1 > self.omitted) else { return whole };
        let short =
            self.paths.iter().map(|path| match paths::below(base, path).filter(|rest| rest.contains('/')) {
                Some(rest) => Entry::new("", format!("{BASE}/{rest}")),
                None => Entry::new("", path.as_str()),
            });
        let short = fit(std::iter::once(Entry::new(BASE_LABEL, base)).chain(short).collect());
        let has_base = short.0.first().is_some_and(|entry| entry.label() == BASE_LABEL);
        if has_base && short.1 < whole.1 { short } else { whole }
    }

    /// The folder whose removal saves most, while each path keeps its last folder.
    fn base(&self) -> Option<&str> {
        let mut savings: BTreeMap<&str, usize> = BTreeMap::new();
        for path in self.paths.iter().filter(|path| is_absolute(path)) {
            for (slash, _) in path.rmatch_indices('/').skip(1) {
                *savings.entry(&path[..slash]).or_default() += slash.saturating_sub(BASE.len());
            }
        }
        savings
            .into_iter()
            .max_by_key(|&(_, saving)| saving)
            .map(|(base, _)| base)
            .filter(|base| !base.is_empty())
    }
}
