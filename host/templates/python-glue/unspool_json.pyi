"""JSON that keeps each number as it was spelt. It is written in Rust, in `host/python-json`."""

from typing import Any

def read(data: bytes, start: int, /) -> Any:
    """The record at this offset of a batch."""

def write(record: Any, /) -> int:
    """Appends a line to the module's one buffer, and returns the buffer's size."""

def truncate(size: int, /) -> None:
    """Cuts the buffer."""

def take() -> bytes:
    """Empties the buffer."""
