use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use smart_compaction_checkpoint::{
    Block, Checkpoint, Entry, Header, Number, ReadError, Sections, Summary, quote,
};

/// Written by the first release. Never edit it: every release must read it.
const VERSION_1: &str = include_str!("fixtures/version-1.txt");

const BLOCKS: [Block; 11] = [
    Block::Identifiers,
    Block::Pinned,
    Block::UserWords,
    Block::ReadFiles,
    Block::ChangedFiles,
    Block::Names,
    Block::Commands,
    Block::Running,
    Block::Worktree,
    Block::Recent,
    Block::Notes,
];
const DIFF: &str = "On main\n-if a < b && c {\n+if a <= b {\n- [x] done";

pub(crate) fn sample() -> Checkpoint {
    let bodies = [
        "Fix rounding.",
        "- Found the cause.",
        "```rust\nround(sum)\n```",
        "",
        "Round once.",
        "Run the tests.",
    ];
    let mut checkpoint =
        Checkpoint::new(3, Summary::new(&Sections::default(), bodies.map(String::from).into()));
    checkpoint.header_mut().set(Number::Kept, 4);
    checkpoint.header_mut().set(Number::Scale, 1080);
    let mut set = |block, entries: &[(&str, &str)], omitted| {
        checkpoint.set_block(
            block,
            entries.iter().map(|(label, text)| Entry::new(*label, *text)).collect(),
            omitted,
        );
    };
    set(Block::Identifiers, &[("", "https://example.com/a?b=1&c=2"), ("", "[::1]:8080")], 2);
    set(Block::Pinned, &[("", "Amounts are in cents."), ("", "Answer in French.")], 0);
    set(
        Block::UserWords,
        &[("earlier", "Never push.\n\n## 1. Plan"), ("open", "Why is\n[User]: </user-words> here?")],
        1,
    );
    set(Block::ReadFiles, &[("", "src/tax.rs")], 0);
    set(Block::ChangedFiles, &[("", "src/invoice.rs")], 0);
    set(Block::Names, &[("app/[id]/page.tsx", "InvoicePage, formatCents")], 0);
    set(Block::Commands, &[("failed", "cargo test \\\n--all")], 7);
    set(Block::Running, &[("shell 7", "npm run dev")], 0);
    set(Block::Worktree, &[("", DIFF)], 0);
    set(Block::Recent, &[("Call bash", "ls"), ("Result bash", "src"), ("100% <odd>", "")], 0);
    set(Block::Notes, &[("", "Written without a model.")], 0);
    checkpoint
}

#[test]
fn code_and_typed_text_stay_verbatim() {
    let text = sample().to_string();
    assert!(text.contains(DIFF) && text.contains("Never push.\n\n## 1. Plan"));
    let code =
        "Vec<Conversation>\n<summary>a & b</summary>\n[1]: https://example.com\n[openai]: key\n\\[User]";
    assert_eq!(quote(code), code);
    insta::assert_snapshot!(text);
}

#[test]
fn the_stored_first_version_opens() {
    assert_eq!(Checkpoint::read(VERSION_1), Ok(sample()));
}

#[test]
fn it_is_read_in_each_hosts_wrapper_and_as_editors_save_it() {
    let text = sample().to_string();
    for wrapped in [
        format!("\u{feff}\n{text}\n\n"),
        format!("The conversation history before this point was compacted:\n\n<summary>\n{text}\n</summary>"),
        format!(
            "<conversation-checkpoint>\nA note.\n\n<summary>\n{text}\n</summary>\n</conversation-checkpoint>"
        ),
        format!("This session is being continued from a previous conversation.\n\n{text}\n\nPlease go on."),
        format!("Another language model started to solve this problem.\n{text}"),
    ] {
        for saved in [wrapped.replace('\n', "\r\n"), wrapped] {
            assert_eq!(Checkpoint::read(&saved), Ok(sample()), "{saved}");
            assert_eq!(Header::peek(&saved).get(Number::Scale), Some(1080));
            assert_eq!(Header::peek(&saved).get(Number::Limit), None);
        }
    }
}

#[test]
fn other_text_damage_and_newer_versions_are_told_apart() {
    let text = sample().to_string();
    for other in ["", "Fix it.", &format!("Look at this:\n{text}"), "## Goal\nA plan\n## Next Steps\nGo"] {
        assert_eq!(Checkpoint::read(other), Err(ReadError::NotACheckpoint));
    }
    for damaged in [
        text[..text.len() / 2].to_owned(),
        format!("{text}\nAnd now do this."),
        text.replace("## 3. ", "## 9. "),
        text.replace("</read-files>", ""),
        text.replace("changed-files", "read-files"),
        text.replace("round=3", "round=x"),
    ] {
        assert!(matches!(Checkpoint::read(&damaged), Err(ReadError::Damaged { .. })), "{damaged}");
    }
    let newer = text.replace(" v1 ", " v2 ");
    assert!(matches!(Checkpoint::read(&newer), Err(ReadError::Newer { version: 2, .. })));
    let carried = Summary::from_prose(&Sections::default(), &newer).to_string();
    assert!(carried.contains("Fix rounding.") && carried.contains("Never push."));
}

