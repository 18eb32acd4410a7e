"""Pydantic AI's messages in the library's `ai_sdk` format, and back.

A request mixes the user's words, results and the framework's own records, so each of its parts is read as one
message. System prompts and records, such as a change of tools, are not conversation: they are always sent.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic_ai.messages import (
    BinaryContent,
    CachePoint,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    TextContent,
    TextPart,
    UserPromptPart,
)

from . import _native
from ._body import plain
from ._edits import Edited, Inserted, sources

Part = dict[str, Any]

RESULTS = {"tool-return", "tool-search-return", "capability-load-return"}
MEDIA = {"image-url": "image/*", "audio-url": "audio/*", "video-url": "video/*"}


class Messages:
    def __init__(self, messages: Sequence[ModelMessage]) -> None:
        self._messages = messages
        self._read: list[dict[str, Any]] = []
        # For each of those: the index of its message, and of its part if that is a request.
        self._places: list[tuple[int, int | None]] = []
        # The parts that are always sent, likewise.
        self._standing: list[tuple[int, int]] = []
        self._system: list[str] = []
        self._injected: list[int] = []
        for index, message in enumerate(messages):
            if message.kind == "response":
                self._read.append({"role": "assistant", "content": [_reply(part) for part in message.parts]})
                self._places.append((index, None))
                continue
            for place, part in enumerate(message.parts):
                if read := self._request(part):
                    self._read.append(read)
                    self._places.append((index, place))
                else:
                    self._standing.append((index, place))

    def mark_added(self, stored: Sequence[ModelMessage]) -> None:
        """What follows the last `stored` part is another capability's text, for this request only."""
        last = stored[-1].parts[-1] if stored and stored[-1].parts else None
        added: list[int] = []
        for number in reversed(range(len(self._places))):
            index, place = self._places[number]
            if place is None:
                return
            if self._messages[index].parts[place] == last:
                return self._injected.extend(added)
            if self._read[number]["role"] == "user":
                added.append(number)

    def history(self, instructions: list[str], **settings: object) -> _native.History:
        body = {"messages": self._read, "instructions": "\n".join(self._system + instructions), **settings}
        return _native.History("ai_sdk", body, plain, self._injected, ())

    def project(self, outgoing: _native.Outgoing) -> list[ModelMessage]:
        if outgoing.edits() == "[]":
            return list(self._messages)
        # Each piece to send is a response or a request's part, with the index of the message that it is from.
        pieces: list[tuple[int | None, Any]] = []
        inserted: list[tuple[int | None, Any]] = []
        standing = self._standing[::-1]

        def add_before(place: tuple[int, int]) -> None:
            while standing and standing[-1] < place:
                index, part = standing.pop()
                pieces.append((index, self._messages[index].parts[part]))
            pieces.extend(inserted)
            inserted.clear()

        for source in sources(outgoing, len(self._read)):
            if isinstance(source, Inserted):
                is_reply = source.role == "assistant"
                new = ModelResponse([TextPart(source.text)]) if is_reply else UserPromptPart(source.text)
                inserted.append((None, new))
                continue
            index, part = self._places[source.index if isinstance(source, Edited) else source]
            add_before((index, part or 0))
            piece = self._messages[index] if part is None else self._messages[index].parts[part]
            pieces.append((index, _edited(piece, source.parts) if isinstance(source, Edited) else piece))
        add_before((len(self._messages), 0))
        return self._joined(pieces)

    def _joined(self, pieces: list[tuple[int | None, Any]]) -> list[ModelMessage]:
        groups: list[tuple[int | None, list[Any]]] = []
        for index, piece in pieces:
            if index is None or not groups or groups[-1][0] != index:
                groups.append((index, []))
            groups[-1][1].append(piece)
        messages: list[ModelMessage] = []
        for index, parts in groups:
            if isinstance(parts[0], ModelResponse):
                messages.append(parts[0])
            elif index is None:
                messages.append(ModelRequest(parts))
            else:
                whole: Any = self._messages[index]
                messages.append(whole if parts == whole.parts else replace(whole, parts=parts))
        return messages

    def _request(self, part: Any) -> dict[str, Any] | None:
        kind = part.part_kind
        if kind in RESULTS:
            is_text = isinstance(part.content, str)
            text = part.content if is_text else part.model_response_str(wrap_if_error=False)
            output = {"type": "text" if part.outcome == "success" else "error-text", "value": text}
            result = {"type": "tool-result", "toolCallId": part.tool_call_id, "output": output}
            return {"role": "tool", "content": [result] if is_text else [result, *map(_item, part.files)]}
        if kind == "user-prompt":
            return {"role": "user", "content": [_item(item) for item in _items(part.content)]}
        if kind == "speech":
            return {"role": "user", "content": part.transcript or ""}
        if kind == "retry-prompt" and part.tool_name:
            output = {"type": "error-text", "value": part.model_response()}
            result = {"type": "tool-result", "toolCallId": part.tool_call_id, "output": output}
            return {"role": "tool", "content": [result]}
        if kind in ("retry-feedback", "retry-prompt"):
            self._injected.append(len(self._read))
            return {"role": "user", "content": part.model_response()}
        if kind == "capability" and part.compaction_survival is None and not _is_state(part):
            self._injected.append(len(self._read))
            return {"role": "user", "content": [_item(item) for item in _items(part.model_content())]}
        if kind in ("system-prompt", "compaction") and part.content:
            self._system.append(part.content)
        return None


