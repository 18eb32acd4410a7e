"""LangChain's messages in the library's `ai_sdk` format, which has a part for each of their blocks, and back."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    ChatMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)

from . import _native
from ._body import plain
from ._edits import Edited, Inserted, sources

Part = dict[str, Any]

MEDIA = {
    "image": "image/*",
    "image_url": "image/*",
    "input_image": "image/*",
    "audio": "audio/*",
    "input_audio": "audio/*",
    "video": "video/*",
    "media": "application/octet-stream",
    "file": "application/pdf",
    "input_file": "application/pdf",
    "document": "application/pdf",
}
REASONING = {"thinking", "redacted_thinking", "reasoning", "reasoning_content"}
# Blocks that repeat what `tool_calls` has.
CALLS = {"tool_use", "tool_call", "function_call", "custom_tool_call", "invalid_tool_call"}
ROLES = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant"}


def history(
    messages: Sequence[AnyMessage], stored: Sequence[AnyMessage] = (), **settings: object
) -> _native.History:
    """What follows the last `stored` message is another middleware's text, for this request only."""
    last = stored[-1].id if stored else None
    ends = (index + 1 for index in reversed(range(len(messages))) if last and messages[index].id == last)
    added = range(next(ends, len(messages)), len(messages))
    injected = [index for index in added if messages[index].type == "human"]
    body = {"messages": [_message(message) for message in messages], **settings}
    return _native.History("ai_sdk", body, plain, injected, ())


def project(messages: Sequence[AnyMessage], outgoing: _native.Outgoing) -> list[AnyMessage]:
    def build(source: Inserted | Edited) -> AnyMessage:
        if isinstance(source, Edited):
            return _edited(messages[source.index], source.parts)
        return AIMessage(source.text) if source.role == "assistant" else HumanMessage(source.text)

    order = sources(outgoing, len(messages))
    return [messages[source] if isinstance(source, int) else build(source) for source in order]


def _message(message: Any) -> dict[str, Any]:
    # By `type`, since `isinstance` is slow on Pydantic's classes, and this runs for every message of every request.
    kind, content = message.type, message.content
    if kind == "tool" or kind == "ToolMessageChunk":
        is_text = isinstance(content, str)
        text = content if is_text else "\n".join(_text(block) for block in content if not _is_media(block))
        output = {"type": "error-text" if message.status == "error" else "text", "value": text}
        result = {"type": "tool-result", "toolCallId": message.tool_call_id, "output": output}
        media = () if is_text else map(_part, filter(_is_media, content))
        return {"role": "tool", "content": [result, *media]}
    if kind == "ai" or kind == "AIMessageChunk":
        parts = _parts(content)
        for call in message.tool_calls + message.invalid_tool_calls:
            name, id = call["name"] or "", call["id"] or ""
            parts.append({"type": "tool-call", "toolCallId": id, "toolName": name, "input": call["args"]})
        return {"role": "assistant", "content": parts}
    role = "user" if kind == "human" else _role(message)
    return {"role": role, "content": _parts(content)}


def _role(message: AnyMessage) -> str:
    if isinstance(message, ChatMessage):
        return ROLES.get(message.role, "system")
    if isinstance(message, HumanMessage):
        return "user"
    return "system" if isinstance(message, SystemMessage) else "tool"


def _parts(content: Any) -> list[Part]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return [_part(block) for block in content if _kind(block) not in CALLS]


def _kind(block: Any) -> str:
    return "text" if isinstance(block, str) else str(block.get("type", "unknown"))


def _is_media(block: Any) -> bool:
    return _kind(block) in MEDIA


def _text(block: Any) -> str:
    text = block if isinstance(block, str) else block.get("text")
    return text if isinstance(text, str) else str(block)


def _part(block: Any) -> Part:
    if isinstance(block, str):
        return {"type": "text", "text": block}
    kind = _kind(block)
    if kind in ("text", "input_text", "output_text", "text-plain") and "text" in block:
        return {"type": "text", "text": block["text"]}
    if kind in REASONING:
        return _reasoning(block)
    return _media(kind, block) if kind in MEDIA else {**block, "type": kind}


def _reasoning(block: dict[str, Any]) -> Part:
    inner = block.get("reasoning_content") or block
    summary = "\n".join(map(_text, block.get("summary") or ()))
    text = inner.get("thinking") or inner.get("reasoning") or inner.get("text") or summary
    signature = inner.get("signature") or inner.get("data") or (block.get("extras") or {}).get("signature")
    return {"type": "reasoning", "text": text, "providerOptions": {"anthropic": {"signature": signature}}}


def _media(kind: str, block: dict[str, Any]) -> Part:
    inner = block.get("source") or block.get(kind) or block
    fields = {"url": inner} if isinstance(inner, str) else inner
    if fields.get("type") == "text" or fields.get("source_type") == "text":
        return {"type": "file", "data": {"text": fields.get("data") or fields.get("text") or ""}}
    data = next(filter(None, map(fields.get, ("base64", "data", "url", "image_url", "file_data"))), "")
    media_type = fields.get("mime_type") or fields.get("media_type") or MEDIA[kind]
    return {"type": "file", "mediaType": media_type, "data": data if isinstance(data, str) else ""}


def _edited(message: AnyMessage, edits: dict[int, str | None]) -> AnyMessage:
    content = message.content
    if isinstance(content, str):
        return message.model_copy(update={"content": edits.get(0, content) or ""})
    blocks: list[Any] = list(content)
    if isinstance(message, ToolMessage):
        text = "\n".join(_text(block) for block in content if not _is_media(block))
        blocks = [{"type": "text", "text": text}, *filter(_is_media, content)]
    places = [place for place, block in enumerate(blocks) if _kind(block) not in CALLS]
    for part, new in sorted(edits.items(), reverse=True):
        if part < len(places):
            old = blocks[places[part]]
            kept = old if isinstance(old, dict) and _kind(old) == "text" else {}
            blocks[places[part] : places[part] + 1] = [{**kept, "type": "text", "text": new}] if new else []
    return message.model_copy(update={"content": [block for block in blocks if _text(block)]})
