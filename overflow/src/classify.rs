//! Status alone misleads: a bad key can be 400, and no credit anything from 400 to 429. So wording decides first.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use crate::ErrorKind::{self, *};

/// A limit on the request's bytes, most of which are its media.
const BYTES: &str = "request_too_large|exceeds the maximum size|(payload|entity) too large|payload size exceeds\
    |exceeds.{0,24} [0-9]+ bytes|files bytes are too large";

/// The first match wins. Nested bodies need no unwrapping, since no pattern depends on the JSON around it.
const WORDINGS: [(ErrorKind, &str); 18] = [
    (
        Authentication,
        "authentication.(error|fail)|api.?key.(is.)?(invalid|not valid|expired|missing)\
         |(invalid|incorrect|missing).(x-)?api.?key|expiredtoken|unrecognizedclient|unauthenticated\
         |security token .{0,40}(expired|invalid)",
    ),
    (
        TooMuchMedia,
        "too (many|much) (images|media|documents|pages)|number of images.{0,12}(allowed|exceed)|many-image\
         |(at most|maximum of|more than|up to) [0-9]+ (pdf )?(image|page|document|video|audio)|[0-9]+ images, exceed\
         |supported page limit|images per min.{0,12}limit [0-9]+, requested|image (size )?exceeds [0-9.]+ ?mb",
    ),
    (
        OutputTooLarge,
        r"max_[a-z_]*tokens.{0,3} (exceed context|is too large.{0,60}context length)|tokens.? \+ .?max_new_tokens",
    ),
    // These name a limit too, but a shorter conversation would pass it no better.
    (
        OutputLimit,
        "max_?[a-z_]*tokens.{0,12} (is too large|must be (less|at most|<=)|cannot be greater)|max_tokens: [0-9]+ >\
         |invalid max_tokens|range of max_tokens|maximum tokens you requested exceeds\
         |output tokens per min.{0,16}limit [0-9]+, requested",
    ),
    (RateLimit, "requests per min"),
    // One request larger than a per-minute allowance: waiting never helps.
    (Overflow, r"request too large for|limit [0-9]+, requested [0-9]+"),
    // Gemini words every limit as a quota, and only the quota's id tells them apart.
    (Quota, r"per.?day|daily (limit|quota)"),
    (RateLimit, "per.?min|allocated quota exceeded|allocationquota|#token-limit"),
    (
        Quota,
        "credit.balance|insufficient.(quota|balance|credit|funds)|billing.(error|hard)|no credits|more credits\
         |available credits|spending limit|usage.limit|current quota|quota.?exceeded",
    ),
    (
        RateLimit,
        "rate.?limit|throttl|too many requests|please wait before|resource.exhausted|rate increased too",
    ),
    (
        Overflow,
        "(prompt|input|request|message)s? (is |was )?too (long|large)|context.length.exceeded\
         |exceed.{0,40}context.(window|size|length|limit)|maximum (context|prompt) length\
         |context.window.exceed|(token count|input tokens?|input length).{0,40}exceed|reduce the length of the\
         |range of input length|longer than the .{0,20}(context|model) length|greater than the context length\
         |exceeded model token limit|prompt.too.long|prompt exceeds max|too many (input )?tokens|token limit exceeded\
         |maximum allowed input length|exceeds the limit of [0-9]+|with [0-9]+ maximum context\
         |configured context size|maximum context limit\
         |maximum number of tokens allowed|current length is [0-9]+ while limit|(messages|input)[^ ]{0,40} string too long",
    ),
    // Local servers. vLLM subtracts the prompt from its window, and then complains of the result.
    (Overflow, "context length of only|context size has been exceeded|max_tokens must be at least 1, got -"),
    (Overflow, BYTES),
    (Permission, "permission.(error|denied)|accessdenied|(not|n.t) have access|model_not_found"),
    (
        Overload,
        "overloaded|(service|provider).{0,16}unavailable|temporarily.unavailable|modelnotready|at capacity\
         |capacity exceeded|high demand|server_busy|servers? (is|are) (currently )?busy|admission ceiling\
         |internal.?server.?(error|exception)",
    ),
    (Timeout, "timed.out|deadline.exceeded|timeout.?(error|exception)|etimedout"),
    // A lost connection, too, deserves a pause.
    (Overload, "econnreset|connection.(reset|closed|lost)|socket hang up|other side closed|upstream.connect"),
    // A 400 that blames a parameter is no overflow, however full the request.
    (
        Unknown,
        "unsupported.(value|param)|(unknown|unrecognized|unexpected|invalid).(request.)?(param|argument|field|keyword)\
         |(is|are) not supported|does not support|extra inputs are not|temperature|top_p|content.(filter|policy)",
    ),
];

