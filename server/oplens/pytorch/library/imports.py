"""Follows a registration to a Python function that another module of the project defines."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from oplens.engine.errors import UserError
from oplens.engine.workspace.files import Files
from oplens.pytorch.library.index import Site
from oplens_grammar.library.python_values import function_named
from oplens_grammar.library.registration import Function
from oplens_grammar.python.source import Source

_MOST_IMPORTS = 3


class PythonFunction(NamedTuple):
    path: Path
    function: Function


def python_function(site: Site, files: Files) -> PythonFunction | None:
    """What the registration binds, in the file of its `def`. None if its parameters are unknown."""
    path, function = site.path, site.registration.function
    for _ in range(_MOST_IMPORTS):
        if not function or not function.module:
            break
        module = next(filter(files.exists, _places(function.module, path, files)), None)
        if module is None:
            return None
        path, function = module, function_named(source_at(module, files), function.name)
    return PythonFunction(path, function) if function and function.parameters is not None else None


def _places(module: str, importer: Path, files: Files) -> Iterator[Path]:
    name = module.lstrip(".")
    if dots := len(module) - len(name):
        folders = list(importer.parents[dots - 1 : dots])
    else:
        # A folder inside a package is not on Python's path.
        folders = [each for each in importer.parents if not files.exists(each / "__init__.py")]
    for folder in folders:
        yield folder.joinpath(*name.split("."), "__init__.py")
        if name:
            yield folder / f"{name.replace('.', '/')}.py"


def source_at(path: Path, files: Files) -> Source:
    """Empty for a file that cannot be read."""
    try:
        buffer = files.buffer(path)
    except UserError:
        return Source("")
    return files.derived(("python source", path), lambda: Source(buffer.text), buffer)
