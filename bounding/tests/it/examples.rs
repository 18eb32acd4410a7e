use std::borrow::Cow;

use smart_compaction_bounding::{Claim, clean, cut, excerpt, share};

fn numbered(label: &str, lines: usize) -> String {
    (0..lines).map(|n| format!("{label} {n}\n")).collect()
}

#[test]
fn clean_removes_what_a_terminal_would_not_show() {
    for (output, shown) in [
        ("\x1b[1;31mred\x1b[0m\tplain", "red\tplain"),
        ("\x1b]0;title\x07text", "text"),
        ("\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("\x1b(B\x1b7saved\x1b8", "saved"),
        ("10%\r50%\r100%\ndone", "100%\ndone"),
        ("50%\r100%\r\x1b[K\r   \r\n", "100%\n"),
        ("one\r\ntwo\r\n", "one\ntwo\n"),
        ("\x1b]0;never closed\nnext", "0;never closed\nnext"),
        ("\x1b[31\n日本\x1b[語\x1b", "\n日本語"),
    ] {
        assert_eq!(clean(output), shown, "{output:?}");
    }
}

#[test]
fn clean_folds_a_run_only_where_that_is_shorter() {
    assert_eq!(clean(&format!("{}end", "retrying\n".repeat(40))), "retrying\n[same line 40 times]\nend");
    assert!(matches!(clean("a\na\n"), Cow::Borrowed(_)));
    assert!(matches!(clean(&"\n".repeat(100)), Cow::Borrowed(_)));
}

#[test]
fn cut_stops_at_lines_and_counts_the_rest() {
    assert_eq!(cut(&numbered("line", 100), 54), "line 0\nline 1\n[760 bytes omitted]\nline 98\nline 99\n");
}

#[test]
fn cut_spends_its_budget_on_one_long_line_between_short_ones() {
    assert!(cut(&format!("a\n{}\nb", "x".repeat(5000)), 1000).len() > 990);
}

#[test]
fn a_budget_too_small_for_the_marker_still_shows_the_cut() {
    assert_eq!(cut("日本語のテキストです", 10), "日本...");
}

#[test]
fn an_error_in_the_middle_survives_among_look_alikes() {
    let noise = numbered("copying error_page", 300)
        + &numbered("checked, 0 errors in part", 300)
        + &numbered("will retry if it fails, job", 300);
    for error in [
        "error[E0308]: mismatched types\n --> src/lib.rs:4:5",
        "src/app.ts(3,1): error TS2304: Cannot find name 'x'.",
        "ValueError: invalid literal",
        "--- FAIL: TestParse (0.00s)",
        "thread 'main' panicked at src/main.rs:2:5:\nindex out of bounds",
        "npm ERR! code ERESOLVE",
        "cp: /etc/app: Permission denied",
        "java.lang.NullPointerException: name",
        "  ✗ adds two numbers",
        "错误：找不到文件",
    ] {
        let log = format!("{noise}{error}\n{}", numbered("cleaning", 500));
        let short = excerpt(&log, 600);
        assert!(error.lines().take(1).all(|line| short.contains(line)), "{short}");
        let log = format!("{}{error}\n{}", numbered("building", 500), numbered("cleaning", 500));
        assert!(excerpt(&log, 600).contains(error), "{error}");
    }
}

#[test]
fn the_first_and_the_last_of_many_errors_survive() {
    let log = numbered("building", 200) + &numbered("error: case", 5000) + &numbered("cleaning", 200);
    let short = excerpt(&log, 400);
    assert!(short.contains("error: case 0\n") && short.contains("error: case 4999\n"), "{short}");
}

#[test]
fn one_different_error_survives_among_many_alike() {
    let alike = numbered("error: unused import on line", 2000);
    assert!(
        excerpt(&format!("{alike}error: linking failed\n{alike}"), 400).contains("error: linking failed")
    );
}

#[test]
fn an_error_inside_one_huge_line_survives() {
    let line = format!("{0} fatal: disk full {0}", "x".repeat(100_000));
    assert!(excerpt(&line, 1000).contains("fatal: disk full"));
}

#[test]
fn what_a_small_claim_leaves_goes_to_the_others_by_weight() {
    assert_eq!(share(100, &[Claim::new(500, 1), Claim::new(10, 1), Claim::new(500, 2)]), [30, 10, 60]);
}
