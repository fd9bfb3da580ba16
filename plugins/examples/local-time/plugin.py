"""Adds the local time of an instant, in the zone that each record names."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from unspool import Record, Reject


@dataclass
class Options:
    time: Annotated[str, "The key of the instant, in ISO 8601 with `Z` or an offset."] = "time"
    zone: Annotated[str, "The key of the zone's name, such as `Europe/Paris`."] = "zone"
    into: Annotated[str, "The key that gets the local time."] = "local_time"


@cache
def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, OSError, ValueError):
        raise Reject(f"there is no such zone; it is `{name}`") from None


def process(record: Record, options: Options) -> Iterator[Record]:
    instant = datetime.fromisoformat(record[options.time])
    if instant.tzinfo is None:
        raise Reject("the time has no offset")
    yield record | {options.into: instant.astimezone(zone_named(record[options.zone])).isoformat()}
