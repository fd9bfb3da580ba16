"""What a plugin imports. This copy serves unit tests and editors; `unspool plugin build` uses its own.

`plugin.py` defines `process(record, options)`, which yields records. It may also define:

- `Options`, a dataclass. Its fields' types, defaults and `Annotated` texts become the schema, and a
  `ValueError` from `__post_init__` refuses the manifest.
- `flush(options)`, which yields what is still held, and forgets it.
- `wake(options)`, which yields what is due when the timer fires. Without it, the timer calls `flush`.
- `STATE = "stream"`, or `"message"` if the results are right when each request or message starts afresh.
- `KEEPS_ORDER = False`, if `flush` only sums up at the end, so that other records may overtake.
- `EVERY_RECORD = True`, to refuse a `filter` or a place in an `if`.

Any of `flush`, `wake` and `STATE` makes the step stateful: one instance gets every record, in order.
"""

from __future__ import annotations

import builtins
import codecs
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from typing import Any

Record = dict[str, Any]


class Reject(Exception):
    """Raise it to fail the record, with a reason. Any other exception does too, with its line."""


class Skip(Exception):
    """Raise it to say why a record makes no output. Reasons are counted, so keep data out of them."""


@dataclass(frozen=True)
class File:
    """The type of an option that names a file: the user writes a path, and the plugin gets what is in it."""

    bytes: builtins.bytes = field(repr=False)

    def text(self) -> str:
        """The file as UTF-8, or as its byte order mark says, without the mark."""
        is_utf16 = self.bytes.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return self.bytes.decode("utf-16" if is_utf16 else "utf-8-sig")


def count(name: str, amount: int = 1) -> None:
    """Adds to a counter in the run's statistics and metrics. A step has few names, so keep data out of them."""
    if not (isinstance(name, str) and isinstance(amount, int) and amount >= 0):
        raise ValueError("`count` takes a name, and a whole number that is not negative")
    host.counts[name] += amount


def wake_at(time: datetime | None) -> None:
    """Sets the step's one timer, which fires once, even if the input is idle. `None` cancels it."""
    host.wake_at(time)


def wake_after(seconds: float) -> None:
    """Sets the timer to this long from now."""
    wake_at(datetime.now(timezone.utc) + timedelta(seconds=seconds))  # noqa: UP017 (unit tests may run on 3.9)


def hold() -> None:
    """Says that this record is kept back, so that none may overtake it. Until the first call, that is inferred."""
    host.hold()


class Host:
    """Keeps what the functions above were told, for a unit test to look at in `unspool.host`."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.wake_time: datetime | None = None
        self.holds = 0

    def wake_at(self, time: datetime | None) -> None:
        self.wake_time = time

    def hold(self) -> None:
        self.holds += 1


host = Host()
