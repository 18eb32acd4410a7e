use std::fmt;

use crate::markdown::close_fence;
use crate::quote::quote_body;

const TITLES: [&str; 6] = [
    "Primary Goal and constraints",
    "Progress Ledger",
    "Code Changes",
    "Errors",
    "Key Decisions",
    "Resume Anchor",
];

/// The titles of a summary's sections. A heading is known by its number, never by its title.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sections {
    titles: Vec<String>,
}

/// Why a list of titles cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SectionsError {
    /// The list is empty.
    #[error("a summary needs at least one section")]
    Empty,
    /// A title is blank or has a line break.
    #[error("the title of section {number} must be one line of text")]
    #[non_exhaustive]
    BadTitle {
        /// The section's number, from 1.
        number: usize,
    },
}

impl Default for Sections {
    /// Goal, progress, code changes, errors, decisions, and where to resume.
    fn default() -> Self {
        Self { titles: TITLES.map(String::from).into() }
    }
}

impl Sections {
    /// Sections with a host's own titles, without their numbers.
    pub fn new(titles: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, SectionsError> {
        let titles: Vec<String> = titles.into_iter().map(|title| title.as_ref().trim().to_owned()).collect();
        match titles.iter().position(|title| title.is_empty() || title.contains(['\n', '\r'])) {
            Some(index) => Err(SectionsError::BadTitle { number: index + 1 }),
            None if titles.is_empty() => Err(SectionsError::Empty),
            None => Ok(Self { titles }),
        }
    }

    /// The titles, in order.
    pub fn titles(&self) -> &[String] {
        &self.titles
    }
}

/// The prose of a checkpoint: one body for each section. [`Display`](fmt::Display) writes the headings
/// and the bodies, [quoted](crate::quote).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    pub(crate) titles: Vec<String>,
    pub(crate) bodies: Vec<String>,
}

impl Summary {
    /// A summary of these bodies, trimmed, with open code fences closed. A blank or missing body
    /// becomes `None.`, and bodies beyond the last section are joined to it.
    pub fn new(sections: &Sections, mut bodies: Vec<String>) -> Self {
        let count = sections.titles.len();
        if bodies.len() > count {
            let mut rest = bodies.split_off(count - 1);
            rest.retain(|body| !matches!(body.trim(), "" | "None."));
            bodies.push(rest.join("\n\n"));
        }
        bodies.resize(count, String::new());
        let tidy = |body: &String| match body.trim() {
            "" => "None.".to_owned(),
            body => close_fence(body),
        };
        Self { titles: sections.titles.clone(), bodies: bodies.iter().map(tidy).collect() }
    }

    /// The text under each heading, in order.
    pub fn bodies(&self) -> &[String] {
        &self.bodies
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (title, body)) in self.titles.iter().zip(&self.bodies).enumerate() {
            let gap = if index == 0 { "" } else { "\n\n" };
            write!(out, "{gap}## {}. {}\n{}", index + 1, quote_body(title), quote_body(body))?;
        }
        Ok(())
    }
}
