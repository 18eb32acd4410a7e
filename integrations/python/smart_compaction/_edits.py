"""Turns the library's edits into the list to send, in terms of the list that was given."""

import json
from dataclasses import dataclass, field

from . import _native


@dataclass
class Inserted:
    role: str
    text: str


@dataclass
class Edited:
    """The message at `index`, with a new text for some of its parts, or None for one that is left out."""

    index: int
    parts: dict[int, str | None] = field(default_factory=dict)


# A number is the index of a message that goes as it is.
Source = int | Inserted | Edited


def sources(outgoing: _native.Outgoing, count: int) -> list[Source]:
    result: list[Source] = list(range(count))
    for edit in json.loads(outgoing.edits()):
        if edit["op"] == "remove":
            del result[edit["range"]["start"] : edit["range"]["end"]]
        elif edit["op"] == "insert":
            result.insert(edit["at"], Inserted(edit["role"], edit["text"]))
        else:
            source = result[edit["message"]]
            if isinstance(source, int):
                source = result[edit["message"]] = Edited(source)
            if isinstance(source, Edited):
                # A message's edits run from its last part back, so none moves the part of a later one.
                source.parts[edit["part"]] = edit.get("text")
            else:
                source.text = edit["text"]
    return result
