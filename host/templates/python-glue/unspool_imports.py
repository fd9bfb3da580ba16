"""Imports the author's modules, and tries the imports in their functions, so that a missing one fails the build."""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from unspool_folders import AUTHOR

# An import under a condition or a handler with these words may be meant for another Python, or be optional.
CONDITION = re.compile(r"\b(TYPE_CHECKING|__name__|version_info|platform|os\.name|find_spec)\b")
HANDLER = re.compile(r"\b(ImportError|ModuleNotFoundError|(Base)?Exception)\b")


def own_modules() -> dict[str, ModuleType]:
    def is_own(module: ModuleType) -> bool:
        # A package's own `__getattr__` may import something, so it is passed by.
        names = getattr(module, "__dict__", {})
        return any(str(path).startswith(AUTHOR) for path in [names.get("__file__"), *names.get("__path__", ())])

    return {name: module for name, module in list(sys.modules.items()) if is_own(module)}


def forget(names: set[str]) -> None:
    """Has the next import run these modules again."""
    for name in names:
        module = sys.modules.pop(name)
        package, _, attribute = name.rpartition(".")
        if getattr(sys.modules.get(package), attribute, None) is module:
            delattr(sys.modules[package], attribute)


def try_late_imports() -> None:
    """Dependencies stay loaded, which saves each instance the time. The author's modules run when they would have."""
    loaded, tried = set(own_modules()), set[str]()
    while waiting := {name: module for name, module in own_modules().items() if name not in tried}:
        tried.update(waiting)
        for module in waiting.values():
            if module.__file__ and module.__file__.endswith(".py"):
                try_imports_of(module, module.__file__)
    forget(tried - loaded)


def try_imports_of(module: ModuleType, file: str) -> None:
    for statement, is_optional in late_imports(ast.parse(Path(file).read_bytes())):
        code = compile(ast.fix_missing_locations(ast.Module([statement], [])), file, "exec")
        try:
            exec(code, {"__name__": module.__name__, "__package__": module.__package__})
        except Exception as error:
            # Another failure may come only of running the module too early.
            if isinstance(error, ModuleNotFoundError | SyntaxError) and not is_optional:
                raise


def late_imports(node: ast.AST, is_late: bool = False, is_optional: bool = False) -> Iterator[tuple[ast.stmt, bool]]:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
            is_late = True
        case ast.If(test):
            is_optional |= bool(CONDITION.search(ast.unparse(test)))
        case ast.Try(handlers=handlers):
            is_optional |= any(not each.type or HANDLER.search(ast.unparse(each.type)) for each in handlers)
        case ast.With(items):
            is_optional |= any(HANDLER.search(ast.unparse(item)) for item in items)
        case ast.Import() | ast.ImportFrom() if is_late:
            yield node, is_optional
        case ast.Call(function, [ast.Constant(str(name))]) if is_late and not name.startswith("."):
            if ast.unparse(function) in ("__import__", "import_module", "importlib.import_module"):
                yield ast.copy_location(ast.Import([ast.alias(name)]), node), is_optional
    for child in ast.iter_child_nodes(node):
        yield from late_imports(child, is_late, is_optional)
