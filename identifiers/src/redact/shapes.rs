//! Tokens that their issuers mark with a prefix.

use std::ops::Range;

use super::value::is_masked;
use crate::pattern::{leading, starts_word};

/// A prefix, the least length of what follows, and what that may hold besides letters and digits.
const SHAPES: [(&str, usize, &[u8]); 29] = [
    ("sk-", 20, b"_-"),    // OpenAI, Anthropic, OpenRouter, DeepSeek
    ("sk_live_", 16, b""), // Stripe
    ("sk_test_", 16, b""),
    ("rk_live_", 16, b""),
    ("whsec_", 24, b"+/="),
    ("ghp_", 20, b""), // GitHub
    ("gho_", 20, b""),
    ("ghu_", 20, b""),
    ("ghs_", 20, b""),
    ("ghr_", 20, b""),
    ("github_pat_", 22, b"_"),
    ("glpat-", 20, b"_-"), // GitLab
    ("xox", 16, b"-"),     // Slack
    ("xapp-", 20, b"-"),
    ("hooks.slack.com/services/", 20, b"/"),
    ("AKIA", 16, b""), // AWS
    ("ASIA", 16, b""),
    ("AIza", 30, b"_-"), // Google
    ("ya29.", 20, b"_-"),
    ("GOCSPX-", 20, b"_-"),
    ("npm_", 30, b""),
    ("pypi-", 50, b"_-"),
    ("hf_", 30, b""),  // Hugging Face
    ("gsk_", 40, b""), // Groq
    ("xai-", 40, b""),
    ("SG.", 40, b"_-."),  // SendGrid
    ("dop_v1_", 40, b""), // DigitalOcean
    ("hvs.", 24, b"_-"),  // Vault
    ("eyJ", 30, b"_-."),  // JWT
];

/// A token is judged by this much of it, which keeps a text made of prefixes linear.
const JUDGED_BYTES: usize = 96;
const JUDGED_JWT_BYTES: usize = 512;

pub(super) fn clues() -> impl Iterator<Item = &'static str> {
    SHAPES.iter().map(|(prefix, ..)| *prefix)
}

pub(super) fn token(text: &str, start: usize) -> Option<Range<usize>> {
    if !starts_word(&text[..start]) {
        return None;
    }
    let (prefix, least, extra) = SHAPES.iter().find(|(prefix, ..)| text[start..].starts_with(prefix))?;
    let body_start = start + prefix.len();
    let body = |max_bytes| {
        leading(&text[body_start..], max_bytes, |b| b.is_ascii_alphanumeric() || extra.contains(&b))
    };
    let judged = body(if *prefix == "eyJ" { JUDGED_JWT_BYTES } else { JUDGED_BYTES }).trim_end_matches('.');
    let fits = judged.len() >= *least
        && match *prefix {
            "AKIA" | "ASIA" => judged.len() == 16 && !judged.contains(char::is_lowercase),
            "eyJ" => judged.contains(".eyJ") || judged.split('.').filter(|part| part.len() >= 8).count() >= 3,
            "xox" => judged.as_bytes()[1] == b'-',
            // `sk-learn-compatible-estimators` is words; a key has a long unbroken run, or digits.
            _ => {
                judged.split(['-', '_', '.']).any(|run| run.len() >= 16)
                    || judged.bytes().filter(u8::is_ascii_digit).count() >= 4
            }
        };
    // A URL stays recognisable.
    let start = if prefix.ends_with('/') { body_start } else { start };
    (fits && !is_masked(judged)).then(|| start..body_start + body(usize::MAX).trim_end_matches('.').len())
}
