"""What `plugin.py` defines."""

import dataclasses
import importlib
from collections.abc import Callable, Iterable
from typing import Any

from unspool_errors import Mistake

Records = Iterable[Any] | None


class Plugin:
    def __init__(self) -> None:
        names = vars(importlib.import_module("plugin"))
        if not callable(names.get("process")):
            raise Mistake("plugin.py must define `process(record, options)`")
        self.process: Callable[[Any, Any], Records] = names["process"]
        self.flush: Callable[[Any], Records] | None = names.get("flush")
        self.wake: Callable[[Any], Records] | None = names.get("wake")
        self.options_class: Any = names.get("Options") or dataclasses.make_dataclass("Options", [])
        if not dataclasses.is_dataclass(self.options_class):
            raise Mistake("`Options` must be a dataclass")
        # Anything but a string is a variable of the author's own.
        self.state: str | None = names["STATE"] if isinstance(names.get("STATE"), str) else None
        if self.state not in (None, "stream", "message"):
            raise Mistake('`STATE` must be "stream" or "message"')
        self.is_stateful = bool(self.flush or self.wake or self.state)
        self.keeps_order = bool(self.flush and names.get("KEEPS_ORDER", True))
        self.every_record = bool(names.get("EVERY_RECORD"))
