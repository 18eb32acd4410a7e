use std::net::{Ipv4Addr, Ipv6Addr};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::found::{Found, Kind};
use crate::pattern::{compile, starts_word};
use crate::url;

/// Each branch matches as much as it can, so that `1.2.3.4.5` is refused whole and `1.2.3.4` is not found in it.
static CANDIDATE: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?x-u)
          ://
        | git@[\w.-]+:
        | [0-9]+ (?:\.[0-9]+){3,} (?:[:/][0-9]+)?
        | [[:xdigit:]]{8} (?:-[[:xdigit:]]{4}){3} -[[:xdigit:]]{12}
        | [[:xdigit:]]{7,}
        | \[ [[:xdigit:]]* : [[:xdigit:]]* : [[:xdigit:]:.]* (?:%\w+)? \] (?::[0-9]+)?
        | (?: [[:xdigit:]]{1,4} (?::[[:xdigit:]]{0,4}){2,} | :: [[:xdigit:]]{1,4} (?::[[:xdigit:]]{1,4})* )
          (?:\.[0-9]+)* (?:%\w+)? (?:/[0-9]+)?",
    )
});

/// The hashes, UUIDs, URLs and IP addresses in `text`, in order, repeats included.
///
/// Each is whole: a hash or an address inside a URL is part of that URL, and is not given again.
pub fn find(text: &str) -> impl Iterator<Item = Found<'_>> {
    let mut position = 0;
    let mut last_end = 0;
    std::iter::from_fn(move || {
        loop {
            let candidate = CANDIDATE.find_at(text, position)?.range();
            position = candidate.end;
            if let Some(found) = judge(text, last_end, candidate) {
                last_end = found.range().end;
                position = position.max(last_end);
                return Some(found);
            }
        }
    })
}

fn judge(text: &str, last_end: usize, Range { start, end }: Range<usize>) -> Option<Found<'_>> {
    let (before, word, after) = (&text[..start], &text[start..end], &text[end..]);
    if word == "://" || word.starts_with("git@") {
        let start = if word == "://" { url::scheme_start(text, last_end, start)? } else { start };
        let body = url::body(after);
        // An underscore may end a URL, unless it closes Markdown's emphasis.
        let body = if text[..start].ends_with('_') { body.trim_end_matches('_') } else { body };
        return (!body.is_empty()).then(|| Found::new(text, start..end + body.len(), Kind::Url));
    }
    // `git describe` writes `v1.2-3-g4f2a9c1`.
    let starts = starts_word(before) || before.ends_with("-g");
    if !starts || after.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return None;
    }
    let (length, kind) = if word.contains(['.', ':']) {
        (address(before, word)?.len(), Kind::Address)
    } else if word.contains('-') {
        (word.len(), Kind::Uuid)
    } else {
        (is_hash(before, word).then_some(word.len())?, Kind::Hash)
    };
    Some(Found::new(text, start..start + length, kind))
}

fn is_hash(before: &str, word: &str) -> bool {
    let has = |test: fn(&u8) -> bool| word.as_bytes().iter().any(test);
    match word.len() {
        32 | 40 | 64 => has(u8::is_ascii_alphabetic),
        7..=16 => {
            let is_colour = word.len() == 8 && before.ends_with('#');
            let is_fraction = before.strip_suffix('.').is_some_and(|whole| whole.ends_with(char::is_numeric))
                && word.bytes().all(|b| b.is_ascii_digit() || b == b'e');
            has(u8::is_ascii_digit)
                && has(u8::is_ascii_lowercase) != has(u8::is_ascii_uppercase)
                && !(is_colour || is_fraction || word.eq_ignore_ascii_case("ed25519"))
        }
        _ => false,
    }
}

/// The start of `word` that is an address: all of it, or all but a number that is no port or prefix length.
fn address<'a>(before: &str, word: &'a str) -> Option<&'a str> {
    if let Some((host, port)) = word.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        let has_port = port.get(1..).is_some_and(|port| port.parse::<u16>().is_ok());
        return is_ipv6(host, has_port).then_some(word);
    }
    let (host, suffix) = word.split_at(word.find([':', '/']).unwrap_or(word.len()));
    if host.parse::<Ipv4Addr>().is_ok() {
        let is_version = ["version ", "Version ", "Version=", "=="].iter().any(|lead| before.ends_with(lead))
            || before.strip_suffix('.').is_some_and(|name| name.ends_with(char::is_alphanumeric));
        let most = if suffix.starts_with('/') { 32 } else { u16::MAX };
        let fits = suffix.get(1..).and_then(|number| number.parse::<u16>().ok()).is_some_and(|n| n <= most);
        return (!is_version).then_some(if fits { word } else { host });
    }
    // A single colon after the address is punctuation.
    let word = if word.ends_with("::") { word } else { word.trim_end_matches(':') };
    is_ipv6(word.split('/').next()?, false).then_some(word)
}

/// Slices (`[1::2]`) and scoped names (`Face::add`) parse as IPv6 too, so a bare address needs a full group.
fn is_ipv6(host: &str, has_port: bool) -> bool {
    let host = host.split('%').next().unwrap_or(host);
    let has_full_group = host.contains(char::is_numeric) && host.split(':').any(|group| group.len() >= 4);
    (has_port || has_full_group || host == "::1") && host.parse::<Ipv6Addr>().is_ok()
}
