//! The ask-and-answer loop: the ladder, bad replies, rounds, and the options that save model calls.

use std::time::Duration;

use serde_json::{Value, json};
use smart_compaction::transcript::{Binding, openai_chat};
use smart_compaction::{
    Compaction, Compactor, Config, Error, JobOptions, Message, Method, ModelChoice, ModelError, OnFailure,
    Part, Reply, Request, Role, Usage, View,
};

const SUMMARY: &str = "## 1. Primary Goal\nAudit the shards.\n## 2. Progress Ledger\nSome are done.\n\
    ## 3. Code Changes\nNone.\n## 4. Errors\nNone.\n## 5. Key Decisions\nNone.\n## 6. Resume Anchor\nCheck the next one.";

fn steps(numbers: std::ops::Range<usize>) -> Vec<Value> {
    let step = |n: usize| {
        let function =
            json!({"name": "bash", "arguments": json!({"command": format!("status {n}")}).to_string()});
        let output: String =
            (0..40).map(|line| format!("replica {line} of shard {n} is in sync\n")).collect();
        [
            json!({"role": "assistant", "content": format!("Looking at step <{n}>."),
                   "tool_calls": [{"id": format!("c{n}"), "type": "function", "function": function}]}),
            json!({"role": "tool", "tool_call_id": format!("c{n}"), "content": output}),
        ]
    };
    numbers.flat_map(step).collect()
}

fn history(count: usize) -> Value {
    [vec![json!({"role": "user", "content": "Audit every shard."})], steps(0..count)].concat().into()
}

fn config() -> Config {
    Config::default().with_window(32_000).with_keep_tokens(1_500)
}

/// Runs a job over `body`, and gives its requests too. `answer` gets each request's number.
fn run(
    config: Config,
    options: JobOptions,
    body: &Value,
    mut answer: impl FnMut(usize) -> Result<Reply, ModelError>,
) -> (Result<Compaction, Error>, Vec<Request>) {
    let (compactor, view) = (Compactor::from_config(config).unwrap(), openai_chat::view(body).unwrap());
    let mut requests = Vec::new();
    let result = compactor.job_with(&view, options).and_then(|job| {
        job.run(|request| {
            requests.push(request);
            answer(requests.len() - 1)
        })
    });
    (result, requests)
}

fn good(_: usize) -> Result<Reply, ModelError> {
    Ok(SUMMARY.into())
}

/// The kept turns come after the turns to summarise.
fn summarised(prompt: &str) -> &str {
    prompt.split("<kept-turns>").next().unwrap()
}

#[test]
fn later_rounds_merge_and_summarise_no_turn_twice() {
    for config in [config(), config().with_recent_turns(smart_compaction::RecentTurns::Text)] {
        let (mut body, mut prompts) = (history(20), Vec::new());
        for round in 1..=3 {
            let (compaction, requests) = run(config.clone(), JobOptions::new(), &body, good);
            let (compaction, prompt) = (compaction.unwrap(), requests[0].prompt().to_owned());
            assert_eq!(compaction.report().round(), round);
            assert_eq!(prompt.contains("<previous-summary>\n## 1."), round > 1);
            assert!(!prompt.contains("<user-words>") && !prompt.contains("<recent-commands>"));
            openai_chat::apply(&mut body, &compaction).unwrap();
            let done = round as usize * 20;
            body.as_array_mut().unwrap().extend(steps(done..done + 20));
            prompts.push(summarised(&prompt).to_owned());
        }
        for step in 0..55 {
            assert_eq!(prompts.concat().matches(&format!("step <{step}>")).count(), 1, "step {step}");
        }
    }
}

