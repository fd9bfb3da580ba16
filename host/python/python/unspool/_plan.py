"""A manifest with what only Python can add to it, and its loaded form."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from . import _native
from ._errors import PipelineError


@dataclass(frozen=True)
class Function:
    kind: Literal["map", "flat-map", "filter"]
    call: Callable[[Any], Any]

    @property
    def name(self) -> str:
        return getattr(self.call, "__name__", type(self.call).__name__)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except _native.Invalid as error:
        raise PipelineError(error.args[0], _native.parse(error.args[1])) from None
    except _native.Unsupported as error:
        raise PipelineError(
            f"an option cannot be {error.args[1]}, as `{error.args[0].removeprefix('steps[0].')}` is"
        ) from None


def manifest_of(settings: Mapping[str, Any]) -> _native.Manifest:
    with explained():
        return _native.Manifest(settings)


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@dataclass
class Plan:
    manifest: _native.Manifest = field(default_factory=lambda: manifest_of({}))
    functions: Mapping[str, Function] = field(default_factory=dict)
    """By the `call` option of their steps."""
    plugin_dirs: tuple[str, ...] = ()
    allow_native: bool = False
    threads: int | None = None
    _loaded: dict[tuple[int, bool], _native.Loaded] = field(default_factory=dict, init=False, compare=False)

    def then(self, later: "Plan") -> "Plan":
        return Plan(
            self.manifest.then(later.manifest),
            {**self.functions, **later.functions},
            tuple(dict.fromkeys(self.plugin_dirs + later.plugin_dirs)),
            self.allow_native or later.allow_native,
            later.threads or self.threads,
        )

    def with_branches(self, then: "Plan", otherwise: "Plan") -> "Plan":
        return replace(then.then(otherwise), manifest=self.manifest.with_branches(then.manifest, otherwise.manifest))

    def load(self, takes_records: bool, folder: str = "") -> _native.Loaded:
        """The first call settles which files the options name: those relative to `folder`."""
        # What a parent loaded relies on threads that its fork does not have.
        key = os.getpid(), takes_records
        if key not in self._loaded:
            with explained():
                loaded = _native.Loaded(self.manifest, self.plugin_dirs, self.allow_native, takes_records, folder)
            self._loaded[key], self.manifest = loaded, loaded.with_absolute_paths(self.manifest)
        return self._loaded[key]

    def __reduce__(self) -> tuple[Any, ...]:
        return Plan, (self.manifest, self.functions, self.plugin_dirs, self.allow_native, self.threads)
