"""Finds the randomness and the times that an import would freeze.

Modules are imported during the build, and every instance starts from a snapshot of that memory.
"""

import os
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from unspool_errors import name_place
from unspool_folders import AUTHOR, DEPENDENCIES

CLOCKS = {f"{clock}{unit}" for clock in ("time", "monotonic", "perf_counter") for unit in ("", "_ns")}
CLOCKS |= {"datetime.now", "datetime.utcnow", "datetime.today", "date.today", "gmtime", "localtime", "strftime"}

# The generator behind the functions of `random`.
SHARED: random.Random = vars(random)["_inst"]


class Snapshot:
    def __init__(self) -> None:
        # Those that were given a seed are meant to repeat.
        self.unseeded = {id(SHARED): SHARED}
        self.shared_state = SHARED.getstate()
        # The first line of the author's, and the dependencies, that got a value which must not repeat.
        self.own_place: str | None = None
        self.dependencies: set[str] = set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        sys.setprofile(self.observe)
        try:
            yield
        finally:
            sys.setprofile(None)
        self.shared_state = SHARED.getstate()

    @contextmanager
    def watching_trial(self) -> Iterator[None]:
        """For modules of the author's that each instance imports again anyway, so they leave no mark."""
        own_place, shared_state, unseeded = self.own_place, self.shared_state, dict(self.unseeded)
        with self.watching():
            yield
        self.own_place, self.shared_state = own_place, shared_state
        self.unseeded |= unseeded

    def observe(self, frame: FrameType, event: str, function: Any) -> None:
        if event != "c_call":
            return
        owner = function.__self__
        if isinstance(owner, random.Random):
            if function.__name__ == "seed" and frame.f_locals.get("a") is None:
                self.unseeded[id(owner)] = owner
            elif function.__name__ in ("seed", "setstate"):
                self.unseeded.pop(id(owner), None)
            elif function.__name__ != "getstate" and id(owner) in self.unseeded:
                self.blame(frame, is_random=True)
        elif function is os.urandom or function.__qualname__ in CLOCKS:
            self.blame(frame, is_random=function is os.urandom)

    def blame(self, frame: FrameType, is_random: bool) -> None:
        """Notes the module that is being imported."""
        while frame.f_code.co_name != "<module>" and frame.f_back:
            frame = frame.f_back
        file = frame.f_code.co_filename
        if file.startswith(AUTHOR):
            self.own_place = self.own_place or name_place(file, frame.f_lineno)
        elif file.startswith(DEPENDENCIES) and is_random:
            self.dependencies.add(frame.f_globals["__name__"])

    def notes(self) -> Iterator[str]:
        if self.own_place:
            yield f"{self.own_place} uses randomness or the clock on import, so each instance imports your files again"
        for name in sorted(self.dependencies):
            yield f"`{name}` draws a random value on import, which will be the same in every instance and every run"

    def reseed(self) -> None:
        # componentize-py seeds this one as an instance starts, even if the author chose a seed.
        SHARED.setstate(self.shared_state)
        for generator in self.unseeded.values():
            generator.seed()
