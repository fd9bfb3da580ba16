#!/usr/bin/env python3
"""Writes a method for each built-in step, from what `unspool schema` and `unspool plugin list` say of it.

Usage: generate.py UNSPOOL. In the stubs a required option has no default. At run time it has, so that a misspelt name
gets the engine's error, which offers the nearest.
"""

import json
import keyword
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

Schema = dict[str, Any]

PACKAGE = Path(__file__).parent / "python/unspool"

HEADER = '''"""A method for each built-in step. Written by `generate.py`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

class BuiltInSteps(ABC):
    @abstractmethod
    def step(self, plugin: str, /, **options: Any) -> Self: ...
'''

SCALARS = {"string": "str", "boolean": "bool", "integer": "int", "number": "float"}


def python_name(name: str) -> str:
    return name.replace("-", "_") + "_" * keyword.iskeyword(name)


def annotations(schema: Schema, is_only_form: bool = True) -> list[str]:
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return [name for choice in choices for name in annotations(choice, False)]
    if "enum" in schema or "const" in schema:
        return [json.dumps(word) for word in schema.get("enum") or [schema["const"]]]
    kinds = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    names = [SCALARS[kind] for kind in kinds if kind in SCALARS]
    if schema.get("format") == "cel" and not schema.get("x-condition"):
        names += ["float", "bool"]
    if "array" in kinds:
        # A list of one needs no brackets, unless the word could be something else.
        names += annotations(schema["items"]) * (is_only_form and schema["items"].get("type") == "string")
        names.append(f"Sequence[{annotation(schema['items'])}]")
    if "object" in kinds:
        values = schema.get("additionalProperties")
        names.append(f"Mapping[str, {annotation(values) if values else 'Any'}]")
    return names


def annotation(schema: Schema) -> str:
    names = list(dict.fromkeys(annotations(schema)))
    words = [name for name in names if name.startswith('"')]
    return " | ".join([f"Literal[{', '.join(words)}]"] * bool(words) + [name for name in names if name not in words])


def docstring(kind: Schema) -> str:
    lines = [
        f"{kind['summary']}.",
        "",
        "It also takes the settings of every step, such as `id` and `on_error`.",
        "",
        "Args:",
    ]
    for name, option in kind["schema"]["properties"].items():
        default = "" if option.get("default") is None else f" Default: `{option['default']!r}`."
        text = f"{python_name(name)}: {' '.join(option['description'].split())}{default}"
        lines += textwrap.wrap(text, 108, initial_indent=" " * 4, subsequent_indent=" " * 8)
    return '"""' + textwrap.indent("\n".join(lines).replace("\\", "\\\\"), " " * 8).lstrip() + '\n        """'


def method(kind: Schema, settings: Schema, is_stub: bool) -> str:
    options, required = kind["schema"]["properties"], kind["schema"].get("required", [])
    if is_stub:
        options = options | {name: setting for name, setting in settings.items() if name not in options}
        if kind["every_record"]:
            del options["filter"]
    # `field=` is the same as a first option of another name.
    aliases = {
        alias: option for option in options.values() for alias in option.get("x-aliases", []) if alias not in options
    }
    has_default = {
        name for name, option in options.items() if not is_stub or name not in required or "x-aliases" in option
    }
    first = [name for name in options if name in required] or list(options)[:1] * (kind["name"] != "fields")

    def parameter(name: str, option: Schema) -> str:
        return f"{python_name(name)}: {annotation(option)}" + " | None = None" * (
            name in has_default or name in aliases
        )

    others = {name: option for name, option in (options | aliases if is_stub else options).items() if name not in first}
    parameters = [parameter(name, options[name]) for name in first] + ["*"] * bool(others)
    parameters += [parameter(name, option) for name, option in others.items()] + ["**settings: Any"] * (not is_stub)
    arguments = ", ".join(f"{python_name(name)}={python_name(name)}" for name in options)
    body = (
        "..."
        if is_stub
        else f'\n        {docstring(kind)}\n        return self.step("{kind["name"]}", {arguments}, **settings)'
    )
    return f"    def {python_name(kind['name'])}(self, {', '.join(parameters)}) -> Self: {body}\n"


def modules(unspool: str) -> dict[str, str]:
    """Each file's name and text."""

    def output(*command: str, stdin: str = "") -> str:
        return subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stdout

    # `if` has steps for options, and is written by hand.
    kinds = [
        kind
        for kind in map(json.loads, output(unspool, "plugin", "list", "--json").splitlines())
        if kind["name"] != "if"
    ]
    # What the manifest's schema has for a step, less its own options and other spellings.
    drop = next(
        case
        for case in json.loads(output(unspool, "schema"))["definitions"]["step"]["allOf"]
        if "drop" in json.dumps(case["if"])
    )
    aliases = {alias for setting in drop["then"]["properties"].values() for alias in setting.get("x-aliases", [])}
    settings = {
        name: setting
        for name, setting in drop["then"]["properties"].items()
        if name.islower() and name not in {"type", "condition", *aliases}
    }
    for setting in settings.values():
        if setting.get("format") == "cel":
            setting["type"] = "string"
    texts = {
        name: HEADER + "".join(method(kind, settings, name.endswith("i")) for kind in kinds)
        for name in ("_steps.py", "_steps.pyi")
    }
    return {
        name: output("ruff", "format", "--stdin-filename", str(PACKAGE / name), stdin=text)
        for name, text in texts.items()
    }


if __name__ == "__main__":
    for name, text in modules(sys.argv[1]).items():
        (PACKAGE / name).write_text(text)
