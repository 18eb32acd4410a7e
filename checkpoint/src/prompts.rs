use crate::{Sections, Summary, quote};

const RULES: &str = include_str!("prompts/rules.md");
const KEPT: &str = include_str!("prompts/kept.md");
const BINDING: &str = include_str!("prompts/binding.md");
const LIFTED: &str = include_str!("prompts/lifted.md");
const LENGTH: &str = include_str!("prompts/length.md");
/// One line for each of the default sections.
const GUIDANCE: &str = include_str!("prompts/guidance.md");

/// The wording of a request for a summary.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prompts {
    system: String,
    first: String,
    merge: String,
}

/// What goes into one request. Start from the default, and set what you have.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct RequestParts<'a> {
    /// The transcript, already [quoted](quote). `None` when the request follows the history itself.
    pub conversation: Option<&'a str>,
    /// The turns that stay after the summary, already [quoted](quote).
    pub kept: Option<&'a str>,
    /// The summary to merge with.
    pub previous: Option<&'a Summary>,
    /// Asks which of the user's messages still bind. It holds those that were judged so before, each after its
    /// number. The transcript must have numbers too.
    pub binding: Option<&'a str>,
    /// What the host or the user wants the summary to dwell on.
    pub focus: Option<&'a str>,
    /// Why the last reply was rejected.
    pub defects: Option<&'a str>,
    /// The length to ask for; 0 for any.
    pub max_words: u64,
}

impl Default for Prompts {
    fn default() -> Self {
        let with_rules = |task: &str| format!("{} {}", task.trim_end(), RULES.trim_end());
        Self {
            system: include_str!("prompts/system.md").trim_end().to_owned(),
            first: with_rules(include_str!("prompts/first.md")),
            merge: with_rules(include_str!("prompts/merge.md")),
        }
    }
}

impl Prompts {
    /// Replaces the system prompt.
    #[must_use]
    pub fn with_system(self, system: impl Into<String>) -> Self {
        Self { system: system.into(), ..self }
    }

    /// Replaces the instructions of the first round. The headings are listed after them.
    #[must_use]
    pub fn with_first(self, first: impl Into<String>) -> Self {
        Self { first: first.into(), ..self }
    }

    /// Replaces the instructions for merging with a previous summary. The headings are listed after them.
    #[must_use]
    pub fn with_merge(self, merge: impl Into<String>) -> Self {
        Self { merge: merge.into(), ..self }
    }

    /// The system prompt.
    pub fn system(&self) -> &str {
        &self.system
    }

    /// The user message that asks for a summary. The instructions come last, where small models heed them.
    pub fn request(&self, sections: &Sections, parts: RequestParts<'_>) -> String {
        let previous =
            parts.previous.map(|previous| format!("<previous-summary>\n{previous}\n</previous-summary>\n\n"));
        let [opening, subject, closing] = match parts.conversation {
            Some(text) => ["<conversation>\n", text.trim_end(), "\n</conversation>\n\n"],
            // Such a request keeps the agent's own system prompt, so ours goes here.
            None => ["", &self.system, "\n\n"],
        };
        let mut paragraphs = Vec::new();
        if let Some(kept) = parts.kept.filter(|kept| !kept.is_empty()) {
            paragraphs.push(format!("{}\n<kept-turns>\n{}\n</kept-turns>", KEPT.trim_end(), kept.trim_end()));
        }
        if let Some(earlier) = parts.binding.filter(|earlier| !earlier.is_empty()) {
            paragraphs.push(format!(
                "{}\n<user-words>\n{}\n</user-words>",
                LIFTED.trim_end(),
                quote(earlier)
            ));
        }
        if let Some(focus) = parts.focus.filter(|focus| !focus.trim().is_empty()) {
            paragraphs.push(format!(
                "Give most room to this:\n<summary-focus>\n{}\n</summary-focus>",
                quote(focus)
            ));
        }
        paragraphs.push(if parts.previous.is_some() { &self.merge } else { &self.first }.clone());
        paragraphs.push(template(sections));
        paragraphs.extend(parts.binding.map(|_| BINDING.trim_end().to_owned()));
        if parts.max_words > 0 {
            paragraphs.push(format!("Use at most {} words. {}", parts.max_words, LENGTH.trim_end()));
        }
        if let Some(defects) = parts.defects.filter(|defects| !defects.is_empty()) {
            paragraphs
                .push(format!("Your last reply was rejected: {}. Write it again in full.", quote(defects)));
        }
        [&previous.unwrap_or_default(), opening, subject, closing, &paragraphs.join("\n\n")].concat()
    }
}

fn template(sections: &Sections) -> String {
    let mut guidance = GUIDANCE.lines().filter(|_| *sections == Sections::default());
    let headings = (1..).zip(sections.titles()).map(|(number, title)| {
        let hint = guidance.next().map(|hint| format!("\n{hint}")).unwrap_or_default();
        format!("## {number}. {}{hint}", quote(title))
    });
    headings.collect::<Vec<_>>().join("\n")
}

/// Whether the text is only the hint that the request puts under a heading.
pub(crate) fn is_guidance(text: &str) -> bool {
    let bare = |text: &str| text.trim_matches(|mark: char| !mark.is_alphanumeric()).to_lowercase();
    let text = bare(text);
    GUIDANCE.lines().any(|hint| bare(hint) == text)
}
