"""A request in a provider's format: read into the native module, and written back compacted."""

import base64
import json
from collections.abc import Iterable, Mapping
from typing import Any

from . import _native
from ._edits import sources
from .errors import FormatError

LIST_KEYS = {"openai_responses": "input", "gemini": "contents"}


class Body:
    def __init__(
        self, format: str, body: Any, *, injected: Iterable[int] = (), pinned: Iterable[int] = ()
    ) -> None:
        self._given = body
        self._key = LIST_KEYS.get(format, "messages")
        self._bytes: dict[str, bytes] = {}
        fields = body if isinstance(body, Mapping) else {self._key: body}
        self._messages = fields.get(self._key)
        if not isinstance(self._messages, list | tuple | str):
            raise FormatError(f"a body is a list of messages, or a dict with one under `{self._key}`")
        self.history = _native.History(format, fields, self._plain, list(injected), list(pinned))

    def project(self, outgoing: _native.Outgoing) -> Any:
        """A body of the given shape. Messages that no edit names are the caller's own objects."""
        given: Any = self._messages
        if isinstance(given, str):
            if outgoing.edits() == "[]":
                return self._given
            given = [{"role": "user", "content": given}]
        order = sources(outgoing, len(given))
        places = [place for place, source in enumerate(order) if not isinstance(source, int)]
        written = outgoing.messages(self.history, self._key, places) if places else "[]"
        new = iter(json.loads(written, object_hook=self._with_bytes))
        messages = [given[source] if isinstance(source, int) else next(new) for source in order]
        return {**self._given, self._key: messages} if isinstance(self._given, Mapping) else messages

    def _plain(self, value: object) -> object:
        if isinstance(value, bytes | bytearray):
            text = base64.b64encode(value).decode()
            if text:
                self._bytes[text] = bytes(value)
            return text
        return plain(value)

    def _with_bytes(self, fields: dict[str, Any]) -> dict[str, Any]:
        if not self._bytes:
            return fields
        return {k: self._bytes.get(v, v) if isinstance(v, str) else v for k, v in fields.items()}


def plain(value: Any) -> object:
    """What stands for an object that is not JSON, such as an SDK's own message."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple):
        return list(value)
    if hasattr(value, "model_dump") and not isinstance(value, type):
        return value.model_dump(by_alias=True, exclude_none=True)
    return str(value)
