//! Finds the logs that a benchmark runs on.

use std::path::{Path, PathBuf};

/// The command's arguments, without the flag that Cargo adds.
pub(crate) fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|argument| argument != "--bench").collect()
}

/// The JSON files at or under `path`, in order. Schema samplers are left out: their usage is invented.
pub(crate) fn files(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(path) else {
        let name = path.to_string_lossy();
        let is_log = (name.ends_with(".json") || name.ends_with(".jsonl")) && !name.contains("sampler");
        return Vec::from_iter(is_log.then(|| path.to_owned()));
    };
    let mut found: Vec<_> = entries.flatten().flat_map(|entry| files(&entry.path())).collect();
    found.sort();
    found
}
