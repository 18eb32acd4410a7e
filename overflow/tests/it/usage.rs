use serde_json::json;
use smart_compaction_overflow::Usage;

#[test]
fn anthropic_and_bedrock_add_the_cache() {
    let usage = json!({"input_tokens": 3, "cache_creation_input_tokens": 40, "cache_read_input_tokens": 500, "output_tokens": 6});
    let want = Some(Usage::new(543, 6).with_cached(500));
    assert_eq!(Usage::anthropic(&usage), want);
    assert_eq!(Usage::anthropic(&json!({"usage": usage})), want);
    let usage = json!({"inputTokens": 3, "cacheWriteInputTokens": 40, "cacheReadInputTokens": 500, "outputTokens": 6});
    assert_eq!(Usage::bedrock(&json!({"usage": usage})), want);
}

#[test]
fn anthropics_last_pass_is_the_context() {
    let pass = |kind, input| json!({"type": kind, "input_tokens": input, "output_tokens": 1});
    let passes = [pass("message", 100), pass("message", 150), pass("compaction", 900)];
    assert_eq!(
        Usage::anthropic(&json!({"input_tokens": 250, "iterations": passes})),
        Some(Usage::new(150, 1))
    );
}

#[test]
fn openai_holds_cache_and_reasoning_inside_its_counts() {
    let want = Some(Usage::new(900, 50).with_cached(800).with_reasoning(20));
    let chat = json!({"prompt_tokens": 900, "completion_tokens": 50, "total_tokens": 950,
        "prompt_tokens_details": {"cached_tokens": 800}, "completion_tokens_details": {"reasoning_tokens": 20}});
    assert_eq!(Usage::openai_chat(&chat), want);
    let responses = json!({"input_tokens": 900, "output_tokens": 50,
        "input_tokens_details": {"cached_tokens": 800}, "output_tokens_details": {"reasoning_tokens": 20}});
    assert_eq!(Usage::openai_responses(&json!({"response": {"usage": responses}})), want);
}

#[test]
fn reasoning_outside_the_output_is_added_once() {
    let want = Some(Usage::new(900, 50).with_cached(800).with_reasoning(20));
    let chat = json!({"prompt_tokens": 900, "completion_tokens": 30, "total_tokens": 950,
        "prompt_cache_hit_tokens": 800, "completion_tokens_details": {"reasoning_tokens": 20}});
    assert_eq!(Usage::openai_chat(&chat), want);
    let gemini = json!({"promptTokenCount": 900, "cachedContentTokenCount": 800,
        "candidatesTokenCount": 30, "thoughtsTokenCount": 20, "totalTokenCount": 990});
    assert_eq!(Usage::gemini(&json!({"usageMetadata": gemini})), want);
}

#[test]
fn missing_or_zero_usage_is_unknown() {
    let readers =
        [Usage::anthropic, Usage::bedrock, Usage::openai_chat, Usage::openai_responses, Usage::gemini];
    let values =
        [json!(null), json!([]), json!({"usage": null}), json!({"input_tokens": 0, "prompt_tokens": -4})];
    for (read, value) in readers.iter().flat_map(|read| values.iter().map(move |value| (read, value))) {
        assert_eq!(read(value), None, "{value}");
    }
}

#[test]
fn a_count_may_be_saved_with_a_point_or_as_text() {
    let usage = json!({"prompt_tokens": 120.0, "completion_tokens": "7"});
    assert_eq!(Usage::openai_chat(&usage), Some(Usage::new(120, 7)));
}

#[test]
fn the_pass_of_a_fallback_model_is_the_one_that_counts() {
    let pass = |kind: &str, input: u64| json!({"type": kind, "input_tokens": input, "output_tokens": 7});
    let passes = [pass("message", 900), pass("fallback_message", 700), pass("advisor_message", 50)];
    let reply = json!({"usage": {"input_tokens": 1_600, "output_tokens": 14, "iterations": passes}});
    assert_eq!(Usage::anthropic(&reply), Some(Usage::new(700, 7)));
}

#[test]
fn a_librarys_own_count_gives_way_to_a_reply_that_shows_more() {
    let counted = Some(Usage::new(409, 5));
    let prompt = |reply| Usage::of_reply(&reply, counted).map(|usage| usage.prompt_tokens());
    assert_eq!(
        prompt(json!({"usage": {"inputTokens": 409, "cacheReadInputTokens": 124_000}})),
        Some(124_409)
    );
    assert_eq!(
        prompt(json!({"usage": {"input_tokens": 409, "server_tool_use": {"web_search_requests": 3}}})),
        None
    );
    assert_eq!(
        prompt(json!({"usage": {"input_tokens": 409}, "output": [{"type": "web_search_call"}]})),
        None
    );
    assert_eq!(prompt(json!(null)), Some(409));
}
