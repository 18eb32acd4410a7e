//! Comparing paths as text. The disk is never asked.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.get(1..3) == Some(":/")
}

/// What follows `folder` in a path inside it.
pub(super) fn below<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    path.strip_prefix(folder)?.strip_prefix('/')
}

/// The folder that relative paths start from, where it is evident: a file was named both ways, and most absolute
/// paths lie in that folder.
pub(super) fn working_folder<'p>(paths: impl Iterator<Item = &'p str>) -> Option<String> {
    let (absolute, relative): (HashSet<&str>, HashSet<&str>) = paths.partition(|path| is_absolute(path));
    let mut votes: BTreeMap<&str, usize> = BTreeMap::new();
    for path in &absolute {
        for (slash, _) in path.match_indices('/').filter(|(slash, _)| relative.contains(&path[slash + 1..])) {
            *votes.entry(&path[..slash]).or_default() += 1;
        }
    }
    let (folder, _) = votes.into_iter().max_by_key(|&(folder, votes)| (votes, Reverse(folder.len())))?;
    let inside = absolute.iter().filter(|path| below(folder, path).is_some()).count();
    (inside * 2 > absolute.len()).then(|| folder.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_file_name_alone_is_no_evidence_of_the_folder() {
        let folder = |paths: &[&str]| working_folder(paths.iter().copied());
        assert_eq!(folder(&["README.md", "/app/README.md", "/app/docs/README.md"]).as_deref(), Some("/app"));
        assert_eq!(folder(&["README.md", "/app/docs/README.md", "/app/src/a.rs"]), None);
    }
}
