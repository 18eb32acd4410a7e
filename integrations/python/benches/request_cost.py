"""Our work for one request at 1,000 messages, conversion included: request_cost.py COMMAND LOG"""

import asyncio
import itertools
import json
import logging
import statistics
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import agents
import logs
from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, convert_to_openai_messages
from pydantic_ai import messages as pydantic
from pydantic_ai.models import ModelRequestContext, ModelRequestParameters
from pydantic_ai.models.test import TestModel
from pydantic_ai.usage import RequestUsage
from versus_langchain import SUMMARY

from smart_compaction import Compactor, Session
from smart_compaction.langchain import CompactionMiddleware
from smart_compaction.openai_agents import compacting
from smart_compaction.pydantic_ai import Compaction

MESSAGES = 1000
TIMED = 50
# What a message is reported to cost.
TOKENS = 170

# Makes one request, with a model that answers at once.
Call = Callable[[list[Any]], Awaitable[Any]]
# That, and the framework's own items for one LangChain message.
Side = tuple[Call, Callable[[Any], list[Any]]]


def session(window: int) -> Side:
    compactor, session = Compactor("openai_chat", window=window), Session()

    async def post(request: list[Any]) -> Any:
        return {"usage": {"prompt_tokens": TOKENS * len(request), "completion_tokens": TOKENS}}

    return lambda history: session.asend(compactor, history, post), lambda m: convert_to_openai_messages([m])


def langchain(window: int) -> Side:
    middleware, model = CompactionMiddleware(window=window), FakeListChatModel(responses=[SUMMARY])
    state: Any = {}
    tools: Any = middleware.tools

    async def handle(request: ModelRequest[Any]) -> ModelResponse[Any]:
        usage = {"input_tokens": TOKENS * len(request.messages), "output_tokens": TOKENS, "total_tokens": 0}
        return ModelResponse([AIMessage("", usage_metadata=usage)])

    async def call(history: list[Any]) -> None:
        request: Any = ModelRequest(model=model, messages=history, tools=tools, state=state)
        response: Any = await middleware.awrap_model_call(request, handle)
        state.update(response.command.update)

    return call, lambda message: [message]


class InstantModel(agents.Model):
    async def get_response(self, system_instructions: Any, input: Any, *_: Any, **__: Any) -> Any:
        usage = agents.Usage(input_tokens=0 if isinstance(input, str) else TOKENS * len(input))
        return agents.ModelResponse([], usage, None)

    def stream_response(self, *_: Any, **__: Any) -> Any:
        raise NotImplementedError


def openai_agents(window: int) -> Side:
    agent: Any = compacting(agents.Agent("agent", model=InstantModel()), window=window)

    def items(m: Any) -> list[Any]:
        if m.type == "tool":
            return [{"type": "function_call_output", "call_id": m.tool_call_id, "output": m.text}]
        said = [{"role": "user" if m.type == "human" else "assistant", "content": m.text}] if m.text else []
        return said + [
            {
                "type": "function_call",
                "call_id": c["id"],
                "name": c["name"],
                "arguments": json.dumps(c["args"]),
            }
            for c in getattr(m, "tool_calls", ())
        ]

    rest: Any = (agent.model_settings, agent.tools, None, [], agents.ModelTracing.DISABLED)
    return lambda history: agent.model.get_response(None, history, *rest), items


def pydantic_ai(window: int) -> Side:
    capability, model = Compaction(window=window), TestModel(custom_output_text=SUMMARY)
    run: Any = SimpleNamespace(messages=[])

    async def call(history: list[Any]) -> None:
        request = ModelRequestContext(
            model=model,
            messages=history,
            model_settings=None,
            model_request_parameters=ModelRequestParameters(),
        )
        request = await capability.prepare_model_request(run, request)
        reply = pydantic.ModelResponse([], usage=RequestUsage(input_tokens=TOKENS * len(request.messages)))
        await capability.after_model_request(run, request_context=request, response=reply)

    def items(m: Any) -> list[Any]:
        if m.type == "tool":
            return [pydantic.ModelRequest([pydantic.ToolReturnPart("tool", m.text, m.tool_call_id)])]
        if m.type == "human":
            return [pydantic.ModelRequest([pydantic.UserPromptPart(m.text)])]
        calls = [pydantic.ToolCallPart(c["name"], json.dumps(c["args"]), c["id"]) for c in m.tool_calls]
        return [pydantic.ModelResponse([pydantic.TextPart(m.text), *calls])]

    return call, items


async def median_ms(side: Side, log: list[Any]) -> float:
    """Processor time, which other programs on the machine disturb less."""
    (call, items), times = side, []
    history: list[Any] = []
    for message in itertools.cycle(log):
        if message.type == "ai":
            start = time.thread_time()
            await call(history)
            times.append(time.thread_time() - start)
            await asyncio.sleep(0.001)
            if len(history) >= MESSAGES + TIMED:
                break
        history += items(message)
    return 1000 * statistics.median(times[-TIMED:])


async def main(command: str, path: str) -> None:
    log = logs.read(command, Path(path))
    logging.disable()
    for side in (session, langchain, openai_agents, pydantic_ai):
        times = [await median_ms(side(window), log) for window in (128_000, 1_000_000)]
        print(f"{side.__name__}: {times[0]:.1f} ms compacted, {times[1]:.1f} ms whole")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
