"""Gathers the output of one call, and hands it to the host."""

from bisect import bisect_left

from unspool_errors import printable
from unspool_json import take, truncate, write
from unspool_plugin import Records
from wit_world.imports import host

import unspool

# Output is handed over at this size; until a record's own output passes it, a failure takes that back.
HANDOVER = 256 << 10
MAX_U64 = 2**64 - 1


class Output:
    def __init__(self) -> None:
        self.ends: list[int] = []
        self.origins: list[int] = []
        # Whether to hand over as soon as the current record is finished.
        self.is_due = False
        # The last record that had part of its output handed over.
        self.streamed: int | None = None

    def add(self, index: int, records: Records) -> None:
        if isinstance(records, (dict, str)):
            raise TypeError("yield each record, or return a list of them")
        ends, origins = self.ends, self.origins
        for record in records or ():
            size = write(record)
            ends.append(size)
            origins.append(index)
            if size >= HANDOVER:
                if size - self.size_of(bisect_left(origins, index)) >= HANDOVER:
                    self.hand_over(index)
                    self.streamed = index
                self.is_due = True

    def has_any_for(self, index: int) -> bool:
        return self.streamed == index or self.origins[-1:] == [index]

    def take_back(self, index: int) -> None:
        kept = bisect_left(self.origins, index)
        truncate(self.size_of(kept))
        del self.ends[kept:], self.origins[kept:]

    def size_of(self, records: int) -> int:
        return self.ends[records - 1] if records else 0

    def hand_over(self, finished: int) -> None:
        for name, amount in unspool.host.counts.items():
            host.count(printable(name), min(amount, MAX_U64))
        unspool.host.counts.clear()
        host.emit(take(), self.ends, self.origins, finished)
        del self.ends[:], self.origins[:]
        self.is_due = False
