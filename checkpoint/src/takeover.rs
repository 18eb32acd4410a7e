//! Takes over summaries that end in lists of files: a host's own, and those of the plugins that preceded this library.

use std::sync::LazyLock;

use regex::Regex;

use crate::block::IDENTIFIERS_HEADING;
use crate::pattern::pattern;
use crate::wrapper::Wrapper;
use crate::{Block, Checkpoint, Entry, Number, Sections, Summary};

// Outside a wrapper the text must have the whole shape, since a user's own plan may have some of it.
static PLUGIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?s)^(?:> \*\*Context Checkpoint\*\*:[^\n]*\s+)?#{2,4} 1\. Primary Goal.*\n#{2,4} 6\. Resume Anchor",
    )
});
static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?s)^## Goal\n.*\n## Constraints & Preferences\n.*\n## Progress\n.*\n## Next Steps\n.*\n## Critical Context\n",
    )
});

const ENTITIES: [(&str, &str); 5] =
    [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];

pub(crate) fn read(text: &str, wrapper: Wrapper) -> Option<Checkpoint> {
    let is_plugin = text.starts_with(['>', '#']) && PLUGIN.is_match(text);
    let is_plain = || text.starts_with('#') && PLAIN.is_match(text);
    if !is_plugin && !is_plain() && !matches!(wrapper, Wrapper::Summary | Wrapper::WithRecent) {
        return None;
    }
    // Taken from the end, so that a block quoted in the prose is not mistaken for the real one.
    let mut prose = text;
    let mut state = Vec::new();
    while let Some((before, tag, body)) = last_block(prose) {
        state.push((tag, body));
        prose = before.trim_end();
    }
    let (prose, identifiers) =
        prose.rsplit_once(&format!("\n{IDENTIFIERS_HEADING}\n")).unwrap_or((prose, ""));

    let sections = Sections::default();
    let summary = match is_plugin {
        true => sections.by_number(prose),
        false => Summary::from_prose(&sections, prose),
    };
    let mut checkpoint = Checkpoint::new(1, summary);
    let identifiers = identifiers.lines().filter_map(|line| line.strip_prefix("- "));
    checkpoint.set_block(Block::Identifiers, identifiers.map(|text| Entry::new("", text)).collect(), 0);
    for (tag, body) in state.into_iter().rev() {
        let (block, note_lines) = match tag {
            "read-files" => (Block::ReadFiles, 0),
            "touched-files" | "modified-files" => (Block::ChangedFiles, 0),
            "active-background-processes" => (Block::Running, 0),
            "running-subagents" => (Block::Running, 1),
            "recent-context-summarized" => {
                checkpoint.header_mut().set(Number::Covered, 1);
                continue;
            }
            // The rest is git state, which is captured anew.
            _ => continue,
        };
        let unescape = |line: &str| match is_plugin {
            true => ENTITIES.iter().fold(line.to_owned(), |line, (entity, raw)| line.replace(entity, raw)),
            false => line.to_owned(),
        };
        let lines = body.lines().skip(note_lines).filter(|line| !line.trim().is_empty());
        let mut entries: Vec<_> = lines.map(|line| Entry::new("", unescape(line))).collect();
        if block == Block::Running {
            entries.splice(..0, checkpoint.entries(block).to_vec());
        } else {
            // Their lists end with the latest file, and ours begin with it.
            entries.reverse();
        }
        checkpoint.set_block(block, entries, 0);
    }
    Some(checkpoint)
}

/// The text before the block that `text` ends with, its tag and its lines.
fn last_block(text: &str) -> Option<(&str, &str, &str)> {
    let (before, last_line) = text.rsplit_once('\n')?;
    let is_state =
        |tag: &&str| tag.contains('-') && tag.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    if let Some(empty) = last_line.strip_suffix("/>") {
        return Some((before, empty.strip_prefix('<')?.split(' ').next().filter(is_state)?, ""));
    }
    let tag = last_line.strip_prefix("</")?.strip_suffix('>').filter(is_state)?;
    let (before, body) = before.rsplit_once(&format!("\n<{tag}>"))?;
    Some((before, tag, body.trim_start_matches('\n')))
}
