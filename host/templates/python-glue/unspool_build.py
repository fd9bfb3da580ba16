"""What is done once, while the component is built and files can still be read."""

import gc
import importlib
import json
import sys
from pathlib import Path

import unspool_files
import unspool_options
from unspool_errors import explain_import
from unspool_folders import GLUE
from unspool_imports import try_late_imports
from unspool_plugin import Plugin
from unspool_snapshot import Snapshot
from unspool_step import BeforeRecords

import unspool


class Build:
    def __init__(self) -> None:
        # Neither write compiled files into the author's folder, nor read them there in place of the sources.
        sys.dont_write_bytecode, sys.pycache_prefix = True, f"{GLUE}absent"
        unspool.host = BeforeRecords()
        unspool_files.install()
        self.about: dict[str, str] = json.loads(Path(GLUE, "about.json").read_bytes())
        self.snapshot = Snapshot()
        try:
            with self.snapshot.watching():
                self.plugin = Plugin()
            with self.snapshot.watching_trial():
                try_late_imports()
            self.schema = json.dumps(unspool_options.schema(self.plugin.options_class))
        except BaseException as error:
            # If this were raised, componentize-py would bury it in backtraces of its own.
            report(error=explain_import(error))
            return
        report(notes=list(self.snapshot.notes()))
        # Common, and slow for each instance to load on first use.
        for name in ("_strptime", "encodings.utf_8_sig"):
            importlib.import_module(name)
        unspool_files.copy_all()
        unspool.host.counts.clear()
        # The collector then leaves all this alone, and instances go on sharing its pages.
        gc.collect()
        gc.freeze()


def report(**findings: object) -> None:
    """Leaves them for `unspool plugin build`."""
    Path(GLUE, "report.json").write_text(json.dumps(findings))