#[test]
fn a_fixed_cut_covers_the_kept_turns_once() {
    let mut body = history(20);
    let (first, requests) = run(config(), JobOptions::new().with_fixed_cut(31), &body, good);
    assert!(requests[0].prompt().contains("step <19>"));
    openai_chat::apply(&mut body, &first.unwrap()).unwrap();
    body.as_array_mut().unwrap().extend(steps(20..40));

    let (_, requests) = run(config(), JobOptions::new().with_fixed_cut(41), &body, good);
    assert!(!requests[0].prompt().contains("step <19>") && requests[0].prompt().contains("step <20>"));
    let (parted, _) = run(config(), JobOptions::new().with_fixed_cut(42), &body, good);
    assert!(matches!(parted, Err(Error::Cut { index: 42, .. })));
}

#[test]
fn only_covered_turns_are_trimmed_and_at_a_turn() {
    let turn = |n| format!("[Assistant tool call]: bash({n})\n[Tool result]: {}\n", "in sync ".repeat(50));
    let recent: String = (0..50).map(turn).collect();
    for (limit, is_trimmed) in [(1_000, true), (0, false)] {
        let config = config().with_max_recent_tokens(limit);
        let (compaction, requests) =
            run(config.clone(), JobOptions::new().with_fixed_cut(31), &history(20), good);
        assert_eq!(summarised(requests[0].prompt()).contains("step <19>"), is_trimmed);
        let (compactor, compaction) = (Compactor::from_config(config).unwrap(), compaction.unwrap());
        let trimmed = compactor.trim_recent(compaction.checkpoint(), &recent);
        assert_eq!(trimmed.len() <= 4_000, is_trimmed);
        assert!(trimmed.ends_with(&turn(49)));
        assert_eq!(trimmed.lines().nth(1).unwrap().starts_with("[Assistant tool call]"), is_trimmed);
        assert_eq!(compactor.trim_recent(compaction.checkpoint(), &trimmed), trimmed);
        assert_eq!(compactor.trim_recent("Some other summary.", &recent), recent);
    }
}

#[test]
fn a_bad_reply_is_never_stored_and_its_defects_are_named() {
    let bad = [
        Reply::new(""),
        Reply::new(SUMMARY.replace("next one.", "nex")).with_stop_reason("length"),
        Reply::new(SUMMARY).with_stop_reason("a_reason_of_next_year"),
        Reply::new(SUMMARY).with_tool_call(),
        Reply::new("Shard 20 is in sync too. Audit the shards again?"),
        Reply::new("<tool_call>{\"name\": \"bash\"}</tool_call>"),
    ];
    for reply in bad {
        let options = JobOptions::new().with_other_conversation_model();
        let (compaction, requests) = run(config(), options, &history(20), |_| Ok(reply.clone()));
        let models: Vec<_> = requests.iter().map(Request::model).collect();
        assert_eq!(models, [ModelChoice::Chosen, ModelChoice::ChosenWithDefaults, ModelChoice::Conversation]);
        assert!(requests[1].prompt().contains("Your last reply was rejected: "));
        let compaction = compaction.unwrap();
        assert_eq!(compaction.report().method(), Method::Extract);
        assert!(!compaction.checkpoint().contains("Audit the shards"));
        assert!(compaction.checkpoint().contains("No model wrote this summary"));
    }
}

