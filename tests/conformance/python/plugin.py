"""The plugin of the conformance suite, as `../rust/src/lib.rs` specifies it. Its holds are left to be inferred."""

import random
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any

import unspool
from unspool import File, Record, Reject, Skip

STATE = "stream"

kept: list[int] = []

# In `Options`, the name `list` is taken.
Files = list[File]


@dataclass
class Options:
    text: Annotated[File | None, "A text file."] = None
    list: Annotated[Files, "Any files."] = field(default_factory=Files)
    map: Annotated[dict[str, File], "Any files, by name."] = field(default_factory=dict)
    refuse: Annotated[str | None, "Refuse the options, with this as the reason."] = None

    def __post_init__(self) -> None:
        if self.refuse is not None:
            raise ValueError(self.refuse)


def process(record: Record, options: Options) -> Iterator[Any]:
    name, n = record.get("name", ""), record.get("n", 0)
    match record.get("do"):
        case "copies":
            yield from range(n)
        case "reject":
            yield record
            raise Reject(name)
        case "skip":
            raise Skip(name)
        case "keep":
            if n >= 100:
                yield from flush(options)
            kept.append(n)
        case "files":
            sizes = [len(file.bytes) for file in (*options.list, *options.map.values())]
            yield {"text": options.text and options.text.text(), "sizes": sizes}
        case "now":
            yield int(time.time())
        case "random":
            yield f"{random.getrandbits(64):016x}"
        case "wake":
            unspool.wake_after(n / 1000)
            yield record
        case "cancel":
            unspool.wake_at(None)
            yield record
        case "count":
            unspool.count(name, n)
            yield record
        case _:
            yield record


def flush(options: Options) -> Iterator[Record]:
    if kept:
        yield {"kept": kept}
        kept.clear()


def wake(options: Options) -> Iterator[Record]:
    yield from flush(options)
    yield {"woke": int(time.time())}
