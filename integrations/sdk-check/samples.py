"""The smallest value of each type that an SDK declares."""

import collections.abc
import types
import typing
from typing import Any

import typing_extensions

TEXT = "gauge"


def members(kind: Any) -> list[Any]:
    """The alternatives of a union, or else the type itself."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return members(arguments[0])
    if origin in (typing.Union, types.UnionType):
        return [member for argument in arguments for member in members(argument)]
    return [kind]


def of_type(kind: Any) -> Any:
    kind = members(kind)[0]
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if typing_extensions.is_typeddict(kind):
        fields = typing_extensions.get_type_hints(kind, include_extras=True).items()
        return {name: of_type(field) for name, field in fields if is_needed(name, field)}
    if origin is typing.Literal:
        return arguments[0]
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        return [of_type(arguments[0])]
    return {str: TEXT, int: 1, float: 1.0, bool: False}.get(kind, {})


def is_needed(name: str, field: Any) -> bool:
    return typing.get_origin(field) is typing.Required or name in ("type", "call_id")


def of_shape(shape: Any) -> Any:
    """The same for botocore's description of an API."""
    if shape.type_name == "structure":
        names = list(shape.members)[:1] if shape.is_tagged_union else shape.required_members
        return {name: of_shape(shape.members[name]) for name in names}
    if shape.type_name == "list":
        return [of_shape(shape.member)]
    if shape.type_name == "string":
        return shape.enum[0] if shape.enum else TEXT
    return {"blob": "AAAA", "map": {}, "boolean": False}.get(shape.type_name, 1)
