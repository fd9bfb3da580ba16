"""Where a frame's records come from."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, cast, runtime_checkable

from . import _native
from ._errors import Error, UnsupportedValueError

PIECE_BYTES = 256 << 10

# A path; or a name with its bytes; or a name with what gives them a piece at a time, and then an empty one.
Input = str | tuple[str, bytes | Callable[[], bytes]]


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


@runtime_checkable
class Readable(Protocol):
    def read(self, size: int, /) -> bytes | str: ...


class Source(ABC):
    name: str
    takes_records = False
    """Whether each value that it gives is one record, whatever its kind."""
    can_be_read_again = True
    threads: int | None = None
    _was_read = False

    def open(self) -> list[Input]:
        if self._was_read and not self.can_be_read_again:
            raise Error(f"{self.name} can be read only once, and has been; keep the results, or pass a list")
        self._was_read = True
        return self._inputs()

    @abstractmethod
    def _inputs(self) -> list[Input]: ...


class Records(Source):
    # Python makes them no faster than one thread takes them, and a second would ask for more before they are needed.
    name, takes_records, threads = "records", True, 1

    def __init__(self, records: Iterable[Any]) -> None:
        self.records = records
        self.can_be_read_again = not isinstance(records, Iterator)

    def _inputs(self) -> list[Input]:
        return [(self.name, _reader(_native.RecordLines(self.records)))]


class Arrow(Source):
    name, takes_records = "rows", True

    def __init__(self, data: ArrowStream) -> None:
        self.data = data
        self.can_be_read_again = not isinstance(data, Iterator)

    def _inputs(self) -> list[Input]:
        return [(self.name, _reader(_native.ArrowLines(self.data.__arrow_c_stream__())))]


Text = str | os.PathLike[str] | bytes | bytearray | memoryview | Readable


class Texts(Source):
    def __init__(self, source: Text | Sequence[Text]) -> None:
        texts = source if isinstance(source, list | tuple) else [source]
        self.texts: list[str | bytes | FileObject] = [_text(text) for text in texts]
        names = [text if isinstance(text, str) else getattr(text, "name", "bytes") for text in self.texts]
        self.name = ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)
        if any(isinstance(text, FileObject) and text.start is None for text in self.texts):
            self.can_be_read_again, self.threads = False, 1

    def _inputs(self) -> list[Input]:
        return [
            text.open() if isinstance(text, FileObject) else text if isinstance(text, str) else ("bytes", text)
            for text in self.texts
        ]


class FileObject:
    def __init__(self, file: Any) -> None:
        self.file = file
        self.name = name if isinstance(name := getattr(file, "name", None), str) else "file"
        self.start = file.tell() if getattr(file, "seekable", bool)() else None

    def open(self) -> Input:
        # `read1` gives what a pipe has, and does not wait for more.
        read, position = getattr(self.file, "read1", self.file.read), self.start
        is_first = True

        def next_piece() -> bytes:
            nonlocal position, is_first
            # Another run may be reading the same file.
            if position is not None:
                self.file.seek(position)
            piece = read(PIECE_BYTES)
            position = None if position is None else self.file.tell()
            # Text is decoded already, and a mark at its start overrules `encoding`.
            needs_mark, is_first = is_first and isinstance(piece, str) and piece[:1] not in "\ufeff", False
            return piece.encode("utf-8-sig" if needs_mark else "utf-8") if isinstance(piece, str) else bytes(piece)

        return self.name, next_piece


def source_of(records: Iterable[Any] | ArrowStream) -> Source:
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(records, pandas.DataFrame):
        return _from_pandas(records)
    # Polars exports its type for a column of only nulls in a way that Arrow's Rust library refuses.
    if polars and isinstance(records, polars.DataFrame) and "Null" in repr(records.dtypes):
        return Records(Rows(records))
    # A table would iterate over its columns or batches. A single column, and a frame of ours, give their records.
    is_table = hasattr(records, "schema") or hasattr(records, "columns") or not isinstance(records, Iterable)
    if hasattr(records, "__arrow_c_stream__") and is_table:
        return Arrow(cast(ArrowStream, records))
    if isinstance(records, str | bytes | Mapping) or not isinstance(records, Iterable):
        hint = "put one record in a list" if isinstance(records, Mapping) else "`read_json` takes paths and JSON text"
        raise TypeError(f"this takes an iterable of records, not {type(records).__name__}; {hint}")
    return Records(records)


def _from_pandas(table: Any) -> Source:
    """An index is data only if it has a name."""
    named = [name for name in table.index.names if name is not None]
    table = (table.reset_index(named) if named else table).reset_index(drop=True)
    if table.columns.has_duplicates:
        raise ValueError(f"two columns are called `{table.columns[table.columns.duplicated()][0]}`; rename one")
    # Arrow would give all the objects in a column one type, and make numbers of periods.
    if any(str(kind).startswith(("object", "period")) for kind in table.dtypes):
        return Records(Rows(table))
    return Arrow(table)


class Rows:
    """Those of a pandas or Polars frame, as dicts, any number of times."""

    def __init__(self, table: Any) -> None:
        self.table = table

    def __iter__(self) -> Iterator[dict[Any, Any]]:
        table = self.table
        rows = table.iter_rows() if hasattr(type(table), "iter_rows") else table.itertuples(index=False, name=None)
        names = list(table.columns)
        return (dict(zip(names, row, strict=True)) for row in rows)


def _text(text: object) -> str | bytes | FileObject:
    if isinstance(text, str | os.PathLike):
        if isinstance(text, str) and text.lstrip().startswith(("{", "[")) and not os.path.lexists(text):
            raise ValueError("a `str` is a path; give JSON text as bytes, with `.encode()`")
        return os.path.expanduser(text)
    if isinstance(text, bytes | bytearray | memoryview):
        return bytes(text)
    if isinstance(text, Readable):
        return FileObject(text)
    raise TypeError(f"this takes paths, bytes and file objects, not {type(text).__name__}; see `from_records`")


def _reader(lines: _native.RecordLines | _native.ArrowLines) -> Callable[[], bytes]:
    def next_piece() -> bytes:
        try:
            return lines.read()
        except _native.Unsupported as error:
            (field, what), line = error.args, lines.count + 1
            raise UnsupportedValueError(
                f"record {line}, field `{field}`: JSON cannot hold {what}", line, field
            ) from None

    return next_piece
