//! The files that a plain shell command reads and changes. What needs a real shell to know is left out.

use std::mem;

use super::{Action, patched_files};

/// Longer folders are not followed, so that a chain of `cd` cannot make paths grow without bound.
const MAX_FOLDER_BYTES: usize = 1024;

pub(super) fn action(command: String, mut folder: Option<String>) -> Action {
    if command.trim().is_empty() {
        return Action::default();
    }
    let mut action = Action { only_looks: true, ..Action::default() };
    for simple in split(&command) {
        let words: Vec<&str> =
            simple.words.iter().map(String::as_str).skip_while(|word| is_prefix(word)).collect();
        let (program, rest) = words.split_first().map_or(("", &[][..]), |(program, rest)| (*program, rest));
        let program = program.rsplit('/').next().unwrap_or(program);
        let (reads, mut changes) = files(program, rest);
        changes.extend(simple.outputs.iter().map(String::as_str));
        changes.retain(is_file);
        action.only_looks &= changes.is_empty() && looks(program, rest);

        let locate = |path: &str| locate(folder.as_deref(), path);
        action.reads.extend(reads.into_iter().filter(is_file).filter_map(locate));
        action.changes.extend(changes.into_iter().filter_map(locate));
        if matches!(program, "apply_patch" | "applypatch") {
            action.changes.extend(patched_files(&command).filter_map(|path| locate(&path)));
            break;
        }
        if program == "cd" {
            folder = rest.first().and_then(|path| locate(path));
        }
    }
    Action { command: Some(command), ..action }
}

fn is_prefix(word: &str) -> bool {
    matches!(word, "sudo" | "time" | "env" | "do" | "then" | "else" | "{" | "}" | "done" | "fi")
        || word.contains('=')
}

/// The path as seen from the agent's own folder, unless only a shell could expand it.
fn locate(folder: Option<&str>, path: &str) -> Option<String> {
    if path.is_empty() || path.starts_with('-') || path.contains(['$', '*', '?', '`', '{', '\n']) {
        return None;
    }
    let is_absolute = path.starts_with(['/', '~']) || path.get(1..2) == Some(":");
    Some(
        match folder.filter(|folder| !is_absolute && !folder.is_empty() && folder.len() <= MAX_FOLDER_BYTES) {
            Some(folder) => format!("{}/{path}", folder.trim_end_matches('/')),
            None => path.to_owned(),
        },
    )
}

/// The operands that a program reads, and those that it changes.
fn files<'w>(program: &str, words: &[&'w str]) -> (Vec<&'w str>, Vec<&'w str>) {
    let has_flag = |letters: &[char]| {
        words.iter().any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letters))
    };
    match program {
        "cat" | "nl" | "bat" | "less" | "more" | "head" | "tail" | "Get-Content" => {
            let mut reads = operands(words, &[]);
            reads.retain(|word| word.parse::<i64>().is_err());
            (reads, vec![])
        }
        "sed" | "perl" => {
            let script_flags = ["-e", "-f", "-pe", "--expression"];
            let has_script_flag = words.iter().any(|word| script_flags.contains(word));
            let paths =
                operands(words, &script_flags).into_iter().skip(usize::from(!has_script_flag)).collect();
            let in_place = words.iter().any(|word| {
                ["-i", "-pi", "-0pi", "-Ei", "--in-place"].iter().any(|flag| word.starts_with(flag))
            });
            match (in_place, program) {
                (true, _) => (vec![], paths),
                (false, "sed") => (paths, vec![]),
                _ => (vec![], vec![]),
            }
        }
        "rm" | "cp" if has_flag(&['r', 'R', 'a']) => (vec![], vec![]),
        "tee" | "touch" | "rm" | "mv" => (vec![], operands(words, &[])),
        "cp" => (vec![], operands(words, &[]).pop().into_iter().collect()),
        "git" => match words {
            [program @ ("mv" | "rm"), rest @ ..] => files(program, rest),
            _ => (vec![], vec![]),
        },
        _ => (vec![], vec![]),
    }
}

fn operands<'w>(words: &[&'w str], flags_with_value: &[&str]) -> Vec<&'w str> {
    let before = std::iter::once(&"").chain(words);
    let values = words.iter().zip(before).filter(|(_, before)| !flags_with_value.contains(before));
    values.map(|(word, _)| *word).filter(|word| !word.starts_with('-')).collect()
}

