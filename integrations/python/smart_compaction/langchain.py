"""LangChain and LangGraph: `create_agent(model, tools, middleware=[CompactionMiddleware()])`."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Annotated, Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import ExtendedModelResponse, PrivateStateAttr
from langchain.chat_models import init_chat_model
from langchain.tools import ToolRuntime
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.constants import TAG_NOSTREAM
from langgraph.types import Command
from typing_extensions import NotRequired

from . import _langchain_messages as messages
from ._compactor import recall_tool
from ._conversations import Conversations, Models, Turn
from ._events import Listener
from ._session import recall
from ._summary import Reply, Request

__all__ = ["CompactionMiddleware"]

# The names that chat models give to their output limit, and to the reason why a reply ended.
OUTPUT_LIMITS = ("max_tokens", "max_output_tokens", "num_predict")
STOP_REASONS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")


class CompactionState(AgentState[Any]):
    smart_compaction: NotRequired[Annotated[str, PrivateStateAttr]]


class CompactionMiddleware(AgentMiddleware[CompactionState, Any, Any]):
    """Compacts each request on its way to the model. The graph's messages stay whole.

    The session is in the graph's state, so a checkpointer saves it. `summariser` defaults to the agent's
    model, and `window` to the model's profile. `settings` are the keys of docs/configuration.md.
    """

    state_schema = CompactionState

    def __init__(
        self,
        *,
        window: int | None = None,
        summariser: BaseChatModel | str | None = None,
        recall: bool = True,
        on_event: Listener | None = None,
        **settings: Any,
    ) -> None:
        super().__init__()
        self._conversations = Conversations("ai_sdk", {"window": window, **settings}, on_event)
        self._summariser = init_chat_model(summariser) if isinstance(summariser, str) else summariser
        self._definitions: dict[str, tuple[BaseTool, dict[str, Any]]] = {}
        self.tools = [_recall_tool()] if recall else []

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        turn = self._turn(request, _summarise)
        while True:
            sent = request.override(messages=messages.project(request.messages, turn.outgoing()))
            try:
                response = handler(sent)
            except Exception as error:
                if not turn.refused(error):
                    raise
            else:
                return _recorded(turn, response)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        turn = self._turn(request, _asummarise)
        while True:
            sent = request.override(messages=messages.project(request.messages, await turn.aoutgoing()))
            try:
                response = await handler(sent)
            except Exception as error:
                if not turn.refused(error):
                    raise
            else:
                return _recorded(turn, response)

    def _turn(self, request: ModelRequest[Any], summarise: Callable[..., Any]) -> Turn:
        own, other = request.model, self._summariser
        models = Models(
            partial(summarise, own, other or own), _window(own), other is not None, _window(other or own)
        )
        limits = (request.model_settings.get(name) or getattr(own, name, None) for name in OUTPUT_LIMITS)
        names = (getattr(own, key, None) for key in ("model_name", "model", "model_id"))
        history = messages.history(
            request.messages,
            request.state.get("messages") or (),
            instructions=request.system_prompt,
            tools=[self._definition(tool) for tool in request.tools],
            model=next((name for name in names if isinstance(name, str)), None),
            maxOutputTokens=self._conversations.output_limit(next(filter(None, limits), None), models),
        )
        thread = str(ensure_config()["configurable"].get("thread_id", ""))
        saved: Any = request.state.get("smart_compaction")
        return Turn(self._conversations, history, models, thread, saved)

    def _definition(self, tool: BaseTool | dict[str, Any]) -> dict[str, Any]:
        """Kept, since writing one schema takes longer than all the rest of a request."""
        if isinstance(tool, dict):
            return tool
        known = self._definitions.get(tool.name)
        if known is None or known[0] is not tool:
            known = self._definitions[tool.name] = tool, convert_to_openai_tool(tool)
        return known[1]


def _recorded(turn: Turn, response: ModelResponse[Any]) -> ExtendedModelResponse[Any]:
    reply = next((message for message in response.result if isinstance(message, AIMessage)), None)
    usage: Any = (reply and reply.usage_metadata) or {}
    turn.record(
        usage.get("input_tokens", 0),
        usage.get("output_tokens", 0),
        usage.get("output_token_details", {}).get("reasoning") or 0,
        usage.get("input_token_details", {}).get("cache_read") or 0,
    )
    return ExtendedModelResponse(response, Command(update={"smart_compaction": turn.filed.dump()}))


def _window(model: BaseChatModel) -> int | None:
    return (getattr(model, "profile", None) or {}).get("max_input_tokens")


def _summarise(own: BaseChatModel, chosen: BaseChatModel, request: Request) -> Reply:
    model, prompt, config = _call(own, chosen, request)
    return _reply(model.invoke(prompt, config))


async def _asummarise(own: BaseChatModel, chosen: BaseChatModel, request: Request) -> Reply:
    model, prompt, config = _call(own, chosen, request)
    return _reply(await model.ainvoke(prompt, config))


def _call(
    own: BaseChatModel, chosen: BaseChatModel, request: Request
) -> tuple[BaseChatModel, Sequence[AnyMessage], RunnableConfig]:
    model = own if request.model == "conversation" else chosen
    fields = getattr(type(model), "model_fields", ())
    limit = next((name for name in OUTPUT_LIMITS if name in fields), None)
    # A limit below the model's thinking budget is refused, so a later try keeps the model's own if it is larger.
    if limit and (request.model == "chosen" or (getattr(model, limit) or 0) < request.max_output_tokens):
        model = model.model_copy(update={limit: request.max_output_tokens})
    # Without the run's callbacks, since they feed the user's stream, and the summary outlives the run.
    config = RunnableConfig(callbacks=[], tags=[TAG_NOSTREAM], run_name="smart_compaction")
    return model, [SystemMessage(request.system), HumanMessage(request.prompt)], config


def _reply(message: AIMessage) -> Reply:
    details = message.response_metadata
    reasons = [(details.get("incomplete_details") or {}).get("reason"), *map(details.get, STOP_REASONS)]
    usage: Any = message.usage_metadata or {}
    reason = next((str(reason) for reason in reasons if reason), None)
    return Reply(message.text, reason, usage.get("input_tokens", 0), usage.get("output_tokens", 0))


def _recall_tool() -> BaseTool:
    def answer(runtime: ToolRuntime[Any, Any], **arguments: Any) -> str:
        return recall(messages.history(runtime.state["messages"]), arguments)

    tool = recall_tool()
    return StructuredTool(
        name=tool["name"], description=tool["description"], args_schema=tool["parameters"], func=answer
    )
