//! Splits a text under the user role into the host's stretches and the user's. What no rule fits is the user's.

use super::{ANY, HostText, Meaning, after};

/// The wrapper that many hosts share. They append it in mid-line too.
pub(super) const REMINDER: &str = "system-reminder";

/// Each stretch that is not blank, trimmed and in order. An element gives its content.
pub(crate) fn spans<'t>(text: &'t str, rules: &[&HostText]) -> Vec<(Meaning, &'t str)> {
    let mut splitter = Splitter { rules, unclosed: Vec::new() };
    let mut found = Vec::new();
    // The user's stretch starts at `start`, and has been searched up to `at`.
    let (mut start, mut at, mut in_fence) = (0, 0, false);
    loop {
        let rest = text[at..].trim_start();
        let is_first = at == start;
        let starts_line =
            is_first || text[..text.len() - rest.len()].trim_end_matches([' ', '\t']).ends_with('\n');
        at = text.len() - rest.len();
        let may_open = !in_fence && (is_first || !text[..at].ends_with('`'));
        if let Some((rule, content, length)) =
            may_open.then(|| splitter.open(rest, is_first, starts_line)).flatten()
        {
            found.push((Meaning::Words, &text[start..at]));
            match rule.inner.split('|').find_map(|element| inner(content, element)) {
                Some(inner) => found.push((rule.meaning, inner)),
                None if rule.inner.is_empty() => found.push((rule.meaning, content)),
                None => found.push((Meaning::Note, content)),
            }
            at += length;
            start = at;
            continue;
        }
        in_fence ^= starts_line
            && rest.starts_with("```")
            && !rest[3..].lines().take(1).any(|line| line.contains("```"));
        let next = rest.bytes().skip(1).position(|byte| matches!(byte, b'\n' | b'<'));
        let Some(next) = next else { break };
        at += next + 1;
    }
    found.push((Meaning::Words, &text[start..]));
    found.retain_mut(|(meaning, stretch)| {
        *stretch = stretch.trim();
        !stretch.is_empty() || *meaning == Meaning::Receipt
    });
    found
}

struct Splitter<'r> {
    rules: &'r [&'r HostText],
    /// Remembering what is never closed keeps the search linear.
    unclosed: Vec<&'r HostText>,
}

impl<'r> Splitter<'r> {
    /// The rule that `text` opens with, the content, and the length of it all.
    fn open<'t>(
        &mut self,
        text: &'t str,
        is_first: bool,
        starts_line: bool,
    ) -> Option<(&'r HostText, &'t str, usize)> {
        for &rule in self.rules {
            let start = if rule.element.is_empty() {
                let may_open = is_first || starts_line && !rule.until.is_empty();
                (may_open && !rule.is_blank()).then(|| after(&rule.opening, text)).flatten()
            } else {
                let content = (starts_line || rule.element == REMINDER).then(|| content(text, &rule.element));
                content.flatten().filter(|content| after(&rule.opening, content.trim_start()).is_some())
            };
            let Some(rest) = start.filter(|_| !self.unclosed.contains(&rule)) else { continue };
            let from = text.len() - rest.len();
            match self.close(rule, rest) {
                Some((_, end)) if rule.element.is_empty() => {
                    return Some((rule, &text[..from + end], from + end));
                }
                Some((content, end)) => return Some((rule, &rest[..content], from + end)),
                None => self.unclosed.push(rule),
            }
        }
        None
    }

    /// Where the content ends, and where the closing does. A closing tag inside the content must not end it early.
    fn close(&self, rule: &HostText, rest: &str) -> Option<(usize, usize)> {
        let last = |closing: &str, within: &str| within.rfind(closing).map(|at| (at, at + closing.len()));
        if rule.element.is_empty() {
            let lead = rule.until.split(ANY).next().unwrap_or_default();
            let at = if lead.is_empty() || rule.meaning.holds_any_tag() {
                rest.rfind(lead)
            } else {
                rest.find(lead)
            }?;
            return Some((at, rest.len() - after(&rule.until, &rest[at..])?.len()));
        }
        let closing = format!("</{}>", rule.element);
        let first = rest.find(&closing)?;
        if rule.meaning.holds_any_tag() {
            let holders =
                self.rules.iter().filter(|rule| rule.meaning.holds_any_tag() && !rule.element.is_empty());
            return holders.filter_map(|rule| last(&format!("</{}>", rule.element), rest)).max();
        }
        let next = rest[first..].find(&format!("<{}", rule.element)).map_or(rest.len(), |at| first + at);
        last(&closing, &rest[..next])
    }
}

/// What follows the opening tag of `element`, if the text starts with one.
fn content<'t>(text: &'t str, element: &str) -> Option<&'t str> {
    let rest = text.strip_prefix('<')?.strip_prefix(element)?;
    rest.strip_prefix('>').or_else(|| after(" …>", rest))
}

fn inner<'t>(text: &'t str, element: &str) -> Option<&'t str> {
    let (_, rest) = text.split_once(&format!("<{element}>")).filter(|_| !element.is_empty())?;
    Some(rest.rsplit_once(&format!("</{element}>"))?.0)
}
