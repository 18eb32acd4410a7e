use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::find::find;
use crate::found::{Found, Kind};
use crate::pattern::{compile, past_escape};

/// A Windows path, or words joined by `_`, `.`, `/`, `-` or a change of case. Plain words never match.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let letter = r"\u{c0}-\u{1fff}\u{3040}-\u{d7ff}";
    // Other scripts count only inside a path's segment, since prose may run straight on from a name.
    let segment = format!(r"(?:/[0-9A-Za-z_-]*[{letter}][0-9A-Za-z_{letter}-]*)+[./][0-9A-Za-z]?");
    let route = r"(?-u:/\[[\w.]+\]|/\([\w-]+\))";
    let part = format!(r"(?:{segment}|{route}|[0-9A-Za-z_./~@+-])");
    let joint = format!(r"(?:{segment}|[_./-][0-9A-Za-z]|[0-9a-z][A-Z/]|[A-Z][A-Z][a-z])");
    compile(&format!(r"(?-u:\b[A-Za-z]:\\[\w\\.~-]+)|{part}*{joint}{part}*"))
});

/// Extensions that make a bare word a file name. Those that are also common fields (`.map`, `.env`) are left out.
const EXTENSIONS: &[&str] = &[
    "astro", "bash", "bat", "c", "cc", "cfg", "cjs", "clj", "cmake", "conf", "cpp", "cs", "csproj", "css",
    "csv", "dart", "docx", "erl", "ex", "exs", "gif", "go", "gradle", "graphql", "gz", "h", "hpp", "hs",
    "html", "ini", "ipynb", "java", "jpeg", "jpg", "js", "json", "jsonc", "jsonl", "jsx", "kt", "kts",
    "lock", "lua", "md", "mdx", "mjs", "mod", "mts", "nix", "parquet", "pdf", "php", "png", "proto", "ps1",
    "py", "pyi", "rb", "rs", "rst", "scala", "scss", "sh", "sql", "svelte", "svg", "swift", "tex", "tf",
    "toml", "ts", "tsv", "tsx", "txt", "vue", "wasm", "webp", "xlsx", "xml", "yaml", "yml", "zig", "zip",
];

/// Longer runs are encoded data.
const MAX_PATH_BYTES: usize = 512;
const MAX_CODE_BYTES: usize = 100;

/// All that [`find`] gives, and also paths and compound code names, in order, repeats included.
///
/// A path is given whole, without a line number; a hash or UUID inside it is given as well. Code names are
/// `snake_case`, `camelCase`, `PascalCase` of two or more words, `SCREAMING_CASE` and `kebab-case`.
pub fn names(text: &str) -> impl Iterator<Item = Found<'_>> {
    let mut identifiers = find(text).peekable();
    let mut words = WORD.find_iter(text).flat_map(move |word| read_word(text, word.range())).peekable();
    let mut covered_end = 0;
    std::iter::from_fn(move || {
        loop {
            while words.next_if(|word| word.range().start < covered_end).is_some() {}
            let (Some(word), Some(identifier)) = (words.peek(), identifiers.peek()) else {
                return words.next().or_else(|| identifiers.next());
            };
            let (outer, inner) = (word.range(), identifier.range());
            let path_contains_it =
                word.kind() == Kind::Path && identifier.kind() != Kind::Url && outer != inner;
            if outer.end <= inner.start || (path_contains_it && outer.start <= inner.start) {
                return words.next();
            }
            if outer.start < inner.start {
                words.next();
                continue;
            }
            covered_end = inner.end;
            return identifiers.next();
        }
    })
}

/// The path that the word is, or else the code names in it.
fn read_word(text: &str, range: Range<usize>) -> impl Iterator<Item = Found<'_>> {
    let start = past_escape(text, range.start);
    let word = text[start..range.end].trim_start_matches(['-', '+']);
    let start = range.end - word.len();
    let word = word.trim_end_matches(['.', '-', '\\']);
    let is_encoded = word.len() > MAX_PATH_BYTES;
    let is_path = !is_encoded && is_path(word, &text[..start], &text[range.end..]);
    let path = is_path.then(|| Found::new(text, start..start + word.len(), Kind::Path));

    let pieces = if is_path || is_encoded { "" } else { word };
    let mut next = start;
    let code = pieces.split(['.', '/', '@', '~', '+', '[', ']', '(', ')']).filter_map(move |piece| {
        let end = next + piece.len();
        next = end + 1;
        let name = piece.trim_start_matches('-');
        let start = end - name.len();
        let name = name.trim_end_matches('-');
        is_code(name).then(|| Found::new(text, start..start + name.len(), Kind::Code))
    });
    path.into_iter().chain(code)
}

fn is_path(word: &str, before: &str, after: &str) -> bool {
    let Some((folder, file)) = word.rsplit_once(['/', '\\']) else {
        let is_call = after.starts_with('(');
        let known = |(stem, extension): (&str, &str)| {
            !stem.is_empty() && EXTENSIONS.binary_search(&extension).is_ok()
        };
        return !is_call && word.rsplit_once('.').is_some_and(known);
    };
    let is_closing_tag = folder.is_empty() && before.ends_with('<');
    if is_closing_tag || word.starts_with("//") || !word.contains(char::is_alphabetic) || is_random(word) {
        return false;
    }
    let has_extension = file.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
    let is_rooted = word.starts_with(['.', '~', '@']) || word.contains('\\');
    // Two plain words with one slash are more often prose, such as `and/or`, than a path.
    let is_plain_pair = !folder.contains('/') && !file.is_empty() && !word.contains(['_', '-']);
    has_extension || is_rooted || !is_plain_pair || FOLDERS.contains(&folder)
}

const FOLDERS: &[&str] = &[
    "app", "apps", "bin", "cmd", "crates", "docs", "internal", "lib", "packages", "pkg", "scripts", "src",
    "tests",
];

fn is_code(name: &str) -> bool {
    let core = name.trim_matches('_').as_bytes();
    if !(4..=MAX_CODE_BYTES).contains(&name.len())
        || !name.is_ascii()
        || !core.first().is_some_and(u8::is_ascii_alphabetic)
    {
        return false;
    }
    let is_joined = core.iter().any(|b| b"_-".contains(b));
    let is_camel_case =
        core.windows(2).any(|pair| !pair[0].is_ascii_uppercase() && pair[1].is_ascii_uppercase())
            && core.iter().any(u8::is_ascii_lowercase);
    // `HTTPServer`, but not `URLs`.
    let follows_acronym = core.windows(4).any(|four| {
        four[..2].iter().all(u8::is_ascii_uppercase) && four[2..].iter().all(u8::is_ascii_lowercase)
    });
    (is_joined || is_camel_case || follows_acronym) && !is_random(name)
}

/// Generated ids and base64 change between lower case, upper case and digits far more often than words do.
fn is_random(word: &str) -> bool {
    let class = |b: u8| (b.is_ascii_lowercase(), b.is_ascii_digit());
    word.len() >= 16
        && word.as_bytes().split(|b| b"_-./\\".contains(b)).any(|run| {
            let changes = run.windows(2).filter(|pair| class(pair[0]) != class(pair[1])).count();
            let is_mixed = run.iter().any(u8::is_ascii_uppercase) && run.iter().any(u8::is_ascii_digit);
            run.len() >= 16 && is_mixed && changes * 2 > run.len()
        })
}

#[cfg(test)]
mod tests {
    #[test]
    fn extensions_are_sorted_for_the_binary_search() {
        assert!(super::EXTENSIONS.is_sorted());
    }
}
