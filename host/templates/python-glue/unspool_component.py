"""Binds the functions of `plugin.py` to the interface in `plugin.wit`."""

import json

import unspool_options
from componentize_py_types import Err
from unspool_build import Build
from unspool_errors import explain, printable
from unspool_imports import forget, own_modules
from unspool_plugin import Plugin
from unspool_step import Step
from wit_world.exports.processor import BadOptions, Batch, Configured, Description
from wit_world.imports import host

import unspool

BUILD = Build()


class Processor:
    step: Step

    def describe(self) -> Description:
        if BUILD.plugin.state:
            host.declare_state(host.StateScope[BUILD.plugin.state.upper()])
        return Description(**BUILD.about, options_schema=BUILD.schema, every_record=BUILD.plugin.every_record)

    def configure(self, options: str) -> Configured:
        try:
            plugin = start()
            values = unspool_options.with_files(json.loads(options), [json.loads(BUILD.schema)], read_file)
            step = Step(plugin, plugin.options_class(**values))
        except (Exception, SystemExit) as error:
            message = printable(str(error)) if isinstance(error, ValueError) else explain(error)
            raise Err(BadOptions(None, message)) from None
        step.counts = unspool.host.counts
        Processor.step = unspool.host = step
        return Configured(stateful=plugin.is_stateful)

    def process(self, batch: Batch) -> None:
        self.step.process(batch.data, batch.ends)

    def flush(self) -> None:
        self.step.flush(host.flush_cause())


def start() -> Plugin:
    """Gives this instance randomness of its own."""
    BUILD.snapshot.reseed()
    if not BUILD.snapshot.own_place:
        return BUILD.plugin
    forget(set(own_modules()))
    return Plugin()


def read_file(number: int) -> unspool.File:
    return unspool.File(host.read_file(number))