#[test]
fn each_class_of_error_takes_its_own_way_down_the_ladder() {
    let cases = [
        (ModelError::new(Some(401), "invalid key"), 1),
        (ModelError::new(Some(403), "forbidden"), 1),
        (ModelError::new(Some(429), r#"{"error": {"type": "insufficient_quota"}}"#), 1),
        (ModelError::timeout(), 2),
        (ModelError::new(Some(500), "oops"), 4),
        (ModelError::new(Some(429), "slow down"), 4),
    ];
    for (error, calls) in cases {
        let config = config().with_on_failure(OnFailure::Error);
        let (result, _) = run(config, JobOptions::new(), &history(20), |_| Err(error.clone()));
        let Err(Error::Failed { attempts, .. }) = result else { panic!("{error} was not a failure") };
        assert_eq!(attempts.len(), calls, "{error}");
        assert!(attempts.iter().all(|attempt| attempt.error_kind() == Some(error.kind())));
    }
    let (result, requests) = run(config(), JobOptions::new(), &history(20), |_| Err(ModelError::cancelled()));
    assert!(matches!(result, Err(Error::Cancelled)) && requests.len() == 1);
}

#[test]
fn a_server_error_is_tried_again_after_growing_waits() {
    for status in [500, 502, 503, 504, 529] {
        let (_, requests) =
            run(config(), JobOptions::new(), &history(20), |_| Err(ModelError::new(Some(status), "")));
        assert_eq!(
            requests.iter().map(|request| request.delay().as_secs()).collect::<Vec<_>>(),
            [0, 2, 4, 8]
        );
    }
}

#[test]
fn a_model_that_is_out_of_reach_gives_way_to_the_conversations() {
    for (status, body) in
        [(404, "model_not_found"), (429, "Rate limit reached for `small` on tokens per day")]
    {
        let options = JobOptions::new().with_other_conversation_model();
        let (_, requests) =
            run(config(), options, &history(20), |_| Err(ModelError::new(Some(status), body)));
        let models: Vec<_> = requests.iter().map(Request::model).collect();
        assert_eq!(models, [ModelChoice::Chosen, ModelChoice::Conversation]);
    }
}

#[test]
fn a_limit_on_the_output_lowers_only_the_output() {
    let error =
        ModelError::new(Some(400), "The maximum tokens you requested exceeds the model limit of 1000.");
    let (_, requests) =
        run(config(), JobOptions::new(), &history(20), |call| [Err(error.clone()), good(0)][call].clone());
    assert_eq!(requests[1].max_output_tokens(), 1_000);
    assert!(requests[1].prompt().len() > requests[0].prompt().len() - 10);
    let (result, _) = run(config(), JobOptions::new().after_error(&error), &history(20), good);
    assert!(matches!(result, Err(Error::NotAnOverflow)));
}

#[test]
fn a_prompt_that_lost_only_a_third_is_doubted_once() {
    let config = Config::default().with_window(64_000).with_keep_tokens(1_500);
    let (compaction, requests) = run(config, JobOptions::new(), &history(400), |_| {
        Ok(Reply::new(SUMMARY).with_usage(Usage::new(24_576, 60)))
    });
    let compaction = compaction.unwrap();
    assert!(compaction.report().attempts()[0].failure().unwrap().contains("read only 24576 tokens"));
    assert!(
        compaction.report().method() == Method::Model
            && requests[1].prompt().len() < requests[0].prompt().len()
    );
}

#[test]
fn a_rate_limit_suggests_a_delay_and_every_usage_is_reported() {
    let (compaction, requests) = run(config(), JobOptions::new(), &history(20), |call| match call {
        0 => Err(ModelError::new(Some(429), "slow down")),
        1 => Err(ModelError::new(Some(429), "slow down").with_retry_after(Duration::from_secs(9))),
        2 => Ok(Reply::new("No.").with_usage(Usage::new(9_000, 2))),
        _ => Ok(Reply::new(SUMMARY).with_usage(Usage::new(9_050, 60))),
    });
    assert_eq!(requests.iter().map(|request| request.delay().as_secs()).collect::<Vec<_>>(), [0, 2, 9, 0]);
    let compaction = compaction.unwrap();
    let outputs = compaction.report().attempts().iter().map(|attempt| Some(attempt.usage()?.output_tokens()));
    assert_eq!(outputs.collect::<Vec<_>>(), [None, None, Some(2), Some(60)]);
}

#[test]
fn a_summary_of_a_prompt_that_the_server_cut_is_asked_for_again_smaller() {
    let (compaction, requests) = run(config(), JobOptions::new(), &history(100), |call| match call {
        0 => Ok(Reply::new(SUMMARY).with_usage(Usage::new(4_096, 60))),
        _ => good(call),
    });
    assert!(compaction.unwrap().report().attempts()[0].failure().unwrap().contains("read only 4096 tokens"));
    assert!(requests[1].prompt().len() < 4_096 * 4 && requests[1].max_output_tokens() <= 1_024);
}

#[test]
fn a_short_or_just_compacted_history_has_nothing_to_compact() {
    let short = json!([{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hello."}]);
    let mut compacted = history(100);
    let (compaction, _) = run(Config::default(), JobOptions::new(), &compacted, good);
    openai_chat::apply(&mut compacted, &compaction.unwrap()).unwrap();
    for body in [short, compacted] {
        let (result, requests) = run(Config::default(), JobOptions::new(), &body, good);
        assert!(matches!(result, Err(Error::NothingToCompact)) && requests.is_empty());
    }
}

#[test]
fn a_long_history_is_compacted_to_the_smallest_targets_too() {
    for target in (400..=500).step_by(10) {
        let config = config().with_target_tokens(target);
        let (compaction, _) = run(config, JobOptions::new(), &history(20), good);
        let report = compaction.unwrap().report().clone();
        assert!(report.tokens_after() < report.tokens_before() / 20 * 19, "{target}");
    }
}

#[test]
fn a_clearing_spares_the_answer_to_a_question_and_is_no_handoff() {
    let (config, mut body) = (config().with_clear_first(true), history(60));
    body[1]["tool_calls"][0]["function"] =
        json!({"name": "ask_user", "arguments": r#"{"question":"Which?"}"#});
    let (handoff, _) = run(config.clone(), JobOptions::new().for_handoff(), &body, good);
    assert_eq!(handoff.unwrap().report().method(), Method::Model);

    let (before, (compaction, _)) = (body.clone(), run(config, JobOptions::new(), &body, good));
    openai_chat::apply(&mut body, &compaction.unwrap()).unwrap();
    assert!(body[2] == before[2] && body[4] != before[4]);
}

#[test]
fn a_projected_view_has_the_originals_of_every_round_as_earlier_messages() {
    let (compactor, body) = (Compactor::from_config(config()).unwrap(), history(120));
    let mut view = openai_chat::view(&body).unwrap();
    let whole = view.clone();
    view.truncate(121);
    let first = compactor.job(&view).unwrap().finish().unwrap();
    let second =
        compactor.job(&whole.clone().project(&first).unwrap()).unwrap().into_owned().finish().unwrap();
    let (view, replaced) = (whole.clone().project(&second).unwrap(), second.replaced());
    assert!(replaced.end > 121 && view.earlier() == &whole.messages()[replaced.clone()]);
    assert_eq!((view.earlier_number(5), view.earlier_number(replaced.len())), (Some(5), None));
}

#[test]
fn clearing_comes_first_only_where_it_frees_enough_and_no_reasoning_is_bound() {
    let config = config().with_clear_first(true).with_recall(true);
    let mut body = history(60);
    let compactor = Compactor::from_config(config.clone()).unwrap();
    let size = |body: &Value| compactor.forecast(&openai_chat::view(body).unwrap()).expected();
    body[119]["usage"] = json!({"prompt_tokens": size(&history(59)), "completion_tokens": 30});
    let before = size(&body);
    let (compaction, requests) = run(config.clone(), JobOptions::new(), &body, good);
    let compaction = compaction.unwrap();
    assert!(compaction.report().method() == Method::Clear && requests.is_empty());
    openai_chat::apply(&mut body, &compaction).unwrap();
    let stub = body[2]["content"].as_str().unwrap();
    assert!(
        stub.starts_with("[Output cleared 118 messages later; the recall tool has it as message 2."),
        "{stub}"
    );
    assert!(size(&body) < before / 2, "the report from before the clearing was used");
    assert_eq!(body[120], history(60)[120]);
    let (again, _) = run(config.clone(), JobOptions::new(), &body, good);
    assert_eq!(again.unwrap().report().method(), Method::Model);

    let body = history(60);
    let mut messages = openai_chat::view(&body).unwrap().messages().to_vec();
    messages
        .push(Message::new(Role::Assistant, [Part::reasoning("Hm.", Binding::Prefix), Part::text("Done.")]));
    let (compactor, view) = (Compactor::from_config(config).unwrap(), View::new(messages));
    assert_eq!(compactor.job(&view).unwrap().finish().unwrap().report().method(), Method::Extract);
}

#[test]
fn the_cache_is_reused_where_the_history_fits_and_a_tool_call_falls_back() {
    let config = config().with_reuse_cache(true);
    let (compaction, requests) = run(config.clone(), JobOptions::new(), &history(20), |call| match call {
        0 => Ok(Reply::new("").with_tool_call()),
        _ => good(call),
    });
    assert!(requests[0].follows_history() && !requests[0].prompt().contains("step <0>"));
    assert!(!requests[1].follows_history() && requests[1].model() == ModelChoice::Chosen);
    assert_eq!(compaction.unwrap().report().method(), Method::Model);

    let (_, requests) = run(config, JobOptions::new(), &history(100), good);
    assert!(!requests[0].follows_history());
}

#[test]
fn system_messages_among_the_removed_turns_are_carried() {
    let mut body = history(20);
    body.as_array_mut()
        .unwrap()
        .insert(5, json!({"role": "system", "content": "The disk is now read-only."}));
    for round in 1..=2 {
        let (compaction, _) = run(config(), JobOptions::new(), &body, good);
        openai_chat::apply(&mut body, &compaction.unwrap()).unwrap();
        assert!(body[0]["content"].as_str().unwrap().contains("[=system]: The disk is now read-only."));
        body.as_array_mut().unwrap().extend(steps(round * 20..round * 20 + 20));
    }
}

#[test]
fn a_bad_setting_is_named() {
    let cases = [
        (r#"{"windwo": 1}"#, "windwo"),
        (r#"{"percent": 0}"#, "percent"),
        (r#"{"percent": "high"}"#, "percent"),
        (r#"{"mode": "soft"}"#, "mode"),
        (r#"{"window": -1}"#, "window"),
        (r#"{"target_tokens": 0}"#, "target_tokens"),
        (r#"{"sections": []}"#, "sections"),
    ];
    for (text, key) in cases {
        let config = serde_json::from_str::<Config>(text).map_err(|error| error.to_string());
        let error =
            config.and_then(|config| Compactor::from_config(config).map_err(|error| error.to_string()));
        assert!(error.as_ref().unwrap_err().contains(key), "{text}: {error:?}");
    }
}

#[test]
fn a_failed_command_outlasts_many_later_successes() {
    let mut body = history(60);
    body[4]["content"] = json!("Exit code 3\nerror: shard 1 is unreachable");
    for round in 1..=2 {
        let (compaction, _) = run(config(), JobOptions::new(), &body, good);
        openai_chat::apply(&mut body, &compaction.unwrap()).unwrap();
        assert!(body[0]["content"].as_str().unwrap().contains("[failed, exit 3]: status 1\n"));
        body.as_array_mut().unwrap().extend(steps(round * 60..round * 60 + 60));
    }
}

#[test]
fn tools_that_no_rule_describes_get_a_warning() {
    let text = history(20).to_string().replace("bash", "probe").replace("command", "target");
    let (compaction, _) = run(config(), JobOptions::new(), &serde_json::from_str(&text).unwrap(), good);
    assert!(compaction.unwrap().report().warnings()[0].contains("`tool_rules`"));
    assert!(run(config(), JobOptions::new(), &history(20), good).0.unwrap().report().warnings().is_empty());
}

#[test]
fn an_unexplained_refusal_gets_the_other_rungs_and_compacts_no_small_history() {
    let options = || JobOptions::new().with_other_conversation_model();
    for body in ["Unsupported value: 'temperature'", "Something is wrong."] {
        let (_, requests) = run(config(), options(), &history(20), |_| Err(ModelError::new(Some(400), body)));
        assert_eq!(requests.last().unwrap().model(), ModelChoice::Conversation);
        assert!(requests.len() <= 4);
        let options = JobOptions::new().after_error(&ModelError::new(Some(400), body));
        let (refused, _) = run(config().with_window(1_000_000), options, &history(20), good);
        assert!(matches!(refused, Err(Error::NotAnOverflow)));
    }
}

#[test]
fn any_error_that_asks_for_a_pause_gets_it() {
    let wait = std::time::Duration::from_secs(7);
    let fail = |_| Err(ModelError::new(Some(500), "oops").with_retry_after(wait));
    assert_eq!(run(config(), JobOptions::new(), &history(20), fail).1[1].delay(), wait);
}

#[test]
fn other_names_for_a_normal_stop_and_titles_without_numbers_are_accepted() {
    let unnumbered =
        (1..=6).fold(SUMMARY.to_owned(), |text, number| text.replace(&format!("## {number}. "), "## "));
    let stopped = ["eos", "COMPLETE", "eos_token"].map(|reason| Reply::new(SUMMARY).with_stop_reason(reason));
    for reply in stopped.into_iter().chain([Reply::new(unnumbered)]) {
        let (compaction, requests) = run(config(), JobOptions::new(), &history(20), |_| Ok(reply.clone()));
        assert_eq!((compaction.unwrap().report().method(), requests.len()), (Method::Model, 1));
    }
}

#[test]
fn thinking_that_uses_up_the_output_gets_more_of_it() {
    let (_, requests) =
        run(config(), JobOptions::new(), &history(20), |_| Ok(Reply::new("").with_stop_reason("length")));
    assert!(requests[1].max_output_tokens() >= 2 * requests[0].max_output_tokens());
}

#[test]
fn six_headings_over_nothing_are_no_summary() {
    for body in ["I can't help with that.", "Same as before.", "Dazu kann ich leider nichts sagen."] {
        let reply: String = (1..=6).map(|number| format!("## {number}. Section\n{body}\n")).collect();
        let (compaction, _) =
            run(config(), JobOptions::new(), &history(20), |_| Ok(Reply::new(reply.clone())));
        assert_eq!(compaction.unwrap().report().method(), Method::Extract, "{body}");
    }
}

#[test]
fn no_room_is_known_before_a_call_is_paid_for() {
    let titles: Vec<String> = (0..20)
        .map(|number| format!("What the team has found out about topic {number}, and what is left to ask"))
        .collect();
    let config: Config =
        serde_json::from_value(serde_json::json!({"sections": titles, "target_tokens": 500})).unwrap();
    let (compaction, requests) = run(config, JobOptions::new(), &history(20), good);
    assert!(compaction.is_ok() || requests.is_empty(), "{compaction:?}");
}

#[test]
fn a_fixed_cut_reports_what_the_host_will_send() {
    let mut body = history(20);
    body.as_array_mut().unwrap().last_mut().unwrap()["content"] =
        "a long line of output\n".repeat(10_000).into();
    let (config, options) =
        (config().with_window(40_000).with_max_recent_tokens(0), JobOptions::new().with_fixed_cut(31));
    let report = run(config.clone(), options.clone(), &body, good).0.unwrap().report().clone();
    assert!(report.tokens_after() > 40_000 && report.warnings().concat().contains("no room"));
    let report = run(config, options.with_edits(), &body, good).0.unwrap().report().clone();
    assert!(report.tokens_after() < 40_000 && report.shortened_parts() > 0);
}

#[test]
fn a_known_secret_goes_wherever_it_stands() {
    let (mut body, secret) = (history(20), ["otter", "41", "Lamp"].concat());
    body[0]["content"] = format!("Log in as ada with {secret} and audit the shards.").into();
    body[2]["content"] = format!("DB_PASSWORD={secret}").into();
    let (compaction, requests) = run(config(), JobOptions::new(), &body, good);
    let compaction = compaction.unwrap();
    assert!(!compaction.checkpoint().contains(&secret) && !requests[0].prompt().contains(&secret));
    assert_eq!(compaction.report().redactions(), 1);
}
