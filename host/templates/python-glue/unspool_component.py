"""Binds the functions of `plugin.py` to the interface in `plugin.wit`."""

import dataclasses
import importlib
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import plugin
import unspool_schema
from componentize_py_types import Err
from unspool_json import Codec
from wit_world.exports.processor import BadOptions, Batch, Configured, Description
from wit_world.imports import host

from unspool import Reject, Skip

# Output is handed over at this size; until a record's own output passes it, a failure takes that back.
HANDOVER = 256 << 10

# This module runs while the component is built, when files can still be read.
ABOUT = json.loads(Path(__file__).with_name("about.json").read_text())
OPTIONS: Any = getattr(plugin, "Options", dataclasses.make_dataclass("Options", []))
SCHEMA = json.dumps(unspool_schema.of_options(OPTIONS))
PROCESS: Any = plugin.process
FLUSH: Any = getattr(plugin, "flush", None)
# `strptime` would load this on first use, which is too late.
importlib.import_module("_strptime")


class Processor:
    options: Any
    codec = Codec()

    def describe(self) -> Description:
        return Description(**ABOUT, options_schema=SCHEMA, every_record=getattr(plugin, "EVERY_RECORD", False))

    def configure(self, options: str) -> Configured:
        try:
            Processor.options = OPTIONS(**json.loads(options))
        except Exception as error:
            raise Err(BadOptions(None, str(error) if isinstance(error, ValueError) else explain(error))) from None
        return Configured(stateful=FLUSH is not None)

    def process(self, batch: Batch) -> None:
        out = Output(self.codec.write)
        for index, line in enumerate(batch.data.splitlines()):
            # A stateful step may give out now what it read earlier.
            self.codec.has_spelt_numbers &= FLUSH is not None
            try:
                out.add(index, PROCESS(self.codec.read(line), self.options))
            except Skip as skip:
                host.skip(index, printable(str(skip)))
            except Exception as error:
                out.take_back()
                host.reject(index, printable(str(error) if isinstance(error, Reject) else explain(error)))
            out.finish(index + 1)
        out.hand_over(len(batch.ends))

    def flush(self) -> None:
        out = Output(self.codec.write)
        try:
            out.add(0, FLUSH(self.options))
        except Exception as error:
            host.explain_crash(printable(f"raised {explain(error)}"))
            raise
        out.hand_over(0)


class Output:
    def __init__(self, write: Callable[[Any], bytes]) -> None:
        self.write, self.data, self.is_streaming = write, bytearray(), False
        self.ends: list[int] = []
        self.origins: list[int] = []
        self.settled_bytes = self.settled_records = 0

    def add(self, index: int, records: Iterable[Any] | None) -> None:
        if isinstance(records, dict | str):
            raise TypeError("yield each record, or return a list of them")
        for record in records or ():
            self.data += self.write(record) + b"\n"
            self.ends.append(len(self.data))
            self.origins.append(index)
            if len(self.data) - self.settled_bytes >= HANDOVER:
                self.hand_over(index)
                self.is_streaming = True

    def take_back(self) -> None:
        del self.data[self.settled_bytes :], self.ends[self.settled_records :], self.origins[self.settled_records :]

    def finish(self, finished: int) -> None:
        if self.is_streaming or len(self.data) >= HANDOVER:
            self.hand_over(finished)
        self.settled_bytes, self.settled_records, self.is_streaming = len(self.data), len(self.ends), False

    def hand_over(self, finished: int) -> None:
        host.emit(bytes(self.data), self.ends, self.origins, finished)
        self.settled_bytes = self.settled_records = 0
        self.take_back()


def explain(error: Exception) -> str:
    """The exception, and the last line of the author's own code that it passed through."""
    place, frame = "", error.__traceback__
    while frame:
        if frame.tb_frame.f_globals is vars(plugin):
            place = f" at plugin.py:{frame.tb_lineno}"
        frame = frame.tb_next
    return f"{type(error).__name__}{place}: {error}"


def printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
