"""The OpenAI Agents SDK: `agent = compacting(Agent(...))`.

This wraps the agent's model. The SDK's input filter sees neither the tools, the usage nor a refusal.
"""

import asyncio
import weakref
from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing
from contextvars import Context
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from agents import Agent, FunctionTool, Model, ModelProvider, ModelResponse, ModelSettings, ModelTracing
from agents.items import ItemHelpers, TResponseStreamEvent
from agents.sandbox.capabilities.compaction import CompactionModelInfo
from agents.tool_context import ToolContext

from ._body import Body
from ._compactor import recall_tool
from ._conversations import Conversations, Models, Store, Turn
from ._events import Listener
from ._session import recall
from ._summary import Reply, Request
from .errors import ConfigError

__all__ = ["compacting"]

A = TypeVar("A", bound=Agent[Any])

RECALL = recall_tool()
# A stream can begin with these and still be refused, so they are held back until it has more.
OPENING_EVENTS = {"response.created", "response.queued", "response.in_progress", "response.failed", "error"}


def compacting(
    agent: A,
    *,
    window: int | None = None,
    summariser: Model | str | None = None,
    provider: ModelProvider | None = None,
    store: Store | None = None,
    recall: bool = True,
    on_event: Listener | None = None,
    **settings: Any,
) -> A:
    """A copy of `agent` that compacts each request on its way to the model. Stored items stay whole.

    `summariser` defaults to the agent's model, and `window` to the SDK's catalogue. A model that is
    given by name needs a `provider`, in the place of `RunConfig.model_provider`. `store`, such as a `shelve`,
    keeps compactions over a restart. `settings` are the keys of docs/configuration.md.
    """
    # A model cannot see the run's own provider, and a guess could send the conversation to another company.
    if provider is None and (not isinstance(agent.model, Model) or isinstance(summariser, str)):
        raise ConfigError(
            "a model that is given by name needs `provider=`; the SDK's default is `MultiProvider()`"
        )
    conversations = Conversations("openai_responses", {"window": window, **settings}, on_event, store)
    model = _CompactingModel(agent.model, summariser, provider, conversations)
    tools = [*agent.tools, model.recall_tool()] if recall else list(agent.tools)
    # Without this, the copy would lose the default settings that go with a model's name.
    clone: Any = agent.clone(model=model, model_settings=agent.model_settings, tools=tools)
    return clone  # type: ignore[no-any-return]