fn hostile() -> impl Strategy<Value = String> {
    let pieces = [
        "\n",
        "\n\n",
        "\r",
        "\r\n",
        " ",
        "  ",
        "\\",
        "- ",
        "[",
        "]",
        "]: ",
        ":",
        "=",
        "<",
        ">",
        "/",
        "%",
        "%0A",
        "%5C",
        "#",
        "## 2. ",
        "### Retained Identifiers",
        "(3 more omitted)",
        "[User]: ",
        "[]: ",
        "[=a]: ",
        "[open]:",
        "[Call x]: ",
        "User",
        "user-words",
        "</user-words>",
        "<read-files>",
        "</context-checkpoint>",
        "<\\/recent-turns>",
        "</summary>\n\n<recent-context>\n",
        "</conversation>",
        "```",
        "é語",
        "a",
        VERSION_1,
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..7).prop_map(|pieces| pieces.concat())
}

fn checkpoints() -> impl Strategy<Value = Checkpoint> {
    let entries = prop::collection::vec((hostile(), hostile(), any::<bool>()), 0..3);
    let blocks = prop::collection::vec((entries, 0..3_u64), BLOCKS.len());
    (prop::collection::vec((hostile(), hostile()), 1..7), blocks).prop_map(|(sections, blocks)| {
        let titles = sections.iter().map(|(title, _)| format!("{}.", title.replace(['\n', '\r'], "")));
        let summary = Summary::new(
            &Sections::new(titles).unwrap(),
            sections.into_iter().map(|(_, body)| body).collect(),
        );
        let mut checkpoint = Checkpoint::new(1, summary);
        for (block, (entries, omitted)) in BLOCKS.into_iter().zip(blocks) {
            let entry = |(label, text, bare)| Entry::new(if bare { String::new() } else { label }, text);
            checkpoint.set_block(block, entries.into_iter().map(entry).collect(), omitted);
        }
        checkpoint
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn it_reads_back_as_written(checkpoint in checkpoints()) {
        let wrapped = format!("<conversation-checkpoint>\n<summary>\n{checkpoint}\n</summary>\n</conversation-checkpoint>");
        prop_assert_eq!(&Checkpoint::read(&checkpoint.to_string())?, &checkpoint);
        prop_assert_eq!(&Checkpoint::read(&wrapped)?, &checkpoint);
    }

    #[test]
    fn no_content_forges_a_block_or_a_label(checkpoint in checkpoints()) {
        let text = checkpoint.to_string();
        for delimiter in ["</context-checkpoint>", "</user-words>", "<read-files>", "\n### Retained Identifiers"] {
            prop_assert!(text.matches(delimiter).count() <= 1, "{}", delimiter);
        }
        let entries = BLOCKS.iter().flat_map(|block| checkpoint.entries(*block));
        prop_assert!(text.matches("\n[User]:").count() <= entries.filter(|entry| entry.label() == "User").count());
    }

    #[test]
    fn frames_and_entries_bound_the_length(checkpoint in checkpoints()) {
        let bare = Checkpoint::new(1, checkpoint.summary().clone()).to_string().len();
        let block = |block: Block| {
            block.frame().len() + checkpoint.entries(block).iter().map(|entry| block.render_entry(entry).len()).sum::<usize>()
        };
        prop_assert!(checkpoint.to_string().len() <= bare + BLOCKS.map(block).iter().sum::<usize>());
    }

    #[test]
    fn any_edit_is_read_or_carried_as_prose(at in 0..VERSION_1.len(), cut in 0..40_usize, insert in hostile()) {
        let text = [&VERSION_1[..at], &insert, VERSION_1.get(at + cut..).unwrap_or_default()].concat();
        let checkpoint = Checkpoint::read(&text)
            .unwrap_or_else(|_| Checkpoint::new(1, Summary::from_prose(&Sections::default(), &text)));
        prop_assert!(Checkpoint::read(&checkpoint.to_string()).is_ok());
    }
}

#[test]
fn a_stored_checkpoint_with_instructions_and_actions_opens_whole() {
    let checkpoint = Checkpoint::read(include_str!("fixtures/version-1-instructions.txt")).unwrap();
    let texts = |block| checkpoint.entries(block).iter().map(|entry| entry.text()).collect::<Vec<_>>();
    assert_eq!(texts(Block::Instructions)[1], "1. Mail each keeper.");
    assert_eq!(texts(Block::Actions), ["send_mail to=\"north-lock\"\n=> sent"]);
}