fn is_file(operand: &&str) -> bool {
    !operand.ends_with(['/', '.']) && !operand.starts_with("/dev/")
}

fn looks(program: &str, words: &[&str]) -> bool {
    match program {
        "git" => matches!(
            words.iter().find(|word| !word.starts_with('-')),
            Some(
                &("status"
                    | "diff"
                    | "log"
                    | "show"
                    | "grep"
                    | "blame"
                    | "ls-files"
                    | "ls-tree"
                    | "rev-parse")
            )
        ),
        "find" => !words.contains(&"-delete"),
        "" | "cd" | "pwd" | "ls" | "tree" | "cat" | "nl" | "bat" | "head" | "tail" | "sed" | "awk"
        | "grep" | "rg" | "fd" | "wc" | "sort" | "uniq" | "cut" | "tr" | "jq" | "echo" | "printf"
        | "which" | "file" | "stat" | "true" | "sleep" | "Get-Content" => true,
        _ => false,
    }
}

/// One program with its words, and the files that its output is sent to.
#[derive(Default)]
struct Simple {
    words: Vec<String>,
    outputs: Vec<String>,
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
            self.done.push(mem::take(&mut self.current));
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

fn split(command: &str) -> Vec<Simple> {
    let mut splitter = Splitter::default();
    let mut letters = command.chars();
    while let Some(letter) = letters.next() {
        let mut skip =
            |prefix: &str| letters.as_str().strip_prefix(prefix).map(|rest| letters = rest.chars()).is_some();
        match letter {
            '>' if skip("&") => splitter.redirect(Slot::Ignored),
            '>' => splitter.redirect(Slot::Output),
            '<' if skip("<<") => splitter.redirect(Slot::Ignored),
            '<' if skip("<-") || skip("<") => splitter.redirect(Slot::HereDocument),
            '<' => splitter.redirect(Slot::Ignored),
            ';' | '|' | '&' | '(' | ')' => splitter.end_command(),
            ' ' | '\t' | '\r' => splitter.end_word(),
            '\\' => splitter.word.extend(letters.next().filter(|&next| next != '\n')),
            '\'' => splitter.word.extend(letters.by_ref().take_while(|&next| next != '\'')),
            '"' => {
                while let Some(next) = letters.next().filter(|&next| next != '"') {
                    splitter.word.push(next);
                    splitter.word.extend(if next == '\\' { letters.next() } else { None });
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

#[cfg(test)]
mod tests {
    use super::*;

    fn run(command: &str) -> Action {
        action(command.to_owned(), None)
    }

    #[test]
    fn finds_plain_writes() {
        for command in [
            "echo hi >> a.txt 2>&1",
            "cat > a.txt <<'END'\nrm b.txt\nx > y\nEND\nls",
            "cat <<-END | tee -a a.txt >/dev/null\n\tx > y\n\tEND",
            "sed -i 's/a > b/c/' a.txt",
            "sed -i '' -e 's/a/b/' -e 's/c/d/' a.txt",
            "LC_ALL=C perl -0pi -e 's/a/b/' \"a.txt\"",
            "cp b.txt a.txt # then > c.txt",
            "git rm a.txt; rm -rf build; touch $OUT *.o",
            "apply_patch <<'P'\n*** Begin Patch\n*** Update File: a.txt\nP",
        ] {
            let action = run(command);
            assert_eq!(action.changes, ["a.txt"], "{command}");
            assert!(!action.only_looks);
        }
    }

    #[test]
    fn follows_the_folder() {
        let action = action(
            "head -n 5 a.rs && cd sub && tail -3 'b c.rs' /etc/d".to_owned(),
            Some("/app/".to_owned()),
        );
        assert_eq!(action.reads, ["/app/a.rs", "/app/sub/b c.rs", "/etc/d"]);
        assert!(action.only_looks);
    }

    #[test]
    fn quoted_operators_are_text() {
        let action = run(r#"python -c "print(1 > 0, \"x > y\")" && grep '>' a.rs 2>/dev/null"#);
        assert_eq!((action.reads, action.changes, action.only_looks), (vec![], vec![], false));
    }
}
