use std::time::Duration;

use serde_json::json;
use smart_compaction_overflow::ErrorKind::{self, *};
use smart_compaction_overflow::ModelError;

/// Status 0 stands for none.
fn error(status: u16, body: &str) -> ModelError {
    ModelError::new((status > 0).then_some(status), body)
}

#[track_caller]
fn assert_all(kind: ErrorKind, cases: &[(u16, &str)]) {
    for &(status, body) in cases {
        assert_eq!(error(status, body).kind(), kind, "{status} {body}");
    }
}

#[test]
fn an_overflow_names_its_limit() {
    let cases = [
        (400, "invalid_request_error: prompt is too long: 240312 tokens > 200000 maximum", Some(200_000)),
        (400, r"prompt is too long: 201000 tokens \u003e 200000 maximum", Some(200_000)),
        (0, "context_length_exceeded", None),
        (0, "input exceeds the context window", None),
        (400, "Input tokens exceed the configured limit of 272000 tokens. Yours: 290001", Some(272_000)),
        (
            0,
            "input token count (1100000) exceeds the maximum number of tokens allowed (1048575)",
            Some(1_048_575),
        ),
        (400, "ValidationException: Input is too long", None),
        (0, "maximum context length is 65536 tokens. However, you requested about 70000", Some(65_536)),
        (400, "request (900 tokens) exceeds the available context size (512 tokens)", Some(512)),
        (400, r#"{"type":"exceed_context_size_error","n_prompt_tokens":900,"n_ctx":512}"#, Some(512)),
        (0, "prompt too long; exceeded max context length by 77 tokens", None),
        (0, "maximum prompt length is 131072 but the request contains 140000 tokens", Some(131_072)),
        (0, "reduce the length of the messages", None),
        (0, "too large for model with 32768 maximum context length", Some(32_768)),
        (400, "maximum context length is 16,384 tokens", Some(16_384)),
        (0, "prompt token count of 130000 exceeds the limit of 128000", Some(128_000)),
        (0, "Prompt too long", None),
        (0, "Range of input length should be [1, 30720]", Some(30_720)),
        (413, "request_too_large", None),
        (0, "Request exceeds the maximum size", None),
        (400, "However, the model is loaded with context length of only 32768 tokens", Some(32_768)),
        (400, "max_tokens must be at least 1, got -2119.", None),
        (
            500,
            r#"{"error":{"code":500,"message":"Context size has been exceeded.","type":"server_error"}}"#,
            None,
        ),
    ];
    for (status, body, limit) in cases {
        let error = error(status, body);
        assert_eq!((error.kind(), error.limit_tokens()), (Overflow, limit), "{body}");
    }
}

#[test]
fn one_request_over_a_minutes_allowance_must_shrink() {
    for (status, body) in [
        (
            429,
            "rate_limit_exceeded: Request too large for m on tokens per min (TPM): Limit 8000, Requested 9100",
        ),
        (413, "rate_limit_exceeded: Limit 8000, Requested 9100"),
    ] {
        let error = error(status, body);
        assert_eq!((error.kind(), error.limit_tokens()), (Overflow, Some(8_000)));
    }
    assert_all(RateLimit, &[(429, "tokens per min (TPM): Limit 8000, Used 7000, Requested 2000")]);
}

#[test]
fn an_unexplained_refusal_may_be_an_overflow() {
    assert_all(
        PossibleOverflow,
        &[(400, ""), (413, ""), (0, "400 status code (no body)"), (400, "bad request")],
    );
}

#[test]
fn an_output_reserve_can_be_the_cause() {
    let cases = [
        ("input length and `max_tokens` exceed context limit: 180000 + 32000 > 200000", Some(200_000)),
        (
            "'max_completion_tokens' is too large: 16000. This model's maximum context length is 16384",
            Some(16_384),
        ),
    ];
    for (body, limit) in cases {
        let error = error(400, body);
        assert_eq!((error.kind(), error.limit_tokens()), (OutputTooLarge, limit), "{body}");
    }
}

#[test]
fn a_limit_on_the_output_is_never_one_on_the_input() {
    for (status, body, limit) in [
        (
            429,
            "Request too large for model `m` on output tokens per minute (OTPM): Limit 1000, Requested 2000",
            1_000,
        ),
        (400, "max_tokens: 100000 > 64000, which is the maximum allowed number of output tokens", 64_000),
        (400, "The maximum tokens you requested exceeds the model limit of 4096. Try again", 4_096),
        (400, "max_tokens is too large: 20000. This model supports at most 16384 completion tokens", 16_384),
        (400, "`max_tokens` must be less than or equal to `8192`, less than the `context_window`", 8_192),
        (400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8_192),
    ] {
        let error = error(status, body);
        let read = (error.kind(), error.limit_tokens(), error.output_limit_tokens());
        assert_eq!(read, (OutputLimit, None, Some(limit)), "{body}");
    }
}

#[test]
fn media_is_blamed_for_its_number_its_pages_and_the_requests_bytes() {
    for (status, body) in [
        (400, "Too much media: 0 document pages + 107 images > 100"),
        (400, "too many images and documents: 120 + 0 > 100"),
        (400, "A maximum of 100 PDF pages may be provided."),
        (
            400,
            "At least one of the image dimensions exceed max allowed size for many-image requests: 2000 pixels",
        ),
        (400, "Exceeded maximum number of images (50) allowed in the request."),
        (400, "request contains 52 images, exceeding the maximum of 50 allowed per request"),
        (400, "At most 5 image(s) may be provided in one request."),
        (400, "Total number of images exceeds the maximum allowed of 8."),
        (400, "The document contains 1400 pages which exceeds the supported page limit of 1000"),
        (400, "You can't include more than 5 documents in a request."),
        (400, "Request payload size exceeds the limit: 20971520 bytes."),
        (413, "request_too_large: Request exceeds the maximum size"),
        (413, "<html>Request Entity Too Large</html>"),
        (413, ""),
    ] {
        let error = error(status, body);
        assert!(error.blames_media() && error.limit_tokens().is_none(), "{body}");
    }
    for (status, body) in
        [(413, "rate_limit_exceeded: Limit 8000, Requested 9100"), (400, "prompt is too long")]
    {
        assert!(!error(status, body).blames_media(), "{body}");
    }
}

#[test]
fn a_bad_key_is_known_under_any_status() {
    assert_all(
        Authentication,
        &[
            (401, "authentication_error"),
            (0, "API key is invalid"),
            (401, r#"{"type":"invalid_request_error","code":"invalid_api_key"}"#),
            (400, r#"{"status":"INVALID_ARGUMENT","reason":"API_KEY_INVALID"}"#),
            (400, "API key not valid"),
            (400, r#"{"code":"invalid-argument","error":"Incorrect API key"}"#),
            (0, "Authentication Fails"),
            (401, r#"{"detail":"Invalid API Key"}"#),
            (403, "ExpiredTokenException"),
            (0, "security token included in the request is expired"),
            (401, ""),
        ],
    );
}

#[test]
fn a_model_out_of_reach_is_a_permission_error() {
    assert_all(
        Permission,
        &[
            (403, "permission_error"),
            (0, "AccessDeniedException"),
            (0, "You don't have access to the model"),
            (403, "PERMISSION_DENIED: CachedContent not found"),
            (404, "model_not_found"),
            (404, "does not exist or you do not have access"),
        ],
    );
}

#[test]
fn a_spent_allowance_is_known_under_any_status() {
    assert_all(
        Quota,
        &[
            (400, "invalid_request_error: credit balance is too low"),
            (400, "billing_error"),
            (429, "insufficient_quota"),
            (429, "credit_balance_exhausted"),
            (429, "no credits remaining"),
            (429, "exceeded your current quota"),
            (429, "usage_limit_reached"),
            (429, r#"{"status":"RESOURCE_EXHAUSTED","quotaId":"RequestsPerDayPerProject"}"#),
            (0, "Too many tokens per day, please wait before trying again."),
            (400, "ServiceQuotaExceededException"),
            (402, "requires more credits, or fewer max_tokens"),
            (403, "used all available credits or reached its monthly spending limit"),
            (429, "reached its monthly spending limit"),
            (401, "Insufficient balance"),
            (429, "Insufficient balance"),
        ],
    );
}

#[test]
fn a_rate_limit_is_neither_overflow_nor_quota() {
    assert_all(
        RateLimit,
        &[
            (429, "rate_limit_error: would exceed the rate limit; reduce the length of the prompt"),
            (429, "ThrottlingException"),
            (0, "Too many tokens, please wait before trying again."),
            (0, "Tokens per minute limit exceeded - too many tokens processed"),
            (429, r#"{"message":"exceeded your current quota","quotaId":"InputTokensPerMinute"}"#),
            (429, r#"{"code":"insufficient_quota","message":"Allocated quota exceeded"}"#),
            (429, "insufficient_quota: exceeded your current quota, see error-code#token-limit"),
            (429, ""),
        ],
    );
}

#[test]
fn a_busy_provider_is_an_overload() {
    assert_all(
        Overload,
        &[
            (529, "overloaded_error"),
            (0, "server_is_overloaded"),
            (503, "UNAVAILABLE: The model is overloaded"),
            (0, "ServiceUnavailableException"),
            (429, "ModelNotReadyException"),
            (503, ""),
            (500, ""),
            (0, "Internal Server Error"),
            (200, r#"{"error":{"code":502,"message":"Provider returned error"}}"#),
        ],
    );
}

#[test]
fn digits_in_a_body_are_not_a_status() {
    assert_all(Unknown, &[(0, "commit a401f403 at 240312 tokens"), (422, "roles must alternate"), (0, "")]);
    assert_all(Authentication, &[(0, "Error code: 401 - denied"), (0, "HTTP 401")]);
    assert_all(Timeout, &[(504, ""), (0, "operation timed out")]);
}

#[test]
fn a_gateways_nested_body_is_read() {
    let inner = json!({"error": {"message": "prompt is too long: 9 tokens > 8 maximum"}}).to_string();
    let body = json!({"error": {"message": "Provider returned error", "metadata": {"raw": inner}}});
    let error = error(400, &body.to_string());
    assert_eq!((error.kind(), error.limit_tokens()), (Overflow, Some(8)));
}

#[test]
fn a_wait_comes_from_the_header_or_the_body() {
    for (body, millis) in [
        ("try again in 1.5s", 1_500),
        ("try again in 250ms", 250),
        ("try again in 2m3s", 123_000),
        (r#""retryDelay": "17s""#, 17_000),
        ("retry after 4 seconds", 4_000),
    ] {
        assert_eq!(error(429, body).retry_after(), Some(Duration::from_millis(millis)), "{body}");
    }
    let header = Duration::from_secs(9);
    assert_eq!(
        error(429, "try again in 1s")
            .with_headers(|name| (name == "retry-after").then_some("9"))
            .retry_after(),
        Some(header)
    );
}

#[test]
fn an_error_prints_as_one_short_line() {
    let shown = error(401, r#"{"error":{"message":"Invalid\n\u001bAPI key"}}"#).to_string();
    assert_eq!(shown, "authentication failed (status 401): Invalid API key");
    assert!(error(500, &"界".repeat(1 << 20)).to_string().len() < 500);
    assert_eq!(ModelError::timeout().to_string(), "timed out");
    assert_eq!(ModelError::cancelled().kind(), Cancelled);
}

#[test]
fn wordings_need_no_status() {
    let overflows = [
        "Prompt exceeds max length",
        "too many tokens",
        "token limit exceeded",
        "prompt_too_long",
        "decoded body exceeds 1048576 bytes",
        "Input of 9 tokens exceeds the maximum allowed input length of 8 tokens",
        "prompt token count of 9 exceeds the limit of 8",
        "Prompt has 9 tokens, but the configured context size is 8 tokens",
        "Input tokens exceed the configured limit of 8 tokens",
        "Invalid 'messages[1].content': string too long.",
    ];
    assert_all(Overflow, &overflows.map(|body| (0, body)));
    let busy =
        ["The model is at capacity", "We are experiencing high demand", "server_busy", "read ECONNRESET"];
    assert_all(Overload, &busy.map(|body| (0, body)));
    assert_all(RateLimit, &[(0, "Throttling error: Too many tokens, please wait before trying again.")]);
}

#[test]
fn a_refused_parameter_is_no_overflow() {
    let bodies = [
        "Unsupported value: 'temperature'",
        "Unknown parameter: 'store'",
        "top_k: Extra inputs are not permitted",
    ];
    assert_all(Unknown, &bodies.map(|body| (400, body)));
}