static RULES: LazyLock<[(ErrorKind, Regex); 18]> =
    LazyLock::new(|| WORDINGS.map(|(kind, words)| (kind, regex(words))));

/// An SDK's error text often opens with the status, or names it.
static STATUS: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?:^|\b(?:status|status.code|error code|http|error)\W{1,3})([45][0-9]{2})(?:$|[\s:,.)}])")
});

static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        &[
            r"(?:>|\\u003e) N maximum",
            r"\+ [0-9]+ (?:>|\\u003e) N",
            r"(?:context|prompt|model) (?:length|size|window) (?:is |of |\()(?:only )?N",
            r"(?:limit of|token limit:|tokens allowed|input length should be \[1,) \(?N",
            r"with N maximum context",
            r"limit N, requested",
            r"n_ctx\W{1,5}N",
            r"(?:allowed input length of|while limit is) N",
        ]
        .join("|")
        .replace('N', "([0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)"),
    )
});

static OUTPUT_LIMIT: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?:>|\\u003e|limit|limit of|at most|equal to|<=|\[1,) \W?([0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)")
});

static IS_BYTES: LazyLock<Regex> = LazyLock::new(|| regex(BYTES));

/// A gateway that has sent status 200 already gives the real one as the error's code.
static CODE: LazyLock<Regex> = LazyLock::new(|| regex(r#""code" ?: ?"?([45][0-9]{2})\b"#));

static WAIT: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?:try again in|retry in|retry after|retrydelay)\W{1,6}(?:([0-9]+)m)??([0-9]+(?:\.[0-9]+)?) ?(ms|s)",
    )
});

#[allow(clippy::expect_used, reason = "the patterns are constants, and the tests compile each")]
fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?i){}", pattern.replace(r"\b", r"(?-u:\b)").replace(r"\W", "[^0-9a-z]")))
        .expect("a valid pattern")
}

pub(crate) fn kind(status: Option<u16>, body: &str) -> ErrorKind {
    if let Some((kind, _)) = RULES.iter().find(|(_, words)| words.is_match(body)) {
        return *kind;
    }
    match failed_status(status, body) {
        Some(400 | 413) => PossibleOverflow,
        Some(401) => Authentication,
        Some(402) => Quota,
        Some(403) => Permission,
        Some(408 | 504) => Timeout,
        Some(429) => RateLimit,
        Some(500 | 502 | 503 | 520..=529) => Overload,
        _ => Unknown,
    }
}

fn failed_status(status: Option<u16>, body: &str) -> Option<u16> {
    let stated = || CODE.captures(body).or_else(|| STATUS.captures(body))?.get(1)?.as_str().parse().ok();
    status.filter(|status| !(200..300).contains(status)).or_else(stated)
}

/// Groq answers 413 for tokens too, and then says so.
pub(crate) fn is_for_bytes(status: Option<u16>, body: &str) -> bool {
    (IS_BYTES.is_match(body) || failed_status(status, body) == Some(413))
        && !body.contains("token")
        && !body.contains("rate_limit")
}

pub(crate) fn limit_tokens(body: &str) -> Option<u64> {
    first_number(&LIMIT, body)
}

pub(crate) fn output_limit_tokens(body: &str) -> Option<u64> {
    first_number(&OUTPUT_LIMIT, body)
}

fn first_number(pattern: &Regex, body: &str) -> Option<u64> {
    let number = pattern.captures(body)?.iter().skip(1).flatten().next()?;
    number.as_str().replace(',', "").parse().ok().filter(|&tokens| tokens > 0)
}

pub(crate) fn retry_after(body: &str) -> Option<Duration> {
    let found = WAIT.captures(body)?;
    let number = |group| found.get(group).and_then(|digits| digits.as_str().parse::<f64>().ok());
    let unit = if found.get(3)?.as_str().eq_ignore_ascii_case("ms") { 0.001 } else { 1.0 };
    Duration::try_from_secs_f64(number(1).unwrap_or(0.0) * 60.0 + number(2)? * unit).ok()
}
