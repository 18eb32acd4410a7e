//! The docs' links, and the README's loop, which is an excerpt of an example.

use std::fs;
use std::path::Path;

fn unindented(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_loop_in_the_readme_is_the_one_that_the_example_runs() {
    let readme = include_str!("../../README.md");
    let (excerpt, _) = readme.split_once("```rust").and_then(|(_, rest)| rest.split_once("```")).unwrap();
    assert!(excerpt.contains("session.prepare("));
    assert!(unindented(include_str!("../../examples/session/main.rs")).contains(&unindented(excerpt)));
}

#[test]
fn every_link_between_the_docs_leads_to_a_file_and_a_heading() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let listed = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let folders =
        listed(root).chain(listed(&root.join("integrations"))).map(|folder| folder.join("README.md"));
    let pages = listed(root).chain(listed(&root.join("docs"))).chain(folders);
    let pages: Vec<_> =
        pages.filter(|page| page.is_file() && page.extension().is_some_and(|end| end == "md")).collect();
    assert!(pages.len() > 20);
    for page in pages {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(target.exists() && (anchor.is_empty() || has_anchor()), "{link} in {}", page.display());
        }
    }
}

fn slug(heading: &str) -> String {
    let words =
        heading.to_lowercase().replace(|mark: char| !mark.is_alphanumeric() && !" -_".contains(mark), "");
    words.trim().replace(' ', "-")
}
