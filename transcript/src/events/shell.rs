//! The files that a plain shell command reads and changes. What needs a real shell to know is left out.

use super::shell_syntax::split;
use super::{Call, Change, Command};

/// Longer folders are not followed, so that a chain of `cd` cannot make paths grow without bound.
const MAX_FOLDER_BYTES: usize = 1024;
const MAX_SUBSHELLS: usize = 16;
/// A tool's name does not tell which shell it runs.
const POWERSHELL_SIGNS: [&str; 6] =
    ["Get-Content ", "Set-Content ", "Get-ChildItem", "Out-File ", "Remove-Item ", "$env:"];

/// Fills in the call's command, and the files that it reads and changes if it succeeds.
pub(super) fn read(call: &mut Call<'_>, line: String, folder: Option<String>) {
    let is_powershell = call.name == "powershell" || POWERSHELL_SIGNS.iter().any(|sign| line.contains(sign));
    let mut command = Command { folder, only_looks: true, ..Command::default() };
    // The folder in each open subshell. `None` follows a `cd` that only a shell could follow.
    let mut folders = vec![Some(command.folder.clone().unwrap_or_default())];
    let mut branches = 0_usize;
    let simples = split(&line, is_powershell);
    // The exit code tells only of the programs from here on.
    let last_chain = simples.iter().rposition(|simple| !simple.is_conditional).unwrap_or(0);
    for (index, simple) in simples.iter().enumerate() {
        folders.truncate(simple.shared_depth + 1);
        let folder = folders.last().cloned().flatten();
        folders.resize(simple.depth.min(MAX_SUBSHELLS) + 1, folder.clone());
        branches = match simple.words.first().map(String::as_str) {
            Some("then" | "do" | "case") => branches + 1,
            Some("elif" | "fi" | "done" | "esac") => branches.saturating_sub(1),
            _ => branches,
        };
        let words: Vec<&str> =
            simple.words.iter().map(String::as_str).skip_while(|word| is_prefix(word)).collect();
        let (program, rest) = words.split_first().map_or(("", &[][..]), |(program, rest)| (*program, rest));
        let program = program.rsplit('/').next().unwrap_or(program);
        let (reads, mut changes) = files(program, rest);
        changes.extend(simple.outputs.iter().map(String::as_str));
        let is_patch = matches!(program, "apply_patch" | "applypatch");
        changes.extend(is_patch.then(|| patched_files(&line)).into_iter().flatten());
        changes.retain(is_file);
        command.only_looks &= changes.is_empty() && looks(program, rest);
        command.stays_running =
            !matches!(program, "wait" | "kill") && (command.stays_running || simple.is_background);
        if program == "kill" && !rest.contains(&"-0") {
            command.stops.extend(operands(rest, &["-s"]).into_iter().map(str::to_owned));
        }

        let locate = |path: &str| locate(folder.as_deref(), path);
        let next = simples.get(index + 1);
        let may_be_skipped = branches > 0
            || simple.is_alternative
            || simple.is_conditional && (index < last_chain || next.is_some_and(|next| next.is_alternative));
        let is_last = next.is_none() && simple.outputs.is_empty();
        call.reads.extend(reads.into_iter().filter(is_file).filter_map(locate));
        let deletes =
            (program == "rm" || program == "git" && rest.first() == Some(&"rm")) && simple.outputs.is_empty();
        let change =
            |path| Change { path, deletes, is_confirmed: !may_be_skipped, by_command: true, is_last };
        call.changes.extend(changes.into_iter().filter_map(locate).map(change));
        if is_patch {
            break;
        }
        if let ("cd" | "pushd" | "popd" | "Set-Location", Some(current)) = (program, folders.last_mut()) {
            *current =
                rest.first().and_then(|path| locate(path)).filter(|path| path.len() <= MAX_FOLDER_BYTES);
        }
    }
    command.stays_running |=
        ["background", "run_in_background", "is_background"].iter().any(|key| call.arguments.is_true(key));
    call.command = Some(Command { line, ends_in: folders.swap_remove(0), ..command });
}

pub(super) fn patched_files(patch: &str) -> impl Iterator<Item = &str> {
    patch.lines().filter_map(|line| {
        let (verb, path) = line.strip_prefix("*** ")?.split_once(": ")?;
        matches!(verb, "Add File" | "Update File" | "Delete File" | "Move to").then(|| path.trim())
    })
}

