use crate::{Kind, dropped, find, names};

const SHA: &str = "9fceb02d0ae598e95dc970b74767f19372d61af8";
const UUID: &str = "123e4567-e89b-12d3-a456-426614174000";

fn found(text: &str) -> Vec<&str> {
    find(text).map(|found| found.text()).collect()
}

fn named(text: &str, kind: Kind) -> Vec<&str> {
    names(text).filter(|found| found.kind() == kind).map(|found| found.text()).collect()
}

#[test]
fn hashes_of_every_length_are_found() {
    let digest = "ab12".repeat(16);
    let upper = SHA.to_uppercase();
    let text = format!(
        "{SHA}, build_{SHA}, {upper} sha256:{digest} 4f2a9c1..0b1c2d3e v1.2-3-g77aa001 提交1a2b3c4です\\nabc1234"
    );
    assert_eq!(
        found(&text),
        [SHA, SHA, &upper, &digest, "4f2a9c1", "0b1c2d3e", "77aa001", "1a2b3c4", "abc1234"]
    );
    assert!(find(&text).all(|found| found.kind() == Kind::Hash));
}

#[test]
fn words_numbers_and_parts_of_longer_runs_are_not_hashes() {
    let text = format!(
        "defaced 20240131 ed25519 #11aa22ff 1.2345678e10 0xdeadbeef12 4f2a9c1z {SHA}0 {}",
        "1".repeat(40)
    );
    assert_eq!(found(&text), [""; 0]);
}

#[test]
fn a_uuid_is_one_identifier() {
    let text = format!("job-{UUID}.");
    assert_eq!(
        names(&text).map(|found| (found.text(), found.kind())).collect::<Vec<_>>(),
        [(UUID, Kind::Uuid)]
    );
}

#[test]
fn a_stack_frame_names_its_file() {
    let trace = "at run (http://localhost:3000/app.js:120:7)\nat file:///srv/main.mjs:3:15";
    assert_eq!(found(trace), ["http://localhost:3000/app.js", "file:///srv/main.mjs"]);
    for url in
        ["https://example.com/a.php?at=10:20:30", "https://example.com/John:3:16", "tcp://a.example:80:81"]
    {
        assert_eq!(found(url), [url]);
    }
}

#[test]
fn urls_end_where_a_reader_ends_them() {
    for url in [
        "https://example.com/a",
        "HTTPS://EXAMPLE.COM/A",
        "https://en.wikipedia.org/wiki/Rust_(language)",
        "https://en.wikipedia.org/wiki/Moore's_law",
        "https://ja.wikipedia.org/wiki/東京/a",
        "https://example.com/café",
        "http://[::1]:80",
        "https://example.com/?a[0]=1&b=2,3#top",
        "postgresql+psycopg://app@db:5432/main",
        "chrome-extension://abc/page.html",
        "file:///tmp/a.txt",
        "git@example.com:team/repo.git",
    ] {
        for frame in [
            "@",
            "See @.",
            "(@)",
            "(see @).",
            "[text](@)",
            "[@]",
            "<@>",
            "**@**",
            "`@`x",
            "'@'",
            "@, and",
            "见@。然后",
            "これは@です",
            "（@）",
            "「@」",
            r#"{"a":"x\n@\nnext"}"#,
            r#"{"a":"\"@\""}"#,
            "|@|",
            "_@_",
        ] {
            assert_eq!(found(&frame.replace('@', url)), [url], "{frame}");
        }
    }
    assert_eq!(found("请看https://example.com/a然后"), ["https://example.com/a"]);
    assert_eq!(
        found("[http://a.io](http://b.io),http://c.io,http://d.io"),
        ["http://a.io", "http://b.io", "http://c.io", "http://d.io"]
    );
    assert_eq!(found("http:// and ://x and https://..."), [""; 0]);
}

#[test]
fn addresses_keep_their_ports() {
    for address in [
        "10.0.0.1",
        "10.0.0.1:8080",
        "10.0.0.0/8",
        "::1",
        "[::1]:80",
        "[::]:443",
        "2001:db8::1",
        "fe80::1%eth0",
        "::ffff:10.0.0.1",
        "2001:db8::/32",
    ] {
        for frame in ["@", "at @.", "(@)", "host=@,", "主机@上", "@: refused"] {
            assert_eq!(named(&frame.replace('@', address), Kind::Address), [address], "{frame}");
        }
    }
}

#[test]
fn versions_times_and_code_are_not_addresses() {
    let text = "999.1.1.1 1.2.3.4.5 v1.2.3.4 version 1.2.3.4 12:30:45 std::fmt Face::add a[1::2] b[::2] aa:bb:cc:11:22:33";
    assert_eq!(found(text), [""; 0]);
}

#[test]
fn dropped_compares_whole_identifiers() {
    let summary = format!("10.0.0.12 https://a.io/x/y https://a.io/commit/{SHA} src/main.rs");
    let wanted = ["10.0.0.1", "https://a.io/x", "10.0.0.12", SHA, "9fceb02", "src/main.rs", "10.0.0.1"];
    assert_eq!(dropped(wanted, &summary), ["10.0.0.1", "https://a.io/x", "9fceb02"]);
}

#[test]
fn paths_are_whole() {
    for path in [
        "src/my_mod/main.rs",
        "./a",
        "../up/b.txt",
        "~/.config/x",
        "/etc/hosts",
        "Cargo.toml",
        "@scope/pkg",
        "docs/设计.md",
        "docs/文档/设计/概要.md",
        "app/[id]/(shop)/page.tsx",
        r"C:\Users\me\a.txt",
        "src/render",
        "target/",
    ] {
        for frame in ["@", "see @.", "(@:12:3)", "请看@文件", r#""x\n@\n""#] {
            let text = frame.replace('@', path);
            if !(path.starts_with("C:") && frame.contains('\\')) {
                assert_eq!(
                    names(&text).map(|found| (found.text(), found.kind())).collect::<Vec<_>>(),
                    [(path, Kind::Path)],
                    "{frame}"
                );
            }
        }
    }
    assert_eq!(named("and/or </div> 1/2 e.g. response.json() https://a.io/b/c.rs", Kind::Path), [""; 0]);
}

#[test]
fn code_names_have_two_words_or_more() {
    let text = r"self.max_bytes parseLine(HttpClient, HTTPServer) MAX_SIZE --dry-run a::to_vec\nnext_line Plain URLs HTTP 2024-01-31 toolu_01A9xK3bQ7mZ2pL8vN4cR6tY";
    assert_eq!(
        named(text, Kind::Code),
        ["max_bytes", "parseLine", "HttpClient", "HTTPServer", "MAX_SIZE", "dry-run", "to_vec", "next_line"]
    );
}

/// Quadratic work on any of these would not end.
#[test]
fn megabytes_of_near_misses_are_searched() {
    assert_eq!(names(&"http://".repeat(150_000)).count(), 1);
    for unit in ["://", "http://) ", "1.", "a:", "git@", "[::", "/é", "x://."] {
        assert!(names(&unit.repeat(300_000 / unit.len())).count() <= 1, "{unit}");
    }
}
