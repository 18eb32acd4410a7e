//! Values given to a telling name: in env files, YAML, JSON, code, headers, flags and query strings.

use std::ops::Range;

use super::value::{is_placeholder, looks_generated};
use super::{credentials, phrases};
use crate::pattern::{leading, past_escape, trailing};

/// Without the first letter, a clue serves both `token` and `accessToken`.
pub(super) const CLUES: [&str; 25] = [
    "key",
    "Key",
    "KEY",
    "oken",
    "OKEN",
    "ecret",
    "ECRET",
    "pass",
    "Pass",
    "PASS",
    "pwd",
    "Pwd",
    "PWD",
    "auth",
    "Auth",
    "AUTH",
    "redential",
    "REDENTIAL",
    "ookie",
    "sig=",
    "ignature=",
    "PSK",
    "psk",
    "pw:",
    "essionid=",
];

/// The words before `key` that make it a credential, and not a map's or a cache's.
const KEY_KINDS: [&str; 13] = [
    "api",
    "access",
    "secret",
    "private",
    "signing",
    "encryption",
    "master",
    "license",
    "account",
    "auth",
    "app",
    "subscription",
    "client",
];

/// "Password" and "secret" in languages that write them as one word in ASCII.
const TRANSLATIONS: &str = "passwort kennwort geheimnis wachtwoord senha segredo secreto clave salasana adgangskode passord heslo parola palavra-passe lozinka";

/// A value is judged by this much of it, which keeps a text made of names linear.
const JUDGED_BYTES: usize = 128;

/// How much a name says about its value.
#[derive(Clone, Copy, PartialEq)]
enum Name {
    /// A person may have chosen the value, so any literal counts.
    Password,
    /// The word has other uses, so the value must look generated.
    Token,
    /// Only a long generated value counts.
    Weak,
}

pub(super) fn secret(text: &str, clue: Range<usize>) -> Option<Range<usize>> {
    let is_name = |b: u8| b.is_ascii_alphanumeric() || b"_-".contains(&b);
    let name_end = clue.start + leading(&text[clue.start..], 32, is_name).len();
    let name_start = past_escape(text, clue.start - trailing(&text[..clue.start], 64, is_name).len());
    let (before, name) = (&text[..name_start], &text[name_start..name_end]);
    let is_flag = name.starts_with("--");
    let is_query = text[name_end..].starts_with('=') && before.ends_with(['?', '&']);
    let kind = classify(before, name, is_query)?;
    if before.ends_with(':') && trailing(before, 128, |b| b.is_ascii_graphic()).contains("arn:") {
        return None;
    }
    let phrase = phrases::value(before, name, &text[name_end..]);
    let (separator, rest) = phrase.map(|rest| (":", rest)).or_else(|| separator(&text[name_end..]))?;
    if separator.is_empty() && !is_flag {
        return None;
    }

    let quote = ["\"", "'", "\\\"", "`"].into_iter().find(|quote| rest.starts_with(quote));
    let start = text.len() - rest.len() + quote.map_or(0, str::len);
    if let Some(token) = credentials::authorization(text, start) {
        return Some(token);
    }
    let value = |max_bytes: usize| {
        let rest = &text[start..text.floor_char_boundary(start.saturating_add(max_bytes))];
        let value = quote.map_or_else(|| bare(rest, is_query), |quote| quoted(rest, quote));
        if phrase.is_some() { value.split("</").next().unwrap_or(value).trim_end_matches('*') } else { value }
    };
    let judged = value(JUDGED_BYTES);
    let is_variable = !name.contains(char::is_lowercase);
    let is_setting = is_query || is_flag || (separator == "=" && (is_variable || before.ends_with(';')));
    let after = &text[start + judged.len()..];
    if is_placeholder(judged)
        || is_location(judged)
        || is_reference(judged, name)
        || (quote.is_none() && separator.starts_with(':') && is_verdict(before, name, judged, after))
        || (quote.is_none() && !is_setting && phrase.is_none() && is_code(judged, before, after))
    {
        return None;
    }
    let is_secret = match kind {
        // After a flag and a space, a plain word is as likely the help text.
        Name::Password if separator.is_empty() && quote.is_none() => {
            !judged.chars().all(char::is_alphabetic) && !judged.starts_with('-')
        }
        Name::Password => {
            judged.len() >= 4 && !is_label(judged, name) && (is_setting || !judged.starts_with(' '))
        }
        Name::Token => looks_generated(judged) || (is_setting && !separator.is_empty() && judged.len() >= 12),
        Name::Weak => {
            judged.len() >= 20
                && looks_generated(judged)
                && judged.split(['-', '_', ':', '.']).any(|run| run.len() >= 16)
        }
    };
    is_secret.then(|| start..start + value(usize::MAX).len())
}

