"""One conversation's state, and the loop around each request."""

import json
import threading
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, TypeVar

from . import _native
from ._body import Body, plain
from ._compactor import Compactor
from ._events import Events
from ._summary import Summary, failure, well_formed

B = TypeVar("B")
R = TypeVar("R")


class Session:
    """One conversation's compactions and usage. Store it beside the full history, which it never changes.

    A `body` is the provider's request with the whole history, or its bare list of messages. `pinned` names
    messages, by index, whose text every checkpoint carries whole. For a fork, use `copy.copy`.
    """

    def __init__(self) -> None:
        self._native = _native.Session()
        self._summary: Summary | None = None
        # After a pause that outlasts the provider's cache, a compaction costs least.
        self._replied_at: float | None = None
        # Keeps `_summary` in step with the native session's task.
        self._lock = threading.RLock()

    def send(self, compactor: Compactor, body: B, post: Callable[[B], R], *, pinned: Iterable[int] = ()) -> R:
        """Calls `post` with the request to send, and returns its reply. Recovers from a refusal for length."""
        read = Body(compactor.format, body, pinned=pinned)
        while True:
            request = read.project(self._outgoing(compactor, read.history))
            try:
                reply = post(request)
            except Exception as error:
                if not self.refused(error):
                    raise
            else:
                self.record(compactor, reply)
                return reply

    async def asend(
        self, compactor: Compactor, body: B, post: Callable[[B], Awaitable[R]], *, pinned: Iterable[int] = ()
    ) -> R:
        """As `send`, under asyncio."""
        read = Body(compactor.format, body, pinned=pinned)
        while True:
            request = read.project(await self._aoutgoing(compactor, read.history))
            try:
                reply = await post(request)
            except Exception as error:
                if not self.refused(error):
                    raise
            else:
                self.record(compactor, reply)
                return reply

    def prepare(self, compactor: Compactor, body: B, *, pinned: Iterable[int] = ()) -> B:
        """The request to send. It waits for a summary only where the request would not fit."""
        read = Body(compactor.format, body, pinned=pinned)
        request: B = read.project(self._outgoing(compactor, read.history))
        return request

    async def aprepare(self, compactor: Compactor, body: B, *, pinned: Iterable[int] = ()) -> B:
        """As `prepare`, under asyncio. Cancelling it leaves the summary running."""
        read = Body(compactor.format, body, pinned=pinned)
        request: B = read.project(await self._aoutgoing(compactor, read.history))
        return request

    def record(self, compactor: Compactor, reply: object) -> None:
        """Takes the reply to the request last prepared, or its usage. After a stream, call it at the end."""
        self._record(_native.usage(compactor.format, _json(reply)))

    def refused(self, error: BaseException) -> bool:
        """Takes the provider's error. True means that the request was too long: prepare and send it again."""
        return self._native.refused(failure(error))

    def compact(self, focus: str | None = None) -> None:
        """Makes the next request compact, due or not. The summary dwells on `focus`."""
        self._native.compact(focus and well_formed(focus))

    def recall(self, compactor: Compactor, body: object, arguments: Mapping[str, Any] | str) -> str:
        """Answers a call of the tool that `recall_tool` defines. The arguments may be JSON text."""
        return recall(Body(compactor.format, body).history, arguments)

    def meter(self, compactor: Compactor, body: object) -> dict[str, Any]:
        """What fills the window now, in tokens."""
        history = Body(compactor.format, body).history
        parts: dict[str, Any] = json.loads(self._native.meter(compactor._native(), history))
        return parts

    def to_json(self) -> str:
        """The state, which every later release opens. A summary that is still running is not in it."""
        return self._native.dump()

    @classmethod
    def from_json(cls, text: str) -> "Session":
        session = cls()
        session._native.restore(text.removeprefix("\ufeff"))
        return session

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_json, (self.to_json(),)

    def __copy__(self) -> "Session":
        fork = type(self)()
        with self._lock:
            fork._native, fork._summary = self._native.fork(), self._summary
        fork._replied_at = self._replied_at
        return fork

    def _record(self, usage: str) -> None:
        self._native.record(usage)
        self._replied_at = time.time()

    def _outgoing(self, compactor: Compactor, history: _native.History) -> _native.Outgoing:
        while isinstance(step := self._poll(compactor, history), Summary):
            step.wait()
        return step

    async def _aoutgoing(self, compactor: Compactor, history: _native.History) -> _native.Outgoing:
        while isinstance(step := self._poll(compactor, history, is_async=True), Summary):
            await step.wait_async()
        return step

    def _poll(
        self, compactor: Compactor, history: _native.History, is_async: bool = False
    ) -> _native.Outgoing | Summary:
        """What to send, or what to wait for."""
        events = Events(compactor.on_event)
        try:
            with self._lock:
                idle = max(0, int(time.time() - self._replied_at)) if self._replied_at else 0
                self._replied_at = None
                outgoing, task = self._native.poll(
                    compactor._native(), history, compactor._has_other_model, idle, events.queue.put
                )
                if task:
                    self._summary = Summary(task, compactor.summarise, events, is_async)
                step = outgoing or self._summary
        finally:
            events.deliver()
        assert step, "a session waits only for a task that it has handed out"
        return step


def recall(history: _native.History, arguments: Mapping[str, Any] | str) -> str:
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except ValueError:
            # The answer to no arguments tells the model what to send.
            arguments = {}
    return history.recall(_json(arguments))


def _json(value: object) -> str:
    """Through a parse, which turns the NaN of a log probability into a null."""
    parsed = json.loads(json.dumps(value, default=plain, skipkeys=True), parse_constant=lambda _: None)
    return well_formed(json.dumps(parsed, ensure_ascii=False))
