"""The JSON Schema of a plugin's `Options` dataclass, and the files among its values."""

import dataclasses
import types
import typing
from collections.abc import Callable
from typing import Any

from unspool_errors import Mistake

from unspool import File

SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}

Schema = dict[str, Any]


def schema(options: Any) -> Schema:
    hints = typing.get_type_hints(options, include_extras=True)
    properties, required = {}, []
    for field in dataclasses.fields(options):
        if not field.init:
            continue
        properties[field.name] = of_type(hints[field.name])
        refuse_ambiguous_files(field.name, [properties[field.name]])
        if field.default is dataclasses.MISSING:
            if field.default_factory is dataclasses.MISSING:
                required.append(field.name)
        elif not isinstance(field.default, File):
            properties[field.name]["default"] = field.default
    return {"type": "object", "properties": properties, "required": required}


def of_type(hint: Any) -> Schema:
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
    if origin is File:
        return {"type": "string", "x-file": True}
    if origin is Any:
        return {}
    if origin not in SCALARS:
        raise Mistake(f"an option cannot be a {hint}; use str, int, float, bool, File, list, dict, Literal or a union")
    return {"type": SCALARS[origin]}


def with_files(value: Any, schemas: list[Schema], read: Callable[[int], File]) -> Any:
    """Puts a `File` wherever the host has put a file's number. One of the schemas is the value's."""
    schemas = [choice for each in schemas for choice in choices(each)]
    if isinstance(value, list):
        return [with_files(item, inside(schemas, None), read) for item in value]
    if isinstance(value, dict):
        return {key: with_files(item, inside(schemas, key), read) for key, item in value.items()}
    return read(value) if type(value) is int and any("x-file" in each for each in schemas) else value


def choices(schema: Schema) -> list[Schema]:
    return [choice for each in schema["anyOf"] for choice in choices(each)] if "anyOf" in schema else [schema]


def inside(schemas: list[Schema], key: str | None) -> list[Schema]:
    """The schemas of a member, or with no key, of an item."""
    if key is None:
        return [each["items"] for each in schemas if "items" in each]
    return [each.get("properties", {}).get(key) or each.get("additionalProperties", {}) for each in schemas]


def refuse_ambiguous_files(name: str, schemas: list[Schema]) -> None:
    """A file comes as a number, so no number of the user's may stand in the same place."""
    schemas = [choice for each in schemas for choice in choices(each) if choice]
    if any("x-file" in each for each in schemas) and any(
        each.get("type") in ("integer", "number") or int in map(type, each.get("enum", ())) for each in schemas
    ):
        raise Mistake(f"the option `{name}` cannot take either a File or a number; make two options of it")
    for key in (None, "") if schemas else ():
        refuse_ambiguous_files(name, inside(schemas, key))
