"""One record per word of a string."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from unspool import Record, Reject


@dataclass
class Options:
    field: Annotated[str, "The top-level key of the string to split."]
    min_length: Annotated[int, "Shorter words are left out."] = 0


def process(record: Record, options: Options) -> Iterator[Record]:
    text = record.get(options.field)
    if not isinstance(text, str):
        raise Reject(f"`{options.field}` is not a string")
    for word in text.split():
        if len(word) >= options.min_length:
            yield record | {options.field: word}
