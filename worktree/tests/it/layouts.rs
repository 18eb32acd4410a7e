use std::time::Duration;

use smart_compaction_worktree::{Error, Worktree};

use crate::repository::Repository;

const DIRTY: &str = "echo edited >>src/a.txt; git mv src/b.txt src/moved.txt; echo fresh >src/new.txt";
const DIVERGED: &str =
    "git checkout -qb side; echo side >src/a.txt; echo side >both.txt; git rm -q src/b.txt; commit
    git checkout -q main; echo main >src/a.txt; echo main >both.txt; echo main >>src/b.txt; commit";

fn assert_dirty(text: &str) {
    for part in [" M src/a.txt", "R  src/b.txt -> src/moved.txt", "+edited", "=== src/new.txt (new)\nfresh"] {
        assert!(text.contains(part), "{part} is not in:\n{text}");
    }
    assert!(!text.contains("\n115") && !text.contains("+115"), "a rename reads as a new file:\n{text}");
}

#[test]
fn every_storage_format_gives_the_same_state() {
    let layouts = [
        ("", "true"),
        ("--ref-format=reftable", "true"),
        ("--object-format=sha256", "true"),
        ("", "git update-index --index-version 4"),
        ("", "git config core.splitIndex true; git update-index --split-index"),
        ("", "git sparse-checkout set --cone --no-sparse-index src"),
        ("", "git sparse-checkout set --cone --sparse-index src"),
    ];
    for (options, script) in layouts {
        let Some(repository) = Repository::init(options) else { continue };
        repository.run(script);
        assert!(repository.checked("").ends_with("Nothing is uncommitted."), "{options} {script}");
        repository.run(DIRTY);
        let text = repository.checked("src");
        assert!(text.starts_with("Branch main at "));
        assert_dirty(&text);
    }
}

#[test]
fn a_file_behind_a_clean_filter_is_dirty_only_when_it_changed() {
    let repository = Repository::init("").unwrap();
    repository.run("git config filter.up.clean 'tr a-z A-Z'; echo '*.dat filter=up' >.gitattributes");
    repository
        .run("echo lower >x.dat; echo lower >y.dat; commit; touch -t 203001010000 x.dat; echo other >y.dat");
    let text = repository.checked("");
    assert!(!text.contains("x.dat") && text.contains(" M y.dat"));
}

#[test]
fn operations_in_progress_and_their_conflicts_are_named() {
    for operation in ["merge", "rebase", "cherry-pick"] {
        for repository in
            Repository::for_each_reader().into_iter().chain(Repository::init("--ref-format=reftable"))
        {
            repository.run(&format!("{DIVERGED}; git {operation} side || true"));
            let text = repository.checked("");
            assert!(text.contains(&format!(", {operation} in progress.")), "{text}");
            assert!(text.contains("UU src/a.txt (conflict)") && text.contains("+<<<<<<<"), "{text}");
            assert_eq!(text.starts_with("Detached HEAD at "), operation == "rebase");
        }
    }
}

#[test]
fn before_the_first_commit_files_are_previewed() {
    for repository in Repository::for_each_reader() {
        repository.run("git checkout -q --orphan fresh");
        let text = repository.checked("");
        assert!(
            text.starts_with("Branch fresh, no commit yet.") && text.contains("=== src/a.txt (new)\n1\n2\n")
        );
    }
}

#[test]
fn linked_worktrees_and_submodules_work() {
    for repository in Repository::for_each_reader() {
        repository.run(&format!("git worktree add -q -b linked ../linked; cd ../linked; {DIRTY}"));
        let text = repository.checked("../linked");
        assert!(text.starts_with("Branch linked at "));
        assert_dirty(&text);

        repository.run(
            "git clone -q . ../upstream; git -c protocol.file.allow=always submodule add -q ../upstream sub",
        );
        repository.run("commit; echo more >>sub/src/a.txt; git clone -q ../upstream nested");
        let text = repository.checked("");
        assert!(text.contains(" M sub\n") && text.contains("?? nested/"), "{text}");
        assert!(repository.checked("sub").contains("+more"));
    }
}

#[test]
fn unusual_changes_agree_with_git() {
    let scripts = [
        "git rm -q --cached src/a.txt; rm src/b.txt; chmod +x docs/c.txt",
        "echo one >>src/a.txt; git add src; echo two >>src/a.txt; echo x >n.txt; git add -N n.txt",
        "git mv src/a.txt z.txt; echo two >>z.txt; git mv src/b.txt a.txt; echo again >src/b.txt",
        "rm src/a.txt; ln -s b.txt src/a.txt; rm src/b.txt; mkdir src/b.txt; echo x >src/b.txt/inner",
        "echo '*.log' >.gitignore; echo x >a.log; mkdir empty; git update-index --assume-unchanged src/a.txt; echo x >src/a.txt",
        "git update-index --skip-worktree src/a.txt; echo x >src/a.txt; echo y >src/b.txt",
        "git init -q inner; echo x >inner/file; echo x >added.txt; git add added.txt; rm added.txt",
    ];
    for script in scripts {
        for repository in Repository::for_each_reader() {
            repository.run(script);
            assert!(repository.checked("").contains("Uncommitted ("), "{script}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn odd_names_are_paths_and_never_patterns_or_lines() {
    for repository in Repository::for_each_reader() {
        let each =
            r#"for name in 'a b' ':odd' '*' -x é "$(printf 'line\n M forged')" "$(printf 'caf\351')"; do"#;
        repository
            .run(&format!(r#"{each} echo old >"./$name"; done; commit; {each} echo new >>"./$name"; done"#));
        let text = repository.checked("");
        assert_eq!(text.matches("+new").count(), 7, "{text}");
        assert!(text.contains(" M é\n") && text.contains(r#""caf\xE9""#) && !text.contains("\n M forged"));
    }
}

#[test]
fn an_unavailable_state_says_why() {
    let [plain, split] = Repository::for_each_reader();
    let capture = |worktree: Worktree| worktree.capture(&[]);
    assert!(matches!(
        capture(Worktree::at(plain.root().join("gone"))).unavailable(),
        Some(Error::NoFolder(_))
    ));
    assert!(matches!(
        capture(Worktree::at(plain.root().join(".."))).unavailable(),
        Some(Error::NoRepository(_))
    ));

    split.run("echo '*.txt filter=slow' >.gitattributes; git config filter.slow.clean 'sleep 5; cat'; touch -t 203001010000 src/*");
    let text = capture(Worktree::at(split.root()).with_deadline(Duration::from_millis(300))).render(1_000);
    assert!(
        text.starts_with("The git state is unavailable: ") && text.contains("no answer within 300ms"),
        "{text}"
    );
}
