"""Events, from the native session to the log and the user's listener."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

logger = logging.getLogger("smart_compaction")


@dataclass(frozen=True)
class Event:
    """`type` is started, call, finished, failed, waiting or compacted. The last has a `report`."""

    type: str
    message: str
    report: dict[str, Any] | None = None


Listener = Callable[[Event], object]


class Events:
    """A queue, so that no user code runs while the native session is locked."""

    def __init__(self, listener: Listener | None) -> None:
        self.queue: SimpleQueue[str] = SimpleQueue()
        self._listener = listener

    def deliver(self) -> None:
        while True:
            try:
                fields = json.loads(self.queue.get_nowait())
            except Empty:
                return
            event = Event(fields["type"], fields["message"], fields.get("report"))
            logger.log(logging.WARNING if event.type == "failed" else logging.INFO, "%s", event.message)
            if self._listener:
                try:
                    self._listener(event)
                except Exception:
                    logger.exception("on_event failed")
