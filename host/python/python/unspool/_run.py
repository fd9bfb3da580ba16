"""One run: serves the engine's events on the caller's thread, and turns its end into a report or an exception."""

import logging
import sys
import warnings
from collections.abc import Iterator, Mapping
from types import CoroutineType
from typing import Any

from . import _native
from ._errors import RecordError, RecordWarning, RunError
from ._plan import Function, Plan
from ._report import DeadLetters, FailedRecord, Report
from ._sources import Source

LOG = logging.getLogger("unspool")
LEVELS = {"debug": logging.DEBUG, "info": logging.INFO, "warn": logging.WARNING, "error": logging.ERROR}

# How many moments a run that is no longer wanted gets to send its report.
GRACE = 50

# Leaving records out is what these are for.
SELECTING_STEPS = {"drop", "filter", "flat-map"}

CARRY_ON = 'To carry on past failed records, use `.with_options(on_error="dead-letter")`.'


class Run:
    def __init__(self, source: Source, plan: Plan) -> None:
        self.source, self.plan = source, plan
        self.report: Report | None = None
        self.product: Any = None
        self._exceptions: dict[str, Exception] = {}
        """By step: what its function raised for the last record that it was given."""

    def batches(self, wanted: object = None) -> Iterator[list[Any]]:
        """Gives no records if something else is `wanted`, which is then the `product`."""
        loaded, inputs, letters = self.plan.load(self.source.takes_records), self.source.open(), DeadLetters()
        sources = [one if isinstance(one, str) else (one[0], None if callable(one[1]) else one[1]) for one in inputs]
        readers = {at: one[1] for at, one in enumerate(inputs) if not isinstance(one, str) and callable(one[1])}
        # On one thread, a function is called in the order of the records.
        run = loaded.start(sources, wanted, 1 if self.plan.functions else self.plan.threads or self.source.threads)
        try:
            while not isinstance(event := run.wait(), _native.Finished):
                _log(run)
                if isinstance(event, list):
                    yield event
                elif isinstance(event, bytes):
                    letters._add(event)
                elif isinstance(event, _native.Read):
                    event.answer(readers[event.position]())
                elif isinstance(event, _native.Call):
                    self._answer(event, self.plan.functions[event.name])
        except GeneratorExit:
            # The records that were taken may have had failed ones among them.
            if not sys.is_finalizing() and (finished := _stop_early(run, letters)):
                self._conclude(finished, Report._of(finished, run.note_on_hidden, letters), dict(loaded.steps))
            raise
        finally:
            run.cancel()
            _log(run)
        self._conclude(event, Report._of(event, run.note_on_hidden, letters), dict(loaded.steps))

    def _answer(self, call: _native.Call, function: Function) -> None:
        self._exceptions.pop(call.step, None)
        for record in call:
            try:
                if function.kind == "filter":
                    call.keep(bool(_result(function, record)))
                else:
                    call.replace(_results(function, record))
            except _native.Unsupported as error:
                field, what = error.args
                return call.fail(f"`{function.name}` gave what JSON cannot hold", f"`{field}` is {what}")
            except Exception as error:
                self._exceptions[call.step] = error
                return call.fail(
                    f"`{function.name}` raised {type(error).__name__}", str(error).encode(errors="replace").decode()
                )

    def _conclude(self, finished: _native.Finished, report: Report, kinds: Mapping[str, str]) -> None:
        self.report, self.product = report, finished.product
        if finished.errno is not None:
            raise OSError(finished.errno, finished.error)
        if finished.failure is not None:
            raise self._stop(finished, _native.parse(finished.failure), report)
        if finished.error is not None:
            raise RunError(finished.error, report)
        has_losses = any(
            step.passed or step.noted or step.unmatched or step.skipped and kinds.get(step.id) not in SELECTING_STEPS
            for step in report.steps
        )
        if has_losses or report.failed or report.notes:
            warnings.warn(RecordWarning(report), stacklevel=_depth_of_caller())

    def _stop(self, finished: _native.Finished, failure: dict[str, Any], report: Report) -> Exception:
        record = None if finished.record is None else _native.parse(finished.record)
        failed = FailedRecord(
            failure["step"], failure["reason"], failure["file"], failure["line"], record, finished.text
        )
        error: Exception = RecordError(str(finished.error), report, failed)
        if failed.step in self._exceptions:
            error = self._exceptions[failed.step]
            error.add_note(f"In step `{failed.step}`, on the record from {failed.file}:{failed.line}.")
        if not failure.get("fatal"):
            error.add_note(CARRY_ON)
        return error


def _stop_early(run: _native.Run, letters: DeadLetters) -> _native.Finished | None:
    run.stop()
    for _ in range(GRACE):
        event = run.wait()
        if isinstance(event, _native.Finished):
            return event
        if isinstance(event, bytes):
            letters._add(event)
        # A question that is dropped gets no answer, and the run then ends.
        del event
    return None


def _result(function: Function, record: Any) -> Any:
    result = function.call(record)
    if isinstance(result, CoroutineType):
        result.close()
        raise TypeError(f"`{function.name}` is async, and steps take plain functions")
    return result


def _results(function: Function, record: Any) -> list[Any]:
    result = _result(function, record)
    # These would pass for results: a forgotten `return`, and the keys, letters or columns of one value.
    if function.kind == "map":
        if result is None:
            raise TypeError(f"`{function.name}` returned None; to give null for a record, use `flat_map`")
        return [result]
    if type(result) is list:
        return result
    is_one_value = any(hasattr(result, name) for name in ("keys", "columns", "model_dump", "_asdict", "asDict"))
    if is_one_value or result is None or isinstance(result, str | bytes):
        kind = type(result).__name__
        raise TypeError(f"`{function.name}` returned {kind}, and `flat_map` needs an iterable of records")
    return list(result)


def _log(run: _native.Run) -> None:
    for level, step, message in run.take_log():
        LOG.log(LEVELS[level], "%s: %s", step, message)


def _depth_of_caller() -> int:
    """The `stacklevel` of the first frame outside this package."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in ("unspool", "contextlib"):
        frame, depth = frame.f_back, depth + 1
    return depth