def _is_state(part: Any) -> bool:
    return bool(part.kind.startswith("pydantic_ai."))


def _items(content: Any) -> list[Any]:
    return [content] if isinstance(content, str) else [i for i in content if not isinstance(i, CachePoint)]


def _item(item: Any) -> Part:
    if isinstance(item, str | TextContent):
        return {"type": "text", "text": item if isinstance(item, str) else item.content}
    if isinstance(item, BinaryContent):
        # The first bytes of an image give its size. Documents are measured whole.
        head = BinaryContent(item.data[:65_535], media_type=item.media_type)
        data = item.base64 if item.is_document else head.base64
        return {"type": "file", "mediaType": item.media_type, "data": data}
    return {"type": "file", "mediaType": MEDIA.get(getattr(item, "kind", ""), "application/pdf")}


def _reply(part: Any) -> Part:
    kind = part.part_kind
    if kind == "text":
        return {"type": "text", "text": part.content}
    if kind == "tool-call":
        return {"type": kind, "toolCallId": part.tool_call_id, "toolName": part.tool_name, "input": part.args}
    if kind == "thinking":
        is_bound = part.provider_name in ("anthropic", "bedrock")
        options = {"anthropic": {"signature": part.signature if is_bound else None}}
        return {"type": "reasoning", "text": part.content, "providerOptions": options}
    if kind.endswith("-call"):
        call = {"type": "tool-call", "toolCallId": part.tool_call_id, "toolName": part.tool_name}
        return {**call, "input": part.args, "providerExecuted": kind.startswith("builtin")}
    if kind.endswith("-return"):
        output = {"type": "text", "value": part.model_response_str()}
        return {"type": "tool-result", "toolCallId": part.tool_call_id, "output": output}
    if kind == "file":
        return _item(part.content)
    return {"type": kind, "text": getattr(part, "content", None) or getattr(part, "transcript", None) or ""}


def _edited(piece: Any, edits: dict[int, str | None]) -> Any:
    def apply(items: Sequence[Any], write: Any = str) -> list[Any]:
        changed = (edits.get(place, item) for place, item in enumerate(items))
        return [write(item) if isinstance(item, str) else item for item in changed if item]

    if isinstance(piece, ModelResponse):
        return replace(piece, parts=apply(piece.parts, TextPart))
    if piece.part_kind == "user-prompt":
        items = apply(_items(piece.content))
    elif piece.part_kind == "tool-return" and piece.tool_kind is None:
        items = apply([piece.model_response_str(wrap_if_error=False), *piece.files])
    else:
        # The framework reads the other kinds by their fields.
        return piece
    return replace(piece, content=items[0] if len(items) == 1 and isinstance(items[0], str) else items)
