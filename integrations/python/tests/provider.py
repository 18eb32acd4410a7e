"""A scripted provider on loopback, with three APIs. It refuses what is invalid or too long.

It shares no code with the library. Run as a program, it prints its URL, and takes settings and gives its
log at /control.
"""

import hashlib
import itertools
import json
import re
import sys
import threading
import time
from dataclasses import asdict, dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SECTIONS = [
    "Primary Goal and constraints",
    "Progress Ledger",
    "Code Changes",
    "Errors",
    "Key Decisions",
    "Resume Anchor",
]
SUMMARY = "\n\n".join(
    f"## {number}. {title}\nSUMMARISED part {number}: the parser modules were read one after another."
    for number, title in enumerate(SECTIONS, 1)
)
ids = itertools.count(1)


class Invalid(Exception):
    pass


@dataclass
class Item:
    """`kind` is system, user, assistant, call, result, reasoning or image."""

    kind: str
    text: str = ""
    id: str = ""


@dataclass
class Call:
    is_summary: bool
    model: str
    tokens: int
    text: str
    kinds: list
    outcome: str = "answered"


def content(role, value):
    if isinstance(value, str):
        return [Item(role, value)]
    return [Item("image") if "image" in block["type"] else Item(role, block["text"]) for block in value or []]


def result(id, value):
    items = content("result", value)
    text = "".join(item.text for item in items)
    return [Item("result", text, id), *(item for item in items if item.kind == "image")]


def read_chat(body):
    for message in body["messages"]:
        if message["role"] == "tool":
            yield from result(message["tool_call_id"], message["content"])
            continue
        yield from content(message["role"].replace("developer", "system"), message.get("content") or None)
        for call in message.get("tool_calls") or []:
            yield Item("call", call["function"]["arguments"], call["id"])


def read_responses(body):
    yield from content("system", body.get("instructions"))
    items = [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]
    for item, after in itertools.pairwise([*items, {}]):
        if item.get("type") == "reasoning":
            if after.get("call_id") != item["encrypted_content"]:
                raise Invalid("a reasoning item lacks the item that followed it")
            yield Item("reasoning")
        elif item.get("type") == "function_call":
            yield Item("call", item["arguments"], item["call_id"])
        elif item.get("type") == "function_call_output":
            yield from result(item["call_id"], item["output"])
        else:
            yield from content(item["role"].replace("developer", "system"), item["content"])


def read_anthropic(body):
    items = content("system", body.get("system"))
    for message in body["messages"]:
        blocks = message["content"]
        if not blocks:
            raise Invalid("an empty message")
        for block in [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks:
            if block["type"] == "thinking":
                if block["signature"] != signature(items):
                    raise Invalid("thinking is bound to another prefix")
                items.append(Item("reasoning"))
            elif block["type"] == "tool_use":
                items.append(Item("call", json.dumps(block["input"]), block["id"]))
            elif block["type"] == "tool_result":
                items += result(block["tool_use_id"], block["content"])
            else:
                items += content(message["role"], [block])
    return items


def signature(items):
    return hashlib.sha256("".join(item.text + item.kind for item in items).encode()).hexdigest()


def check(items):
    turns = [item for item in items if item.kind != "system"]
    if not turns or turns[0].kind not in ("user", "image"):
        raise Invalid("the first message is not the user's")
    waiting = set()
    for item in turns:
        if item.kind == "call":
            waiting.add(item.id)
        elif item.kind == "result":
            if item.id not in waiting:
                raise Invalid("a result answers no call")
            waiting.remove(item.id)
        elif waiting and item.kind in ("user", "assistant"):
            raise Invalid("a call has no result")
    if waiting:
        raise Invalid("a call has no result")


def script(items):
    """The reply's text and calls. The user's last message says what to do."""
    last = next(item for item in reversed(items) if item.kind in ("user", "result"))
    if last.text.startswith("The marker of again.rs"):
        return "", [(f"call_{next(ids)}", "recall", {"query": "again.rs"})]
    if last.kind == "result":
        return f"Done, reply {next(ids)}.", []
    if query := re.search(r"Recall (\S+)\.$", last.text):
        return "", [(f"call_{next(ids)}", "recall", {"query": query[1]})]
    paths = re.findall(r"Read (\S+\.rs)", last.text[-200:])
    calls = [(f"call_{next(ids)}", "read", {"path": path}) for path in paths]
    return ("" if calls else f"Noted, reply {next(ids)}."), calls


def write_chat(body, text, calls, tokens, _):
    listed = [
        {
            "index": index,
            "id": id,
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(input)},
        }
        for index, (id, name, input) in enumerate(calls)
    ]
    message = {"role": "assistant", "content": text or None, **({"tool_calls": listed} if calls else {})}
    head = {"id": f"chat_{next(ids)}", "created": 1, "model": body["model"]}
    usage = {"prompt_tokens": tokens, "completion_tokens": 20, "total_tokens": tokens + 20}
    end = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    if not body.get("stream"):
        return {**head, "object": "chat.completion", "choices": [{**end, "message": message}], "usage": usage}
    head["object"] = "chat.completion.chunk"
    return [
        {**head, "choices": [{"index": 0, "delta": message}]},
        {**head, "choices": [{**end, "delta": {}}], "usage": usage},
    ]