fn is_prefix(word: &str) -> bool {
    matches!(
        word,
        "sudo" | "nohup" | "if" | "!" | "time" | "env" | "do" | "then" | "else" | "{" | "}" | "done" | "fi"
    ) || word.contains('=')
}

/// The path as seen from the agent's own folder, unless only a shell could expand it.
fn locate(folder: Option<&str>, path: &str) -> Option<String> {
    if path.is_empty() || path.starts_with('-') || path.contains(['$', '*', '?', '`', '{', '\n']) {
        return None;
    }
    let is_absolute = path.starts_with(['/', '~', '\\']) || path.get(1..2) == Some(":");
    if is_absolute || folder?.is_empty() {
        return Some(path.to_owned());
    }
    Some(format!(
        "{}/{path}",
        folder.filter(|folder| folder.len() <= MAX_FOLDER_BYTES)?.trim_end_matches('/')
    ))
}

/// The operands that a program reads, and those that it changes.
fn files<'w>(program: &str, words: &[&'w str]) -> (Vec<&'w str>, Vec<&'w str>) {
    let has_flag = |letters: &[char]| {
        words.iter().any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letters))
    };
    match program {
        "cat" | "nl" | "bat" | "less" | "more" | "head" | "tail" => {
            let mut reads = operands(words, &[]);
            reads.retain(|word| word.parse::<i64>().is_err());
            (reads, vec![])
        }
        "Get-Content" | "Set-Content" | "Add-Content" | "Out-File" | "Remove-Item"
            if !words.contains(&"-Recurse") =>
        {
            let named =
                words.iter().skip_while(|word| !word.ends_with("Path") || !word.starts_with('-')).nth(1);
            let path = Vec::from_iter(named.or(words.iter().find(|word| **word != "-Raw")).copied());
            if program == "Get-Content" { (path, vec![]) } else { (vec![], path) }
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

#[cfg(test)]
mod tests {
    use super::*;

    struct Read {
        reads: Vec<String>,
        changes: Vec<String>,
        sure: usize,
        only_looks: bool,
        stays_running: bool,
    }

    fn run_in(line: &str, folder: Option<&str>) -> Read {
        let mut call = Call::new("bash", line);
        read(&mut call, line.to_owned(), folder.map(str::to_owned));
        let Command { only_looks, stays_running, .. } = call.command.unwrap();
        let sure = call.changes.iter().filter(|change| change.is_confirmed).count();
        let changes = call.changes.into_iter().map(|change| change.path).collect();
        Read { reads: call.reads, changes, sure, only_looks, stays_running }
    }

    fn run(line: &str) -> Read {
        run_in(line, None)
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
        let action = run_in("head -n 5 a.rs && cd sub && tail -3 'b c.rs' /etc/d", Some("/app/"));
        assert_eq!(action.reads, ["/app/a.rs", "/app/sub/b c.rs", "/etc/d"]);
        assert!(action.only_looks);
    }

    #[test]
    fn lists_only_what_is_sure() {
        for (command, changes) in [
            ("(cd web && npm test); echo x > a", &["a"][..]),
            ("(cd web); (echo x > a); cd b && (touch c)", &["a", "b/c"]),
            ("if (( n > 5 )) && [[ a > b ]]; then echo $((1 > 0)); fi", &[]),
            ("cd $(mktemp -d) && touch a /b", &["/b"]),
            ("make &> a", &["a"]),
            (r"Set-Content -Value hi -Path src\a.txt; gen > out\b", &[r"src\a.txt", r"out\b"]),
        ] {
            assert_eq!(run(command).changes, changes, "{command}");
        }
    }

    #[test]
    fn knows_which_writes_may_be_skipped_and_what_stays_running() {
        for (command, sure) in [
            ("touch a && make && touch b", 2),
            ("make || touch a", 0),
            ("make && touch a; echo done", 0),
            ("make && touch a || true", 0),
            ("if [ -e x ]; then rm a; else rm b; fi; touch c", 1),
            ("for n in $list; do touch a; done", 0),
        ] {
            assert_eq!(run(command).sure, sure, "{command}");
        }
        assert!(run("npm run dev > log 2>&1 &").stays_running && !run("a & b & wait").stays_running);
    }

    #[test]
    fn quoted_operators_are_text() {
        let action = run(r#"python -c "print(1 > 0, \"x > y\")" && grep '>' a.rs 2>/dev/null"#);
        assert_eq!((action.reads, action.changes, action.only_looks), (vec![], vec![], false));
    }
}
