use smart_compaction_checkpoint::{Block, Checkpoint, Entry, Number, ReadError, Sections, Summary};

use crate::format::sample;

const PLUGIN: &str = "## 1. Primary Goal & Nuanced Intent\nShip it.\n\n## 2. Progress Ledger\n### Done\n- parser\n\n\
    ## 3. Code Changes\n```\n<read-files>\nquoted.rs\n</read-files>\n```\n\n## 4. Errors\n\n## 5. Key Decisions\nKeep the API.\n\n\
    ## 6. Resume Anchor\nRun the tests.\n\n### Retained Identifiers\n- 10.0.0.1\n\n\n\
    <read-files>\nold.rs\na&amp;b.rs\n</read-files>\n\n<touched-files>\nsrc/lib.rs\n</touched-files>\n\n\
    <active-background-processes>\nnpm run dev (shell sh_1, pid 7, cwd /app, output /app/out)\n</active-background-processes>\n\n\
    <running-subagents>\nA note.\nses_9 (explore): map the API\n</running-subagents>\n\n\
    <uncommitted-diff>\n+a &lt; b\n</uncommitted-diff>\n\n<uncommitted-state-unavailable />";
const PI: &str = "## Goal\nShip it.\n\n## Constraints & Preferences\n- No new crates.\n\n## Progress\n### Done\n- parser\n\n\
    ## Key Decisions\n- Keep the API.\n\n## Next Steps\n1. Run the tests.\n\n## Critical Context\n- CI is slow.\n\n\
    <read-files>\na&amp;b.rs\n</read-files>\n\n<modified-files>\nsrc/lib.rs\n</modified-files>";
const RECENT: &str = "[User]: Never push.\nReally.\n[Assistant tool call]: read({\"path\":\"a.rs\"})\n\
    [Tool error]: no such file\n[Synthetic context]: a reminder\n[Skill activated: git]";

fn texts(checkpoint: &Checkpoint, block: Block) -> Vec<&str> {
    checkpoint.entries(block).iter().map(Entry::text).collect()
}

fn in_opencode(summary: &str) -> Checkpoint {
    Checkpoint::read(&format!(
        "<conversation-checkpoint>\nA note.\n\n<summary>\n{summary}\n</summary>\n\n\
         <recent-context>\n{RECENT}\n</recent-context>\n</conversation-checkpoint>"
    ))
    .unwrap()
}

#[test]
fn a_plugins_checkpoint_is_taken_over_with_its_state() {
    for text in [PLUGIN.to_owned(), format!("> **Context Checkpoint**: A note.\n\n{PLUGIN}")] {
        let checkpoint = Checkpoint::read(&text).unwrap();
        assert_eq!(checkpoint.round(), 1);
        let quoted = "```\n<read-files>\nquoted.rs\n</read-files>\n```";
        let bodies = ["Ship it.", "### Done\n- parser", quoted, "None.", "Keep the API.", "Run the tests."];
        assert_eq!(checkpoint.summary().bodies(), bodies);
        assert_eq!(texts(&checkpoint, Block::Identifiers), ["10.0.0.1"]);
        assert_eq!(texts(&checkpoint, Block::ReadFiles), ["a&b.rs", "old.rs"]);
        assert_eq!(texts(&checkpoint, Block::ChangedFiles), ["src/lib.rs"]);
        let running =
            ["npm run dev (shell sh_1, pid 7, cwd /app, output /app/out)", "ses_9 (explore): map the API"];
        assert_eq!(texts(&checkpoint, Block::Running), running);
    }
}

#[test]
fn pis_own_headings_are_mapped_onto_the_six() {
    let checkpoint = Checkpoint::read(PI).unwrap();
    let bodies = checkpoint.summary().bodies();
    assert_eq!(bodies[0], "Ship it.\n\nConstraints & Preferences:\n- No new crates.");
    assert_eq!(bodies[4..], ["- Keep the API.\n\nCritical Context:\n- CI is slow.", "1. Run the tests."]);
    assert_eq!(texts(&checkpoint, Block::ReadFiles), ["a&amp;b.rs"]);
    assert_eq!(texts(&checkpoint, Block::ChangedFiles), ["src/lib.rs"]);
}

#[test]
fn opencodes_recent_context_is_read_unless_it_is_covered() {
    let recent = [
        ("User", "Never push.\nReally."),
        ("Call read", r#"{"path":"a.rs"}"#),
        ("Failure read", "no such file"),
        ("Context", "a reminder"),
        ("Context", "[Skill activated: git]"),
    ]
    .map(|(label, text)| Entry::new(label, text));
    assert_eq!(in_opencode("Any prose.").entries(Block::Recent), recent);
    let mut ours = sample();
    assert!(in_opencode(&ours.to_string()).entries(Block::Recent).ends_with(&recent));
    ours.header_mut().set(Number::Covered, 1);
    assert_eq!(in_opencode(&ours.to_string()), ours);

    // The plugin's summary covers the turns, but nothing in it holds the user's own words.
    let covered = in_opencode(&format!(
        "{PLUGIN}\n\n<recent-context-summarized>\nA note.\n</recent-context-summarized>"
    ));
    assert_eq!(covered.entries(Block::Recent), []);
    assert_eq!(texts(&covered, Block::UserWords), ["Never push.\nReally."]);
}

#[test]
fn another_agents_summary_is_carried_as_prose() {
    let text = "This session is being continued from a previous conversation.\n\nAnalysis:\nA draft.\n\nSummary:\n\
        1. Primary Request and Intent:\n   Ship it.\n4. Errors and fixes:\n   - A typo.\n   - A race.\n9. Optional Next Step:\n   Test.";
    assert_eq!(Checkpoint::read(text), Err(ReadError::NotACheckpoint));
    let summary = Summary::from_prose(&Sections::default(), text);
    assert_eq!(summary.bodies(), ["Ship it.", "None.", "None.", "- A typo.\n- A race.", "None.", "Test."]);
    assert_eq!(
        Summary::from_prose(&Sections::new(["All"]).unwrap(), "Plain words.").bodies(),
        ["Plain words."]
    );
}
