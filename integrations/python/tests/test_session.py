"""`Session` and `Compactor`, with no framework."""

import asyncio
import copy
import json
import pickle
import threading
import time

import anthropic
import openai
import pytest
from provider import SUMMARY

import smart_compaction as sc

RULE = "Never push to main."
FILLER = "Another case of the parser is handled. " * 20


def message(format, role, text):
    if format == "gemini":
        return {"role": role.replace("assistant", "model"), "parts": [{"text": text}]}
    return {"role": role, "content": [{"text": text}] if format == "bedrock" else text}


def history(format="openai_chat", turns=60):
    texts = [RULE, *(text for turn in range(turns) for text in (f"{turn}: {FILLER}", "Go on."))]
    return [message(format, ("user", "assistant")[index % 2], text) for index, text in enumerate(texts)]


def summarise(request):
    return SUMMARY


async def asummarise(request):
    await asyncio.sleep(0.01)
    return sc.Reply(SUMMARY, "stop")


def never(request):
    pytest.fail("no summary is needed")


@pytest.mark.parametrize("format", sc.Format.__args__)
def test_every_format_is_compacted_and_keeps_the_callers_own_messages(format):
    key = {"gemini": "contents", "openai_responses": "input"}.get(format, "messages")
    body = {key: history(format), "client_option": object()}
    before = copy.deepcopy(body[key])
    compactor, session = sc.Compactor(format, summarise, window=8000), sc.Session()
    sent = session.prepare(compactor, body)
    assert RULE in str(sent[key][0]) and "SUMMARISED" in str(sent[key][0]) and len(sent[key]) < 30
    assert sent[key][-1] is body[key][-1] and sent["client_option"] is body["client_option"]
    assert body[key] == before
    assert session.prepare(compactor, body[key]) == sent[key]
    assert session.meter(compactor, body)["checkpoint_tokens"] > 0
    assert "17: Another case" in session.recall(compactor, body, '{"message": 35}')


def test_bytes_stay_bytes_in_a_shortened_message():
    image = {"image": {"format": "png", "source": {"bytes": b"\x89PNG"}}}
    messages = [*history("bedrock", 2)[:-1], {"role": "user", "content": [{"text": FILLER * 200}, image]}]
    last = sc.Session().prepare(sc.Compactor("bedrock", window=16_000), messages)[-1]
    assert last["content"][1] == image and len(last["content"][0]["text"]) < 40_000


@pytest.mark.parametrize(
    "restore",
    [
        lambda s: pickle.loads(pickle.dumps(s)),
        lambda s: sc.Session.from_json(s.to_json()),
        copy.copy,
        copy.deepcopy,
    ],
)
def test_a_restored_session_needs_no_new_summary(restore):
    session = sc.Session()
    sent = session.prepare(
        pickle.loads(pickle.dumps(sc.Compactor("anthropic", summarise, window=8000))), history()
    )
    assert restore(session).prepare(sc.Compactor("anthropic", never, window=8000), history()) == sent


def test_the_sdks_own_replies_and_errors_are_read(provider):
    provider.window = 6000
    create = openai.OpenAI(base_url=provider.url, api_key="none").chat.completions.create
    compactor, session, messages = sc.Compactor("openai_chat", window=100_000), sc.Session(), []
    body = {
        "model": "mock",
        "messages": messages,
        "tools": [{"type": "function", "function": sc.recall_tool()}],
    }
    for turn in range(60):
        messages.append({"role": "user", "content": FILLER if turn else RULE})
        messages.append(session.send(compactor, body, lambda request: create(**request)).choices[0].message)
    assert [call.outcome for call in provider.calls].count("too long") == 1
    assert RULE in provider.calls[-1].text
    assert session.meter(compactor, body)["forecast"]["expected"] == pytest.approx(
        provider.calls[-1].tokens, abs=40
    )


@pytest.mark.anyio
async def test_asend_recovers_from_a_refusal_and_raises_other_errors(provider):
    provider.window = 6000
    create = anthropic.AsyncAnthropic(base_url=provider.url, api_key="none").messages.create
    compactor, session = sc.Compactor("anthropic", asummarise), sc.Session()
    body = {"model": "mock", "max_tokens": 500, "messages": history()}
    await session.asend(compactor, body, lambda request: create(**request))
    assert [call.outcome for call in provider.calls] == ["too long", "answered"]
    assert "SUMMARISED" in provider.calls[-1].text
    body["messages"] += [message("anthropic", "assistant", "Yes."), message("anthropic", "user", [])]
    with pytest.raises(anthropic.BadRequestError, match="an empty message"):
        await session.asend(compactor, body, lambda request: create(**request))


@pytest.mark.parametrize("function", [summarise, asummarise, lambda request: asummarise(request)])
def test_either_kind_of_summariser_serves_either_kind_of_call(function):
    compactor = sc.Compactor("openai_chat", function, window=8000)

    async def blocking_in_a_loop():
        return sc.Session().prepare(compactor, history())

    assert "SUMMARISED" in str(sc.Session().prepare(compactor, history()))
    assert "SUMMARISED" in str(asyncio.run(sc.Session().aprepare(compactor, history())))
    assert "SUMMARISED" in str(asyncio.run(blocking_in_a_loop()))


