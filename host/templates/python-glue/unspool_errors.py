"""Words for an exception, which point at the author's own line."""

import linecache
import sys
import traceback
from types import GeneratorType

from unspool_folders import AUTHOR

from unspool import Reject


class Mistake(Exception):
    """The plugin does not define what it should. The message says all."""


def explain(error: BaseException, records: object = None) -> str:
    """The exception, and the last line of the author's that it passed through, or else where `records` last yielded."""
    if isinstance(error, Reject | Mistake):
        return printable(str(error))
    places = own_places(error, records)
    place = f" at {name_place(*places[-1])}" if places else ""
    message = error.msg if isinstance(error, SyntaxError) else error
    return printable(f"{type(error).__name__}{place}: {message}")


def explain_import(error: BaseException) -> str:
    """The same, with each of the author's lines that led there, and a remedy."""
    lines = [explain(error)]
    lines += (f"  {name_place(*place)}: {linecache.getline(*place).strip()}" for place in own_places(error)[-10:])
    if isinstance(error, ModuleNotFoundError) and error.name:
        package = error.name.partition(".")[0]
        if package in sys.stdlib_module_names:
            lines.append(f"Python has no `{error.name}` in WebAssembly.")
        elif package == "plugin":
            lines.append("The plugin's code goes in plugin.py, beside pyproject.toml.")
        elif package not in sys.modules:
            lines.append(
                f"Add the package that has `{package}` to `dependencies`, under `[project]` in pyproject.toml."
            )
    elif isinstance(error, FileNotFoundError):
        lines.append(
            'Only the plugin\'s folder can be read, by a path such as `Path(__file__).with_name("table.csv")`.'
        )
    return printable("\n".join(lines))


def own_places(error: BaseException, records: object = None) -> list[tuple[str, int]]:
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    while isinstance(records, GeneratorType) and records.gi_frame:
        places.append((records.gi_code.co_filename, records.gi_frame.f_lineno))
        records = records.gi_yieldfrom
    return [place for place in places if place[0].startswith(AUTHOR)]


def name_place(file: str, line: int) -> str:
    return f"{file.removeprefix(AUTHOR)}:{line}"


def printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
