"""Compacts a request around each block type that an SDK has, and validates the result with that SDK."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import botocore.session
import botocore.validate
import pydantic
from anthropic.types.beta import BetaContentBlockParam, BetaMessageParam
from google.genai import types as gemini_types
from openai.types.chat import ChatCompletionContentPartParam, ChatCompletionMessageParam
from openai.types.responses import ResponseInputContentParam, ResponseInputItemParam

from samples import TEXT, members, of_shape, of_type

# Too long to keep whole, so that the last result is edited.
OUTPUT = "".join(f"reading {line} is in order\n" for line in range(2000))
FROM_USER = ("image", "document", "search_result", "container_upload", "tool_result", "toolResult")


@dataclass
class Format:
    name: str
    key: str
    request: Any
    step: Callable[[str], list[Any]]
    # For each block type, its name and the messages that hold one.
    cases: list[tuple[str, list[Any]]]
    validate: Callable[[list[Any]], object]


def validator(item: Any) -> Callable[[list[Any]], object]:
    adapter = pydantic.TypeAdapter(list[item], config=pydantic.ConfigDict(arbitrary_types_allowed=True))
    return lambda messages: exhaust(adapter.validate_python(messages))


def exhaust(value: Any) -> int:
    """pydantic checks an `Iterable` only as it is read."""
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list | Iterator) else ()
    return sum(map(exhaust, items))


def turn(kind: str, block: Any, text: Any) -> tuple[str, list[Any]]:
    role = "user" if kind in FROM_USER else "assistant"
    return kind, [{"role": role, "content": [block, text]}]


def anthropic() -> Format:
    def step(id: str) -> list[Any]:
        call = {"type": "tool_use", "id": id, "name": "read", "input": {}}
        result = {"type": "tool_result", "tool_use_id": id, "content": [{"type": "text", "text": OUTPUT}]}
        return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]

    # The union ends with the classes of replies, which repeat the same types.
    blocks = [block for block in map(of_type, members(BetaContentBlockParam)) if block]
    cases = [turn(block["type"], block, {"type": "text", "text": TEXT}) for block in blocks]
    request = {"role": "user", "content": TEXT}
    return Format("Anthropic", "messages", request, step, cases, validator(BetaMessageParam))


def chat() -> Format:
    def step(id: str) -> list[Any]:
        call = {"id": id, "type": "function", "function": {"name": "read", "arguments": "{}"}}
        result = {"role": "tool", "tool_call_id": id, "content": [{"type": "text", "text": OUTPUT}]}
        return [{"role": "assistant", "tool_calls": [call]}, result]

    parts = map(of_type, members(ChatCompletionContentPartParam))
    cases = [(part["type"], [{"role": "user", "content": [part]}]) for part in parts]
    cases += [(item["role"], [item]) for item in map(of_type, members(ChatCompletionMessageParam))]
    request = {"role": "user", "content": TEXT}
    return Format("Chat Completions", "messages", request, step, cases, validator(ChatCompletionMessageParam))


def responses() -> Format:
    def step(id: str) -> list[Any]:
        call = {"type": "function_call", "call_id": id, "name": "read", "arguments": "{}"}
        output = [{"type": "input_text", "text": OUTPUT}]
        return [call, {"type": "function_call_output", "call_id": id, "output": output}]

    parts = map(of_type, members(ResponseInputContentParam))
    cases = [(part["type"], [{"role": "user", "content": [part]}]) for part in parts]
    cases += [(item["type"], [item]) for item in map(of_type, members(ResponseInputItemParam))]
    request = {"role": "user", "content": TEXT}
    return Format("Responses", "input", request, step, cases, validator(ResponseInputItemParam))


def gemini() -> Format:
    def step(id: str) -> list[Any]:
        call = {"functionCall": {"id": id, "name": "read", "args": {}}}
        result = {"functionResponse": {"id": id, "name": "read", "response": {"output": OUTPUT}}}
        return [{"role": "model", "parts": [call]}, {"role": "user", "parts": [result]}]

    def part(name: str) -> Any:
        # These only qualify the content of a part.
        if name.startswith(("thought", "media", "text")) or name.endswith("Metadata"):
            return {"text": TEXT}
        return {name: {"name": "read"} if name.startswith("function") else {}}

    names = [field.alias or name for name, field in gemini_types.Part.model_fields.items()]
    cases = [(name, [{"role": "model", "parts": [part(name)]}]) for name in names]

    def validate(contents: list[Any]) -> object:
        return [gemini_types.Content.model_validate_json(json.dumps(content)) for content in contents]

    return Format("Gemini", "contents", {"role": "user", "parts": [{"text": TEXT}]}, step, cases, validate)


def bedrock() -> Format:
    def step(id: str) -> list[Any]:
        call = {"toolUse": {"toolUseId": id, "name": "read", "input": {}}}
        result = {"toolResult": {"toolUseId": id, "content": [{"json": {"text": OUTPUT}}]}}
        return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]

    model = botocore.session.get_session().get_service_model("bedrock-runtime")
    shapes = model.shape_for("ContentBlock").members.items()
    cases = [turn(name, {name: of_shape(shape)}, {"text": TEXT}) for name, shape in shapes]

    def validate(messages: list[Any]) -> object:
        request = {"modelId": TEXT, "messages": messages}
        return botocore.validate.validate_parameters(request, model.shape_for("ConverseRequest"))

    return Format("Bedrock", "messages", {"role": "user", "content": [{"text": TEXT}]}, step, cases, validate)


def check(command: str, format: Format, held: list[Any]) -> None:
    """The block stands once in the turns that are summarised, and once in those that are kept."""
    early = [format.request, *format.step("a"), *held, *format.step("b"), *format.step("c")]
    for last in (held, [*held, *format.step("d")]):
        messages = early + last
        format.validate(messages)
        flags = ["compact", "-", "--emit", "history", "--target", "12000"]
        body = json.dumps({format.key: messages})
        run = subprocess.run([command, *flags], input=body, capture_output=True, text=True, check=False)
        if run.returncode != 0 or "unknown type" in run.stderr:
            raise ValueError(run.stderr.strip())
        format.validate(json.loads(run.stdout))
        if (
            last is not held
            and "context-checkpoint" not in run.stdout
            and "compaction" not in json.dumps(held)
        ):
            raise ValueError("nothing was compacted")


def main(command: str) -> int:
    failures = 0
    for format in (anthropic(), chat(), responses(), gemini(), bedrock()):
        for name, held in format.cases:
            try:
                check(command, format, held)
            except (ValueError, botocore.exceptions.ParamValidationError) as error:
                failures += 1
                print(f"{format.name}: the type {name} is not handled: {str(error)[:300]}")
        print(f"{format.name}: {len(format.cases)} types")
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
