//! Passwords that a program takes after a short flag, which means something else to other programs.

use std::ops::Range;

use super::assignment::{bare, quoted};
use super::value::is_placeholder;
use crate::pattern::trailing;

pub(super) const CLUES: [&str; 4] = [" -p", " -P", " -a ", " -w "];

/// A flag, and the starts of the words that give it that meaning.
const TAKERS: [(&str, &[&str]); 4] = [
    (
        " -p",
        &["mysql", "mariadb", "sshpass", "login", "mongo", "7z", "rabbitmqadmin", "cypher-shell", "cqlsh"],
    ),
    (" -P", &["sqlcmd", "bcp", "mosquitto_", "zip", "unzip", "ipmitool"]),
    (" -a ", &["redis-cli", "valkey-cli"]),
    (" -w ", &["ldap"]),
];
/// After one of these, the flag is theirs.
const OTHERS: [&str; 7] = ["ssh", "scp", "sftp", "rsync", "mkdir", "cp", "psql"];
const JUDGED_BYTES: usize = 256;

pub(super) fn password(text: &str, flag: Range<usize>) -> Option<Range<usize>> {
    let (_, takers) = TAKERS.iter().find(|(known, _)| *known == &text[flag.clone()])?;
    let command = trailing(&text[..flag.start], JUDGED_BYTES, |b| !b"\n|;&".contains(&b));
    let words =
        command.split([' ', '"', '\'', '`', '(']).rev().map(|word| word.rsplit('/').next().unwrap_or(word));
    let program = words
        .take_while(|word| !OTHERS.contains(word))
        .find_map(|word| takers.iter().find(|taker| word.starts_with(**taker)))?;
    let rest = &text[flag.end..text.floor_char_boundary(flag.end + JUDGED_BYTES)];
    let is_apart = rest.starts_with(' ');
    // To MySQL, `-p NAME` is a database, and it asks for the password.
    if is_apart && ["mysql", "mariadb", "7z"].contains(program) {
        return None;
    }
    let quote =
        ["\"", "'", "\\\""].into_iter().find(|quote| rest[usize::from(is_apart)..].starts_with(quote));
    let skipped = usize::from(is_apart) + quote.map_or(0, str::len);
    let value = quote.map_or_else(|| bare(&rest[skipped..], false), |quote| quoted(&rest[skipped..], quote));
    let is_port = value.bytes().all(|b| b.is_ascii_digit() || b".:".contains(&b))
        && (value.len() <= 5 || value.contains(':'));
    let is_secret = value.len() >= 3 && !is_port && !value.starts_with('-') && !is_placeholder(value);
    is_secret.then(|| flag.end + skipped..flag.end + skipped + value.len())
}
