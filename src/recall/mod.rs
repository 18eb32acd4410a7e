//! A search of the messages that compaction removed.
//!
//! The host keeps those messages, gives its agent [`tool_definition`], and answers each call with [`search`].
//!
//! ```
//! use smart_compaction::recall;
//! use smart_compaction::transcript::{Message, Role, View};
//!
//! let archive = View::new([
//!     Message::text(Role::User, "The staging database listens on port 6543."),
//!     Message::text(Role::Assistant, "Noted."),
//! ]);
//! let found = recall::search(&archive, "database port", 2_000);
//! assert!(found.contains("listens on port 6543"));
//! ```

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use regex::{Regex, RegexBuilder};
use serde_json::{Value, json};

use crate::tools::{failed, plain_name, readable};
use crate::transcript::{Message, Part, Role, View};
use crate::{bounding, checkpoint, identifiers};

const TOOL_NAME: &str = "recall";
const MAX_QUERY_BYTES: usize = 400;
const MAX_TERMS: usize = 24;
const MAX_PASSAGES: usize = 20;
/// How many passages are looked at to find different ones.
const MAX_TRIED: usize = 200;
/// Terms count as one passage within this distance of the first.
const SPAN_BYTES: usize = 400;
const CONTEXT_BYTES: usize = 200;

/// The `name`, `description` and JSON Schema `parameters` of a tool whose one argument is `query`.
pub fn tool_definition() -> Value {
    json!({
        "name": TOOL_NAME,
        "description": "Searches the earlier part of this conversation, which a checkpoint has replaced. Use it for \
            exact words, errors, output or code that the checkpoint lacks, before you redo work or ask the user \
            again. Files may have changed since.",
        "parameters": {
            "type": "object",
            "properties": {
                "query": {
                    "type": "string",
                    "description": "A few words, names or paths that stood in the text. Case is ignored."
                }
            },
            "required": ["query"]
        }
    })
}

/// The passages that best match `query`, best first, each with its message's index and author.
///
/// Words match anywhere and in any case. Rare words count more than common ones, the whole phrase counts most, and
/// among equals the user's words come first, then the newest. Secrets are redacted before the search. The result is
/// never longer than `max_bytes`, and says so when nothing matches.
pub fn search(view: &View, query: &str, max_bytes: usize) -> String {
    let found = match Query::new(query) {
        Some(query) => query.answer(&sources(view.messages()), max_bytes),
        None => "The query has no words to search for.\n".to_owned(),
    };
    found[..found.floor_char_boundary(max_bytes)].to_owned()
}

/// A text that can be searched.
struct Source<'v> {
    message: usize,
    author: &'static str,
    tool: &'v str,
    text: &'v str,
}

fn sources<'v>(messages: &'v [Message]) -> Vec<Source<'v>> {
    let mut tools: HashMap<&str, &str> = HashMap::new();
    let mut sources = Vec::new();
    for (index, message) in messages.iter().enumerate().filter(|(_, message)| message.role() != Role::System)
    {
        let typed: Vec<&str> = message.typed().collect();
        for part in message.parts() {
            let (author, tool, text) = match part {
                Part::Text { text, .. } if message.role() == Role::Assistant => ("assistant", "", text),
                Part::Text { text, .. } if typed.contains(&text.trim()) => ("user", "", text),
                Part::Text { text, .. } => ("context", "", text),
                Part::Reasoning { text, .. } => ("reasoning", "", text),
                Part::ToolCall { id, name, arguments, .. } => {
                    tools.insert(id, name);
                    ("call", name.as_ref(), arguments)
                }
                Part::ToolResult { id, text, .. } => {
                    let tool = tools.get(id.as_ref()).copied().unwrap_or_default();
                    (if failed(part) { "failure" } else { "result" }, tool, text)
                }
                _ => continue,
            };
            // An earlier search would match its own query.
            if plain_name(tool) != TOOL_NAME {
                sources.push(Source { message: index, author, tool, text });
            }
        }
    }
    sources
}