def write_responses(body, text, calls, tokens, _):
    part = {"type": "output_text", "text": text, "annotations": []}
    output = [{"type": "message", "id": f"msg_{next(ids)}", "role": "assistant", "content": [part]}]
    if calls:
        output = [
            {"type": "reasoning", "id": f"rs_{next(ids)}", "summary": [], "encrypted_content": calls[0][0]}
        ]
        output += [
            {
                "type": "function_call",
                "id": f"fc_{id}",
                "call_id": id,
                "name": name,
                "arguments": json.dumps(input),
            }
            for id, name, input in calls
        ]
    output = [{**item, "status": "completed"} for item in output]
    usage = {
        "input_tokens": tokens,
        "output_tokens": 20,
        "total_tokens": tokens + 20,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    response = {**opening(body)["response"], "status": "completed", "output": output, "usage": usage}
    if not body.get("stream"):
        return response
    events = [opening(body)]
    for index, item in enumerate(output):
        place = {"output_index": index, "item_id": item["id"], "content_index": 0}
        empty = {key: type(item[key])() for key in ("content", "arguments") if key in item}
        events.append({"type": "response.output_item.added", **place, "item": {**item, **empty}})
        if item["type"] == "message":
            events.append({"type": "response.output_text.delta", **place, "delta": text, "logprobs": []})
        elif item["type"] == "function_call":
            events.append(
                {"type": "response.function_call_arguments.delta", **place, "delta": item["arguments"]}
            )
        events.append({"type": "response.output_item.done", **place, "item": item})
    events.append({"type": "response.completed", "response": response})
    return [{**event, "sequence_number": number} for number, event in enumerate(events)]


def opening(body):
    response = {"id": f"resp_{next(ids)}", "object": "response", "created_at": 1, "model": body["model"]}
    rest = {"status": "in_progress", "output": [], "tools": [], "tool_choice": "auto"}
    return {"type": "response.created", "response": {**response, **rest, "parallel_tool_calls": True}}


def write_anthropic(body, text, calls, tokens, items):
    blocks = [{"type": "text", "text": text}]
    if calls:
        blocks = [{"type": "thinking", "thinking": "I will look.", "signature": signature(items)}]
        blocks += [{"type": "tool_use", "id": id, "name": name, "input": input} for id, name, input in calls]
    head = {"id": f"msg_{next(ids)}", "type": "message", "role": "assistant", "model": body["model"]}
    usage = {"input_tokens": tokens, "output_tokens": 20}
    end = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    if not body.get("stream"):
        return {**head, **end, "content": blocks, "usage": usage}
    events = [{"type": "message_start", "message": {**head, "content": [], "usage": usage}}]
    for index, block in enumerate(blocks):
        fields = [key for key in ("text", "thinking", "signature") if key in block]
        deltas = [{"type": f"{key}_delta", key: block[key]} for key in fields]
        empty = dict.fromkeys(fields, "") or {"input": {}}
        events.append({"type": "content_block_start", "index": index, "content_block": {**block, **empty}})
        for delta in deltas or [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]:
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    return [*events, {"type": "message_delta", "delta": end, "usage": usage}, {"type": "message_stop"}]


APIS = {
    "completions": (read_chat, write_chat),
    "responses": (read_responses, write_responses),
    "messages": (read_anthropic, write_anthropic),
}


@dataclass
class Provider:
    window: int = 16_000
    max_images: int = 100
    # "answer", "fail" or "hold", which answers once this is changed.
    summaries: str = "answer"
    calls: list = field(default_factory=list)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.provider = self
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.summaries = "answer"
        self._server.shutdown()
        self._server.server_close()

    def answer(self, api, body):
        read, write = APIS[api]
        call = Call(not body.get("tools"), body["model"], 0, "", [])
        try:
            items = list(read(body))
            check(items)
        except (Invalid, KeyError, TypeError) as error:
            call.outcome = f"invalid: {error!r}"
            self.calls.append(call)
            return 400, error_body(call.outcome)
        call.text, call.kinds = "\n".join(item.text for item in items), [item.kind for item in items]
        size = len(call.text) + len(json.dumps(body.get("tools", "")))
        call.tokens = size // 4 + 4 * len(items) + 100 * call.kinds.count("image")
        self.calls.append(call)
        if call.tokens > self.window:
            call.outcome = "too long"
            return self.refusal(api, body, call.tokens)
        if call.kinds.count("image") > self.max_images:
            call.outcome = "too many images"
            return 400, error_body(
                f"Too many images in request: at most {self.max_images} images are allowed."
            )
        while call.is_summary and self.summaries == "hold":
            time.sleep(0.005)
        if call.is_summary and self.summaries == "fail":
            call.outcome = "failed"
            return 403, error_body("This key may not use the model.")
        return 200, write(body, *((SUMMARY, []) if call.is_summary else script(items)), call.tokens, items)

    def refusal(self, api, body, tokens):
        if api == "messages":
            return 400, error_body(f"prompt is too long: {tokens} tokens > {self.window} maximum")
        message = (
            f"This model's maximum context length is {self.window} tokens. "
            f"However, your messages resulted in {tokens} tokens."
        )
        error = error_body(message, code="context_length_exceeded")
        # The Responses API opens the stream before it refuses.
        return (200, [opening(body), error]) if api == "responses" and body.get("stream") else (400, error)


def error_body(message, **more):
    return {
        "type": "error",
        "sequence_number": 1,
        "error": {"type": "invalid_request_error", "message": message, **more},
    }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        provider, api = self.server.provider, self.path.split("?")[0].rsplit("/", 1)[1]
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if api == "control":
            vars(provider).update(body)
            status, reply = 200, {"calls": [asdict(call) for call in provider.calls]}
        else:
            status, reply = provider.answer(api, body)
        is_stream = isinstance(reply, list)
        text = json.dumps(reply)
        if is_stream:
            text = "".join(f"event: {e.get('type', 'message')}\ndata: {json.dumps(e)}\n\n" for e in reply)
        self.send_response(status)
        self.send_header("content-type", "text/event-stream" if is_stream else "application/json")
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with Provider() as running:
        print(running.url, flush=True)
        sys.stdin.read()
