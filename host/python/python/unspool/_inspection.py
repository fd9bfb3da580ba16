"""What is in some data."""

import keyword
from dataclasses import dataclass
from typing import Any

from . import _display

MAX_LINES = 300


@dataclass(frozen=True)
class Suggestion:
    """One way to make a table."""

    title: str
    input: dict[str, Any]
    """Arguments to add to `read_json`."""
    steps: list[dict[str, Any]]
    """As a manifest has them."""

    @property
    def code(self) -> str:
        """The calls to add, ready to paste."""
        calls = "".join(f".{python_name(step['type'])}({_arguments(step)})" for step in self.steps)
        return (f"unspool.read_json(..., {_arguments(self.input)})" if self.input else "") + calls + ".to_pandas()"


class Inspection:
    """The paths in some records, and ways to make a table of them."""

    def __init__(self, records: int, found: dict[str, Any], is_of_records: bool) -> None:
        self.records = records
        self.is_partial: bool = found["is_partial"]
        """Whether only a part was looked at."""
        self.fields: list[dict[str, Any]] = found["fields"]
        """Each path, as `unspool inspect --json` gives it."""
        self.suggestions = [_suggestion(way, is_of_records) for way in found["suggestions"]]
        """The likeliest first."""
        self._lines = [
            [
                "  " * line["indent"] + line["name"],
                line["kinds"],
                line["presence"],
                line["holds"] or "",
                line["example"] or "",
            ]
            for line in found["tree"][:MAX_LINES]
        ]
        more = len(found["tree"]) - MAX_LINES
        self._heading = (
            f"{records:,} record{'s' * (records != 1)}"
            + "; only a part was read" * self.is_partial
            + f"; {more} more fields are not shown" * (more > 0)
        )

    def __repr__(self) -> str:
        # A key may have any character.
        lines = [
            ["".join(c if c.isprintable() else ascii(c)[1:-1] for c in cell) for cell in line] for line in self._lines
        ]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        tree = "\n".join(
            f"{name:{widths[0]}}  {kinds:{widths[1]}}  {presence:>4}  {'  '.join(filter(None, rest))}".rstrip()
            for name, kinds, presence, *rest in lines
        )
        return "\n\n".join(
            filter(None, [self._heading, tree, *(f"{way.title}:\n  {way.code}" for way in self.suggestions)])
        )

    def _repr_html_(self) -> str:
        tree = _display.table(["Field", "Kinds", "Present", "Holds", "Example"], self._lines)
        ways = (_display.paragraph(way.title) + _display.code(way.code) for way in self.suggestions)
        return _display.paragraph(self._heading) + tree + "".join(ways)


def _suggestion(way: dict[str, Any], is_of_records: bool) -> Suggestion:
    if way["items"] and is_of_records:
        # There is no `read_json` to give `items` to, and this step does the same.
        first = {"type": "unroll", "field": way["items"], "into": ".", "keep_parent_fields": way["keep"] or False}
        return Suggestion(way["title"], {}, [first, *way["steps"]])
    return Suggestion(way["title"], {name: way[name] for name in ("items", "keep") if way[name]}, way["steps"])


def python_name(name: str) -> str:
    """What a step or an option is called here."""
    return name.replace("-", "_") + "_" * keyword.iskeyword(name)


def _arguments(options: dict[str, Any]) -> str:
    return ", ".join(f"{python_name(name)}={value!r}" for name, value in options.items() if name != "type")
