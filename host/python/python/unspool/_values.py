"""The one reading of each Python value that JSON has no type for. A `TypeError` here says what the value is."""

import dataclasses
import datetime
import enum
import os
import sys
import uuid
from collections.abc import Mapping
from decimal import Decimal
from typing import Any


def plain(value: Any) -> Any:
    """The value in types that are nearer to JSON's."""
    # A library that has not been imported can have made no value.
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if pandas and isinstance(value, pandas.Period):
        return str(value)
    if (arrow := sys.modules.get("pyarrow")) and isinstance(value, arrow.Scalar):
        return value.as_py()
    if numpy and isinstance(value, numpy.generic | numpy.ndarray):
        return _from_numpy(value, numpy)
    match value:
        case enum.Enum():
            return value.value
        case datetime.date() | datetime.time():
            return value.isoformat()
        case datetime.timedelta():
            return _duration(value // datetime.timedelta(microseconds=1) * 1000 + getattr(value, "nanoseconds", 0))
        case Decimal():
            return float("nan" if value.is_nan() else value)
        case uuid.UUID():
            return str(value)
        case os.PathLike():
            return os.fsdecode(value)
        case str():
            return str.__str__(value)
        case int():
            return int.__int__(value)
        case float():
            return float.__float__(value)
        case Mapping():
            return dict(value.items())
    return _from_container(value)


def plain_key(key: Any) -> str:
    text = key if type(key) in (int, bool) or key is None else plain(key)
    if isinstance(text, str) or type(text) is int:
        return str(text)
    raise TypeError(f"a key of type {type(key).__name__}")


def _from_container(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    # Named tuples, Spark's rows and Pydantic's models.
    for method in "_asdict", "asDict", "model_dump":
        if hasattr(type(value), method):
            return getattr(value, method)()
    if isinstance(value, list | tuple):
        return list(value)
    raise TypeError("bytes" if isinstance(value, bytes | bytearray) else f"a value of type {type(value).__name__}")


def _from_numpy(value: Any, numpy: Any) -> Any:
    kind = value.dtype.kind
    if value.ndim > 0:
        return list(value) if kind in "MmV" or kind == "f" and value.itemsize != 8 else value.tolist()
    if isinstance(value, numpy.ndarray):
        return None if numpy.ma.is_masked(value) else value[()]
    if kind in "Mm" and numpy.isnat(value):
        return None
    match kind:
        case "f":
            # Its shortest spelling: as a double, float32's 0.1 is 0.10000000149011612.
            return Decimal(str(value))
        case "M":
            return str(value)
        case "m":
            seconds, rest = divmod(value, numpy.timedelta64(1, "s"))
            return _duration(int(seconds) * 10**9 + int(rest // numpy.timedelta64(1, "ns")))
    return value.item()


def _duration(nanoseconds: int) -> str:
    seconds, fraction = divmod(abs(nanoseconds), 10**9)
    return f"{'-' * (nanoseconds < 0)}PT{f'{seconds}.{fraction:09}'.rstrip('0').rstrip('.')}S"
