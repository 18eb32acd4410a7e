"""Each real framework behind one small interface. `disk` is all that survives a restart."""

import base64
import json

import agents
import pydantic_ai
from anthropic import AsyncAnthropic
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from openai import AsyncOpenAI
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

from smart_compaction.langchain import CompactionMiddleware
from smart_compaction.openai_agents import compacting
from smart_compaction.pydantic_ai import Compaction

agents.set_tracing_disabled(True)

SYSTEM = "You tidy parsers."
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
IMAGE_URL = f"data:image/png;base64,{PNG}"


def read(path: str) -> str:
    """Reads a file."""
    lines = 4000 if "huge" in path else 30
    body = "".join(f"let value = parse(input, {line}); // handles one more case\n" for line in range(lines))
    return f"The marker of {path} is {path[::-1]}.\n{body}"


class LangChain:
    def __init__(self, url, api, disk, summariser=None, before=(), **options):
        def model(name):
            if api == "anthropic":
                return ChatAnthropic(model=name, base_url=url, api_key="none", max_tokens=1000, max_retries=0)
            responses = api == "responses"
            return ChatOpenAI(
                model=name, base_url=url, api_key="none", use_responses_api=responses, max_retries=0
            )

        self.agent = create_agent(
            model("mock"),
            [tool(read)],
            system_prompt=SYSTEM,
            middleware=[
                *before,
                CompactionMiddleware(summariser=summariser and model(summariser), **options),
            ],
            checkpointer=disk.setdefault("saver", InMemorySaver()),
        )

    async def say(self, name, text, stream=False, image=False):
        content = [{"type": "text", "text": text}, {"type": "image_url", "image_url": {"url": IMAGE_URL}}]
        input = {"messages": [{"role": "user", "content": content if image else text}]}
        return await self.run(input, {"configurable": {"thread_id": name}}, stream)

    async def run(self, input, config, stream):
        if not stream:
            return (await self.agent.ainvoke(input, config))["messages"][-1].text
        chunks = [chunk async for chunk, _ in self.agent.astream(input, config, stream_mode="messages")]
        return "".join(chunk.text for chunk in chunks if chunk.type != "tool")

    async def stored(self, name):
        state = self.agent.get_state({"configurable": {"thread_id": name}})
        return json.dumps([message.content for message in state.values["messages"]])


class BlockingLangChain(LangChain):
    async def run(self, input, config, stream):
        if not stream:
            return self.agent.invoke(input, config)["messages"][-1].text
        chunks = self.agent.stream(input, config, stream_mode="messages")
        return "".join(chunk.text for chunk, _ in chunks if chunk.type != "tool")


class OpenAIAgents:
    def __init__(self, url, api, disk, summariser=None, before=(), **options):
        client = AsyncOpenAI(base_url=url, api_key="none", max_retries=0)
        model = agents.OpenAIResponsesModel if api == "responses" else agents.OpenAIChatCompletionsModel
        agent = agents.Agent("tidier", instructions=SYSTEM, model=model("mock", client))
        agent.tools.append(agents.function_tool(read))
        other = summariser and model(summariser, client)
        self.agent = compacting(agent, summariser=other, store=disk.setdefault("store", {}), **options)
        self.disk, self.config = disk, agents.RunConfig(call_model_input_filter=before or None)

    async def say(self, name, text, stream=False, image=False):
        if name not in self.disk:
            self.disk[name] = agents.SQLiteSession(name)
        content = [{"type": "input_text", "text": text}, {"type": "input_image", "image_url": IMAGE_URL}]
        input = [{"role": "user", "content": content}] if image else text
        if not stream:
            return (
                await agents.Runner.run(self.agent, input, session=self.disk[name], run_config=self.config)
            ).final_output
        run = agents.Runner.run_streamed(self.agent, input, session=self.disk[name], run_config=self.config)
        events = [event.data async for event in run.stream_events() if event.type == "raw_response_event"]
        assert not any(event.type == "error" for event in events)
        return "".join(event.delta for event in events if event.type == "response.output_text.delta")

    async def stored(self, name):
        return json.dumps(await self.disk[name].get_items())


class PydanticAI:
    def __init__(self, url, api, disk, summariser=None, before=(), **options):
        def model(name):
            if api == "anthropic":
                client = AsyncAnthropic(base_url=url, api_key="none", max_retries=0)
                provider = AnthropicProvider(anthropic_client=client)
                return AnthropicModel(name, provider=provider, settings={"max_tokens": 1000})
            provider = OpenAIProvider(openai_client=AsyncOpenAI(base_url=url, api_key="none", max_retries=0))
            if api == "responses":
                return OpenAIResponsesModel(
                    name, provider=provider, profile={"openai_supports_encrypted_reasoning_content": True}
                )
            return OpenAIChatModel(name, provider=provider)

        store = disk.setdefault("store", {})
        compaction = Compaction(summariser=summariser and model(summariser), store=store, **options)
        self.agent = pydantic_ai.Agent(
            model("mock"), system_prompt=SYSTEM, tools=[read], capabilities=[*before, compaction]
        )
        self.disk = disk

    async def say(self, name, text, stream=False, image=False):
        history = pydantic_ai.ModelMessagesTypeAdapter.validate_json(self.disk.get(name, "[]"))
        picture = pydantic_ai.BinaryContent(base64.b64decode(PNG), media_type="image/png")
        prompt = [text, picture] if image else text
        if stream:
            async with self.agent.run_stream(prompt, message_history=history) as result:
                output = "".join([delta async for delta in result.stream_text(delta=True, debounce_by=None)])
        else:
            result = await self.agent.run(prompt, message_history=history)
            output = result.output
        self.disk[name] = result.all_messages_json()
        return output

    async def stored(self, name):
        return self.disk[name].decode()