impl Source<'_> {
    fn decoded(&self) -> Cow<'_, str> {
        if self.tool.is_empty() { Cow::Borrowed(self.text) } else { readable(self.text) }
    }

    fn passage(&self, text: &str, hit: &Hit) -> (String, String) {
        let start = text.ceil_char_boundary(hit.start.saturating_sub(CONTEXT_BYTES));
        let end = text.floor_char_boundary(hit.end + CONTEXT_BYTES);
        let start =
            text[start..hit.start].find('\n').filter(|_| start > 0).map_or(start, |line| start + line + 1);
        let end =
            text[hit.end..end].rfind('\n').filter(|_| end < text.len()).map_or(end, |line| hit.end + line);
        let tool: String = self.tool.chars().filter(|letter| !letter.is_control()).take(60).collect();
        let author = format!("{} {tool}", self.author);
        // Indented, so that no line of it can pass for a heading.
        let body = checkpoint::quote(bounding::clean(&text[start..end]).trim()).replace('\n', "\n  ");
        (
            format!("Message {} ({}):\n", self.message, checkpoint::quote(author.trim_end())),
            format!("  {body}\n\n"),
        )
    }
}

/// A stretch of a source, and a bit for each term in it.
struct Hit {
    source: usize,
    start: usize,
    end: usize,
    terms: u32,
}

struct Query {
    /// In lower case. The first is the whole phrase.
    terms: Vec<String>,
    pattern: Regex,
}

impl Query {
    fn new(query: &str) -> Option<Self> {
        let query = &query[..query.floor_char_boundary(MAX_QUERY_BYTES)];
        let is_edge = |letter: char| !letter.is_alphanumeric() && !"_+#".contains(letter);
        let words = query.split_whitespace().map(|word| word.trim_matches(is_edge));
        let mut seen = HashSet::new();
        let terms: Vec<&str> = std::iter::once(query.trim())
            .chain(words.clone())
            .chain(words.flat_map(pairs))
            .filter(|term| !term.is_empty() && seen.insert(term.to_lowercase()))
            .take(MAX_TERMS)
            .collect();
        let mut longest_first: Vec<String> = terms.iter().map(|term| regex::escape(term)).collect();
        longest_first.sort_by_key(|term| Reverse(term.len()));
        let pattern = RegexBuilder::new(&longest_first.join("|")).case_insensitive(true).build().ok()?;
        (!terms.is_empty())
            .then(|| Self { terms: terms.iter().map(|term| term.to_lowercase()).collect(), pattern })
    }

    fn hits(&self, sources: &[Source]) -> Vec<Hit> {
        let mut hits: Vec<Hit> = Vec::new();
        for (source, text) in sources.iter().map(Source::decoded).enumerate() {
            if !self.pattern.is_match(&text) {
                continue;
            }
            for found in self.pattern.find_iter(identifiers::redact(&text).text()) {
                let matched = found.as_str().to_lowercase();
                let held = self.terms.iter().enumerate().filter(|(_, term)| matched.contains(term.as_str()));
                let terms = held.map(|(bit, _)| 1 << bit).sum();
                match hits
                    .last_mut()
                    .filter(|hit| hit.source == source && found.start() < hit.start + SPAN_BYTES)
                {
                    Some(hit) => (hit.end, hit.terms) = (found.end(), hit.terms | terms),
                    None => hits.push(Hit { source, start: found.start(), end: found.end(), terms }),
                }
            }
        }
        hits
    }

    fn answer(&self, sources: &[Source], max_bytes: usize) -> String {
        let mut hits = self.hits(sources);
        if hits.is_empty() {
            return "No earlier message matches. Try fewer or other words.\n".to_owned();
        }
        let holding = |bit: usize| hits.iter().filter(|hit| hit.terms >> bit & 1 == 1).count();
        let rarity: Vec<u32> =
            (0..self.terms.len()).map(|bit| (2 * hits.len() / holding(bit).max(1)).ilog2()).collect();
        hits.sort_by_cached_key(|hit| {
            let score: u32 =
                rarity.iter().enumerate().map(|(bit, rarity)| (hit.terms >> bit & 1) * rarity).sum();
            Reverse((score, sources[hit.source].author == "user", hit.source))
        });

        let footer = |left: usize| format!("{left} more passages match. Narrow the query to see others.\n");
        let room = max_bytes.saturating_sub(footer(hits.len()).len());
        let (mut answer, mut bodies, mut done) = (String::new(), HashSet::new(), 0);
        let mut texts: HashMap<usize, String> = HashMap::new();
        for hit in hits.iter().take(MAX_TRIED) {
            let source = &sources[hit.source];
            let text = texts
                .entry(hit.source)
                .or_insert_with(|| identifiers::redact(&source.decoded()).text().to_owned());
            let (heading, body) = source.passage(text, hit);
            if !bodies.contains(&body) {
                if bodies.len() == MAX_PASSAGES || answer.len() + heading.len() + body.len() > room {
                    if answer.is_empty() {
                        // Too little room for the context: begin at the match.
                        let from_match = Hit { start: 0, end: hit.end - hit.start, ..*hit };
                        let (heading, body) = source.passage(&text[hit.start..], &from_match);
                        return heading + &body;
                    }
                    break;
                }
                answer.extend([heading.as_str(), &body]);
                bodies.insert(body);
            }
            done += 1;
        }
        if done < hits.len() {
            answer += &footer(hits.len() - done);
        }
        answer
    }
}

