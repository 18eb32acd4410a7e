"""What only one framework has, in a conversation that has been compacted."""

import asyncio
import shelve
from dataclasses import replace

import agents
import pydantic_ai
import pytest
from hosts import LangChain, OpenAIAgents, PydanticAI
from langchain.agents.middleware import wrap_model_call
from langchain_core.messages import HumanMessage, RemoveMessage
from openai import AsyncOpenAI
from test_frameworks import count, requests, rule, summaries, talk

from smart_compaction.errors import ConfigError
from smart_compaction.openai_agents import compacting
from smart_compaction.pydantic_ai import Compaction

pytestmark = pytest.mark.anyio

PASTE = "Another case of the parser is handled. " * 100


async def test_langchain_keeps_the_summary_out_of_its_events_and_the_session_out_of_its_output(provider):
    agent, config = LangChain(provider.url, "chat", {}, window=8000).agent, {"configurable": {"thread_id": 1}}
    for _ in range(12):
        events = [event async for event in agent.astream_events({"messages": [PASTE]}, config)]
        assert sum(event["event"] == "on_chat_model_start" for event in events) == 1
    assert set(await agent.ainvoke({"messages": ["Go on."]}, config)) == {"messages"}
    assert "SUMMARISED" in requests(provider)[-1].text


async def test_langchain_goes_back_in_time_and_starts_a_cleared_thread_anew(provider):
    host, config = LangChain(provider.url, "chat", {}, window=16_000), {"configurable": {"thread_id": "ann"}}
    await talk(host, "ann", range(30))
    earlier = host.agent.get_state(config).config
    await host.say("ann", "Never use the word zeppelin.")
    await talk(host, "ann", range(30, 56))

    await host.agent.ainvoke({"messages": ["Go on."]}, earlier)
    text = requests(provider)[-1].text
    assert "SUMMARISED" in text and rule("ann") in text and "zeppelin" not in text

    host.agent.update_state(config, {"messages": [RemoveMessage("__remove_all__")]})
    await talk(host, "ann", range(1, 4))
    assert rule("ann") not in requests(provider)[-1].text


def test_openai_agents_never_guesses_the_provider_of_a_named_model():
    with pytest.raises(ConfigError, match="provider="):
        compacting(agents.Agent("triage", model="gpt-5.5"))


async def test_openai_agents_with_a_named_model_a_handoff_and_a_store_on_disk(provider, tmp_path):
    client = AsyncOpenAI(base_url=provider.url, api_key="none")
    plain = agents.Agent("triage", model="gpt-5.5", handoffs=[agents.Agent("billing")])
    session, events = agents.SQLiteSession("ann"), []

    async def run(turns):
        with shelve.open(tmp_path / "compactions") as store:
            names = agents.OpenAIProvider(openai_client=client)
            agent = compacting(
                plain, window=8000, provider=names, store=store, on_event=events.append, lead_tokens=0
            )
            assert agent.model_settings == plain.model_settings and plain.tools == []
            for _ in range(turns):
                await agents.Runner.run(agent, PASTE, session=session)
            return len(store)

    # One entry for each compaction, and one for the last request unless that is such a one.
    assert await run(20) - count(events, "compacted") in (0, 1)
    calls = len(summaries(provider))
    await session.pop_item()
    await session.pop_item()
    await run(1)
    assert "SUMMARISED" in requests(provider)[-1].text and len(summaries(provider)) <= calls + 1


async def test_pydantic_ai_keeps_instructions_and_a_client_that_each_run_closes(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    events, history = [], []
    agent = pydantic_ai.Agent(
        "openai-chat:mock", capabilities=[Compaction(window=8000, on_event=events.append)]
    )
    agent.instructions(lambda: f"There are {len(history)} messages.")
    for _ in range(20):
        provider.summaries = "hold"
        asyncio.get_running_loop().call_later(0.15, setattr, provider, "summaries", "answer")
        async with agent:
            result = await agent.run(PASTE, message_history=history)
        assert f"There are {len(history)} messages." in requests(provider)[-1].text
        history = result.all_messages()
    assert "SUMMARISED" in requests(provider)[-1].text
    assert [event.message for event in events if event.type == "failed"] == []


async def test_pydantic_ai_does_not_take_its_own_retry_prompts_for_the_users_words(provider):
    host, checks = PydanticAI(provider.url, "chat", {}, window=8000), []

    @host.agent.output_validator
    def once(output: str) -> str:
        checks.append(output)
        if len(checks) == 1:
            raise pydantic_ai.ModelRetry("Never answer in fewer than nine words.")
        return output

    await host.say("ann", rule("ann"))
    for _ in range(12):
        await host.say("ann", PASTE)
    text = requests(provider)[-1].text
    assert "SUMMARISED" in text and rule("ann") in text and "nine words" not in text


async def test_pydantic_ai_carries_what_capabilities_have_said(provider):
    host = PydanticAI(provider.url, "chat", {}, window=8000)

    class Mode(pydantic_ai.capabilities.AbstractCapability):
        id = "mode"

        def get_state(self, ctx):
            return {"mode": "read-only-mode"}

    history = []
    for _ in range(12):
        history = (await host.agent.run(PASTE, message_history=history, capabilities=[Mode()])).all_messages()
    assert "SUMMARISED" in requests(provider)[-1].text
    assert all("read-only-mode" in call.text for call in requests(provider))


REMINDER = "<system-reminder>Mind the time.</system-reminder>"


@pytest.mark.parametrize("Host", [LangChain, OpenAIAgents, PydanticAI])
async def test_a_message_for_one_request_only_does_not_cost_more_summaries(provider, Host):
    @wrap_model_call
    async def remind(request, handler):
        return await handler(request.override(messages=[*request.messages, HumanMessage("Mind the time.")]))

    class Remind(pydantic_ai.capabilities.AbstractCapability):
        async def prepare_model_request(self, ctx, request_context):
            reminder = pydantic_ai.ModelRequest.user_text_prompt("Mind the time.")
            return replace(request_context, messages=[*request_context.messages, reminder])

    def filter(data):
        return replace(data.model_data, input=[*data.model_data.input, {"role": "user", "content": REMINDER}])

    before = {LangChain: [remind], PydanticAI: [Remind()], OpenAIAgents: filter}[Host]
    host = Host(provider.url, "chat", {}, window=8000, before=before)
    for _ in range(24):
        await host.say("ann", PASTE)
    assert all("Mind the time." in call.text[-40:] for call in requests(provider))
    assert 3 <= len(summaries(provider)) <= 10