class _CompactingModel(Model):
    def __init__(
        self,
        model: Model | str | None,
        summariser: Model | str | None,
        provider: ModelProvider | None,
        conversations: Conversations,
    ) -> None:
        self._model, self._summariser = model, summariser
        self._provider, self._conversations = provider, conversations
        # The history behind each open call of recall, by the call's identity: some servers repeat call ids.
        self._recalled: dict[int, Body] = {}

    async def get_response(
        self,
        system_instructions: str | None,
        input: Any,
        model_settings: ModelSettings,
        tools: Any,
        output_schema: Any,
        handoffs: Any,
        tracing: ModelTracing,
        **options: Any,
    ) -> ModelResponse:
        rest = (model_settings, tools, output_schema, handoffs, tracing)
        model = self._resolve(self._model)
        if _is_on_server(options):
            return await model.get_response(system_instructions, input, *rest, **options)
        body, turn = self._turn(model, system_instructions, input, model_settings, [*tools, *handoffs])
        while True:
            sent = body.project(await turn.aoutgoing())["input"]
            try:
                response = await model.get_response(system_instructions, sent, *rest, **options)
            except Exception as error:
                if not turn.refused(error):
                    raise
            else:
                self._record(body, turn, response)
                return response

    async def stream_response(
        self,
        system_instructions: str | None,
        input: Any,
        model_settings: ModelSettings,
        tools: Any,
        output_schema: Any,
        handoffs: Any,
        tracing: ModelTracing,
        **options: Any,
    ) -> AsyncIterator[TResponseStreamEvent]:
        rest = (model_settings, tools, output_schema, handoffs, tracing)
        model: Any = self._resolve(self._model)
        if _is_on_server(options):
            async with aclosing(
                model.stream_response(system_instructions, input, *rest, **options)
            ) as events:
                async for event in events:
                    yield event
            return
        body, turn = self._turn(model, system_instructions, input, model_settings, [*tools, *handoffs])
        while True:
            sent = body.project(await turn.aoutgoing())["input"]
            held: list[TResponseStreamEvent] = []
            has_begun = False
            try:
                async with aclosing(
                    model.stream_response(system_instructions, sent, *rest, **options)
                ) as events:
                    async for event in events:
                        held.append(event)
                        if event.type == "response.output_item.done":
                            self._note_recalls(body, [event.item])
                        elif event.type == "response.completed":
                            self._record(body, turn, event.response)
                        has_begun |= event.type not in OPENING_EVENTS
                        while has_begun and held:
                            yield held.pop(0)
            except Exception as error:
                if not has_begun and turn.refused(error):
                    continue
                for event in held:
                    yield event
                raise
            for event in held:
                yield event
            return

    def recall_tool(self) -> FunctionTool:
        async def answer(context: ToolContext[Any], arguments: str) -> str:
            # A run that was resumed from a saved state has only its own input.
            body = self._recalled.get(id(context.tool_call)) or Body("openai_responses", context.turn_input)
            return await asyncio.to_thread(recall, body.history, arguments)

        return FunctionTool(
            RECALL["name"], RECALL["description"], RECALL["parameters"], answer, strict_json_schema=False
        )

    def _resolve(self, model: Model | str | None) -> Model:
        if isinstance(model, Model):
            return model
        assert self._provider is not None
        return self._provider.get_model(model)

    def _turn(
        self, model: Model, instructions: str | None, input: Any, settings: ModelSettings, tools: list[Any]
    ) -> tuple[Body, Turn]:
        other = None if self._summariser is None else self._resolve(self._summariser)
        summarise = partial(_summarise, model, other or model, settings)
        models = Models(summarise, _window(model), other is not None, _window(other or model))
        fields = {
            "input": ItemHelpers.input_to_new_input_list(input) if isinstance(input, str) else input,
            "instructions": instructions,
            "tools": [_definition(tool) for tool in tools],
            "model": _name(model),
            "max_output_tokens": self._conversations.output_limit(settings.max_tokens, models),
        }
        body = Body("openai_responses", fields)
        return body, Turn(self._conversations, body.history, models)

    def _record(self, body: Body, turn: Turn, response: Any) -> None:
        self._note_recalls(body, response.output)
        if (usage := response.usage) is None:
            return turn.record(0, 0)
        reasoning = getattr(usage.output_tokens_details, "reasoning_tokens", None) or 0
        cached = getattr(usage.input_tokens_details, "cached_tokens", None) or 0
        turn.record(usage.input_tokens, usage.output_tokens, reasoning, cached)

    def _note_recalls(self, body: Body, items: Iterable[Any]) -> None:
        for item in items:
            if getattr(item, "name", None) == RECALL["name"]:
                self._recalled[id(item)] = body
                weakref.finalize(item, self._recalled.pop, id(item), None)

    # All else is the wrapped model's.

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "_provider" not in vars(self):
            raise AttributeError(name)
        return getattr(self._resolve(self._model), name)

    def get_retry_advice(self, request: Any) -> Any:
        return self._resolve(self._model).get_retry_advice(request)

    def get_live_input_mode(self) -> Any:
        return self._resolve(self._model).get_live_input_mode()

    async def _cleanup_on_run_end(self, owner: object) -> None:
        await self._resolve(self._model)._cleanup_on_run_end(owner)

    async def close(self) -> None:
        await self._resolve(self._model).close()


def _is_on_server(options: dict[str, Any]) -> bool:
    """Then the input is only the newest items, and the history is out of reach."""
    return bool(options.get("previous_response_id") or options.get("conversation_id"))


def _name(model: Model) -> str | None:
    name = getattr(model, "model", None)
    return name if isinstance(name, str) else None


def _window(model: Model) -> int | None:
    known = CompactionModelInfo.maybe_for_model(_name(model) or "")
    return known.context_window if known else None


def _definition(tool: Any) -> dict[str, Any]:
    """Of a tool or a handoff, as far as it takes room."""
    return {
        "name": getattr(tool, "name", None) or getattr(tool, "tool_name", None),
        "description": getattr(tool, "description", None) or getattr(tool, "tool_description", None),
        "parameters": getattr(tool, "params_json_schema", None) or getattr(tool, "input_json_schema", None),
        "defer_loading": getattr(tool, "defer_loading", False),
    }


async def _summarise(own: Model, chosen: Model, settings: ModelSettings, request: Request) -> Reply:
    model = own if request.model == "conversation" else chosen
    if model is not own:
        settings = ModelSettings(store=settings.store)
    elif request.model == "chosen_with_defaults":
        settings = replace(settings, reasoning=None, temperature=None, top_p=None)
    settings = replace(
        settings, max_tokens=request.max_output_tokens, tool_choice=None, parallel_tool_calls=None
    )
    call = model.get_response(
        request.system,
        request.prompt,
        settings,
        [],
        None,
        [],
        ModelTracing.DISABLED,
        previous_response_id=None,
        conversation_id=None,
        prompt=None,
    )
    # In a context of its own, since the SDK ties a call to the run in whose context it is made.
    response = await Context().run(asyncio.ensure_future, call)
    text = "".join(ItemHelpers.extract_text(item) or "" for item in response.output)
    usage = response.usage
    # The SDK does not pass the stop reason on.
    is_cut = usage.output_tokens >= request.max_output_tokens
    return Reply(text, "length" if is_cut else None, usage.input_tokens, usage.output_tokens)
