"""What a run did."""

import base64
import tempfile
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

from . import _native


@dataclass(frozen=True)
class FailedRecord:
    """A dead letter."""

    step: str
    """The step's id, or `input`."""
    reason: str
    file: str
    line: int
    """Where it, or the record that it was made from, began. For Python's records, its position from 1."""
    record: Any
    """As it reached the step."""
    text: bytes | None = None
    """In place of `record`, input that was not JSON."""

    @classmethod
    def _of(cls, letter: dict[str, Any]) -> Self:
        text = (
            letter["text"].encode()
            if "text" in letter
            else base64.b64decode(letter["base64"])
            if "base64" in letter
            else None
        )
        return cls(letter["step"], letter["reason"], letter["file"], letter["line"], letter.get("record"), text)


class DeadLetters:
    """The dead letters of one run, in order. They wait in a temporary file, and can be read any number of times."""

    def __init__(self) -> None:
        self._file: tempfile.SpooledTemporaryFile[bytes] | None = None
        self._count = 0

    def _add(self, lines: bytes) -> None:
        if self._file is None:
            self._file = tempfile.SpooledTemporaryFile(1 << 20)
            weakref.finalize(self, self._file.close)
        self._file.write(lines)
        self._count += lines.count(b"\n")

    def _lines(self) -> Iterator[bytes]:
        offset = 0
        while self._file and self._file.seek(offset) == offset and (line := self._file.readline()):
            offset += len(line)
            yield line

    def __iter__(self) -> Iterator[FailedRecord]:
        return (FailedRecord._of(_native.parse(line.decode())) for line in self._lines())

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        return f"<{self._count} dead letter{'s' * (self._count != 1)}>"

    def __getstate__(self) -> tuple[bytes]:
        return (b"".join(self._lines()),)

    def __setstate__(self, state: tuple[bytes]) -> None:
        self._file, self._count = None, 0
        self._add(state[0])


@dataclass(frozen=True)
class StepReport:
    """The counts of one step, or of the input. Each dict has reasons, and how many records had them."""

    id: str
    records_in: int
    records_out: int
    failed: dict[str, int]
    passed: dict[str, int]
    """Failed under `on_error="pass"`, and went on as they came."""
    skipped: dict[str, int]
    """Made no output."""
    noted: dict[str, int]
    """Went on, with something that you should hear of."""
    counters: dict[str, int]
    """What its plugin counted."""
    unmatched: list[str]
    """The paths that it reads, and that no record had."""
    seconds: float

    @classmethod
    def _of(cls, counts: dict[str, Any]) -> Self:
        counts["unmatched"] = [path["path"] for path in counts["unmatched"]]
        return cls(**{name: counts[name] for name in cls.__annotations__})


@dataclass(frozen=True)
class Report:
    """The counts of a run. As text, it is the command line's closing line."""

    summary: str
    read: int
    written: int
    failed: int
    steps: list[StepReport] = field(repr=False)
    """The input, and then each step."""
    notes: list[str] = field(repr=False)
    """What a table could not hold as it was, and the hidden files that were left out."""
    dead_letters: DeadLetters = field(repr=False)

    @classmethod
    def _of(cls, finished: _native.Finished, hidden: str | None, dead_letters: DeadLetters) -> Self:
        counts = _native.parse(finished.report)
        steps = [StepReport._of(step) for step in counts["steps"]]
        read, written, output = steps[0].records_in, counts["written"], counts["output"]
        failed = sum(sum(reasons.values()) for reasons in [output["failed"], *(step.failed for step in steps)])
        notes = [hidden] if hidden else []
        summary = "; ".join([finished.closing_line or f"{read} record{'s' * (read != 1)} in, {written} out", *notes])
        return cls(summary, read, written, failed, steps, notes + output["notes"], dead_letters)

    def __str__(self) -> str:
        return self.summary
