"""One record per day between two dates: a booking becomes its nights."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated

from unspool import Record, Reject, Skip


@dataclass
class Options:
    start: Annotated[str, "The key of the first day, as YYYY-MM-DD."]
    end: Annotated[str, "The key of the day after the last."]
    into: Annotated[str, "The key that gets each day."] = "day"

    def __post_init__(self) -> None:
        if self.start == self.end:
            raise ValueError("`start` and `end` must be different keys")


def process(record: Record, options: Options) -> Iterator[Record]:
    start, end = (date.fromisoformat(record[key]) for key in (options.start, options.end))
    if end < start:
        raise Reject("it ends before it starts")
    if end == start:
        raise Skip("no days")
    for day in range((end - start).days):
        yield record | {options.into: str(start + timedelta(day))}
