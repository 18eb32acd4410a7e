"""What the adapters share: one agent object's settings, and the session of each of its conversations.

Frameworks hand a model call its messages and seldom say whose they are. So a session is filed under a
fingerprint of the request that it last served, and the next request finds it among its own beginnings.
"""

import copy
import json
import threading
from collections import OrderedDict
from collections.abc import MutableMapping
from dataclasses import dataclass
from typing import Any

from . import _native
from ._compactor import Compactor, Format
from ._events import Event, Listener, logger
from ._session import Session
from ._summary import Summarise, Summary
from .errors import FormatError, OtherConversationError

MAX_SESSIONS_IN_MEMORY = 1024
FINGERPRINT_BYTES = 16

Store = MutableMapping[str, str]


@dataclass
class Filed:
    session: Session
    # The request's number in its conversation. The higher of two is the later state.
    number: int
    # A request that put a compaction in force stays filed, for an undo or a fork to start from.
    stays: bool = False

    def dump(self) -> str:
        """Two lines of JSON, so that the short one can be read alone."""
        header = {"number": self.number, "stays": self.stays, "replied_at": self.session._replied_at}
        return f"{json.dumps(header)}\n{self.session.to_json()}"

    @classmethod
    def load(cls, text: str) -> "Filed":
        header, session = _header(text), Session.from_json(text.partition("\n")[2])
        session._replied_at = header["replied_at"]
        return cls(session, header["number"], header["stays"])


def _header(text: str) -> Any:
    try:
        return json.loads(text[: text.index("\n")])
    except ValueError as error:
        raise FormatError(f"bad stored session: {error}") from None


@dataclass(frozen=True)
class Models:
    """What an adapter knows of the models of one request. A window is None where no catalogue has it."""

    summarise: Summarise
    window: int | None
    has_summariser: bool
    summariser_window: int | None


class Conversations:
    def __init__(
        self, format: Format, settings: dict[str, Any], on_event: Listener | None, store: Store | None = None
    ) -> None:
        self._format, self._store = format, store
        self._settings = {key: value for key, value in settings.items() if value is not None}
        self.on_event = on_event
        self._memory: OrderedDict[str, Filed] = OrderedDict()
        self._lock = threading.Lock()
        self._has_warned = False
        # A bad setting is reported now, not at the first request.
        Compactor(format, **self._settings)

    def output_limit(self, tokens: object, models: Models) -> int | None:
        """Frameworks default to the model's largest reply, which can exceed a window that the user chose."""
        window = self._settings.get("window") or models.window
        return (min(tokens, window // 2) if window else tokens) if isinstance(tokens, int) else None

    def compactor(self, models: Models, on_event: Listener) -> Compactor:
        other = models.summariser_window if models.has_summariser else None
        known = {"window": models.window, "model_window": other}
        settings = {key: value for key, value in known.items() if value} | self._settings
        if "window" not in settings and not self._has_warned:
            self._has_warned = True
            logger.warning("the model's window is not known, so 200,000 tokens are assumed: pass `window=`")
        compactor = Compactor(self._format, models.summarise, on_event=on_event, **settings)
        compactor._has_other_model = models.has_summariser
        return compactor

    def find(self, lineage: bytes, saved: str | None) -> tuple[str | None, Filed]:
        """The latest state of a conversation, and its key. `saved` is what the framework has stored."""
        count = len(lineage) // FINGERPRINT_BYTES
        keys = (_key(lineage, number) for number in range(count, 0, -1))
        with self._lock:
            found = ((key, filed) for key in keys if (filed := self._get(key)))
            key, filed = next(found, (None, Filed(Session(), -1)))
        if saved and _header(saved)["number"] > filed.number:
            return key, Filed.load(saved)
        return key, filed

    def _get(self, key: str) -> Filed | None:
        if key in self._memory or self._store is None:
            return self._memory.get(key)
        text: Any = self._store.get(key)
        # Redis and `dbm` give back bytes.
        return Filed.load(text.decode() if isinstance(text, bytes) else text) if text else None

    def file(self, key: str, filed: Filed, *, lasting: bool, outdated: str | None = None) -> None:
        store = self._store if lasting and self._store is not None else None
        with self._lock:
            self._memory[key] = filed
            self._memory.move_to_end(key)
            if store is not None:
                store[key] = filed.dump()
            if outdated and outdated != key:
                self._memory.pop(outdated, None)
                if store is not None:
                    store.pop(outdated, None)
            if len(self._memory) > MAX_SESSIONS_IN_MEMORY:
                self._memory.popitem(last=False)


class Turn:
    """One model call of a conversation, on a copy of its session, so that no two calls share one.

    Equal messages under another `scope` are another conversation.
    """

    def __init__(
        self,
        conversations: Conversations,
        history: _native.History,
        models: Models,
        scope: str = "",
        saved: str | None = None,
    ) -> None:
        self._conversations, self._history = conversations, history
        lineage = history.lineage(scope)
        number = len(lineage) // FINGERPRINT_BYTES
        self._key = _key(lineage, number)
        key, before = conversations.find(lineage, saved)
        self._outdated = None if before.stays else key
        self.filed = filed = Filed(copy.copy(before.session), number, before.stays and key == self._key)

        # Not a method, since the session keeps its listener, which would then keep the whole history.
        def listen(event: Event) -> None:
            filed.stays |= event.type == "compacted"
            if conversations.on_event:
                conversations.on_event(event)

        self._compactor = conversations.compactor(models, listen)

    def outgoing(self) -> _native.Outgoing:
        while isinstance(step := self._poll(), Summary):
            step.wait()
        return step

    async def aoutgoing(self) -> _native.Outgoing:
        while isinstance(step := self._poll(is_async=True), Summary):
            await step.wait_async()
        return step

    def refused(self, error: BaseException) -> bool:
        return self.filed.session.refused(error)

    def record(self, prompt: int, output: int, reasoning: int = 0, cached: int = 0) -> None:
        """Ends the call. The prompt's tokens include the cached ones, and the output's the reasoning."""
        usage = {
            "prompt_tokens": prompt,
            "output_tokens": output,
            "reasoning_tokens": reasoning,
            "cached_tokens": cached,
        }
        self.filed.session._record(json.dumps(usage if prompt else None))
        self._conversations.file(self._key, self.filed, lasting=True, outdated=self._outdated)

    def _poll(self, is_async: bool = False) -> _native.Outgoing | Summary:
        try:
            step = self.filed.session._poll(self._compactor, self._history, is_async)
        except OtherConversationError:
            # The user has cleared the thread, or cut its beginning off.
            self.filed.session = Session()
            step = self.filed.session._poll(self._compactor, self._history, is_async)
        # Filed before the call, so that a retry after an error or a cancellation finds the running summary.
        self._conversations.file(self._key, self.filed, lasting=self.filed.stays)
        return step


def _key(lineage: bytes, number: int) -> str:
    end = number * FINGERPRINT_BYTES
    return f"smart-compaction:{lineage[end - FINGERPRINT_BYTES : end].hex()}"