/// Chinese and Japanese have no spaces, so each two neighbouring characters serve as a word.
fn pairs(word: &str) -> impl Iterator<Item = &str> {
    let is_unspaced = |letter: char| matches!(letter, '\u{3040}'..='\u{9fff}');
    (word.char_indices().zip(word.char_indices().skip(1)))
        .filter(move |((_, first), (_, second))| is_unspaced(*first) && is_unspaced(*second))
        .map(|((start, _), (middle, second))| &word[start..middle + second.len_utf8()])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn archive(outputs: &[&str]) -> View<'static> {
        View::new(outputs.iter().flat_map(|output| {
            [
                Message::new(
                    Role::Assistant,
                    [Part::tool_call("1", "bash", r#"{"command":"make\nmake check"}"#)],
                ),
                Message::new(Role::Tool, [Part::tool_result("1", output.to_string(), false)]),
            ]
        }))
    }

    #[test]
    fn a_rare_word_outranks_a_common_one_and_repeats_are_shown_once() {
        let view = archive(&["Deadlock in pool", "test one", "test two", "test two", "test three"]);
        let found = search(&view, "test deadlock", 1_000);
        assert!(found.starts_with("Message 1 (result bash):\n  Deadlock in pool\n"), "{found}");
        assert_eq!(found.matches("test two").count(), 1);
    }

    #[test]
    fn finds_a_line_deep_in_long_output_even_with_little_room() {
        let lines =
            |range: std::ops::Range<u32>| range.map(|n| format!("unit {n} built\n")).collect::<String>();
        let view = archive(&[&format!("{}linker `cc` not found\n{}", lines(0..900), lines(900..999))]);
        for max_bytes in [80, 2_000] {
            assert!(search(&view, "Linker", max_bytes).contains("linker `cc` not found"));
        }
    }

    #[test]
    fn searches_decoded_arguments_and_unspaced_scripts() {
        let view = archive(&["接続先のデータベースが落ちています"]);
        assert!(search(&view, "make check", 500).contains("(call bash):\n  make\n  make check"));
        assert!(search(&view, "データベース接続", 500).contains("落ちています"));
    }

    #[test]
    fn a_secret_is_neither_shown_nor_found() {
        let view = archive(&["DATABASE_URL=postgres://app:s3cr3tPa55@db.internal/app"]);
        let found = search(&view, "DATABASE_URL", 500);
        assert!(found.contains("db.internal") && !found.contains("s3cr3t"), "{found}");
        assert!(search(&view, "s3cr3t", 500).starts_with("No earlier message matches"));
    }

    #[test]
    fn says_what_it_left_out() {
        let outputs: Vec<String> = (0..30).map(|n| format!("warning {n}")).collect();
        let view = archive(&outputs.iter().map(String::as_str).collect::<Vec<_>>());
        assert!(
            search(&view, "warning", 9_000)
                .ends_with("10 more passages match. Narrow the query to see others.\n")
        );
        assert!(search(&view, "  ", 100).contains("no words"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default()
        })]
        #[test]
        fn stays_within_its_budget(text in "[aİ語é(\\n ]{0,900}", query in "[aİ語é(\\n ]{0,9}", max_bytes in 0..900_usize) {
            prop_assert!(search(&archive(&[&text]), &query, max_bytes).len() <= max_bytes);
        }
    }
}
