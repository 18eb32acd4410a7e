"""Makes a task's model calls in the background, on a thread or on the running event loop."""

import asyncio
import inspect
import json
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any, Literal

from . import _native
from ._events import Events

# How often a waiting request checks that the summary's event loop still runs.
CHECK_SECONDS = 0.1


@dataclass(frozen=True)
class Request:
    """One call for a summary. Send it with no tools. A host with one model can ignore `model`."""

    system: str
    prompt: str
    max_output_tokens: int
    model: Literal["chosen", "chosen_with_defaults", "conversation"]


@dataclass(frozen=True)
class Reply:
    """The stop reason shows a text that was cut off, and the counts a prompt that the server has cut."""

    text: str
    stop_reason: str | None = None
    prompt_tokens: int = 0
    output_tokens: int = 0


Summarise = Callable[[Request], str | Reply | Awaitable[str | Reply]]

# An event loop holds its tasks only weakly.
_running: set[asyncio.Task[None]] = set()


class Summary:
    """A task that has been started. It outlives the request that started it."""

    def __init__(
        self, task: _native.Task, summarise: Summarise | None, events: Events, is_async: bool
    ) -> None:
        self._task, self._events = task, events
        self._loop: asyncio.AbstractEventLoop | None = None
        self._ended: Future[None] = Future()
        # A waiter that is cancelled must not cancel this future.
        self._ended.set_running_or_notify_cancel()
        if summarise is None:
            self._end(finished=True)
        elif is_async and _is_async(summarise):
            self._start_on(asyncio.get_running_loop(), summarise)
        else:
            threading.Thread(target=copy_context().run, args=(self._run, summarise), daemon=True).start()

    def wait(self) -> None:
        while not self._has_ended(blocked=_running_loop()):
            wait([self._ended], CHECK_SECONDS)

    async def wait_async(self) -> None:
        ended = asyncio.wrap_future(self._ended)
        while not self._has_ended():
            await asyncio.wait([ended], timeout=CHECK_SECONDS)

    def _has_ended(self, blocked: asyncio.AbstractEventLoop | None = None) -> bool:
        """Gives up a task whose event loop cannot run it, so that the session hands out another."""
        if self._loop and (self._loop is blocked or not self._loop.is_running()):
            self._task.end(False)
            return True
        return self._ended.done()

    def _start_on(self, loop: asyncio.AbstractEventLoop, summarise: Summarise) -> None:
        self._loop = loop
        running = loop.create_task(self._run_async(summarise))
        _running.add(running)
        running.add_done_callback(_running.discard)
        # Not a `finally`, which a task that is cancelled before its first step never reaches.
        running.add_done_callback(lambda _: self._end())

    def _run(self, summarise: Summarise) -> None:
        try:
            while call := self._next():
                time.sleep(call[0])
                try:
                    reply = summarise(call[1])
                    self._reply(asyncio.run(_awaited(reply)) if inspect.isawaitable(reply) else reply)
                except Exception as error:  # noqa: BLE001 - any error is a failed attempt
                    self._fail(error)
        finally:
            self._end()

    async def _run_async(self, summarise: Summarise) -> None:
        while call := self._next():
            await asyncio.sleep(call[0])
            try:
                self._reply(await _awaited(summarise(call[1])))
            except Exception as error:  # noqa: BLE001 - any error is a failed attempt
                self._fail(error)

    def _next(self) -> tuple[float, Request] | None:
        request = self._task.request()
        self._events.deliver()
        if request is None:
            return None
        fields = json.loads(request)
        return fields.pop("delay"), Request(**fields)

    def _reply(self, reply: object) -> None:
        if not isinstance(reply, str | Reply):
            raise TypeError(f"`summarise` must return a str or a Reply, not {type(reply).__name__}")
        reply = Reply(reply) if isinstance(reply, str) else reply
        usage = (reply.prompt_tokens, reply.output_tokens) if reply.prompt_tokens else None
        self._task.reply(well_formed(reply.text or ""), reply.stop_reason, usage)

    def _fail(self, error: Exception) -> None:
        self._task.fail(None if isinstance(error, TimeoutError) else failure(error))

    def _end(self, finished: bool = False) -> None:
        self._task.end(finished)
        self._events.deliver()
        self._ended.set_result(None)


def failure(error: BaseException) -> tuple[int | None, str, int | None]:
    """The status, the text and the wait in milliseconds, from where the providers' SDKs put them."""
    response = getattr(error, "response", None)
    statuses = (getattr(error, "status_code", None), getattr(response, "status_code", None))
    codes = (getattr(error, "code", None), getattr(error, "status", None))
    status = next((code for code in statuses + codes if isinstance(code, int) and 100 <= code < 600), None)
    headers = getattr(error, "headers", None) or getattr(response, "headers", None)
    seconds = str(headers.get("retry-after")) if isinstance(headers, Mapping) else ""
    text = str(error)
    # An HTTP client's own error leaves the provider's words in the response, which may be unread.
    if response is not None and not hasattr(error, "body"):
        with suppress(Exception):
            text = response.text or text
    wait_ms = int(seconds[:9]) * 1000 if seconds.isdecimal() else None
    return status, well_formed(text or type(error).__name__), wait_ms


def well_formed(text: str) -> str:
    """Python's strings can hold half a surrogate pair, and Rust's cannot."""
    return text.encode(errors="replace").decode()


def _is_async(function: Summarise) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


async def _awaited(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
