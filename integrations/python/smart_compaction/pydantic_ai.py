"""Pydantic AI: `Agent(model, capabilities=[Compaction()])`."""

import copy
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic_ai import FunctionToolset, RunContext, Tool
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import RetryModelRequest
from pydantic_ai.messages import ModelRequest, ModelResponse, SystemPromptPart, UserPromptPart
from pydantic_ai.models import Model, ModelRequestContext, infer_model
from pydantic_ai.settings import ModelSettings

from ._compactor import recall_tool
from ._conversations import Conversations, Models, Store, Turn
from ._events import Listener
from ._pydantic_messages import Messages
from ._session import recall
from ._summary import Reply, Request

__all__ = ["Compaction"]

# The endings of settings that a summary call must not take over from the conversation.
CONVERSATION_SETTINGS = ("tool_choice", "tool_calls", "stop_sequences", "response_id", "conversation_id")


class Compaction(AbstractCapability[Any]):
    """Compacts each request on its way to the model. The run's messages stay whole.

    `summariser` defaults to the agent's model, and `window` to the model's profile. `store`, such as a
    `shelve`, keeps compactions over a restart. `settings` are the keys of docs/configuration.md.
    """

    def __init__(
        self,
        *,
        window: int | None = None,
        summariser: Model | str | None = None,
        store: Store | None = None,
        recall: bool = True,
        on_event: Listener | None = None,
        **settings: Any,
    ) -> None:
        super().__init__()
        self._conversations = Conversations("ai_sdk", {"window": window, **settings}, on_event, store)
        self._summariser = None if summariser is None else infer_model(summariser)
        self._toolset = _recall_toolset() if recall else None
        # The run's open model call. A list, since the framework may go on with a shallow copy of a capability.
        self._open: list[Turn] = []

    async def for_run(self, ctx: RunContext[Any]) -> "Compaction":
        run = copy.copy(self)
        run._open = []
        return run

    def get_toolset(self) -> FunctionToolset[Any] | None:
        return self._toolset

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        own, other = request_context.model, self._summariser
        settings: ModelSettings = {**(own.settings or {}), **(request_context.model_settings or {})}
        summarise = partial(_summarise, own, other or own, settings)
        models = Models(summarise, own.context_window, other is not None, (other or own).context_window)
        parameters = request_context.model_request_parameters
        messages = Messages(request_context.messages)
        messages.mark_added(ctx.messages)
        history = messages.history(
            [part.content for part in parameters.instruction_parts or ()],
            tools=[
                {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.parameters_json_schema,
                }
                for tool in parameters.declared_tool_defs.values()
            ],
            model=own.model_name,
            maxOutputTokens=self._conversations.output_limit(settings.get("max_tokens"), models),
        )
        turn = Turn(self._conversations, history, models)
        self._open[:] = [turn]
        return replace(request_context, messages=messages.project(await turn.aoutgoing()))

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        if self._open:
            usage = response.usage
            reasoning = usage.details.get("reasoning_tokens", 0)
            self._open.pop().record(
                usage.input_tokens, usage.output_tokens, reasoning, usage.cache_read_tokens
            )
        return response

    async def on_model_request_error(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, error: Exception
    ) -> ModelResponse:
        if self._open and self._open[0].refused(error):
            raise RetryModelRequest from error
        raise error


async def _summarise(own: Model, chosen: Model, settings: ModelSettings, request: Request) -> Reply:
    model = own if request.model == "conversation" else chosen
    # The conversation's settings may say where the call goes and what is kept of it, so they go along.
    used: Any = dict(settings) if model is own else {}
    used = {key: value for key, value in used.items() if not key.endswith(CONVERSATION_SETTINGS)}
    if request.model == "chosen_with_defaults":
        used = {key: value for key, value in used.items() if "thinking" not in key and key != "temperature"}
    used["max_tokens"] = request.max_output_tokens
    prompt = ModelRequest([SystemPromptPart(request.system), UserPromptPart(request.prompt)])
    response = await model_request(model, [prompt], model_settings=used)
    usage = response.usage
    return Reply(response.text or "", response.finish_reason, usage.input_tokens, usage.output_tokens)


def _recall_toolset() -> FunctionToolset[Any]:
    def answer(ctx: RunContext[Any], **arguments: Any) -> str:
        return recall(Messages(ctx.messages).history([]), arguments)

    tool = recall_tool()
    return FunctionToolset(
        [Tool.from_schema(answer, tool["name"], tool["description"], tool["parameters"], takes_ctx=True)]
    )
