"""JSON that keeps each number as it was spelt, unless the plugin computes with it."""

import json
import sys
from typing import Any

sys.set_int_max_str_digits(0)


class Spelt(float):
    """A number, such as `1.10`, that Python would write differently."""

    text: str


class Codec:
    def __init__(self) -> None:
        self._decode = json.JSONDecoder(parse_float=self._number).decode
        self._encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode
        self.has_spelt_numbers = False

    def read(self, line: bytes) -> Any:
        return self._decode(line.decode())

    def write(self, value: Any) -> bytes:
        text = self._spell(value) if self.has_spelt_numbers else self._encode(value)
        # Half a surrogate pair has no UTF-8, and this turns it back into its JSON escape.
        return text.encode(errors="backslashreplace")

    def _number(self, text: str) -> float:
        number = float(text)
        if repr(number) == text:
            return number
        spelt = Spelt(number)
        spelt.text, self.has_spelt_numbers = text, True
        return spelt

    def _spell(self, value: Any) -> str:
        """The slow way, for the records that need it: the library's encoder ignores a float's subclass."""
        if isinstance(value, Spelt):
            return value.text
        if isinstance(value, dict):
            return (
                "{"
                + ",".join(f"{self._encode({key: 0})[1:-2]}{self._spell(item)}" for key, item in value.items())
                + "}"
            )
        if isinstance(value, list | tuple):
            return "[" + ",".join(map(self._spell, value)) + "]"
        return self._encode(value)