/// What joins a name to its value (empty for a space; padding is kept only to tell `=` from ` = `), and the rest.
fn separator(after_name: &str) -> Option<(&str, &str)> {
    let closing = leading(after_name, 3, |b| b"\\\"']".contains(&b));
    let padded = &after_name[closing.len()..];
    let is_blank = |b| b == b' ' || b == b'\t';
    let rest = &padded[leading(padded, 32, is_blank).len()..];
    if rest.starts_with("==") || rest.starts_with("::") {
        return None;
    }
    let Some(sign) = [":=", "=>", "=", ":"].into_iter().find(|sign| rest.starts_with(sign)) else {
        return (closing.is_empty() && rest.len() + 1 == padded.len()).then_some(("", rest));
    };
    let rest = &rest[sign.len()..];
    let blanks = leading(rest, 32, is_blank).len();
    // `PASSWORD= make` sets nothing.
    if padded.starts_with("= ") && closing.is_empty() {
        return None;
    }
    Some((&padded[..padded.len() - rest.len() + blanks], &rest[blanks..]))
}

fn classify(before: &str, name: &str, is_query: bool) -> Option<Name> {
    let lower = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_').to_ascii_lowercase();
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| lower.ends_with(ending));
    let is_variable = !name.contains(char::is_lowercase);
    if ends_with(&[
        "password",
        "passwd",
        "passphrase",
        "secret",
        "secret_key",
        "secret_key_base",
        "requirepass",
        "masterauth",
        "storepass",
        "keypass",
        "sshpass",
    ]) || (is_variable && ends_with(&["_pass", "_pwd", "_psk"]))
        || lower == "psk"
    {
        return Some(Name::Password);
    }
    if let Some(lead) = lower.trim_end_matches("-data").strip_suffix("key") {
        // In a sentence the kind is a word of its own: "the API key".
        let kind = if lead.is_empty() {
            trailing(before, 16, |_| true).to_ascii_lowercase()
        } else {
            lead.to_owned()
        };
        let is_credential =
            KEY_KINDS.iter().any(|known| kind.trim_end_matches(['_', '-', ' ', '.']).ends_with(known));
        let may_be = (is_variable && !lead.is_empty() && !lead.contains("public") && !lead.contains("cache"))
            || is_query;
        return if is_credential { Some(Name::Token) } else { may_be.then_some(Name::Weak) };
    }
    let is_cursor = || ["page", "next", "continuation"].iter().any(|word| lower.contains(word));
    if (ends_with(&["token", "authorization", "_pass"]) && !is_cursor())
        || ["pass", "pw", "sessionid"].contains(&lower.as_str()) && (lower != "sessionid" || name == lower)
        || (lower == "pwd" && !is_variable)
    {
        return Some(Name::Token);
    }
    (ends_with(&["auth", "credential", "credentials", "cookie"])
        || (is_query && ends_with(&["sig", "signature"])))
    .then_some(Name::Weak)
}

pub(super) fn quoted<'a>(rest: &'a str, quote: &str) -> &'a str {
    let mut is_escaped = false;
    let end = rest.char_indices().find(|&(at, c)| {
        let is_end = c == '\n' || c == '\r' || (!is_escaped && rest[at..].starts_with(quote));
        is_escaped = c == '\\' && !is_escaped;
        is_end
    });
    &rest[..end.map_or(rest.len(), |(at, _)| at)]
}

pub(super) fn bare(rest: &str, is_query: bool) -> &str {
    let ends: &[u8] = if is_query { b"\"'`\\,;&#)>" } else { b"\"'`\\,;" };
    let value = leading(rest, usize::MAX, |b| b.is_ascii_graphic() && !ends.contains(&b));
    let value = value.split("&&").next().unwrap_or(value);
    if value.ends_with("...") { value } else { value.trim_end_matches(['.', ')', '}']) }
}

