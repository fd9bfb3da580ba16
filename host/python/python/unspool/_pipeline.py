"""Steps without data."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, Self

from . import _native
from ._chain import Chain, FilePath, folders
from ._frame import Frame
from ._plan import Plan, explained
from ._sources import ArrowStream, source_of


class Pipeline(Chain):
    """A chain of steps, to apply to any number of frames. It is immutable, and can be pickled."""

    def __init__(self) -> None:
        self._plan = Plan()

    @classmethod
    def load(cls, path: FilePath, *, plugin_dirs: Sequence[FilePath] = (), allow_native: bool = False) -> Self:
        """Reads a manifest, and loads and checks its plugins."""
        with explained():
            manifest = _native.Manifest.read(path)
        plan = Plan(manifest, {}, folders(plugin_dirs), allow_native)
        plan.load(takes_records=False, folder=os.path.dirname(path))
        return cls()._with(plan)

    def __call__(self, records: Iterable[Any] | ArrowStream) -> Frame:
        """`from_records(records).apply(self)`, with nothing to load again."""
        return Frame(source_of(records), self._plan)

    def _with(self, plan: Plan) -> Self:
        plan.load(takes_records=False)
        changed = type(self)()
        changed._plan = plan
        return changed

    def __repr__(self) -> str:
        return f"# unspool.Pipeline\n{self._described().rstrip()}"