@pytest.mark.parametrize("is_closed", [False, True])
def test_a_summary_on_a_loop_that_has_stopped_is_started_again(is_closed):
    compactor, session = sc.Compactor("openai_chat", asummarise, window=8000), sc.Session()
    loop = asyncio.new_event_loop()
    with pytest.raises(asyncio.TimeoutError):
        waiting = asyncio.wait_for(session.aprepare(compactor, history()), 0.001)
        asyncio.run(waiting) if is_closed else loop.run_until_complete(waiting)
    assert "SUMMARISED" in str(asyncio.run(session.aprepare(compactor, history())))
    loop.run_until_complete(asyncio.sleep(0.05))
    loop.close()


def test_threads_that_share_a_session_wait_for_one_summary():
    calls, sent = [], []
    compactor = sc.Compactor(
        "openai_chat", lambda request: calls.append(request) or SUMMARY, window=8000, model_window=100_000
    )
    session, messages = sc.Session(), history(turns=90)
    threads = [
        threading.Thread(target=lambda: sent.append(session.prepare(compactor, messages))) for _ in range(8)
    ]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert len(sent) == 8 and all(request == sent[0] for request in sent) and len(calls) == 1


def test_compact_takes_a_focus_and_pinned_text_stays():
    prompts, session, messages = [], sc.Session(), history()
    messages[2]["content"] = pinned = "An aside on the lexer's history. " * 100
    compactor = sc.Compactor("openai_chat", lambda request: prompts.append(request.prompt) or SUMMARY)
    session.compact("the tokeniser")
    assert pinned.strip() in session.prepare(compactor, messages, pinned=[2, 9999])[0]["content"]
    assert "the tokeniser" in prompts[0]


def test_a_bad_summariser_or_listener_is_logged_and_the_request_goes(caplog):
    compactor = sc.Compactor("openai_chat", lambda request: None, window=8000, on_event=lambda event: 1 / 0)
    assert RULE in str(sc.Session().prepare(compactor, history()))
    assert "must return a str or a Reply" in caplog.text and "on_event failed" in caplog.text


def test_half_a_surrogate_pair_is_no_error():
    messages = [*history(), message("", "assistant", "a\ud83d"), message("", "user", "b\ud83d")]
    compactor, session = sc.Compactor("openai_chat", lambda _: SUMMARY + "\ud83d", window=8000), sc.Session()
    assert session.send(compactor, messages, lambda request: request)[-1] is messages[-1]
    assert "Another case" in session.recall(compactor, messages, {"query": "parser \ud83d"})


def prepare(body, session=None, summarise=None, **settings):
    compactor = sc.Compactor("openai_chat", summarise, **{"window": 8000, **settings})
    return (session or sc.Session()).prepare(compactor, body)


def another_conversation():
    session = sc.Session()
    prepare(history(), session)
    prepare(
        [message("", "user", "Hello."), message("", "assistant", "Hi."), message("", "user", "Well?")],
        session,
    )


def a_list_that_holds_itself():
    messages = []
    messages.append(messages)
    prepare(messages)


def a_dict_that_changes_while_it_is_read():
    class Meddler:
        def __str__(self):
            body["more"] = 1
            return ""

    body = {"option": Meddler(), "messages": history()}
    prepare(body)


@pytest.mark.parametrize(
    "act, error, words",
    [
        (lambda: sc.Compactor("openai"), sc.ConfigError, "openai_chat"),
        (lambda: sc.Compactor("gemini", windw=1), sc.ConfigError, "windw"),
        (lambda: sc.Compactor("gemini", window="big"), sc.ConfigError, "window"),
        (lambda: sc.Compactor("gemini", reuse_cache=True), sc.ConfigError, "reuse_cache"),
        (lambda: prepare({"prompt": "Hello."}), sc.FormatError, "`messages`"),
        (lambda: prepare([{"role": "user", "content": "Hi."}, {"role": 3}]), sc.FormatError, "message 1"),
        (a_dict_that_changes_while_it_is_read, sc.InternalError, "changed size"),
        (a_list_that_holds_itself, sc.FormatError, "nested"),
        (lambda: sc.Session.from_json(json.dumps({"version": 99})), sc.FormatError, "99"),
        (lambda: prepare([message("", "system", FILLER * 99), *history()]), sc.NoRoomError, "no room"),
        (another_conversation, sc.OtherConversationError, "new session"),
        (
            lambda: prepare(history(), summarise=lambda _: "No.", on_failure="error"),
            sc.SummaryError,
            "attempt 1",
        ),
    ],
)
def test_errors_are_typed_and_name_the_cause(act, error, words):
    with pytest.raises(error, match=words):
        act()


@pytest.mark.parametrize("pause, is_compacted", [(10, False), (1000, True)])
def test_a_ready_summary_goes_in_after_a_pause_that_outlasts_the_cache(pause, is_compacted, monkeypatch):
    events, session = [], sc.Session()
    compactor = sc.Compactor("openai_chat", summarise, window=16_000, on_event=events.append)
    for turns in range(100):
        session.send(compactor, history(turns=turns), lambda request: {})
        if events:
            break
    while events[-1].type != "finished":
        time.sleep(0.01)
    later = time.time() + pause
    monkeypatch.setattr(time, "time", lambda: later)
    assert ("context-checkpoint" in str(session.prepare(compactor, history(turns=turns)))) == is_compacted