/// A path or a URL says where the secret is kept. A URL's own password has its own rule.
pub(super) fn is_location(value: &str) -> bool {
    let is_path =
        value.starts_with('/') && !value.contains(['+', '=']) && !value.contains(char::is_uppercase);
    let is_file = value.rsplit_once('.').is_some_and(|(stem, ending)| {
        let is_ending = (2..=8).contains(&ending.len()) && ending.bytes().all(|b| b.is_ascii_lowercase());
        ["pem", "key", "json", "txt", "crt", "p12", "p8", "gpg", "yaml", "yml"].contains(&ending)
            || is_ending && stem.contains('/')
    });
    is_path
        || is_file
        || value.starts_with('/')
            && value.split('/').all(|part| !looks_generated(part))
            && !value.contains(['+', '='])
        || ["/Users/", "/home/", "../", "C:", "arn:", "projects/", "vault:"]
            .iter()
            .any(|start| value.starts_with(start))
        || value.starts_with("./")
        || value.starts_with("~/")
        || value.contains("://")
        || value.starts_with("-----")
}

/// `existingSecret: orders-db-v2` and `--secret app/prod/db` name a secret that is kept elsewhere.
fn is_reference(value: &str, name: &str) -> bool {
    let lower = name.trim_start_matches('-').to_ascii_lowercase();
    let Some(lead) = lower.strip_suffix("secret") else { return false };
    let is_word = |word: &str| {
        word.bytes().all(|b| b.is_ascii_lowercase()) || word.len() <= 4 && !word.contains(char::is_uppercase)
    };
    let is_name = value.split(['-', '_', '/', '.', '=', ',']).all(is_word);
    let points = ["existing", "pull", "tls", "external", "ssl", "cert", "credentials", "password"]
        .iter()
        .any(|word| lead.contains(word));
    is_name
        && (points
            || lead.is_empty()
                && name != "SECRET"
                && value.contains(['-', '/', '='])
                && !value.contains("secret-"))
}

/// `PASS: X` is a test's verdict where the line is laid out as a report, or X is a name and no account stands near.
fn is_verdict(before: &str, name: &str, value: &str, after: &str) -> bool {
    if !name.eq_ignore_ascii_case("pass") {
        return false;
    }
    let is_timed =
        after.strip_prefix(" (").is_some_and(|time| time.starts_with(|c: char| c.is_ascii_digit()));
    let is_word =
        |word: &&str| word.len() >= 3 && word.starts_with(char::is_alphabetic) && !looks_generated(word);
    let is_name = value.split(['_', '-', '.', '/', ':']).filter(is_word).count() >= 2
        || value
            .strip_prefix("Test")
            .or(value.strip_prefix("test"))
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_uppercase() || c == '_'));
    let near = trailing(before, 80, |_| true).to_ascii_lowercase();
    let has_account = ["user:", "username:", "login:", "email:"].iter().any(|field| near.contains(field));
    before.ends_with("--- ") || is_timed || is_name && !has_account
}

/// Whether an unquoted value is an expression, a type or prose, where it could also be YAML or INI.
fn is_code(value: &str, before: &str, after: &str) -> bool {
    let is_dotted = value.contains('.')
        && value
            .split('.')
            .all(|part| part.len() < 24 && part.starts_with(|c: char| c.is_alphabetic() || c == '_'));
    if is_dotted
        || value.contains(['(', '[', '<', '{'])
        || value.contains("::")
        || value.starts_with(['&', '*', '!', '$'])
    {
        return true;
    }
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let is_identifier = value.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
    if after.starts_with([',', ';', ')']) && is_identifier {
        return digits < 3;
    }
    if digits > 0 || looks_generated(value) {
        return false;
    }
    // A plain word counts only as the whole of a `name: word` line.
    let indent = trailing(before, 64, |b| b" \t-+".contains(&b));
    let lead = &before[..before.len() - indent.len()];
    let starts_line = lead.is_empty() || lead.ends_with('\n') || lead.ends_with("\\n");
    let ends_line = after.is_empty() || after.starts_with(['\n', '\r', '\\']);
    !(starts_line && ends_line) || (is_identifier && value.contains(|c: char| c == '_' || c.is_uppercase()))
}

/// `"password": "Enter your password"` is a form's label, as are its translations, and `password = new_password` a variable.
fn is_label(value: &str, name: &str) -> bool {
    let lower = value.to_lowercase();
    let is_sentence = value.contains(' ') && (lower.contains("password") || lower.contains("secret"));
    let is_words = value
        .chars()
        .all(|letter| letter.is_alphabetic() || " '’-.,:?!。？".contains(letter) || !letter.is_ascii());
    let is_translation = !value.is_ascii()
        || value.contains(' ') && value.starts_with(char::is_uppercase)
        || TRANSLATIONS.split(' ').any(|word| lower.trim_end_matches(':').ends_with(word));
    is_sentence || is_words && is_translation || value.eq_ignore_ascii_case(name)
}
