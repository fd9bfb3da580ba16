"""Runs a configured plugin on batches and flushes, and answers its calls to `unspool`."""

from datetime import UTC, datetime, timedelta
from typing import Any

from unspool_errors import Mistake, explain, printable
from unspool_json import read
from unspool_output import MAX_U64, Output
from unspool_plugin import Plugin
from wit_world.imports import host

import unspool

EPOCH = datetime.fromtimestamp(0, UTC)


class Step(unspool.Host):
    def __init__(self, plugin: Plugin, options: Any) -> None:
        super().__init__()
        self.plugin, self.options = plugin, options
        # The record that `process` is at.
        self.index: int | None = None
        self.infers_holds = plugin.keeps_order
        # Whether the hold that stands, if one does, was inferred.
        self.is_holding = False

    def process(self, data: bytes, ends: list[int]) -> None:
        out, process, options, start = Output(), self.plugin.process, self.options, 0
        for index, end in enumerate(ends):
            self.index, records = index, None
            try:
                records = process(read(data, start), options)
                out.add(index, records)
            except unspool.Skip as skip:
                host.skip(index, printable(str(skip)))
                self.is_holding &= not out.has_any_for(index)
            except (Exception, SystemExit) as error:
                out.take_back(index)
                host.reject(index, explain(error, records))
                self.is_holding &= not out.has_any_for(index)
            else:
                # Either this record is the first to be kept, or it took the place of those that were.
                if self.infers_holds and out.has_any_for(index) == self.is_holding:
                    host.hold(index)
                    self.is_holding = True
            if out.is_due:
                out.hand_over(index + 1)
            start = end
        self.index = None
        out.hand_over(len(ends))

    def flush(self, cause: host.Cause) -> None:
        out, records = Output(), None
        function = self.plugin.wake if cause is host.Cause.TIMER and self.plugin.wake else self.plugin.flush
        if function is None:
            return
        try:
            records = function(self.options)
            out.add(0, records)
            if cause is host.Cause.ORDER and self.is_holding and any(True for _ in function(self.options) or ()):
                raise Mistake(
                    "was flushed early, to keep records in order, but `flush` yields again;"
                    " have it clear what it holds, or set `KEEPS_ORDER = False` if it only sums up at the end"
                )
        except (Exception, SystemExit) as error:
            # What it gave before it failed is sound, and is held nowhere else. A summary that was cut short is not.
            if not isinstance(error, Mistake):
                out.hand_over(0)
            host.explain_crash(explain(error) if isinstance(error, Mistake) else f"raised {explain(error, records)}")
            raise
        self.is_holding &= cause is host.Cause.TIMER and not out.has_any_for(0)
        out.hand_over(0)

    def hold(self) -> None:
        if self.index is None or not self.plugin.flush:
            raise RuntimeError("`hold` is for `process`, in a plugin that defines `flush`")
        self.infers_holds = self.is_holding = False
        host.hold(self.index)

    def wake_at(self, time: datetime | None) -> None:
        if not (self.plugin.wake or self.plugin.flush):
            raise RuntimeError("a timer needs a plugin that defines `wake` or `flush`")
        if time is None:
            return host.wake_at(None)
        microseconds = (time.astimezone(UTC) - EPOCH) // timedelta(microseconds=1)
        host.wake_at(min(max(microseconds * 1000, 0), MAX_U64))


class BeforeRecords(unspool.Host):
    """The host while modules are imported and options are made."""

    def hold(self) -> None:
        raise RuntimeError("`hold` is for `process`")

    def wake_at(self, time: datetime | None) -> None:
        raise RuntimeError("the timer can be set from the first record on: in `process`, `wake` or `flush`")
