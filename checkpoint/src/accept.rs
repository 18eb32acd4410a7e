use std::sync::LazyLock;

use regex::Regex;

use crate::markdown::{Fences, fence, lines};
use crate::pattern::pattern;
use crate::prompts::is_guidance;
use crate::quote::unquote_body;
use crate::{Sections, Summary};

static THINKING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?s)^\s*<(?:think|thinking|thought|reasoning|analysis)>(?:.*?</(?:think|thinking|thought|reasoning|analysis)>|.*)",
    )
});
// `## 1. Title`, `**1. Title**` or `1. **Title**`.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^ {0,3}(?:(#{1,4})[ \t]*(?:\*\*)?|\*\*)([0-9]{1,3})(?:[.):](?:[ \t*]|$|[^\x00-\x7F])|[．、])|^([0-9]{1,3})\. \*\*",
    )
});
static STATE_TAG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "^<(pinned-text|user-words|(?:read|changed|touched|modified)-files|working-names|recent-commands|\
         running-work|running-subagents|worktree-state|recent-turns|checkpoint-notes|protected-facts|\
         uncommitted-[a-z-]+|modified-lockfiles-and-assets|active-background-processes|\
         standing-instructions|actions-taken|recall-index|earlier-excerpts|recent-context-summarized)[ />]",
    )
});
static OUTER_TAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^</?(?:summary|previous-summary|context-checkpoint)(?: [^>]*)?>$"));
static IDENTIFIERS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:#{1,4} *|\*\*)Retained [Ii]dentifiers"));
static TOOL_MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:<(?:[a-z]+:)?(?:tool_calls?|tool_use|function_calls|invoke name|function)[>= ]|<[|｜][^>]{0,20}(?:tool|DSML|python_tag)|\[TOOL_CALLS\]|\[Call [^\]]+\]: )",
    )
});

/// Why a reply is not a summary. Its message names every defect, in words that a model can act on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .defects.join("; "))]
pub struct Rejection {
    pub(crate) defects: Vec<String>,
}

impl Sections {
    /// Checks a model's reply, and takes the summary out of it.
    ///
    /// Every section must be there once, in order, with content, and with its heading outside code
    /// fences. Titles and content may be in any language. A thinking block, a greeting, an outer fence
    /// and copied state blocks are dropped.
    pub fn accept(&self, reply: &str) -> Result<Summary, Rejection> {
        let reply = THINKING.replace(reply.trim_start_matches('\u{feff}'), "");
        // Some chat templates open the thinking block themselves, so only its end is in the reply.
        let reply = reply.split_once("\n</think>").map_or(&*reply, |(_, answer)| answer);
        if reply.trim().is_empty() {
            return Err(Rejection { defects: vec!["the reply is empty".to_owned()] });
        }
        let lines = without_state(without_outer_fence(reply));
        let found = split(&lines, self.titles());

        let mut defects = self.defects(&found);
        if lines.iter().any(|(line, is_code)| !is_code && TOOL_MARKUP.is_match(line.trim_start())) {
            defects.push("the reply holds a tool call".to_owned());
        }
        if !defects.is_empty() {
            return Err(Rejection { defects });
        }
        Ok(Summary::new(self, found.iter().map(|(_, body)| unquote_body(body)).collect()))
    }

    /// The text under each numbered heading, whatever defects it has.
    pub(crate) fn by_number(&self, prose: &str) -> Summary {
        let mut bodies = vec![String::new(); self.titles().len()];
        for (number, body) in split(&lines(prose).collect::<Vec<_>>(), self.titles()) {
            bodies[number - 1].push_str(&body);
        }
        Summary::new(self, bodies)
    }

    fn defects(&self, found: &[(usize, String)]) -> Vec<String> {
        if found.is_empty() {
            return vec!["the reply has no numbered headings outside code fences".to_owned()];
        }
        let mut defects = Vec::new();
        for (number, title) in (1..).zip(self.titles()) {
            let mut bodies = found.iter().filter(|(seen, _)| *seen == number).map(|(_, body)| body);
            let defect = match (bodies.next(), bodies.next()) {
                (None, _) => "is missing",
                (Some(_), Some(_)) => "is repeated",
                (Some(body), None) if !has_content(body) => "is empty",
                (Some(body), None) if is_guidance(body) => "only repeats the instructions",
                (Some(_), None) => continue,
            };
            defects.push(format!("section {number} ({title}) {defect}"));
        }
        if !found.is_sorted_by_key(|(number, _)| number) {
            defects.push("the sections are out of order".to_owned());
        }
        defects
    }
}

