"""Data with steps, and the ways to get its results."""

import importlib
import os
from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import islice
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal, Self

from . import _display, _native
from ._chain import Chain, FilePath
from ._errors import Error
from ._inspection import Inspection
from ._plan import Plan, given, manifest_of
from ._report import Report
from ._run import Run
from ._sources import Source

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow  # type: ignore[import-untyped, unused-ignore]

ROWS_SHOWN = 10


class Frame(Chain):
    """Records, and the steps that they will go through. It is lazy and immutable: each result runs it anew."""

    def __init__(self, source: Source, plan: Plan) -> None:
        plan.load(source.takes_records)
        self._source, self._plan = source, plan
        self._report: Report | None = None

    def _with(self, plan: Plan) -> Self:
        return type(self)(self._source, plan)

    @property
    def report(self) -> Report:
        """That of its last run. After `head` or a dropped iterator, it may count records that you did not take."""
        if self._report is None:
            raise AttributeError("this frame has no report, since no run of it has ended")
        return self._report

    def _batches(self, run: Run, wanted: object = None) -> Generator[list[Any], None, None]:
        try:
            yield from run.batches(wanted)
        finally:
            self._report = run.report or self._report

    def _make(self, **wanted: Any) -> Run:
        run = Run(self._source, self._plan)
        list(self._batches(run, SimpleNamespace(**wanted)))
        return run

    def __iter__(self) -> Generator[Any, None, None]:
        """The records as they are made, in constant memory. Dropping the iterator ends the run."""
        with closing(self._batches(Run(self._source, self._plan))) as batches:
            for batch in batches:
                yield from batch

    def collect(self) -> list[Any]:
        """All the records."""
        records: list[Any] = []
        for batch in self._batches(Run(self._source, self._plan)):
            records += batch
        return records

    def head(self, count: int = ROWS_SHOWN) -> list[Any]:
        """The first records. It reads little more than they take."""
        with closing(iter(self)) as records:
            return list(islice(records, count))

    def write(
        self,
        path: FilePath,
        *,
        format: Literal["jsonl", "array", "csv", "tsv", "parquet"] | None = None,
        columns: Sequence[str] | None = None,
        exact_cells: bool | None = None,
    ) -> Report:
        """Writes the records to a file, which is replaced only if the run succeeds.

        Args:
            path: Its name sets the format, and `.gz` or `.zst` compresses it.
            format: In place of what the name says.
            columns: A table's columns, in order. By default, all that any record has.
            exact_cells: Leave cells as they are that a spreadsheet would take for formulas.
        """
        output = given({"format": format, "columns": columns, "exact_cells": exact_cells})
        report = self._make(path=os.path.expanduser(path), settings=manifest_of({"output": output})).report
        assert report is not None
        return report

    def _table(self, columns: Sequence[str] | None, has_views: bool = False) -> _native.Table:
        names = [columns] if isinstance(columns, str) else list(columns or ())
        table: _native.Table = self._make(columns=names, has_views=has_views).product
        return table

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Runs it, for any library that takes an Arrow stream."""
        return self._table(None).__arrow_c_stream__()

    def to_arrow(self, *, columns: Sequence[str] | None = None) -> "pyarrow.Table":
        """A table with the columns and types that Parquet would have. `columns` chooses and orders them."""
        return _library("pyarrow", "arrow").table(self._table(columns))

    def to_polars(self, *, columns: Sequence[str] | None = None) -> "polars.DataFrame":
        """The same as `to_arrow`, for Polars."""
        frame: polars.DataFrame = _library("polars", "polars").DataFrame(self._table(columns, has_views=True))
        return frame

    def to_pandas(self, *, columns: Sequence[str] | None = None) -> "pandas.DataFrame":
        """The same for pandas, with Arrow's types: NumPy's would make doubles of integers beside a null."""
        arrow_type, arrow = _library("pandas", "pandas").ArrowDtype, _library("pyarrow", "pandas")
        frame: pandas.DataFrame = arrow.table(self._table(columns)).to_pandas(types_mapper=arrow_type)
        return frame

    def inspect(self, read: int | None = 1_000_000) -> Inspection:
        """What is in the results of the first `read` records, or of all, and steps that would make a table of them."""
        run = self._make(read=2**64 - 1 if read is None else read)
        assert run.report is not None
        return Inspection(run.report.written, _native.parse(run.product), self._source.takes_records)

    def __repr__(self) -> str:
        return f"# unspool.Frame of {self._source.name}\n{self._described().rstrip()}"

    def _repr_html_(self) -> str:
        # Showing a frame must not use up an iterator, call a function or write dead letters.
        if not self._source.can_be_read_again or self._plan.functions or self._plan.manifest.has_dead_letter_file:
            return _display.frame(repr(self), None, "Call .head() to see the first records.")
        try:
            records = self.head(ROWS_SHOWN + 1)
        except (Error, OSError) as error:
            return _display.frame(repr(self), None, str(error))
        return _display.frame(
            repr(self), records[:ROWS_SHOWN], f"The first {ROWS_SHOWN} records" * (len(records) > ROWS_SHOWN)
        )


def _library(name: str, extra: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        error.add_note(f"Install it with `pip install {name}`, or as the extra `{extra}` of unspool.")
        raise
