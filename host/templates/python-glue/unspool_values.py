"""The rare values, which `unspool_json` leaves to Python."""

import json
import sys
from typing import Any

from unspool_errors import printable

sys.set_int_max_str_digits(0)

SPELLING = "text"
encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode


class Spelt(float):
    """A number, such as `1.10`, that Python would write differently."""

    __slots__ = (SPELLING,)


class NegativeZero(int):
    """`-0`, which no `int` is."""


def integer(text: str) -> int:
    return NegativeZero() if text == "-0" else int(text)


def simplify(value: Any) -> dict[Any, Any] | list[Any] | str:
    """A plain dict or list with the same content, or else the value's JSON."""
    if isinstance(value, dict):
        return dict(value.items())
    if isinstance(value, list | tuple):
        return list(value)
    # Half a surrogate pair has no UTF-8, and `printable` turns it back into its JSON escape.
    return "-0" if isinstance(value, NegativeZero) else printable(encode(value))


def simplify_key(key: Any) -> str:
    """The JSON of a key that is not a plain string."""
    return printable(encode({key: 0})).removeprefix("{").removesuffix(":0}")
