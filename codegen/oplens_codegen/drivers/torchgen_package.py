"""What the drivers of torchgen's generators share."""

from __future__ import annotations

import io
import os
import re
import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Any

from oplens_codegen.drivers.launch import import_package

NEEDS = (("yaml", "PyYAML"), ("typing_extensions", "typing_extensions"))
_CONTEXT = re.compile(r"^ +in .*[/\\](native_functions|tags)\.yaml:(\d+):", re.MULTILINE)


def import_generator(root: str, module: str) -> Any:
    """A module of the torchgen in a folder."""
    import_package("torchgen", os.path.join(root, "torchgen"))
    return import_module(f"torchgen.{module}")


def run_main(generator: Any, arguments: list[str]) -> None:
    """torchgen names the main module in the "@generated" line of each file."""
    sys.modules["__main__"].__file__ = generator.__file__
    sys.argv = [generator.__file__, *arguments]
    output = io.StringIO()
    try:
        with redirect_stdout(output):
            generator.main()
    finally:
        for line in output.getvalue().splitlines():
            # It looks for checked-in headers in what is our empty staging folder.
            if not ("c_shim_" in line and line.endswith(".h not found")):
                print(line)


def place_in_aten(error: BaseException) -> tuple[str, int] | None:
    """The line of native_functions.yaml or tags.yaml that torchgen names in an error."""
    context = _CONTEXT.search(str(error.args[0])) if error.args else None
    return (context[1], int(context[2])) if context else None


def read_list(text: str) -> list[Any]:
    yaml = import_module("yaml")
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)) or []


def list_text(entries: list[Any]) -> str:
    yaml = import_module("yaml")
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return str(yaml.dump(entries, Dumper=dumper, sort_keys=False))


def excerpt(text: str, indices: list[int] | None) -> str:
    """A list with only these entries; with all, for None."""
    if indices is None:
        return text
    entries = read_list(text)
    return list_text([entries[index] for index in indices])


def write_text(path: Path, text: str) -> str:
    """Keeps the line ends as they are."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode("utf-8"))
    return str(path)
