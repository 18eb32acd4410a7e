//! What joins a telling name to its value, other than a sign: markup, a call, a sibling field or a sentence.

use super::value::looks_generated;
use crate::pattern::{leading, trailing};

/// The text from the value on, with its opening quote, where one of these forms follows the name.
pub(super) fn value<'t>(before: &str, name: &str, after: &'t str) -> Option<&'t str> {
    let forms = [element, argument, typed, sibling, directive, sentence];
    forms.into_iter().find_map(|form| form(before, name, after))
}

fn is_quoted(text: &str) -> bool {
    text.starts_with(['"', '\'', '`']) || text.starts_with("\\\"")
}

fn skip<'t>(text: &'t str, bytes: &[u8]) -> &'t str {
    &text[leading(text, 80, |b| bytes.contains(&b)).len()..]
}

/// `<password>X</password>`, or `<property name="password">X<`.
fn element<'t>(before: &str, _: &str, after: &'t str) -> Option<&'t str> {
    let rest = if before.ends_with('<') { after.strip_prefix('>') } else { after.strip_prefix("\">") }?;
    rest[leading(rest, 512, |b| b.is_ascii_graphic() && b != b'<').len()..].starts_with("</").then_some(rest)
}

/// `define('PASSWORD', 'X')`, `setPassword("X")` or `env["PASSWORD"] = "X"`.
fn argument<'t>(before: &str, name: &str, after: &'t str) -> Option<&'t str> {
    let call = before.trim_end_matches(['"', '\'', '\\', ' ', '#']).strip_suffix('(').unwrap_or_default();
    let callee = trailing(call, 32, |b| b.is_ascii_alphabetic()).to_ascii_lowercase();
    let closed = skip(after, b"\"'\\");
    let rest =
        if ["define", "set", "put", "getenv", "fill", "type"].iter().any(|verb| callee.starts_with(verb)) {
            closed.strip_prefix(',')
        } else if name.starts_with("set") || name.starts_with("with") {
            after.strip_prefix('(')
        } else {
            closed.strip_prefix(']').and_then(|rest| skip(rest, b" ").strip_prefix('='))
        };
    Some(skip(rest?, b" ")).filter(|rest| is_quoted(rest))
}

/// `API_KEY: &str = "X"`.
fn typed<'t>(_: &str, _: &str, after: &'t str) -> Option<&'t str> {
    let rest = after.strip_prefix(": ")?;
    let kind = ["&str", "&'static str", "str", "string", "String"]
        .iter()
        .find_map(|kind| rest.strip_prefix(kind)?.strip_prefix(" = "));
    kind.filter(|rest| is_quoted(rest))
}

/// `name: PASSWORD` and then `value: X`, in YAML, JSON or XML.
fn sibling<'t>(_: &str, _: &str, after: &'t str) -> Option<&'t str> {
    let rest = skip(after, b"\"',\\ \r");
    let rest = skip(rest.strip_prefix('n').unwrap_or(rest), b"\"\\ \t\n+");
    let rest = rest.strip_prefix("value").or(rest.strip_prefix("Value"))?;
    Some(skip(skip(rest, b"\"\\ ").strip_prefix([':', '='])?, b" "))
}

/// SQL's `PASSWORD 'X'`, netrc's `login me password X`, and a setting such as `requirepass X` or `ENV PASSWORD X`.
fn directive<'t>(before: &str, name: &str, after: &'t str) -> Option<&'t str> {
    let rest = skip(after.strip_prefix([' ', '\t'])?, b" \t");
    let near = trailing(before, 120, |_| true);
    let is_sql = name.eq_ignore_ascii_case("password") && rest.starts_with('\'') && {
        let near = near.to_ascii_lowercase();
        near.contains("user ") || near.contains("role ")
    };
    let is_netrc = name == "password"
        && near.split_whitespace().rev().nth(1) == Some("login")
        && near.contains("machine ");
    if near.ends_with("secret set ") {
        return rest.strip_prefix("--body ").or(rest.strip_prefix("-b "));
    }
    let is_setting = ["requirepass", "masterauth", "-storepass", "-keypass", "storePassword", "keyPassword"]
        .contains(&name)
        || ["ENV ", "configure set ", "config set "].iter().any(|lead| near.ends_with(lead));
    let is_value = is_quoted(rest)
        || !rest.starts_with(['=', ':']) && is_chosen(leading(rest, 128, |b| b.is_ascii_graphic()));
    (is_sql || is_netrc || is_setting && is_value).then_some(rest)
}

/// `**Password:** X`, `the password is X`, or `the password for the admin is X`.
fn sentence<'t>(_: &str, _: &str, after: &'t str) -> Option<&'t str> {
    let labelled =
        [":**", "**:", ":*", "*:", "`:", ":__", "__:"].iter().find_map(|end| after.strip_prefix(end));
    let rest = labelled.or_else(|| {
        let clause = leading(after, 64, |b| b.is_ascii_alphanumeric() || b" '@._-".contains(&b));
        let is_qualified = [" for ", " of ", " on ", " to "].iter().any(|word| clause.starts_with(word));
        let ends = [" is now", " is", " was", " to"].into_iter().filter_map(|verb| {
            let mut places = clause.match_indices(verb).map(|(at, _)| at + verb.len());
            places.find(|&end| (is_qualified || end == verb.len()) && after[end..].starts_with([' ', ':']))
        });
        Some(&after[ends.into_iter().next()?..])
    })?;
    let rest = skip(rest, b" :*");
    let word = leading(skip(rest, b"\"'`\\"), 128, |b| b.is_ascii_graphic() && !b"\"'`".contains(&b));
    (is_chosen(word) || rest.starts_with(['"', '\'']) && word.len() >= 16).then_some(rest)
}

/// In a sentence, only a word that no sentence would hold is a password: not `wrong`, `base64-encoded` or `8+`.
pub(super) fn is_chosen(word: &str) -> bool {
    let word = word.trim_end_matches(['.', ',', ';', ':', ')', '?', '!', '*']);
    let has_digit = word.contains(|letter: char| letter.is_ascii_digit());
    let is_term = ["base64", "sha", "utf", "argon", "pbkdf", "aes", "md5", "rot13"].iter().any(|term| {
        word.to_ascii_lowercase().starts_with(term) && !word.contains(['!', '@', '#']) && word.len() < 16
    }) || word.ends_with("ed") && word.contains('-');
    let is_mixed =
        word.contains(char::is_alphabetic) && (has_digit || word.contains(['!', '@', '#', '%', '^', '&']));
    word.len() >= 6 && !is_term && !word.contains('(') && (is_mixed || looks_generated(word))
}
