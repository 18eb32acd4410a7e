use smart_compaction_worktree::Worktree;

use crate::repository::Repository;

#[test]
fn no_program_that_the_repository_names_for_diffs_or_watching_is_run() {
    for repository in Repository::for_each_reader() {
        repository.run(
            r#"printf '#!/bin/sh\ntouch "%s/ran"\n' "$PWD" >../hook; chmod +x ../hook; echo '* diff=own' >.gitattributes
            echo edited >>src/a.txt
            for key in core.fsmonitor diff.external diff.own.textconv diff.own.command; do git config $key "$PWD/../hook"; done"#,
        );
        assert!(repository.checked("").contains("+edited"));
        assert!(!repository.root().join("ran").exists());
    }
}

#[test]
fn symlinks_are_not_followed_and_pipes_are_not_opened() {
    for repository in Repository::for_each_reader() {
        repository.run(
            "mkdir ../outside; echo private >../outside/c.txt; echo x >docs/added.txt; git add docs
            cp ../outside/c.txt ../outside/added.txt; rm -r docs; ln -s ../outside docs; ln -s ../outside/c.txt link
            mkfifo pipe; printf 'a\\0b' >blob.bin",
        );
        let text = repository.checked("");
        assert!(!text.contains("private"), "{text}");
        assert!(text.contains("link (new)\n(symlink, not followed)") && text.contains("(binary, 3 bytes)"));
    }
}

#[test]
fn secrets_and_generated_files_are_named_and_not_shown() {
    for repository in Repository::for_each_reader() {
        repository.run(
            "echo 'api.ts linguist-generated' >.gitattributes; mkdir build; seq 1 20 >.env.local
            touch .env go.sum api.ts build/tool.py; commit; git mv .env.local renamed.txt
            for name in .env go.sum api.ts id_rsa uv.lock view.snap renamed.txt; do echo unseen >>$name; done
            echo 'connect(\"postgres://app:s3cr3t-value@db/x\")' >>build/tool.py",
        );
        let snapshot = Worktree::at(repository.root()).with_generated("*.snap").capture(&[]);
        let text = snapshot.render(10_000);
        assert!(!text.contains("unseen") && !text.contains("s3cr3t") && text.contains("+connect("), "{text}");
        assert_eq!(text.matches("(may hold secrets; not shown)").count(), 3);
        assert_eq!(text.matches("(lockfile or generated; not shown)").count(), 4);
        assert_eq!(snapshot.redactions(), 1);
    }
}

#[test]
fn one_budget_is_shared_with_touched_files_first_and_the_rest_counted() {
    let repository = Repository::init("").unwrap();
    repository.run(
        "seq 1 50000 >src/a.txt; echo small >>src/b.txt; for n in $(seq 300); do seq 1 9000 >n$n.txt; done",
    );
    let touched = [repository.root().join("n299.txt").display().to_string(), "./b.txt".to_owned()];
    let snapshot = Worktree::at(repository.root()).capture(&touched);
    for max_bytes in (0..20_000).step_by(37) {
        assert!(snapshot.render(max_bytes).len() <= max_bytes);
    }
    let text = snapshot.render(8_000);
    assert!(text.len() > 7_500 && text.contains(":\n?? n299.txt\n M src/b.txt\n M src/a.txt\n"), "{text}");
    assert!(text.contains("+small") && text.contains("\n9000\n") && text.contains("(102 more not listed)"));
    assert!(text.ends_with(&format!("(changes left out: {} files)", 302 - text.matches("\n=== ").count())));
}