fn has_content(body: &str) -> bool {
    lines(body).any(|(line, is_code)| {
        let is_frame = if is_code { fence(line).is_some() } else { line.starts_with("##") };
        !is_frame && line.chars().any(char::is_alphanumeric)
    })
}

/// The inside of a fence that holds the whole summary, or else the reply as it is.
fn without_outer_fence(reply: &str) -> Vec<&str> {
    let all: Vec<&str> = reply.lines().collect();
    let Some(first) = all.iter().position(|line| HEADING.is_match(line)) else { return all };
    let mut fences = Fences::default();
    for line in &all[..first] {
        fences.is_code(line);
    }
    let is_fenced = fences.is_code(all[first]);
    let opens_summary = all[..first].iter().filter(|line| fence(line).is_some()).count() == 1;
    let last_heading = all.iter().rposition(|line| HEADING.is_match(line)).unwrap_or(first);
    match all.iter().rposition(|line| matches!(fence(line), Some((_, "")))) {
        Some(close) if is_fenced && opens_summary && close > last_heading => all[first..close].to_vec(),
        _ => all,
    }
}

/// The lines, each with whether it is code, less the blocks that code writes anew each round.
fn without_state(all: Vec<&str>) -> Vec<(&str, bool)> {
    let mut kept = Vec::new();
    let mut fences = Fences::default();
    let mut rest = all.into_iter().peekable();
    while let Some(line) = rest.next() {
        let trimmed = line.trim();
        if fences.is_code(line) {
            kept.push((line, true));
        } else if let Some(tag) = STATE_TAG.captures(trimmed) {
            let closing = format!("</{}>", &tag[1]);
            if !trimmed.ends_with("/>") && !trimmed.contains(&closing) {
                rest.find(|line| line.contains(&closing));
            }
        } else if IDENTIFIERS.is_match(trimmed) {
            let is_item = |line: &&str| line.trim().is_empty() || line.starts_with(['-', '*', '(']);
            while rest.next_if(|line| is_item(line) && !HEADING.is_match(line)).is_some() {}
        } else if !OUTER_TAG.is_match(trimmed) {
            kept.push((line, false));
        }
    }
    kept
}

/// Each numbered heading with its body. Numbered lines in another style are sub-headings or list items.
fn split(lines: &[(&str, bool)], titles: &[String]) -> Vec<(usize, String)> {
    let heading = |&(line, is_code): &(&str, bool)| {
        let found = HEADING.captures(line).filter(|_| !is_code)?;
        let style = found
            .get(1)
            .map_or(if line.trim_start().starts_with('*') { 5 } else { 6 }, |hashes| hashes.len());
        let number: usize = found.get(2).or(found.get(3))?.as_str().parse().ok()?;
        let title = titles.get(number.checked_sub(1)?)?;
        let content = line[found.get_match().end()..].split_once(':').filter(|_| !title.contains(':'));
        Some((style, number, content.map_or("", |(_, content)| content.trim_matches(['*', ' '])).to_owned()))
    };
    // The right titles do without their numbers.
    let titled = |&(line, is_code): &(&str, bool)| {
        let bare = line.trim_matches(['#', '*', ':', ' ', '\t']);
        // As a heading, a title's first words are enough.
        let is_start = |title: &str| {
            let rest =
                title.split_at_checked(bare.len()).filter(|(start, _)| start.eq_ignore_ascii_case(bare));
            rest.is_some_and(|(_, rest)| {
                rest.is_empty() || rest.starts_with(' ') && bare.contains(' ') && line.starts_with(['#', '*'])
            })
        };
        let index = titles.iter().position(|title| !is_code && is_start(title))?;
        Some((0, index + 1, String::new()))
    };
    let has_titles =
        (1..=titles.len()).all(|number| lines.iter().filter_map(titled).any(|(_, seen, _)| seen == number));
    let heading = |line| if has_titles { titled(line) } else { heading(line) };
    let main_style = lines.iter().filter_map(heading).map(|(style, ..)| style).min();
    let mut found: Vec<(usize, String)> = Vec::new();
    for line in lines {
        match (heading(line), found.last_mut()) {
            (Some((style, number, content)), _) if Some(style) == main_style => {
                found.push((number, content + "\n"))
            }
            (_, Some((_, body))) => body.extend([line.0, "\n"]),
            (_, None) => {}
        }
    }
    found
}
