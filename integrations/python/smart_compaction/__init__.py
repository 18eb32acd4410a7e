"""Keeps a long LLM-agent conversation inside its model's window.

Use `Session` and `Compactor` in a loop of your own, or the module that is named after your framework.
"""

from ._compactor import Compactor, Format, recall_tool
from ._events import Event
from ._session import Session
from ._summary import Reply, Request
from .errors import (
    CompactionError,
    ConfigError,
    FormatError,
    InternalError,
    NoRoomError,
    OtherConversationError,
    SummaryError,
)

__all__ = [
    "CompactionError",
    "Compactor",
    "ConfigError",
    "Event",
    "Format",
    "FormatError",
    "InternalError",
    "NoRoomError",
    "OtherConversationError",
    "Reply",
    "Request",
    "Session",
    "SummaryError",
    "recall_tool",
]
