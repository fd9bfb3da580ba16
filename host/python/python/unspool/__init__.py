"""Turns nested JSON into rows: fast, exact, and in constant memory.

>>> import unspool
>>> unspool.from_records([{"id": 7, "tags": ["a", "b"]}]).split_record("tags").collect()
[{'id': 7, 'tags': 'a'}, {'id': 7, 'tags': 'b'}]
"""

from ._errors import Error, PipelineError, RecordError, RecordWarning, RunError, UnsupportedValueError
from ._frame import Frame
from ._inspection import Inspection
from ._native import VERSION as __version__
from ._pipeline import Pipeline
from ._readers import from_arrow, from_records, read_json
from ._report import FailedRecord, Report, StepReport

__all__ = [
    "Error",
    "FailedRecord",
    "Frame",
    "Inspection",
    "Pipeline",
    "PipelineError",
    "RecordError",
    "RecordWarning",
    "Report",
    "RunError",
    "StepReport",
    "UnsupportedValueError",
    "__version__",
    "from_arrow",
    "from_records",
    "read_json",
]

# Tracebacks and pickles then name a class as users do.
for _class in (
    Error,
    FailedRecord,
    Frame,
    Inspection,
    Pipeline,
    PipelineError,
    RecordError,
    RecordWarning,
    Report,
    RunError,
    StepReport,
    UnsupportedValueError,
):
    _class.__module__ = __name__
