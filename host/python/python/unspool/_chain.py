"""What a `Frame` and a `Pipeline` have in common: each method adds a step, and gives a new one."""

import os
import uuid
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, Self

from ._errors import PipelineError
from ._plan import Function, Plan, given, manifest_of
from ._steps import BuiltInSteps

FilePath = str | os.PathLike[str]


class Chain(BuiltInSteps):
    _plan: Plan

    @abstractmethod
    def _with(self, plan: Plan) -> Self:
        """The same with another plan, which is loaded now, so that an error is raised by the call that made it."""

    def _then(self, later: Plan) -> Self:
        return self._with(self._plan.then(later))

    def step(self, plugin: FilePath, /, **options: Any) -> Self:
        """Adds any step: a built-in, a name in a plugin directory, or the path of a plugin, which runs sandboxed."""
        return self._then(Plan(manifest_of({"steps": [{**given(options), "type": os.fspath(plugin)}]})))

    def map(self, function: Callable[[Any], Any], /, **settings: Any) -> Self:
        """Replaces each record by what `function` returns for it. It takes the settings of every step."""
        return self._call(Function("map", function), settings)

    def flat_map(self, function: Callable[[Any], Iterable[Any]], /, **settings: Any) -> Self:
        """Replaces each record by the records that `function` returns or yields for it."""
        return self._call(Function("flat-map", function), settings)

    def filter(self, function: Callable[[Any], object], /, **settings: Any) -> Self:
        """Keeps the records for which `function` is true, byte for byte. For an expression, use `drop`."""
        return self._call(Function("filter", function), settings)

    def _call(self, function: Function, settings: Mapping[str, Any]) -> Self:
        if not callable(function.call):
            raise TypeError(f"this takes a function, not {function.call!r}; `drop` and `set` take expressions")
        token = uuid.uuid4().hex
        step = {**given(settings), "type": function.kind, "call": token}
        return self._then(Plan(manifest_of({"steps": [step]}), {token: function}))

    def if_(self, condition: str, then: "Chain | None" = None, else_: "Chain | None" = None, **settings: Any) -> Self:
        """Sends each record through the steps of one of two `Pipeline`s, and keeps the order."""
        step = Plan(manifest_of({"steps": [{**given(settings), "type": "if", "condition": condition}]}))
        branches = [Plan() if branch is None else _plan_of(branch) for branch in (then, else_)]
        if any(branch.manifest.has_settings for branch in branches):
            raise PipelineError(
                "a branch's settings would apply to the whole chain; give them to `if_` or to its steps"
            )
        return self._then(step.with_branches(*branches))

    def apply(self, pipeline: "Chain") -> Self:
        """Adds the steps of a `Pipeline`. Its settings, such as `on_error`, become those of the whole chain."""
        if _plan_of(pipeline).manifest.has_input and self._plan.manifest.has_steps:
            raise PipelineError("a pipeline with `input` settings must come before any other step")
        return self._then(pipeline._plan)

    def with_options(
        self,
        *,
        on_error: Literal["stop", "dead-letter", "discard"] | None = None,
        dead_letter: FilePath | None = None,
        limits: Mapping[str, str] | None = None,
        plugin_dirs: Sequence[FilePath] = (),
        allow_native: bool = False,
        threads: int | None = None,
    ) -> Self:
        """Gives settings to the whole chain.

        Args:
            on_error: What becomes of a failed record. Dead letters are in the report.
            dead_letter: A file to append them to as well. It makes `dead-letter` the default policy.
            limits: `memory`, `timeout`, `output` and `record_size`, as in `{"timeout": "1m"}`.
            plugin_dirs: Folders in which each `NAME.wasm` is a step type.
            allow_native: Permits native plugins, which run with no sandbox.
            threads: By default one for each core, or one if Python makes the records. With a Python function it is one.
        """
        if threads is not None and not 1 <= threads <= 1024:
            raise PipelineError("`threads` must be from 1 to 1024")
        manifest = manifest_of(given({"on_error": on_error, "dead_letter": dead_letter, "limits": limits}))
        return self._then(Plan(manifest, {}, folders(plugin_dirs), allow_native, threads))

    def to_yaml(self) -> str:
        """The chain as a manifest, with paths that are relative to the current directory."""
        return self._self_contained().manifest.to_yaml(".")

    def save_manifest(self, path: FilePath) -> None:
        """Writes the chain as a manifest, for `unspool run -m` or `Pipeline.load`."""
        self._self_contained().manifest.write(path)

    def _self_contained(self) -> Plan:
        for function in self._plan.functions.values():
            raise PipelineError(f"a manifest cannot hold the Python function `{function.name}`; make it a plugin")
        # A manifest has no plugin directories, so it names what was found in them.
        files = self._plan.load(takes_records=False).plugin_files
        found = {name: path for name, path in files.items() if str(path.parent) in self._plan.plugin_dirs}
        return self._plan.then(Plan(manifest_of({"plugins": found})))

    def _described(self) -> str:
        text = self._plan.manifest.to_yaml(".")
        for token, function in self._plan.functions.items():
            text = text.replace(f'"{token}"', token).replace(token, function.name)
        return text


def _plan_of(pipeline: Chain) -> Plan:
    if not isinstance(pipeline, Chain) or hasattr(pipeline, "collect"):
        raise TypeError(f"this takes a Pipeline, not {type(pipeline).__name__}; for a function, use `map`")
    return pipeline._plan


def folders(paths: Sequence[FilePath]) -> tuple[str, ...]:
    return tuple(os.path.abspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths))
