"""Replays logs through LangChain's SummarizationMiddleware and ours: versus_langchain.py COMMAND WINDOW LOG..."""

import asyncio
import json
import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import logs
from langchain.agents.middleware import ModelRequest, ModelResponse, SummarizationMiddleware
from langchain_core.exceptions import ContextOverflowError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.graph.message import add_messages

from smart_compaction import Event
from smart_compaction.langchain import CompactionMiddleware

REPLY_SECONDS = 0.02
SUMMARY_SECONDS = 3 * REPLY_SECONDS
ROUNDS = 5
SECTIONS = "Primary Goal and constraints|Progress Ledger|Code Changes|Errors|Key Decisions|Resume Anchor"
SUMMARY = "\n\n".join(
    f"## {number}. {title}\n" + f"Point {number}: the work went on through several modules. " * 5
    for number, title in enumerate(SECTIONS.split("|"), 1)
)
SIDES = ("LangChain, keeps 20 messages", "LangChain, keeps 30%", "Ours")


@dataclass
class Run:
    """One side's replay of one log."""

    window: int
    counts: Counter[str] = field(default_factory=Counter)
    # For each request: the rounds so far, and its text.
    requests: list[tuple[int, str]] = field(default_factory=list)

    def accept(self, messages: list[Any], kind: str, tools_tokens: int = 0) -> int:
        tokens = sum(len(text(message)) // 4 + 4 for message in messages) + tools_tokens
        self.counts[f"{kind} tokens"] += tokens
        self.counts["invalid"] += not is_valid(messages)
        if tokens > self.window:
            self.counts["overflows"] += 1
            raise ContextOverflowError(f"prompt is too long: {tokens} tokens > {self.window} maximum")
        return tokens


class Summariser(BaseChatModel):
    run: Any

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def _generate(self, messages: Any, *_: Any, **__: Any) -> ChatResult:
        self.run.counts["summary calls"] += 1
        self.run.accept(messages, "summary")
        return ChatResult(generations=[ChatGeneration(message=AIMessage(SUMMARY))])

    async def _agenerate(self, messages: Any, *_: Any, **__: Any) -> ChatResult:
        await asyncio.sleep(SUMMARY_SECONDS)
        return self._generate(messages)


def text(message: Any) -> str:
    return "".join([message.text, *(json.dumps(call["args"]) for call in getattr(message, "tool_calls", ()))])


def is_valid(messages: list[Any]) -> bool:
    waiting: set[str] = set()
    for message in messages:
        if message.type == "tool" and message.tool_call_id in waiting:
            waiting.remove(message.tool_call_id)
        elif waiting or message.type == "tool":
            return False
        else:
            waiting = {call["id"] for call in getattr(message, "tool_calls", ())}
    return not waiting


async def replay(side: str, window: int, log: list[Any]) -> Run:
    run = Run(window)
    model = Summariser(run=run, profile={"max_input_tokens": window})
    state: Any = {"messages": []}
    events: list[Event] = []
    ours = CompactionMiddleware(on_event=events.append)
    keep: Any = ("fraction", 0.3) if "30%" in side else ("messages", 20)
    theirs: Any = SummarizationMiddleware(model, trigger=("fraction", 0.8), keep=keep)
    sent: list[Any] = []

    async def ask(request: ModelRequest[Any]) -> ModelResponse[Any]:
        sent[:] = request.messages
        tokens = run.accept(request.messages, "request", 150 * len(request.tools))
        await asyncio.sleep(REPLY_SECONDS if side == "Ours" else 0)
        usage = {"input_tokens": tokens, "output_tokens": len(text(message)) // 4}
        message.usage_metadata = {**usage, "total_tokens": sum(usage.values())}
        return ModelResponse([message])

    for message in (message.model_copy() for message in log):
        if message.type == "ai":
            run.counts["requests"] += 1
            events.clear()
            calls = run.counts["summary calls"]
            if side != "Ours" and (update := theirs.before_model(state, None)):
                state["messages"] = add_messages(state["messages"], update["messages"])
                events.append(Event("compacted", ""))
                events += [Event("waiting", "")] * (run.counts["summary calls"] - calls)
            tools: Any = ours.tools if side == "Ours" else []
            request: Any = ModelRequest(model=model, messages=state["messages"], tools=tools, state=state)
            try:
                await (ours.awrap_model_call(request, ask) if side == "Ours" else ask(request))
            except ContextOverflowError:
                run.counts["unanswered"] += 1
            run.counts["waits"] += any(event.type == "waiting" for event in events)
            run.counts["rounds"] += sum(event.type == "compacted" for event in events)
            run.requests.append((run.counts["rounds"], "".join(map(text, sent))))
        state["messages"] = [*state["messages"], message]
    return run


def count_words(log: list[Any], runs: list[Run]) -> None:
    """Of the user's messages: at the first request where every side has had five rounds, and at the last."""
    steps = enumerate(zip(*(run.requests for run in runs), strict=True))
    late = [step for step, sides in steps if all(rounds >= ROUNDS for rounds, _ in sides)]
    for name, step in zip(("after five rounds", "at the end"), late[:1] + late[-1:], strict=False):
        end = [index for index, message in enumerate(log) if message.type == "ai"][step]
        # Agents put their own text in tags or brackets.
        typed = [
            m.text for m in log[:end] if m.type == "human" and not m.text.startswith(("<", "[", "# AGENTS"))
        ]
        openings = {letters(words)[:80] for words in typed}
        for run in runs:
            request = letters(run.requests[step][1])
            run.counts[f"{name}: logs"] += 1
            run.counts[f"{name}: user's messages"] += len(openings)
            run.counts[f"{name}: kept"] += sum(opening in request for opening in openings)


def letters(words: str) -> str:
    return re.sub(r"\W+", "", words)


async def main(command: str, window: str, *paths: str) -> None:
    totals = [Counter[str]() for _ in SIDES]
    for log in filter(None, (logs.read(command, Path(path)) for path in paths)):
        runs = [await replay(side, int(window), log) for side in SIDES]
        count_words(log, runs)
        for total, run in zip(totals, runs, strict=True):
            total.update(run.counts + Counter(logs=1))
    print("|", *(f" {side} |" for side in ("", *SIDES)), sep="")
    for name in sorted({"overflows", "invalid", "unanswered"}.union(*totals)):
        print("|", name, "|", *(f"{total[name]:,} |" for total in totals))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
