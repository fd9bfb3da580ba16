"""The JSON Schema of a plugin's `Options` dataclass."""

import dataclasses
import types
import typing
from typing import Any

SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


def of_options(options: Any) -> dict[str, Any]:
    hints = typing.get_type_hints(options, include_extras=True)
    properties, required = {}, []
    for field in dataclasses.fields(options):
        if not field.init:
            continue
        properties[field.name] = of_type(hints[field.name])
        if field.default is not dataclasses.MISSING:
            properties[field.name]["default"] = field.default
        elif field.default_factory is dataclasses.MISSING:
            required.append(field.name)
    return {"type": "object", "properties": properties, "required": required}


def of_type(hint: Any) -> dict[str, Any]:
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin is typing.Annotated:
        return of_type(arguments[0]) | {"description": str(arguments[1])}
    if origin is typing.Literal:
        return {"enum": list(arguments)}
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": [of_type(choice) for choice in arguments]}
    if origin is list:
        return {"type": "array", "items": of_type(arguments[0]) if arguments else {}}
    if origin is dict:
        return {"type": "object", "additionalProperties": of_type(arguments[1]) if arguments else {}}
    if origin is Any:
        return {}
    if origin not in SCALARS:
        raise TypeError(f"an option cannot be a {hint}; use str, int, float, bool, list, dict, Literal or a union")
    return {"type": SCALARS[origin]}
