use std::collections::HashSet;

use crate::{Kind, find, names};

/// Those of `wanted` that `summary` does not hold as whole identifiers or names, in order, each once.
///
/// `10.0.0.1` is not kept by `10.0.0.12`, nor a URL by a longer one. A hash, UUID or address that stands
/// whole inside a URL is kept.
pub fn dropped<'a>(wanted: impl IntoIterator<Item = &'a str>, summary: &str) -> Vec<&'a str> {
    let mut kept = HashSet::new();
    for found in names(summary) {
        kept.insert(found.text());
        if found.kind() == Kind::Url {
            kept.extend(found.text().split('/').flat_map(find).map(|inner| inner.text()));
        }
    }
    let mut seen = HashSet::new();
    wanted.into_iter().filter(|identifier| !kept.contains(identifier) && seen.insert(*identifier)).collect()
}
