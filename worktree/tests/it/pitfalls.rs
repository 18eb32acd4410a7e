//! Places where libgit2 and git part ways, and where a secret is not known by its file's name.

use crate::repository::Repository;

#[track_caller]
fn assert_agrees(script: &str) {
    let repository = Repository::init("").unwrap();
    repository.run(script);
    repository.checked("");
}

#[test]
fn a_nested_ignore_file_undoes_a_rule_from_above() {
    let rules = "echo '*.log' >.gitignore; echo '!keep.log' >src/.gitignore";
    let files = "mkdir src/deep; touch src/keep.log src/deep/keep.log src/other.log";
    assert_agrees(&format!("{rules}; {files}"));
    assert_agrees(&format!("{rules}; commit; {files}"));
}

#[test]
fn the_top_ignore_file_undoes_an_excluded_name() {
    assert_agrees(
        "mkdir -p .git/info; echo '*.log' >.git/info/exclude; echo '!keep.log' >.gitignore; touch keep.log",
    );
}

#[test]
fn a_nested_repository_without_files_is_listed() {
    assert_agrees("git init -q inner");
}

#[test]
fn a_file_in_another_encoding_is_not_dirty_for_being_touched() {
    assert_agrees(
        r"echo '*.ps1 working-tree-encoding=UTF-16LE' >.gitattributes; printf 'a\0\n\0' >x.ps1; commit
        touch -t 203001010000 x.ps1",
    );
}

#[test]
fn a_sparse_submodule_is_clean() {
    assert_agrees(
        "git clone -q . ../upstream; git -c protocol.file.allow=always submodule add -q ../upstream sub; commit
        git -C sub sparse-checkout set --cone --no-sparse-index src",
    );
}

#[test]
fn a_move_added_with_intent_is_a_rename() {
    assert_agrees("mv src/a.txt src/z.txt; git add -N src/z.txt");
}

#[test]
fn converted_line_ends_are_no_change() {
    for repository in Repository::for_each_reader() {
        repository.run(
            r"echo '*.txt text eol=crlf' >.gitattributes; commit; rm src/*; git checkout -q src
            printf 'edited\r\n' >>src/a.txt; touch -t 203001010000 src/b.txt",
        );
        let text = repository.checked("");
        assert!(text.contains("+edited") && !text.contains("\n-1"), "{text}");
    }
}

#[test]
fn a_private_key_is_not_shown_under_any_name() {
    let begin = ["-----BEGIN OPENSSH PRIVATE", "KEY-----"].join(" ");
    for repository in Repository::for_each_reader() {
        repository.run(&format!(
            "key() {{ echo '{begin}'; seq -f 'q7Zp2Lm9Xc4Vb8Nw1Rt6Yk3Hd5Gf%g' 100 $1; }}
            key 130 >deploy; commit; key 131 >deploy; key 3000 >long"
        ));
        let text = repository.checked("");
        assert!(text.contains(" M deploy") && text.contains("?? long") && !text.contains("q7Zp"), "{text}");
    }
}
