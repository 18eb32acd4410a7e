"""The same promises, in every framework."""

import asyncio
import re

import pytest
from hosts import SYSTEM, BlockingLangChain, LangChain, OpenAIAgents, PydanticAI

pytestmark = pytest.mark.anyio

APIS = [
    (LangChain, "anthropic"),
    (BlockingLangChain, "responses"),
    (OpenAIAgents, "responses"),
    (OpenAIAgents, "chat"),
    (PydanticAI, "anthropic"),
    (PydanticAI, "responses"),
]
every_api = pytest.mark.parametrize("Host, api", APIS)
every_framework = pytest.mark.parametrize("Host", [LangChain, OpenAIAgents, PydanticAI])


def rule(name):
    return f"Never push to the branch {name}-release."


async def talk(host, name, turns, stream=False):
    """Odd turns make two calls at once, and every tenth has an image."""
    for turn in turns:
        task = f"Read {name}/a{turn}.rs and Read {name}/b{turn}.rs" if turn % 2 else "Go on."
        text = f"Turn {turn}. {task}" if turn else rule(name)
        output = await host.say(name, text, stream=stream and turn % 4 < 2, image=turn % 10 == 4)
        assert re.fullmatch(r"(Done|Noted), reply \d+\.", output)


def requests(provider):
    return [call for call in provider.calls if not call.is_summary]


def summaries(provider):
    return [call for call in provider.calls if call.is_summary]


def outcomes(calls):
    return {call.outcome for call in calls}


def count(events, type):
    return sum(event.type == type for event in events)


@every_api
async def test_a_hundred_turns_with_a_restart(provider, Host, api):
    disk, events = {}, []
    host = Host(provider.url, api, disk, window=16_000, on_event=events.append)
    await talk(host, "ann", range(50), stream=True)
    # Stop just after a compaction, when no summary is on its way.
    turn, before = 50, count(events, "compacted")
    while count(events, "compacted") == before:
        await talk(host, "ann", [turn])
        turn += 1

    host = Host(provider.url, api, disk, window=16_000, on_event=events.append)
    calls = len(summaries(provider))
    await host.say("ann", "Are you there?")
    assert len(summaries(provider)) == calls
    assert "SUMMARISED" in provider.calls[-1].text
    await talk(host, "ann", range(turn, 100), stream=True)

    assert outcomes(provider.calls) == {"answered"}
    assert all(rule("ann") in call.text and SYSTEM in call.text for call in requests(provider))
    assert 3 <= count(events, "compacted") <= len(summaries(provider)) <= 2 * count(events, "compacted")
    assert count(events, "failed") == 0
    kinds = {kind for call in requests(provider) if "SUMMARISED" in call.text for kind in call.kinds}
    assert kinds >= {"image", "call", "result"} | ({"reasoning"} if api != "chat" else set())
    stored = await host.stored("ann")
    assert "SUMMARISED" not in stored
    assert all(f"Turn {turn}. " in stored for turn in range(1, 100))
    assert stored.count("parse(input, 29)") == 100

    for stream in (False, True):
        await host.say("ann", f"Read ann/late{stream}.rs")
        await host.say("ann", "Recall ann/b3.rs.", stream=stream)
        assert "sr.3b/nna" in provider.calls[-1].text.rsplit("Recall ann/b3.rs.", 1)[1]


@every_api
@pytest.mark.parametrize("stream", [False, True])
async def test_a_wrongly_declared_window_costs_one_refusal(provider, Host, api, stream):
    provider.window = 10_000
    host = Host(provider.url, api, {}, window=200_000)
    await host.say("ann", rule("ann"))
    for turn in range(16):
        assert "reply" in await host.say("ann", f"Read a{turn}.rs Read b{turn}.rs", stream=stream)
    assert [call.outcome for call in provider.calls if call.outcome != "answered"] == ["too long"]
    assert rule("ann") in requests(provider)[-1].text


@every_api
async def test_a_result_larger_than_the_window_is_shortened_only_in_the_request(provider, Host, api):
    host = Host(provider.url, api, {}, window=16_000)
    await host.say("ann", rule("ann"))
    await host.say("ann", "Read huge.rs and Read small.rs")
    await host.say("ann", "A long paste. " * 8000, image=True)
    assert outcomes(provider.calls) == {"answered"}
    stored = await host.stored("ann")
    assert stored.count("parse(input") == 4030 and stored.count("A long paste.") == 8000


@every_framework
async def test_a_failing_summariser_is_logged_and_the_conversation_goes_on(provider, Host, caplog):
    provider.summaries = "fail"
    await talk(Host(provider.url, "chat", {}, window=16_000), "ann", range(36))
    assert outcomes(requests(provider)) == {"answered"} and outcomes(summaries(provider)) == {"failed"}
    assert all(rule("ann") in call.text for call in requests(provider))
    assert "no model wrote a summary" in caplog.text


@every_framework
async def test_a_summary_runs_in_the_background_and_outlives_a_cancellation(provider, Host):
    provider.summaries, events = "hold", []
    host = Host(provider.url, "chat", {}, window=16_000, summariser="small", on_event=events.append)
    talking = asyncio.create_task(talk(host, "ann", range(100)))
    while not count(events, "waiting"):
        assert not talking.done()
        await asyncio.sleep(0.01)
    talking.cancel()
    with pytest.raises(asyncio.CancelledError):
        await talking
    [summary] = summaries(provider)
    assert summary.model == "small" and not provider.calls[-1].is_summary

    provider.summaries = "answer"
    await host.say("ann", "Read one.rs Read two.rs Read three.rs")
    assert "SUMMARISED" in requests(provider)[-1].text and rule("ann") in requests(provider)[-1].text
    assert outcomes(provider.calls) == {"answered"} and count(events, "failed") == 0


@every_framework
async def test_two_conversations_at_once_share_nothing(provider, Host):
    host = Host(provider.url, "chat", {}, window=16_000)

    async def conversation(name):
        await host.say(name, "Hello.")
        await talk(host, name, range(30), stream=True)
        await host.say(name, "Recall marker.")

    await asyncio.gather(conversation("ann"), conversation("bob"))
    assert outcomes(provider.calls) == {"answered"}
    for name, other in ("ann", "bob"), ("bob", "ann"):
        own = [call for call in provider.calls if rule(name) in call.text]
        assert "SUMMARISED" in own[-1].text
        assert not any(f"{other}/" in call.text or rule(other) in call.text for call in own)


@every_api
@pytest.mark.parametrize("stream", [False, True])
async def test_recall_reads_the_run_in_progress(provider, Host, api, stream):
    await Host(provider.url, api, {}, window=16_000).say("ann", "Read again.rs", stream=stream)
    assert provider.calls[-1].text.count("sr.niaga") == 2


@every_framework
async def test_older_images_give_way_when_the_provider_refuses_more(provider, Host):
    provider.max_images = 3
    host = Host(provider.url, "anthropic" if Host is not OpenAIAgents else "responses", {}, window=16_000)
    for turn in range(8):
        await host.say("ann", f"Picture {turn}. Read a{turn}.rs", image=True)
        assert provider.calls[-1].kinds[-4] == "image" and "Picture 0." in provider.calls[-1].text
    assert outcomes(provider.calls) == {"answered", "too many images"}
