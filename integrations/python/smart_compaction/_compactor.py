"""The settings that many conversations share."""

import json
from functools import lru_cache
from typing import Any, Literal, get_args

from . import _native
from ._events import Listener
from ._summary import Summarise
from .errors import ConfigError

Format = Literal["openai_chat", "openai_responses", "anthropic", "gemini", "bedrock", "ai_sdk"]


class Compactor:
    """A provider's format, the function that asks your model for a summary, and the library's settings.

    `summarise` may be async. Without it, summaries are made from the history itself. `on_event` is called
    on the thread of the request or of the summary. `settings` are the keys of docs/configuration.md.
    """

    def __init__(
        self,
        format: Format,
        summarise: Summarise | None = None,
        *,
        on_event: Listener | None = None,
        **settings: Any,
    ) -> None:
        if format not in get_args(Format):
            raise ConfigError(f"bad format {format!r}: use one of {', '.join(get_args(Format))}")
        if settings.get("reuse_cache"):
            raise ConfigError("bad setting `reuse_cache`: the Python package does not offer it")
        try:
            self._settings = json.dumps(settings)
        except TypeError as error:
            raise ConfigError(f"bad settings: {error}") from None
        self.format, self.summarise, self.on_event = format, summarise, on_event
        self._has_other_model = False
        self._native()

    def _native(self) -> _native.Compactor:
        """Not an attribute, so that a compactor pickles whenever its functions do."""
        return _compiled(self._settings)


_compiled = lru_cache(maxsize=64)(_native.Compactor)


def recall_tool() -> dict[str, Any]:
    """The `name`, `description` and JSON Schema `parameters` of the tool that `Session.recall` answers."""
    definition: dict[str, Any] = json.loads(_native.recall_tool())
    return definition
