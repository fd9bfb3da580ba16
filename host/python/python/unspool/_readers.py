"""The ways to make a frame."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from ._frame import Frame
from ._plan import Plan, given, manifest_of
from ._sources import ArrowStream, Text, Texts, source_of


def read_json(
    source: Text | Sequence[Text],
    *,
    format: Literal["json", "lines"] | None = None,
    items: str | None = None,
    keep: str | Sequence[str] | None = None,
    keep_arrays: bool | None = None,
    raw_field: str | None = None,
    file_field: str | None = None,
    non_finite: Literal["null", "string"] | None = None,
    encoding: str | None = None,
) -> Frame:
    """A frame of JSON, JSON Lines or lines of text: plain, gzip or zstd.

    Args:
        source: The path of a file or folder, bytes, a file object, or a list of those.
        format: With `lines`, each line of text becomes `{"_raw": line}`.
        items: Stream the items of the array at this path in each document.
        keep: With `items`: put these fields of the document on each item.
        keep_arrays: Read a top-level array as one record, not as its items.
        raw_field: Add each record's source text under this name.
        file_field: Add the name of each record's file under this name.
        non_finite: Read `NaN`, `Infinity` and `-Infinity`, which are not JSON, as this.
        encoding: That of input without a byte-order mark, such as `latin1`.
    """
    settings = {
        "format": format,
        "items": items,
        "keep": keep,
        "keep_arrays": keep_arrays,
        "raw_field": raw_field,
        "file_field": file_field,
        "non_finite": non_finite,
        "encoding": encoding,
    }
    return Frame(Texts(source), Plan(manifest_of({"input": given(settings)})))


def from_records(records: Iterable[Any]) -> Frame:
    """A frame of Python values, such as dicts. They are taken as they are needed."""
    return Frame(source_of(records), Plan())


def from_arrow(data: ArrowStream) -> Frame:
    """A frame of the rows of anything with an Arrow stream, such as a pandas, Polars or PyArrow table."""
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(f"{type(data).__name__} has no `__arrow_c_stream__`; see `from_records`")
    return Frame(source_of(data), Plan())
