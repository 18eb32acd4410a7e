//! Splits a command line into its programs. It expands nothing.

use std::mem;

/// One program with its words, and the files that its output is sent to.
#[derive(Default)]
pub(super) struct Simple {
    pub(super) words: Vec<String>,
    pub(super) outputs: Vec<String>,
    /// How many subshells it stands in, and the fewest that were open since the program before it.
    pub(super) depth: usize,
    pub(super) shared_depth: usize,
    /// It follows `&&` or `||`.
    pub(super) is_conditional: bool,
    /// It follows `||`.
    pub(super) is_alternative: bool,
    pub(super) is_background: bool,
}

/// What the next word is, going by the operator before it.
#[derive(Clone, Copy, Default)]
enum Slot {
    #[default]
    Word,
    Output,
    Ignored,
    HereDocument,
}

#[derive(Default)]
struct Splitter {
    done: Vec<Simple>,
    current: Simple,
    word: String,
    slot: Slot,
    terminators: Vec<String>,
    depth: usize,
}

impl Splitter {
    fn end_word(&mut self) {
        if self.word.is_empty() {
            return;
        }
        let word = mem::take(&mut self.word);
        match mem::take(&mut self.slot) {
            Slot::Word => self.current.words.push(word),
            Slot::Output => self.current.outputs.push(word),
            Slot::HereDocument => self.terminators.push(word),
            Slot::Ignored => {}
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        self.slot = Slot::Word;
        if !self.current.words.is_empty() || !self.current.outputs.is_empty() {
            let next = Simple { shared_depth: self.depth, ..Simple::default() };
            self.done.push(Simple { depth: self.depth, ..mem::replace(&mut self.current, next) });
        }
    }

    fn redirect(&mut self, slot: Slot) {
        // The `2` of `2>` names a stream.
        if self.word.len() == 1 && self.word.starts_with(|digit: char| digit.is_ascii_digit()) {
            self.word.clear();
        }
        self.end_word();
        self.slot = slot;
    }
}

/// In PowerShell a backslash parts folders, and a backtick escapes.
pub(super) fn split(command: &str, is_powershell: bool) -> Vec<Simple> {
    let escape = if is_powershell { '`' } else { '\\' };
    let mut splitter = Splitter::default();
    let mut letters = command.chars();
    while let Some(letter) = letters.next() {
        let mut skip =
            |prefix: &str| letters.as_str().strip_prefix(prefix).map(|rest| letters = rest.chars()).is_some();
        match letter {
            '>' if skip("&") => splitter.redirect(Slot::Ignored),
            '>' => {
                _ = skip("|");
                splitter.redirect(Slot::Output);
            }
            '<' if skip("<<") => splitter.redirect(Slot::Ignored),
            '<' if skip("<-") || skip("<") => splitter.redirect(Slot::HereDocument),
            '<' => splitter.redirect(Slot::Ignored),
            // Inside arithmetic and tests, `>` compares.
            '(' | '[' if skip(if letter == '(' { "(" } else { "[ " }) => {
                splitter.word.push('$');
                letters = letters
                    .as_str()
                    .split_once(if letter == '(' { "))" } else { "]]" })
                    .unwrap_or_default()
                    .1
                    .chars();
            }
            '&' if skip(">") => splitter.redirect(Slot::Output),
            '&' | '|' if skip(if letter == '&' { "&" } else { "|" }) => {
                splitter.end_command();
                splitter.current.is_conditional = true;
                splitter.current.is_alternative = letter == '|';
            }
            '&' => {
                splitter.end_command();
                splitter
                    .done
                    .last_mut()
                    .filter(|_| !is_powershell)
                    .into_iter()
                    .for_each(|last| last.is_background = true);
            }
            '(' | ')' => {
                splitter.end_command();
                splitter.depth =
                    if letter == '(' { splitter.depth + 1 } else { splitter.depth.saturating_sub(1) };
                splitter.current.shared_depth = splitter.current.shared_depth.min(splitter.depth);
            }
            '|' => {
                let Simple { is_conditional, is_alternative, .. } = splitter.current;
                splitter.end_command();
                (splitter.current.is_conditional, splitter.current.is_alternative) =
                    (is_conditional, is_alternative);
                _ = skip("&");
            }
            ';' => splitter.end_command(),
            ' ' | '\t' | '\r' => splitter.end_word(),
            _ if letter == escape => splitter.word.extend(letters.next().filter(|&next| next != '\n')),
            '\'' => splitter.word.extend(letters.by_ref().take_while(|&next| next != '\'')),
            '"' => {
                while let Some(next) = letters.next().filter(|&next| next != '"') {
                    splitter.word.push(next);
                    splitter.word.extend(if next == escape { letters.next() } else { None });
                }
            }
            '#' if splitter.word.is_empty() => {
                let rest = letters.as_str();
                letters = rest[rest.find('\n').unwrap_or(rest.len())..].chars();
            }
            '\n' => {
                splitter.end_command();
                for terminator in splitter.terminators.drain(..) {
                    letters = after_line(letters.as_str(), &terminator).chars();
                }
            }
            _ => splitter.word.push(letter),
        }
    }
    splitter.end_command();
    splitter.done
}

fn after_line<'t>(mut text: &'t str, wanted: &str) -> &'t str {
    while let Some((line, rest)) = text.split_once('\n') {
        if line.trim() == wanted {
            return rest;
        }
        text = rest;
    }
    ""
}
