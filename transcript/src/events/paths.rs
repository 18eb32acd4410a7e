//! Paths as text. The disk is never asked.

/// What is longer than this is no path.
const MAX_BYTES: usize = 1024;

/// One spelling for `./a`, `b/../a` and `a`. A Windows path gets forward slashes.
pub(super) fn normalise(path: &str) -> Option<String> {
    let path = Some(path.trim()).filter(|path| path.len() <= MAX_BYTES)?;
    if path.contains("://") {
        return Some(path.to_owned());
    }
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." && parts.last().is_some_and(|last| !matches!(*last, ".." | "~")) {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    let root = if path.starts_with(r"\\") {
        "//"
    } else if path.starts_with('/') {
        "/"
    } else {
        ""
    };
    (!parts.is_empty()).then(|| format!("{root}{}", parts.join("/")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_file_has_one_spelling() {
        for path in ["a/b", "./a/b", " a//b/ ", "c/../a/./b", r".\a\b"] {
            assert_eq!(normalise(path).as_deref(), Some("a/b"), "{path}");
        }
        assert_eq!(normalise("../../a").as_deref(), Some("../../a"));
        assert_eq!(normalise("./"), None);
    }
}
