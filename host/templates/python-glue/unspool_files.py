"""Read-only copies of files, in memory.

A plugin has no files when it runs, but Python and its packages load modules and data on first use.
"""

import builtins
import functools
import importlib
import io
import os
import stat
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from unspool_folders import AUTHOR, DEPENDENCIES, LIBRARY

# Parts of the standard library that are of no use without a screen, a terminal or other processes.
LEFT_OUT = {"__pycache__", "_pyrepl", "config-3.14-wasm32-wasi", "curses", "ensurepip", "idlelib", "pydoc_data"}
LEFT_OUT |= {"tkinter", "turtledemo", "venv"}

# The size and the compressed content of each file, and the names in each folder.
files: dict[str, tuple[int, bytes]] = {}
folders: defaultdict[str, set[str]] = defaultdict(set)
# Of the author's files only these are copied, because the folder may hold secrets and test data too.
opened: set[str] = set()


def install() -> None:
    """Has the functions that read files, and the import system, turn to the copies where they would fail."""
    posix, raw_io = importlib.import_module("posix"), importlib.import_module("_io")
    for name, substitute, modules in (
        ("open", open_copy, (io, raw_io, builtins)),
        ("open_code", lambda path: open_copy(path, "rb"), (io, raw_io)),
        ("stat", stat_copy, (os, posix)),
        ("lstat", stat_copy, (os, posix)),
        ("listdir", list_copy, (os, posix)),
        ("scandir", Entries, (os, posix)),
    ):
        function = Fallback(getattr(modules[0], name), substitute, notes_path=name.startswith("open"))
        for module in modules:
            setattr(module, name, function)


class Fallback:
    """Not a function, because a class that keeps one as an attribute would make a method of it."""

    def __init__(self, original: Callable[..., Any], substitute: Callable[..., Any], notes_path: bool) -> None:
        functools.update_wrapper(self, original)
        self.original, self.substitute, self.notes_path = original, substitute, notes_path

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        is_path = arguments and isinstance(arguments[0], str | os.PathLike)
        path = os.path.normpath(os.fsdecode(arguments[0])) if is_path else ""
        try:
            result = self.original(*arguments, **keywords)
        except OSError:
            if path not in files and path not in folders:
                raise
            return self.substitute(path, *arguments[1:], **keywords)
        if self.notes_path and path.startswith(AUTHOR):
            opened.add(path)
        return result


def open_copy(
    path: str,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
) -> io.BytesIO | io.TextIOWrapper:
    if path not in files or set(mode) - set("rbt"):
        raise PermissionError(f"a plugin can only read the files that it was built with: {path!r}")
    content = io.BytesIO(zlib.decompress(files[path][1]))
    content.name = path
    return content if "b" in mode else io.TextIOWrapper(content, encoding or "utf-8", errors, newline)


def stat_copy(path: str, **_: Any) -> os.stat_result:
    kind, size = (stat.S_IFREG, files[path][0]) if path in files else (stat.S_IFDIR, 0)
    return os.stat_result((kind | 0o555, 0, 0, 1, 0, 0, size, 0, 0, 0))


def list_copy(path: str) -> list[str]:
    if path not in folders:
        raise NotADirectoryError(path)
    return sorted(folders[path])


class Entry:
    """Stands for an `os.DirEntry`."""

    def __init__(self, folder: str, name: str) -> None:
        self.name, self.path = name, f"{folder}/{name}"

    def __fspath__(self) -> str:
        return self.path

    def stat(self, **_: Any) -> os.stat_result:
        return stat_copy(self.path)

    def is_dir(self, **_: Any) -> bool:
        return self.path in folders

    def is_file(self, **_: Any) -> bool:
        return self.path in files

    def is_symlink(self) -> bool:
        return False

    is_junction = is_symlink


class Entries(Iterator[Entry], AbstractContextManager["Entries"]):
    """Stands for what `os.scandir` returns."""

    def __init__(self, folder: str) -> None:
        self.folder, self.names = folder, iter(list_copy(folder))

    def __next__(self) -> Entry:
        return Entry(self.folder, next(self.names))

    def __exit__(self, *_: object) -> None:
        pass


def copy_all() -> None:
    for root, left_out in ((LIBRARY, LEFT_OUT), (DEPENDENCIES, set())):
        for folder, subfolders, names in os.walk(root):
            subfolders[:] = set(subfolders) - left_out
            for name in names:
                copy(Path(folder, name))
    for path in filter(os.path.isfile, opened):
        copy(Path(path))


def copy(path: Path) -> None:
    content = path.read_bytes()
    files[str(path)] = len(content), zlib.compress(content)
    for entry in (path, *path.parents[:-2]):
        folders[str(entry.parent)].add(entry.name)
