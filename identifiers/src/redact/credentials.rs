//! Credentials that their place gives away: in a URL, after `Bearer`, after curl's `-u`.

use std::ops::Range;

use super::value::{is_placeholder, looks_generated};
use crate::pattern::{leading, trailing};

const JUDGED_BYTES: usize = 512;
/// Calls that take a user and then a password.
pub(super) const PAIR_CLUES: [&str; 5] = ["auth=(", "ogin(", "Credential(", "Credentials(", "Auth("];

/// The password in `user:password@host`, or all before the `@` where a token stands in for the user.
pub(super) fn url_password(text: &str, start: usize) -> Option<Range<usize>> {
    let is_in_url = |b: u8| b.is_ascii_graphic() && !b"\"'`<>\\,".contains(&b);
    let authority = leading(&text[start..], JUDGED_BYTES, |b| b != b'/' && is_in_url(b));
    // A slash in the password ends the authority early, after something that is no port.
    let is_cut = |(_, port): (&str, &str)| {
        !port.is_empty() && !port.bytes().all(|b| b.is_ascii_digit()) && !port.starts_with(['$', '{', '%'])
    };
    let with_slash = || {
        authority.split_once(':').filter(|&parts| is_cut(parts))?;
        leading(&text[start..], JUDGED_BYTES, is_in_url)
            .split_once('@')
            .filter(|(info, _)| !info.ends_with('/'))
    };
    let (user_info, _) = authority.rsplit_once('@').or_else(with_slash)?;
    let (user, password) = user_info.split_once(':').unwrap_or((user_info, ""));
    if user.contains(['?', '#', '[']) {
        return None;
    }
    // `service_account_prod_01` before a password is a name.
    let is_name = !password.is_empty() && user.split(['-', '_']).all(|run| run.len() < 16);
    let is_token = user.len() >= 20 && !is_name && !user.contains('.') && looks_generated(user);
    let secret = if is_token && !is_placeholder(user_info) { user_info } else { password };
    let end = start + user_info.len();
    (!is_placeholder(secret)).then(|| end - secret.len()..end)
}

/// The token after `Bearer`, where no header name says that it is one.
pub(super) fn bearer(text: &str, start: usize) -> Option<Range<usize>> {
    let token = header_token(text, start)?;
    (token.len() >= 16 && looks_generated(&text[token.clone()])).then_some(token)
}

/// The credentials in an `Authorization` header whose value starts at `start`.
pub(super) fn authorization(text: &str, start: usize) -> Option<Range<usize>> {
    let scheme = leading(&text[start..], 16, |b| b.is_ascii_alphabetic());
    let is_scheme = ["bearer", "basic", "token", "apikey", "bot", "negotiate"]
        .iter()
        .any(|known| scheme.eq_ignore_ascii_case(known));
    if !is_scheme || !text[start + scheme.len()..].starts_with(' ') {
        return None;
    }
    let token = header_token(text, start + scheme.len() + 1)?;
    let is_word = text[token.clone()].bytes().all(|b| b.is_ascii_lowercase()) && token.len() < 16;
    (token.len() >= 6 && !is_word).then_some(token)
}

fn header_token(text: &str, start: usize) -> Option<Range<usize>> {
    let token = leading(&text[start..], usize::MAX, |b| b.is_ascii_alphanumeric() || b"._~+/=-".contains(&b));
    let end = start + token.trim_end_matches('.').len();
    (!is_placeholder(token) && !text[end..].starts_with(['[', '('])).then_some(start..end)
}

/// The password in `curl -u user:password`.
pub(super) fn curl_password(text: &str, flag: Range<usize>) -> Option<Range<usize>> {
    let rest = &text[flag.end..];
    let rest = rest.strip_prefix(['"', '\'']).unwrap_or(rest);
    let pair = leading(rest, JUDGED_BYTES, |b| b.is_ascii_graphic() && !b"\"'`\\".contains(&b));
    let (_, password) = pair.split_once(':')?;
    let end = text.len() - rest.len() + pair.len();
    let command = trailing(&text[..flag.start], JUDGED_BYTES, |b| !b"\n|;".contains(&b));
    (command.contains("curl") && !password.starts_with("//") && !is_placeholder(password))
        .then(|| end - password.len()..end)
}

/// The password in `IDENTIFIED BY 'password'`, with or without a plugin's name before `BY`.
pub(super) fn sql_password(text: &str, start: usize) -> Option<Range<usize>> {
    let clause = leading(&text[start..], 64, |b| b.is_ascii_alphanumeric() || b" _".contains(&b));
    let rest = text[start + clause.len()..]
        .strip_prefix(['\'', '"'])
        .filter(|_| clause.to_ascii_uppercase().ends_with(" BY "))?;
    let password = super::assignment::quoted(
        &rest[..rest.floor_char_boundary(JUDGED_BYTES)],
        &text[start + clause.len()..][..1],
    );
    let start = text.len() - rest.len();
    (!is_placeholder(password)).then(|| start..start + password.len())
}

/// The password in `login("user", "password")`.
pub(super) fn second_argument(text: &str, start: usize) -> Option<Range<usize>> {
    let user = leading(&text[start..], 96, |b| b.is_ascii_graphic() && !b",()".contains(&b));
    let rest = text[start + user.len()..].strip_prefix(", ").filter(|rest| rest.starts_with(['"', '\'']))?;
    let password = super::assignment::quoted(&rest[1..rest.floor_char_boundary(JUDGED_BYTES)], &rest[..1]);
    let start = text.len() - rest.len() + 1;
    (super::phrases::is_chosen(password) && !is_placeholder(password)).then(|| start..start + password.len())
}

/// The password in PostgreSQL's `host:5432:database:user:password`.
pub(super) fn pgpass(text: &str, start: usize) -> Option<Range<usize>> {
    let fields = leading(&text[start..], JUDGED_BYTES, |b| b.is_ascii_graphic() && !b"\"'\\".contains(&b));
    let password = fields.splitn(3, ':').nth(2).filter(|password| !is_placeholder(password))?;
    Some(start + fields.len() - password.len()..start + fields.len())
}
