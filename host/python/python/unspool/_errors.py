"""Exceptions and the warning. Each can be pickled, and so can come back from another process."""

from collections.abc import Sequence
from typing import Any

from ._report import FailedRecord, Report


class Error(Exception):
    """The base of unspool's exceptions. Their first argument is the message."""

    def __str__(self) -> str:
        return str(self.args[0])


class PipelineError(Error, ValueError):
    """A step, option, manifest or plugin is wrong. No data was read."""

    def __init__(self, message: str, diagnostics: Sequence[dict[str, Any]] = ()) -> None:
        super().__init__(message, diagnostics)
        self.diagnostics = diagnostics
        """Each error, as `unspool check --json` gives it."""


class UnsupportedValueError(Error, TypeError):
    """A record has a value that JSON cannot hold."""

    def __init__(self, message: str, line: int, field: str) -> None:
        super().__init__(message, line, field)
        self.line = line
        """The record's position, from 1."""
        self.field = field


class RunError(Error):
    """A run ended early."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message, report)
        self.report = report


class RecordError(RunError):
    """A record failed, and that stopped the run. The attributes are those of `FailedRecord`."""

    def __init__(self, message: str, report: Report, failed: FailedRecord) -> None:
        super().__init__(message, report)
        self.args = (message, report, failed)
        self.step, self.reason, self.file, self.line = failed.step, failed.reason, failed.file, failed.line
        self.record, self.text = failed.record, failed.text


class RecordWarning(UserWarning):
    """A run lost records or changed values, or a path matched no record."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report
