//! Files that are named, and whose content is never shown.

use std::path::Path;

use smart_compaction_identifiers::redact;

const LOCKFILES: [&str; 10] = [
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "packages.lock.json",
    "package.resolved",
    "go.sum",
    "go.work.sum",
    ".terraform.lock.hcl",
    "pylock.toml",
    "conda-lock.yml",
];
const GENERATED_ENDINGS: [&str; 17] = [
    ".lock",
    ".lockb",
    ".lockfile",
    ".min.js",
    ".min.mjs",
    ".min.css",
    ".js.map",
    ".mjs.map",
    ".css.map",
    ".ts.map",
    ".wasm",
    ".pyc",
    ".pb.go",
    "_pb2.py",
    ".g.dart",
    ".freezed.dart",
    ".tsbuildinfo",
];
const GENERATED_FOLDERS: [&str; 12] = [
    "/node_modules/",
    "/dist/",
    "/target/debug/",
    "/target/release/",
    "/__pycache__/",
    "/.venv/",
    "/.next/",
    "/.nuxt/",
    "/.turbo/",
    "/.parcel-cache/",
    "/.svelte-kit/",
    "/.gradle/",
];
/// These also hold source, so only untracked files of the kinds below count in them.
const OUTPUT_FOLDERS: [&str; 3] = ["/build/", "/out/", "/target/"];
const OUTPUT_ENDINGS: [&str; 9] = [".js", ".mjs", ".cjs", ".css", ".html", ".o", ".d", ".class", ".jar"];

const SECRET_NAMES: [&str; 10] = [
    ".envrc",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".htpasswd",
    ".git-credentials",
    ".dockercfg",
    "credentials",
    "kubeconfig",
];
const SECRET_STEMS: [&str; 6] = [".env.", ".env-", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const SECRET_ENDINGS: [&str; 11] =
    [".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".tfvars", ".tfstate"];
/// Data files of these names are secret; `secrets.rs` is code.
const SECRET_DATA_STEMS: [&str; 5] =
    ["secret", "credentials", "client_secret", "service-account", "service_account"];
const DATA_ENDINGS: [&str; 6] = [".json", ".yaml", ".yml", ".toml", ".ini", ".txt"];

pub(crate) fn is_generated(path: &Path, is_untracked: bool) -> bool {
    let path = format!("/{}", path.to_string_lossy().to_ascii_lowercase());
    let within = |folders: &[&str]| folders.iter().any(|folder| path.contains(folder));
    LOCKFILES.contains(&path.rsplit('/').next().unwrap_or_default())
        || ends_with(&path, &GENERATED_ENDINGS)
        || within(&GENERATED_FOLDERS)
        || is_untracked && within(&OUTPUT_FOLDERS) && ends_with(&path, &OUTPUT_ENDINGS)
}

pub(crate) fn is_secret(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let starts_with = |stems: &[&str]| stems.iter().any(|stem| name.starts_with(stem));
    SECRET_NAMES.contains(&name.as_str())
        || starts_with(&SECRET_STEMS)
        || ends_with(&name, &SECRET_ENDINGS)
        || starts_with(&SECRET_DATA_STEMS) && ends_with(&name, &DATA_ENDINGS)
}

/// Checks the whole file, because a diff of the middle of a key lacks the `BEGIN` line that redaction looks for.
pub(crate) fn holds_private_key(text: &str) -> bool {
    text.match_indices("-----BEGIN ").any(|(start, _)| {
        let opening = &text[start..text.floor_char_boundary(start + 200)];
        opening.contains("PRIVATE KEY") && redact(opening).count() > 0
    })
}

fn ends_with(text: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| text.ends_with(ending))
}
