//! Tokens that their issuers mark with a prefix.

use std::ops::Range;

use super::value::{is_masked, looks_generated};
use crate::pattern::{leading, starts_word};

/// A prefix, the least length of what follows, and what that may hold besides letters and digits.
const SHAPES: &[(&str, usize, &[u8])] = &[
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
    ("hvb.", 24, b"_-"),
    ("rk_test_", 16, b""),
    ("glptt-", 20, b"_-"),
    ("glrt-", 20, b"_-"),
    ("gldt-", 20, b"_-"),
    ("shpat_", 30, b""), // Shopify
    ("shpss_", 30, b""),
    ("sq0atp-", 20, b"_-"), // Square
    ("sq0csp-", 20, b"_-"),
    ("dckr_pat_", 20, b"_-"), // Docker
    ("lin_api_", 30, b""),    // Linear
    ("ntn_", 40, b""),        // Notion
    ("pplx-", 40, b""),       // Perplexity
    ("r8_", 30, b""),         // Replicate
    ("nvapi-", 40, b"_-"),    // NVIDIA
    ("sntrys_", 40, b"_+/="), // Sentry
    ("sntryu_", 40, b""),
    ("glsa_", 30, b"_"), // Grafana
    ("glc_", 30, b"+/="),
    ("dp.pt.", 40, b""), // Doppler
    ("dp.st.", 40, b"._-"),
    ("pscale_", 32, b"_-."), // PlanetScale
    ("PMAK-", 40, b"-"),     // Postman
    ("NRAK-", 24, b""),      // New Relic
    ("dapi", 32, b"-"),      // Databricks
    ("AGE-SECRET-KEY-1", 50, b""),
    ("rubygems_", 40, b""),
    ("ATATT3", 40, b"_-="),                   // Atlassian
    ("sbp_", 40, b""),                        // Supabase
    ("tskey-", 30, b"-"),                     // Tailscale
    ("figd_", 30, b"_-"),                     // Figma
    ("pul-", 40, b""),                        // Pulumi
    ("xkeysib-", 60, b"-"),                   // Brevo
    ("hooks.slack.com/workflows/", 20, b"/"), // Webhooks
    ("hooks.slack.com/triggers/", 20, b"/"),
    (".com/api/webhooks/", 60, b"/_-"),
    ("webhook.office.com/webhookb2/", 40, b"/@_-"),
    ("hooks.zapier.com/hooks/catch/", 10, b"/"),
    ("api.telegram.org/bot", 40, b":_-"),
    ("eyJ", 30, b"_-."), // JWT
];

/// A token is judged by this much of it, which keeps a text made of prefixes linear.
const JUDGED_BYTES: usize = 96;
const JUDGED_JWT_BYTES: usize = 512;

pub(super) fn clues() -> impl Iterator<Item = &'static str> {
    SHAPES.iter().map(|(prefix, ..)| *prefix)
}

pub(super) fn token(text: &str, start: usize) -> Option<Range<usize>> {
    if !starts_word(&text[..start]) && !text[start..].starts_with('.') {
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
            // `sk-2041-invoice-rounding-fix` is words and a number; a key mixes them, or has a very long run.
            _ => judged.split(['-', '_', '.']).any(|run| run.len() > 20 || looks_generated(run)),
        };
    // A URL stays recognisable.
    let start = if prefix.contains('/') { body_start } else { start };
    (fits && !is_masked(judged)).then(|| start..body_start + body(usize::MAX).trim_end_matches('.').len())
}
