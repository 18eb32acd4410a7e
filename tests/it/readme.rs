//! The README's loop is an excerpt, so it is checked against the example that compiles it.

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
